"""The stand-in's routes about a strategy's stage."""

ROUTES = []
