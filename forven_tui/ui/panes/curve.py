"""An equity curve, drawn against time where each point's is known."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime

from textual.content import Content

from forven_tui.core.times import parse_time
from forven_tui.runs.series import RunSeries
from forven_tui.ui.content import BLANK, assemble, cut, fit, spread
from forven_tui.ui.figures import chart, number, signed
from forven_tui.ui.layout import Layout

_DATES_WIDTH = 21


def resampled(series: RunSeries, width: int) -> list[float]:
    """The account's value at the end of each of `width` equal stretches, with its true high and low among them."""
    equity = series.equity
    places: Sequence[float] = series.equity_times if _is_dated(series) else range(len(equity))
    start, span = places[0], places[-1] - places[0] or 1
    columns = [equity[max(bisect_right(places, start + span * x / (width - 1)) - 1, 0)] for x in range(width)]
    columns[-1] = equity[-1]
    for at in sorted({equity.index(min(equity)), equity.index(max(equity))}):
        if equity[at] not in columns:
            # The ends, and a column that shows the other extreme, are left as they are.
            free = (x for x in range(1, width - 1) if min(equity) < columns[x] < max(equity))
            wanted = (places[at] - start) / span * (width - 1)
            columns[min(((abs(x - wanted), x) for x in free), default=(0, round(wanted) % width))[1]] = equity[at]
    return columns


def colour_of(series: RunSeries) -> str:
    return "$gain" if series.equity[-1] >= series.equity[0] else "$loss"


def curve(series: RunSeries, height: int, ends: tuple[datetime | None, datetime | None] = (None, None)) -> Layout:
    """An area chart of `height` lines in all, with its high and low as returns since the start.

    `ends` are the first and last dates, for a series without times.
    """
    rows = max(2, height - 1)
    ticks = [_tick(series, max(series.equity)), *[BLANK] * (rows - 2), _tick(series, min(series.equity))]
    margin = max(tick.cell_length for tick in ticks)

    def lines(width: int) -> list[Content]:
        room = max(2, width - margin - 2)
        plot = zip(ticks, chart(resampled(series, room), room, rows, colour_of(series)), strict=False)
        drawn = [assemble(fit(tick, margin, right=True), (" │", "$faint"), row) for tick, row in plot]
        caption = _caption(series, ends, room).stylize("$muted").pad_left(margin + 2)
        return [cut(line, width) for line in (*drawn, caption)]

    return lines


def _tick(series: RunSeries, value: float) -> Content:
    opening = series.equity[0]
    return signed(value / opening - 1, 1, as_percent=True) if opening > 0 else number(value)


def _caption(series: RunSeries, ends: tuple[datetime | None, datetime | None], width: int) -> Content:
    times = series.equity_times
    first, last = map(parse_time, (times[0], times[-1]) if _is_dated(series) else ends)
    if not (first and last):
        return Content("trades, compounded" if series.equity[0] == 1 and series.trade_returns else "without dates")
    return spread(first.date().isoformat(), last.date().isoformat(), width) if width >= _DATES_WIDTH else BLANK


def _is_dated(series: RunSeries) -> bool:
    times = series.equity_times
    return bool(times) and times[0] < times[-1]
