"""Hypotheses: patterns that are gathering support."""
