"""Moves strategies through their gates: by hand, by the brain's cycles, and on an operator's approval."""
