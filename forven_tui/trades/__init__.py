"""Closed paper and live trades."""
