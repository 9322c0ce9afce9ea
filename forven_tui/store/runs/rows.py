"""A run's figures and series as the values that SQLite holds, and back."""

import json
import struct
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

from forven_tui.domain.runs import FIGURE_NAMES, RunFigures, RunSeries
from forven_tui.domain.times import iso
from forven_tui.store.models.runs import RunRow

FIGURE_FIELDS = tuple(getattr(RunRow, name) for name in FIGURE_NAMES)
FIGURE_COLUMNS = tuple(field.column_name for field in FIGURE_FIELDS)

PackedSeries = tuple[bytes, bytes, bytes]

BYTES_A_VALUE = 8
_START, _END, _PARAMS = map(FIGURE_NAMES.index, ("start", "end", "params"))
_figures = attrgetter(*FIGURE_NAMES)
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


def figure_values(run: RunFigures) -> list[Any]:
    """In the order of `FIGURE_FIELDS`."""
    values = [*_figures(run)]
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
    return _pack(series.trade_returns), _pack(series.equity), _pack(series.equity_times)


def unpack_series(packed: Sequence[bytes]) -> RunSeries:
    return RunSeries(*(struct.unpack(f"<{len(part) // BYTES_A_VALUE}d", part) for part in packed))


def _pack(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)
