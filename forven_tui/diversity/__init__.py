"""The diversity guard: crowded and dead families."""
