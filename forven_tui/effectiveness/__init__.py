"""Whether the strategies that cite a skill win more."""
