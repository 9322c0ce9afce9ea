"""Closed trades from our own CSV or JSON, or from a freqtrade bot's database."""

from forven_tui.importers.trades.files import read_data, read_file, read_stream, read_value

__all__ = ["read_data", "read_file", "read_stream", "read_value"]
