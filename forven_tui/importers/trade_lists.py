"""A tool's list of trades, and a run of which we have nothing else."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from forven_tui.core.periods import is_placeholder
from forven_tui.importers.reading.sheet import Record
from forven_tui.runs.records import RunResult
from forven_tui.runs.series import RunSeries, TradeList, TradeTags, is_finite


class ListedTrade(NamedTuple):
    #: In money, or in any unit whose sign says whether the trade won.
    profit: float
    #: On the position's own size.
    gain: float | None
    opened: datetime | None
    closed: datetime | None
    is_open: bool = False
    tags: TradeTags = TradeTags()
    #: In money, whichever its side.
    size: float | None = None


def required_number(record: Record, *names: str | int) -> float:
    number = record.number(*names)
    if number is None:
        raise record.fault("is missing", *names)
    return number


def side_in(text: object) -> str | None:
    return next((side for side in ("long", "short") if side in str(text).lower()), None)


def run_of_trades(
    tool: str,
    trades: Sequence[ListedTrade],
    *,
    balance: float | None = None,
    name_hint: str | None = None,
    asset: str | None = None,
) -> RunResult:
    """Counts and the win rate. Such a list states no Sharpe ratio, return or drawdown."""
    closed = [trade for trade in trades if not trade.is_open]
    gains = [trade.gain for trade in closed if trade.gain is not None]
    times = [time for trade in trades for time in (trade.opened, trade.closed) if time and not is_placeholder(time)]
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
        balance=balance,
        series=RunSeries(trades=trade_list(closed)),
    )


def trade_list(trades: Iterable[ListedTrade]) -> TradeList:
    closed = [trade for trade in trades if not trade.is_open]
    if all(trade.closed for trade in closed):
        closed.sort(key=lambda trade: trade.closed or 0)
    if not (profits := _column(trade.profit for trade in closed)):
        return TradeList()
    return TradeList(
        profits,
        [trade.tags for trade in closed],
        opened=_column(trade.opened.timestamp() if trade.opened else None for trade in closed),
        closed=_column(trade.closed.timestamp() if trade.closed else None for trade in closed),
        gains=_column(trade.gain for trade in closed),
        positions=_column(
            trade.size and abs(trade.size) * (-1 if trade.tags.side == "short" else 1) for trade in closed
        ),
    )


def _column(cells: Iterable[float | None]) -> list[float]:
    """Whole, or not at all."""
    found = [*cells]
    known = [cell for cell in found if cell is not None]
    return known if len(known) == len(found) and is_finite(known) else []
