"""Lessons, with full-text search."""
