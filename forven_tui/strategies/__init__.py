"""Strategies: their stages, records, citations and timeline."""
