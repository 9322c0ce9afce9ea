"""Whether the strategies that cite a skill win more: helpful, or lucky?"""
