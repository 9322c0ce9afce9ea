"""Backtest runs: their figures and trades, when two files hold the same one, and how they are stored."""
