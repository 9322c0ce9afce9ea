"""The stand-in's backtest results."""

ROUTES = []
