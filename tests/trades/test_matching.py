from dataclasses import replace
from datetime import UTC, datetime

import pytest

from forven_tui.trades.matching import match_trades
from forven_tui.trades.rules import TradeEntry

TRADE = TradeEntry(None, datetime(2026, 3, 1, tzinfo=UTC), 10, "7", asset="BTC")


@pytest.mark.parametrize(
    ("stored", "arrived", "expected"),
    [
        ((10, 0.01), (-200, None), -0.2),
        ((10, 0.01), (-200, -0.05), -0.05),
        ((10, 0.01), (10, None), 0.01),
        ((0, 0.0), (-200, None), None),
        ((10, 0.0), (-200, None), None),
        ((10, None), (-200, None), None),
    ],
)
def test_a_corrected_profit_takes_its_return_with_it(stored, arrived, expected):
    before = replace(TRADE, pnl=stored[0], equity_return=stored[1], asset=None)
    after = replace(TRADE, pnl=arrived[0], equity_return=arrived[1])
    assert match_trades([after], {1: before}).changed[1].equity_return == pytest.approx(expected)
