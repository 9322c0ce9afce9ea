"""Rebuilds the backtests and trades in sample_data/. See `__main__` for the command."""
