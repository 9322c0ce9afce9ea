"""Figures that we work out from a run's trades and equity.

These run once per trade or bar of every file, so they stay within the interpreter's own loops.
"""

import math
from array import array
from collections.abc import Sequence
from itertools import accumulate
from operator import mul, sub, truediv

from forven_tui.domain.curves import points_to_keep
from forven_tui.domain.runs import RunSeries

DAY = 86_400
#: An equity curve is kept for drawing, and no terminal is this wide.
EQUITY_POINTS = 500
_FEWEST_DAYS = 3
_LONGEST_PERIOD_DAYS = 100_000


def series_of_profits(balance: float, profits: Sequence[float], times: Sequence[float] = ()) -> RunSeries:
    """From trades' profits in money, in closing order. `times` begins with the run's start."""
    equity = [*accumulate(profits, initial=balance)]
    if not profits or not _is_solvent(equity[:-1]):
        return series_of(equity=equity if profits else (), times=times)
    return series_of([*map(truediv, profits, equity)], equity, times)


def series_of_returns(returns: Sequence[float]) -> RunSeries:
    """From trades' returns on equity alone. The curve starts at 1."""
    equity = [*accumulate((1 + each for each in returns), mul, initial=1.0)] if returns else []
    return series_of(returns, equity)


def series_of(returns: Sequence[float] = (), equity: Sequence[float] = (), times: Sequence[float] = ()) -> RunSeries:
    if not _is_finite(equity):
        equity = ()
    if len(times) != len(equity) or not _is_finite(times):
        times = ()
    if len(equity) > EQUITY_POINTS:
        kept = points_to_keep(equity, EQUITY_POINTS)
        equity, times = [equity[at] for at in kept], times and [times[at] for at in kept]
    return RunSeries(array("d", returns if _is_finite(returns) else ()), array("d", equity), array("d", times))


def sharpe_of_daily_profits(balance: float, profits: Sequence[float], days: int) -> float | None:
    """For markets that never close. The `days` that `profits` does not list made nothing."""
    equity = [*accumulate(profits, initial=balance)]
    if days > _LONGEST_PERIOD_DAYS or not _is_solvent(equity[:-1]):
        return None
    return _sharpe([*map(truediv, profits, equity)], max(days, len(profits)), 365)


def sharpe_of_equity(times: Sequence[float], equity: Sequence[float]) -> float | None:
    """From each day's last value. None if the curve is coarser than a point a day."""
    if len(times) != len(equity) or not _is_finite(times):
        return None
    closes = dict(zip([int(each // DAY) for each in times], equity, strict=True))
    days = sorted(closes)
    values = [closes[day] for day in days]
    gaps = [*map(sub, days[1:], days)]
    if gaps.count(1) * 2 <= len(gaps) or not _is_solvent(values[:-1]):
        return None
    # 1 January 1970 was a Thursday. Currencies open on Sunday night, so only Saturdays tell.
    saturdays = sum(day % 7 == 2 for day in days)
    returns = [*map(truediv, map(sub, values[1:], values), values)]
    return _sharpe(returns, len(returns), 365 if saturdays * 14 > len(days) else 252)


def _sharpe(returns: Sequence[float], days: int, days_per_year: int) -> float | None:
    if days < _FEWEST_DAYS:
        return None
    mean = sum(returns) / days
    squares = sum(map(mul, returns, returns))
    spread = squares - days * mean * mean
    # What rounding leaves of a spread of zero would give an absurd ratio.
    if not spread > squares * 1e-12 or not math.isfinite(spread):
        return None
    return mean / math.sqrt(spread) * math.sqrt((days - 1) * days_per_year)


def _is_finite(values: Sequence[float]) -> bool:
    return math.isfinite(sum(values))


def _is_solvent(equity: Sequence[float]) -> bool:
    return bool(equity) and _is_finite(equity) and min(equity) > 0
