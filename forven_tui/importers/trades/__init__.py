"""Closed trades from our own CSV or JSON, or from a freqtrade bot's database."""
