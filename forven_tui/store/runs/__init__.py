"""Stored runs: their rows, the list of them, and adding to them."""
