"""Closed trades: read from either database, written to ours."""

from forven_tui.store.trades.reading import TradeStore

__all__ = ["TradeStore"]
