"""A run of which we have only the list of trades."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from forven_tui.domain.runs import RunResult, RunSeries
from forven_tui.importers.reading.sheet import Record
from forven_tui.importers.series import series_of_profits, series_of_returns


class ListedTrade(NamedTuple):
    #: In money, or in any unit whose sign says whether the trade won.
    profit: float
    #: On the position's own size.
    gain: float | None
    opened: datetime | None
    closed: datetime | None
    is_open: bool = False


def required_number(record: Record, *names: str | int) -> float:
    number = record.number(*names)
    if number is None:
        raise record.fault("is missing", *names)
    return number


def run_of_trades(
    tool: str,
    trades: Sequence[ListedTrade],
    *,
    balance: float | None = None,
    name_hint: str | None = None,
    asset: str | None = None,
) -> RunResult:
    """Counts and the win rate. Such a list states no Sharpe ratio, return or drawdown."""
    closed = in_closing_order(trades)
    gains = [trade.gain for trade in closed if trade.gain is not None]
    times = [time for trade in trades for time in (trade.opened, trade.closed) if time]
    return RunResult(
        tool=tool,
        name_hint=name_hint,
        asset=asset,
        start=min(times, default=None),
        end=max(times, default=None),
        trades=len(trades),
        win_rate=sum(trade.profit > 0 for trade in closed) / len(closed) if closed else None,
        best_trade=max(gains, default=None),
        worst_trade=min(gains, default=None),
        series=series_of_trades(closed, balance),
    )


def in_closing_order(trades: Sequence[ListedTrade]) -> list[ListedTrade]:
    closed = [trade for trade in trades if not trade.is_open]
    if all(trade.closed for trade in closed):
        closed.sort(key=lambda trade: trade.closed or 0)
    return closed


def series_of_trades(closed: Sequence[ListedTrade], balance: float | None) -> RunSeries:
    """Without the account's size, each trade is taken to have staked all of it."""
    if balance:
        return series_of_profits(balance, [trade.profit for trade in closed])
    gains = [trade.gain for trade in closed if trade.gain is not None]
    return series_of_returns(gains if len(gains) == len(closed) else ())
