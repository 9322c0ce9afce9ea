"""Skill and hypothesis files, and their index."""
