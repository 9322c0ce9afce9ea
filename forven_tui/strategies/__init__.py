"""Strategies as they are stored: their records, citations and timeline. `pipeline` moves them."""
