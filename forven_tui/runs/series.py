"""The long parts of a run, the figures worked out from them, and how they are thinned and packed for storage.

These run once per trade or bar of every file, so they stay within the interpreter's own loops.
"""

import json
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, chain
from operator import mul, sub, truediv
from typing import Any, NamedTuple

from forven_tui.core.periods import DAYS_A_YEAR, Period
from forven_tui.core.times import SECONDS_PER_DAY

EPOCH_DAY = date(1970, 1, 1).toordinal()
_TRADING_DAYS = 252
_FEWEST_DAYS = 3
_FEWEST_WEEKS = 4

#: In the order of the fields of `RunSeries`.
PackedSeries = tuple[bytes, ...]

BYTES_A_VALUE = 8
#: The `struct` codes of a trade list's columns, with tags as their number in its heading.
_TRADE_CODES = "dIddff"


class TradeTags(NamedTuple):
    market: str | None = None
    #: "long" or "short".
    side: str | None = None
    entry_tag: str | None = None
    exit_reason: str | None = None


class TradeList(NamedTuple):
    """Closed trades in closing order, a column at a time. A column that the file lacks is empty."""

    profits: Sequence[float] = ()
    tags: Sequence[tuple[str | None, ...]] = ()
    #: In seconds since 1970.
    opened: Sequence[float] = ()
    closed: Sequence[float] = ()
    #: Each profit as a fraction of its stake.
    gains: Sequence[float] = ()
    #: The value of each position, negative if it is short.
    positions: Sequence[float] = ()

    def __bool__(self) -> bool:
        return bool(self.profits)


@dataclass(frozen=True, slots=True)
class RunSeries:
    """What lists never load. Each part is empty if the file lacks it."""

    #: Each closed trade's profit as a fraction of the equity before it, in closing order.
    trade_returns: Sequence[float] = ()
    #: The account's value. Once stored it is thinned for drawing; highs and lows survive the thinning.
    equity: Sequence[float] = ()
    #: When each point of `equity` was reached, in seconds since 1970; empty if unknown.
    equity_times: Sequence[float] = ()
    #: One for each calendar day of the run's period.
    daily_returns: Sequence[float] = ()
    trades: TradeList = TradeList()  # noqa: RUF009
    #: The market's price at some times, thinned like `equity`. It is kept only beside a curve that has times.
    market: Sequence[tuple[float, float]] = ()


