"""A run's figures and series as the values that SQLite holds, and back."""

import json
import struct
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from forven_tui.core.times import iso
from forven_tui.runs.models import RunRow
from forven_tui.runs.records import FIGURE_NAMES, RunFigures, figure_tuple
from forven_tui.runs.series import RunSeries, TradeList

FIGURE_FIELDS = tuple(getattr(RunRow, name) for name in FIGURE_NAMES)
FIGURE_COLUMNS = tuple(field.column_name for field in FIGURE_FIELDS)

#: In the order of the fields of `RunSeries`.
PackedSeries = tuple[bytes, ...]

BYTES_A_VALUE = 8
_START, _END, _PARAMS = map(FIGURE_NAMES.index, ("start", "end", "params"))
#: The `struct` codes of a trade list's columns, with tags as their number in its heading.
_TRADE_CODES = "dIddff"
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


def figure_values(run: RunFigures) -> list[Any]:
    """In the order of `FIGURE_FIELDS`."""
    values = [*figure_tuple(run)]
    values[_START], values[_END] = run.start and iso(run.start), run.end and iso(run.end)
    values[_PARAMS] = _encode(run.params) if run.params else "{}"
    return values


def figures_of(values: Sequence[Any]) -> dict[str, Any]:
    """The fields of a run, from a row that begins with `FIGURE_FIELDS`."""
    figures = dict(zip(FIGURE_NAMES, values, strict=False))
    start, end = values[_START], values[_END]
    figures["start"], figures["end"] = start and datetime.fromisoformat(start), end and datetime.fromisoformat(end)
    figures["params"] = json.loads(values[_PARAMS])
    return figures


def pack_series(series: RunSeries) -> PackedSeries:
    curves = map(_pack, (series.trade_returns, series.equity, series.equity_times))
    return *curves, _pack(series.daily_returns, "f"), _pack_trades(series.trades)


def unpack_series(packed: Sequence[bytes]) -> RunSeries:
    returns, equity, times, daily, trades = packed
    return RunSeries(_unpack(returns), _unpack(equity), _unpack(times), unpack_days(daily), unpack_trades(trades))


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
