"""Checks a run's dates, and adds what its trades and curve show to the figures that its file states."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import accumulate
from operator import mul, sub, truediv
from typing import Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import Period, is_placeholder
from forven_tui.core.times import SECONDS_PER_DAY, parse_time
from forven_tui.runs.records import FREQTRADE, OWN_FORMAT, RunFigures, RunResult
from forven_tui.runs.series import (
    RunSeries,
    TradeList,
    daily_closes,
    deepest_fall,
    is_finite,
    is_solvent,
    points_to_keep,
    ratios_of_closes,
    returns_by_day,
    smoothing_of,
)

#: Allows for time zones, and for an end that names the day after the last.
_LEEWAY = timedelta(days=1)

#: An equity curve is kept for drawing, and no terminal is this wide.
EQUITY_POINTS = 500
_FEWEST_DAYS_TO_ANNUALISE = 28
#: Lean states a drawdown to a tenth of a percent.
_ROUNDING = {"lean": 5e-4}
#: The share of a run's growth that its listed trades may leave unexplained.
_UNLISTED_SHARE = 0.1


def without_placeholders(run: RunResult) -> RunResult:
    """A column of times that holds one is dropped whole, as is one with a gap."""
    start = None if run.start and is_placeholder(run.start) else run.start
    end = None if run.end and is_placeholder(run.end, start) else run.end

    def real(times: Sequence[float]) -> Sequence[float]:
        extremes = map(parse_time, (min(times), max(times)) if times else ())
        return () if any(each is None or is_placeholder(each, start) for each in extremes) else times

    series, trades = run.series, run.series.trades
    if trades or series.equity_times:
        trades = trades._replace(opened=real(trades.opened), closed=real(trades.closed))
        series = replace(series, trades=trades, equity_times=real(series.equity_times))
    if (start, end, series) == (run.start, run.end, run.series):
        return run
    return replace(run, start=start, end=end, series=series)


def why_ahead(runs: Sequence[RunResult], now: datetime) -> str | None:
    """Why a file of these runs is refused, if any of them reaches into the future."""
    latest = now + _LEEWAY
    for number, run in enumerate(runs, 1):
        closed = parse_time(max(run.series.trades.closed, default=None))
        for what, moment in (("ends", run.end), ("starts", run.start), ("lists a trade that closes", closed)):
            if moment and moment > latest:
                which = "The backtest" if len(runs) == 1 else f"Run {number:,} of {len(runs):,}"
                return f"{which} {what} on {_ahead(moment, now)} Correct the file's dates, or this machine's clock."
    return None


def check_dates(labels: Mapping[str, Any], now: datetime) -> None:
    """Refuse a start or an end that the user gave, if it is in the future."""
    for name in ("start", "end"):
        if (moment := labels.get(name)) and moment > now + _LEEWAY:
            raise InvalidInputError(f"The {name} is {_ahead(moment, now)} Give the dates that the backtest covered.")


def _ahead(moment: datetime, now: datetime) -> str:
    return f"{moment.date()}, which is in the future: today is {now.date()}."


def completed(run: RunFigures, series: RunSeries, *, is_whole: bool = True) -> tuple[dict[str, Any], RunSeries]:
    """The figures to change, and the series to store. A curve that was thinned is not `is_whole`, and gives no days."""
    found: dict[str, Any] = {}
    period, trades = run.period, series.trades
    returns, equity, times, daily = series.trade_returns, series.equity, series.equity_times, series.daily_returns
    if not is_finite(equity):
        equity, times = (), ()
    if is_whole and not daily and (closes := daily_closes(times, equity)):
        found["daily_sharpe"], found["daily_sortino"] = ratios_of_closes(closes)
        daily = _returns_of_closes(period, closes) if period else ()
    if trades and run.balance:
        balances = [*accumulate(trades.profits, initial=run.balance)]
        if is_solvent(balances[:-1]):
            returns = [*map(truediv, trades.profits, balances)]
            found["net_exposure"] = _net_exposure(run, trades, balances)
            found["exposure"] = found["net_exposure"] if run.tool == FREQTRADE else None
        if not equity:
            equity = balances
            times = trades.closed and [run.start.timestamp() if run.start else trades.closed[0], *trades.closed]
    elif returns and not equity:
        equity = [*accumulate((1 + each for each in returns), mul, initial=1.0)]
    # A list of trades alone shows nothing of the falls while they were open, and a part of one is no curve.
    is_partial = not (trades or series.equity) and len(returns) < (run.trades or 0)
    fall = None if run.is_trade_list or is_partial else deepest_fall(equity)
    if fall is not None and (run.max_drawdown is None or fall > run.max_drawdown + _ROUNDING.get(run.tool, 1e-6)):
        found["max_drawdown"] = fall
    if run.profit_factor is None:
        found["profit_factor"] = _profit_factor(returns if run.tool == OWN_FORMAT else trades.profits)
    if run.annual_return is None:
        found["annual_return"] = _annual_return(run.total_return, period)
    found["smoothing"] = smoothing_of(daily)
    kept = RunSeries(_if_finite(returns), *_thinned(equity, times), daily if found["smoothing"] else (), trades)
    return {name: value for name, value in found.items() if value is not None and math.isfinite(value)}, kept


def merged(run: RunFigures, kept: RunSeries, new: RunSeries) -> RunSeries:
    """Of two forms of one run, the fuller of each part."""
    # A tool's curve that starts at 1 was compounded by an earlier reader, from returns on the position.
    if run.tool != OWN_FORMAT and not (kept.trades or kept.equity_times) and kept.equity and kept.equity[0] == 1:
        kept = RunSeries()
    curve = max(kept, new, key=lambda each: (bool(each.equity_times), len(each.equity)))
    return RunSeries(
        kept.trade_returns or new.trade_returns,
        curve.equity,
        curve.equity_times,
        kept.daily_returns or new.daily_returns,
        kept.trades or new.trades,
    )


def _returns_of_closes(period: Period, closes: dict[int, float]) -> list[float]:
    values = [*closes.values()]
    return returns_by_day(period, values[0], [*closes][1:], [*map(sub, values[1:], values)])


def _net_exposure(run: RunFigures, trades: TradeList, balances: Sequence[float]) -> float | None:
    period = run.period
    if not (period and trades.positions and trades.opened and trades.closed) or run.total_return is None:
        return None
    # A trade that was still open at the end is in the return, and not in the list.
    unlisted = run.total_return - (balances[-1] / balances[0] - 1)
    if unlisted > _UNLISTED_SHARE * abs(run.total_return) + 1e-4:
        return None
    shares = map(truediv, trades.positions, balances)
    held: float = sum(map(mul, shares, map(sub, trades.closed, trades.opened)))
    return held / (period.days * SECONDS_PER_DAY)


def _profit_factor(profits: Sequence[float]) -> float | None:
    lost = -sum([each for each in profits if each < 0])
    return max(0.0, (sum(profits) + lost) / lost) if lost else None


def _annual_return(total_return: float | None, period: Period | None) -> float | None:
    if total_return is None or total_return <= -1 or period is None or period.days < _FEWEST_DAYS_TO_ANNUALISE:
        return None
    return math.expm1(min(math.log1p(total_return) / period.years, 700))


def _thinned(equity: Sequence[float], times: Sequence[float]) -> tuple[Sequence[float], Sequence[float]]:
    equity = _if_finite(equity)
    times = _if_finite(times) if len(times) == len(equity) else ()
    if len(equity) <= EQUITY_POINTS:
        return equity, times
    kept = points_to_keep(equity, EQUITY_POINTS)
    return [equity[at] for at in kept], times and [times[at] for at in kept]


def _if_finite(values: Sequence[float]) -> Sequence[float]:
    return values if is_finite(values) else ()