def day_of(seconds: float) -> int:
    return int(seconds // SECONDS_PER_DAY) + EPOCH_DAY


def is_finite(values: Sequence[float]) -> bool:
    return math.isfinite(sum(values))


def is_solvent(equity: Sequence[float]) -> bool:
    return bool(equity) and is_finite(equity) and min(equity) > 0


def returns_by_day(period: Period, balance: float, days: Sequence[int], profits: Sequence[float]) -> list[float]:
    """From profits in money and their days. What was closed as the run ended belongs to its last day."""
    made = [0.0] * period.days
    first, last = period.first, period.days - 1
    for day, profit in zip(days, profits, strict=True):
        at = day - first
        made[0 if at < 0 else last if at > last else at] += profit
    equity = [*accumulate(made[:-1], initial=balance)]
    return [*map(truediv, made, equity)] if is_solvent(equity) and is_finite(made) else []


def daily_closes(times: Sequence[float], equity: Sequence[float]) -> dict[int, float]:
    """Each day's last value, in order. Empty if the curve is coarser than a point a day."""
    if len(times) != len(equity) or not is_finite(times):
        return {}
    closes = dict(sorted(dict(zip(map(day_of, times), equity, strict=True)).items()))
    days = [*closes]
    gaps = [*map(sub, days[1:], days)]
    return closes if gaps.count(1) * 2 > len(gaps) and is_solvent([*closes.values()][:-1]) else {}


def ratios_of_closes(closes: dict[int, float]) -> tuple[float | None, float | None]:
    """The Sharpe and Sortino ratios, over the days on which the market traded."""
    values = [*closes.values()]
    # Currencies open on Sunday night, so only Saturdays tell.
    saturdays = sum(day % 7 == 6 for day in closes)
    days_a_year = DAYS_A_YEAR if saturdays * 14 > len(closes) else _TRADING_DAYS
    return ratios_of([*map(truediv, map(sub, values[1:], values), values)], days_a_year)


def ratios_of(returns: Sequence[float], days_a_year: int = DAYS_A_YEAR) -> tuple[float | None, float | None]:
    """The Sharpe and Sortino ratios. Returns that never vary give neither."""
    deviation = deviation_of(returns) if len(returns) >= _FEWEST_DAYS else None
    if deviation is None:
        return None, None
    yearly = sum(returns) / len(returns) * math.sqrt(days_a_year)
    downside = math.hypot(*[each for each in returns if each < 0]) / math.sqrt(len(returns))
    return yearly / deviation, yearly / downside if downside else None


def deviation_of(values: Sequence[float]) -> float | None:
    if len(values) < 2:
        return None
    total, squares = sum(values), sum(map(mul, values, values))
    spread = squares - total * total / len(values)
    # What rounding leaves of a spread of zero would give an absurd ratio.
    return math.sqrt(spread / (len(values) - 1)) if squares * 1e-12 < spread < math.inf else None


def smoothing_of(daily_returns: Sequence[float]) -> float | None:
    """How many times further its weeks vary than its days would suggest, and at least 1."""
    daily = deviation_of(daily_returns)
    if daily is None:
        return None
    weeks = [*map(sum, zip(*[iter(daily_returns)] * 7, strict=False))]
    weekly = deviation_of(weeks) if len(weeks) >= _FEWEST_WEEKS else None
    return max(1.0, (weekly or 0.0) / math.sqrt(7) / daily)


def pack_series(series: RunSeries) -> PackedSeries:
    """The market's points, which few runs have, follow the curve's times."""
    times = series.equity_times and [*series.equity_times, *chain.from_iterable(series.market)]
    curves = map(_pack, (series.trade_returns, series.equity, times))
    return *curves, _pack(series.daily_returns, "f"), _pack_trades(series.trades)


def unpack_series(packed: Sequence[bytes]) -> RunSeries:
    returns, equity, times = map(_unpack, packed[:3])
    market = [*zip(times[len(equity) :: 2], times[len(equity) + 1 :: 2], strict=False)]
    return RunSeries(returns, equity, times[: len(equity)], unpack_days(packed[3]), unpack_trades(packed[4]), market)


def unpack_days(packed: bytes) -> Sequence[float]:
    return _unpack(packed, "f")


def unpack_trades(packed: bytes) -> TradeList:
    if not packed:
        return TradeList()
    heading, _, body = packed.partition(b"\n")
    sizes, tags = json.loads(heading)
    columns: list[Any] = []
    start = 0
    for code, size in zip(_TRADE_CODES, sizes, strict=True):
        columns.append(_unpack(body[start : start + size], code))
        start += size
    columns[1] = [*map([*map(tuple, tags)].__getitem__, columns[1])]
    return TradeList(*columns)


def _pack_trades(trades: TradeList) -> bytes:
    """A line of JSON with the columns' sizes and the distinct tags, then the columns: 36 bytes a trade."""
    if not trades:
        return b""
    numbers = {tags: number for number, tags in enumerate(dict.fromkeys(trades.tags))}
    columns = [*map(_pack, (trades.profits, [*map(numbers.__getitem__, trades.tags)], *trades[2:]), _TRADE_CODES)]
    return b"".join((json.dumps([[*map(len, columns)], [*numbers]]).encode(), b"\n", *columns))


def _pack(values: Sequence[float], code: str = "d") -> bytes:
    try:
        return struct.pack(f"<{len(values)}{code}", *values)
    except OverflowError:
        return b""


def _unpack(packed: bytes, code: str = "d") -> Sequence[Any]:
    return struct.unpack(f"<{len(packed) // struct.calcsize(code)}{code}", packed)


def points_to_keep(values: Sequence[float], most: int) -> Sequence[int]:
    """The positions of both ends, and of the high and the low of each stretch between them."""
    if len(values) <= most:
        return range(len(values))
    step = math.ceil(len(values) / (most // 2 - 1))
    kept = {0, len(values) - 1}
    for start in range(0, len(values), step):
        stretch = values[start : start + step]
        kept.add(start + stretch.index(min(stretch)))
        kept.add(start + stretch.index(max(stretch)))
    return sorted(kept)


def deepest_fall(equity: Sequence[float]) -> float | None:
    if not equity or equity[0] <= 0:
        return None
    lowest: float = min(map(truediv, equity, accumulate(equity, max)))
    return 1 - lowest
