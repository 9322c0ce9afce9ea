"""An equity curve, drawn against time where each point's is known."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from forven_tui.core.times import parse_time
from forven_tui.runs.series import RunSeries
from forven_tui.ui.text import Line, chart, number, signed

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
    return "gain" if series.equity[-1] >= series.equity[0] else "loss"


@dataclass(frozen=True)
class Curve:
    """An area chart of `height` lines in all, with its high and low as returns since the start."""

    series: RunSeries
    height: int
    #: The dates of the two ends, for a series without times.
    ends: tuple[datetime | None, datetime | None] = (None, None)

    def lines(self, width: int) -> list[Line]:
        ticks = [self._tick(max(self.series.equity)), self._tick(min(self.series.equity))]
        margin = max(tick.width for tick in ticks)
        plot_width, height = max(2, width - margin - 2), max(2, self.height - 1)
        plot = chart(resampled(self.series, plot_width), plot_width, height, colour_of(self.series))
        ticks[1:1] = [Line()] * (height - 2)
        lines = [
            Line(tick.fit(margin, right=True), (" │", "faint"), row) for tick, row in zip(ticks, plot, strict=False)
        ]
        return [
            line.cut(width) for line in (*lines, Line(" " * (margin + 2), self._caption(plot_width), style="muted"))
        ]

    def _tick(self, value: float) -> Line:
        opening = self.series.equity[0]
        return signed(value / opening - 1, 1, as_percent=True) if opening > 0 else number(value)

    def _caption(self, width: int) -> Line:
        times = self.series.equity_times
        first, last = map(parse_time, (times[0], times[-1]) if _is_dated(self.series) else self.ends)
        if not (first and last):
            compounded = self.series.equity[0] == 1 and self.series.trade_returns
            return Line("trades, compounded" if compounded else "without dates")
        return (
            Line(first.date().isoformat()).beside(last.date().isoformat(), width) if width >= _DATES_WIDTH else Line()
        )


def _is_dated(series: RunSeries) -> bool:
    times = series.equity_times
    return bool(times) and times[0] < times[-1]
