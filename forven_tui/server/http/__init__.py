"""The HTTP API: Forven's routes, and those that only a standalone lab has."""
