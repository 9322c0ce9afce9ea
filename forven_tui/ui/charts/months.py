"""A run's returns as a year-by-month grid, and as bars where there is room."""

from __future__ import annotations

import math
from calendar import month_abbr, monthrange
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby

from forven_tui.runs.records import RunDetail
from forven_tui.runs.series import day_of
from forven_tui.ui.charts.plot import Panel, Series, chart, date_ticks, percent_label
from forven_tui.ui.content import BLANK, DOT, assemble, fit
from forven_tui.ui.figures import heat, signed
from forven_tui.ui.layout import Block, flow, lay_out, unwrapped
from forven_tui.ui.lists import Room

_NO_DAYS = "Its files have no daily equity, nor dated trades with the account's size. Import one that has either."
_YEAR, _WIDEST_CELL = 4, 9
_LINES_FOR_BARS, _TALLEST_BARS = 6, 20

Month = tuple[int, int]


def months_chart(detail: RunDetail, room: Room, *above: Block) -> list[Block]:
    if not (months := monthly_returns(detail)):
        return [*above, (detail.lack or _NO_DAYS, "$muted")]
    total, stated = _compounded(months.values()), detail.run.total_return
    summary = f"In percent. {sum(gain > 0 for gain in months.values())} of {len(months)} months gained."
    if stated is not None and abs(stated - total) > 0.001 * max(1, abs(total)):
        summary += f" They come to {percent_label(total)}, where its file states {percent_label(stated)}."
    blocks = [*above, *_grid(months, room.width), (summary, "$muted")]
    spare = room.height - len(lay_out(blocks, room.width)) - 1
    if spare < _LINES_FOR_BARS:
        return blocks
    bars = [_bar(month, gain) for month, gain in months.items()]
    return [
        *blocks,
        BLANK,
        *chart([Panel(bars, percent_label)], date_ticks, room._replace(height=min(spare, _TALLEST_BARS))),
    ]


def monthly_returns(detail: RunDetail) -> dict[Month, float]:
    """From its days, or else its closed trades. A curve that was thinned has lost its months' ends."""
    series, period = detail.series, detail.run.period
    gains: Iterable[tuple[int, float]] = ()
    if period and len(series.daily_returns) == period.days:
        gains = enumerate(series.daily_returns, period.first)
    elif len(series.trade_returns) == len(series.trades.closed):
        gains = zip(map(day_of, series.trades.closed), series.trade_returns, strict=True)
    by_month = defaultdict(list)
    for day, gain in gains:
        by_month[date.fromordinal(day).timetuple()[:2]].append(gain)
    return {month: _compounded(by_month[month]) for month in sorted(by_month)}


def _compounded(gains: Iterable[float]) -> float:
    return math.prod(1 + gain for gain in gains) - 1


def _grid(months: dict[Month, float], width: int) -> Iterator[Block]:
    """Where room is short the years' totals go beneath, and then each year takes several lines."""
    largest = max(map(abs, months.values()))
    texts = {month: _text(gain) for month, gain in months.items()}
    totals = {
        year: signed(_compounded(months[month] for month in its), 1, as_percent=True)
        for year, its in groupby(months, key=lambda month: month[0])
    }
    least = max(4, *map(len, texts.values())) + 1
    across = next((count for count in (12, 6, 4) if _YEAR + count * least <= width), 3)
    end = max(total.cell_length for total in totals.values()) + 2
    end *= _YEAR + 12 * least + end <= width
    size = min(max(least, (width - _YEAR - end) // across), _WIDEST_CELL)
    for part in (range(first, first + across) for first in range(1, 13, across)):
        names = "".join(month_abbr[month].upper().rjust(size) for month in part)
        yield unwrapped(assemble((" " * _YEAR + names + ("YEAR".rjust(end) if end else ""), "$muted")))
        for year, total in totals.items():
            cells = (
                heat(texts[year, month], months[year, month], largest, size) if (year, month) in months else " " * size
                for month in part
            )
            yield unwrapped(assemble((f"{year:<{_YEAR}}", "$muted"), *cells, fit(total, end, right=True)))
    yield None if end else flow(DOT, (assemble((f"{year} ", "$muted"), total) for year, total in totals.items()))


def _text(gain: float) -> str:
    return format(gain * 100, "+z.1f" if abs(gain) < 0.0995 else "+.0f" if abs(gain) < 100 else "+.0e") if gain else "0"


def _bar(month: Month, gain: float) -> Series:
    first, days = date(*month, 1).toordinal(), monthrange(*month)[1]
    return Series([(first, gain), (first + days - 1, gain)], "$gain" if gain >= 0 else "$loss", shape="area")
