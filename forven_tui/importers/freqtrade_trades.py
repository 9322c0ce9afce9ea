"""The trades of a freqtrade result, under the keys of every era. Each column is read in one pass, for speed."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from operator import itemgetter, mul
from typing import Any

from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.runs.records import cut_label
from forven_tui.runs.series import TradeList, is_finite

_TAGS = (("pair",), ("enter_tag", "buy_tag"), ("exit_reason", "sell_reason"))
_MOST_SECONDS = 7e9

Trades = Sequence[dict[str, Any]]


def read_trades(trades: list[Any]) -> TradeList:
    if {*map(type, trades)} != {dict}:
        return TradeList()
    closed = _times(trades, "close")
    if closed != sorted(closed):
        trades = [trades[at] for at in sorted(range(len(closed)), key=closed.__getitem__)]
        closed.sort()
    if not (closed and (profits := _numbers(trades, "profit_abs"))):
        return TradeList()
    sides = ["short" if is_short else "long" for is_short in _cells(trades, "is_short")]
    markets, entries, exits = (_labels(trades, *keys) for keys in _TAGS)
    tags = [*zip(markets, sides, entries, exits, strict=True)]
    positions = _numbers(trades, "max_stake_amount") or _numbers(trades, "stake_amount")
    if leverage := _numbers(trades, "leverage"):
        positions = [*map(mul, positions, leverage)]
    if "short" in sides:
        positions = [-size if side == "short" else size for size, side in zip(positions, sides, strict=False)]
    gains = _numbers(trades, "profit_ratio") or _numbers(trades, "profit_percent")
    return TradeList(profits, tags, _times(trades, "open"), closed, gains, positions)


def _cells(trades: Trades, *keys: str) -> list[Any]:
    key = next((key for key in keys if key in trades[0]), keys[0])
    return [*map(dict.get, trades, repeat(key))]


def _numbers(trades: Trades, key: str) -> list[float]:
    """Whole, or not at all."""
    if key not in trades[0]:
        return []
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        numbers = [*map(float, map(itemgetter(key), trades))]
        return numbers if is_finite(numbers) else []
    known = [number for number in map(number_or_none, _cells(trades, key)) if number is not None]
    return known if len(known) == len(trades) else []


def _times(trades: Trades, event: str) -> list[float]:
    times = [stamp / 1000 for stamp in _numbers(trades, f"{event}_timestamp")]
    if times and min(times) > 0 and max(times) < _MOST_SECONDS:
        return times
    moments = map(date_or_none, _cells(trades, f"{event}_date", f"{event}_time"))
    times = [moment.timestamp() for moment in moments if moment]
    return times if len(times) == len(trades) else []


def _labels(trades: Trades, *keys: str) -> list[str | None]:
    cells = _cells(trades, *keys)
    try:
        cleaned = {cell: cut_label(cell) for cell in {*cells}}
    except TypeError:
        return [None] * len(cells)
    return cells if [*cleaned] == [*cleaned.values()] else [*map(cleaned.__getitem__, cells)]
