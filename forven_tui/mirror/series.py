"""Turns the trades and curves of a backtest of Forven's into a run's series."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from forven_tui.core.times import SECONDS_PER_DAY, parse_time
from forven_tui.core.values import as_float, as_object, as_text
from forven_tui.runs.records import RunFigures, cut_label
from forven_tui.runs.rules import completed
from forven_tui.runs.series import RunSeries, TradeList, TradeTags

#: What every backtest starts with.
_BALANCE = 10_000.0
#: How far a curve's growth may lie from the stated return, and still be that run's.
_SAME_RETURN = 0.005
_EVEN_SHARE = 0.9

#: Seconds since 1970, and the account's value.
Point = tuple[float, float]


class Parts(NamedTuple):
    """A run's long parts as Forven gives them. Any may be empty."""

    trades: Sequence[Mapping[str, Any]]
    equity: Sequence[Point]
    benchmark: Sequence[Point]


def is_file_name(result_id: str) -> bool:
    return re.fullmatch(r"\w[\w.-]{0,200}", result_id) is not None


def point_of(stored: object) -> Point | None:
    moment, value = parse_time(as_object(stored).get("timestamp")), as_float(as_object(stored).get("equity"))
    return None if moment is None or value is None else (moment.timestamp(), value)


def with_parts(run: RunFigures, parts: Parts, leverage: float | None) -> tuple[dict[str, Any], RunSeries] | None:
    """The figures that they add, and the series to store. None if they are empty or of another run.

    Homes can share one folder of results, and their ids repeat.
    """
    times, equity = (list(column) for column in zip(*parts.equity, strict=True)) if parts.equity else ([], [])
    stated = None if run.total_return is None else 1 + run.total_return
    balance = _BALANCE
    if equity and not math.isclose(equity[-1], _BALANCE * (stated or 0), rel_tol=_SAME_RETURN):
        balance = equity[0]
    trades = _trade_list(parts.trades, balance, leverage) if len(parts.trades) == run.trades else TradeList()
    if balance <= 0 or not (equity or trades):
        return None
    growth = (equity[-1] if equity else balance + sum(trades.profits)) / balance
    is_as_stated = stated is None or math.isclose(growth, stated, rel_tol=_SAME_RETURN)
    if not (is_as_stated and _lies_within(times or trades.closed, run)):
        return None
    found: dict[str, Any] = {"balance": balance, "total_return": growth - 1 if run.total_return is None else None}
    if (market := parts.benchmark) and market[0][1] > 0:
        found["market_return"] = market[-1][1] / market[0][1] - 1
    found = {name: value for name, value in found.items() if value is not None}
    # The balance stands as the close of the day before, so that the first day has its return too.
    whole = RunSeries(
        equity=equity, equity_times=times, trades=trades, market=market if "market_return" in found else ()
    )
    opened = (
        replace(whole, equity=[balance, *equity], equity_times=[times[0] - SECONDS_PER_DAY, *times]) if times else whole
    )
    derived, series = completed(replace(run, **found), opened, is_whole=_is_even(times))
    drawn = completed(replace(run, **found), whole, is_whole=False)[1]
    return found | derived, replace(drawn, daily_returns=series.daily_returns)


def _lies_within(times: Sequence[float], run: RunFigures) -> bool:
    if not (run.start and run.end):
        return True
    return run.start.timestamp() - SECONDS_PER_DAY <= min(times) and max(times) <= run.end.timestamp() + SECONDS_PER_DAY


def _is_even(times: Sequence[float]) -> bool:
    """The API thins a dense curve, and what it leaves may not hold each day's close."""
    gaps = Counter(later - earlier for earlier, later in pairwise(times))
    return bool(gaps) and max(gaps.values()) >= _EVEN_SHARE * gaps.total()


def _trade_list(stored: Sequence[Mapping[str, Any]], balance: float, leverage: float | None) -> TradeList:
    """Empty unless every trade has its closing time and its return."""
    dated = [(parse_time(each.get("exit_time")), _return_of(each), each) for each in stored]
    rows = [(at.timestamp(), gain, each) for at, gain, each in dated if at and gain is not None]
    if not rows or len(rows) < len(stored):
        return TradeList()
    closed, returns, trades = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
    balances = [*accumulate(returns, lambda before, gain: before * (1 + gain), initial=balance)]
    opened = [at.timestamp() for each in trades if (at := parse_time(each.get("entry_time")))]
    shares = [share for each in trades if (share := as_float(each.get("size_fraction")) or 0) > 0]
    sides = [side if (side := as_text(each.get("direction")).lower()) in ("long", "short") else None for each in trades]
    is_sized = len(shares) == len(trades)
    return TradeList(
        profits=[before * gain for before, gain in zip(balances, returns, strict=False)],
        tags=[
            TradeTags(None, side, cut_label(each.get("regime")), cut_label(each.get("exit_reason")))
            for side, each in zip(sides, trades, strict=True)
        ],
        opened=opened if len(opened) == len(trades) else (),
        closed=closed,
        gains=[gain / share for gain, share in zip(returns, shares, strict=True)] if is_sized else (),
        positions=[
            before * share * leverage * (-1 if side == "short" else 1)
            for before, share, side in zip(balances, shares, sides, strict=False)
        ]
        if is_sized and leverage and all(sides)
        else (),
    )


def _return_of(trade: Mapping[str, Any]) -> float | None:
    """As a fraction of equity, after costs."""
    fraction, percent = as_float(trade.get("pnl_pct")), as_float(trade.get("return_pct"))
    return fraction if percent is None else percent / 100
