"""Archiving failed skills and pruning stalled hypotheses."""
