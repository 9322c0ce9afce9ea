"""Series drawn by plotext, as lines of `Content` in the theme's colours. It is slow, so only reads may call it."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from textual.content import Content

from forven_tui.ui.content import BLANK, DOT, Part, assemble
from forven_tui.ui.layout import Block, flow, lay_out, unwrapped
from forven_tui.ui.lists import Room

Point = tuple[float, float]
#: Labels for an axis, given its ends and its length in cells. Where two would touch, the earlier stays.
Ticks = Callable[[float, float, int], Iterable[tuple[float, str]]]

#: Quarters of a cell. Braille is finer, but many fonts lack it.
FINE = "hd"
CANDIDATE = "◆"
#: A copied detail has a room of 1,000 lines.
TALLEST = 44

_SHORTEST, _NARROWEST = 7, 12
_ROOM_FOR_A_GAP = 16
_LARGEST = 1e150
_DOTS_IN_CELL = 2
_COLOURED = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")
#: plotext keeps one figure for the whole process.
_DRAWING = threading.Lock()


class Series(NamedTuple):
    """Later ones are drawn over earlier ones, and dots over all. Without colour, only the mark tells them apart."""

    #: From left to right, unless they are dots.
    points: Sequence[Point]
    style: str
    #: For the legend.
    label: Part = ""
    mark: str = FINE
    #: Steps hold each value until the next. An area is steps that are filled from zero, or from `floor`.
    #: A rule runs from the bottom to the top.
    shape: Literal["steps", "line", "dots", "area", "rule"] = "steps"
    floor: Sequence[Point] = ()


class Panel(NamedTuple):
    series: Sequence[Series]
    label: Callable[[float], str]
    #: Its share of the height.
    weight: int = 1


def chart(
    panels: Sequence[Panel], ticks: Ticks, room: Room, *, above: Sequence[Block] = (), below: Sequence[Block] = ()
) -> list[Block]:
    """Panels over one axis, and their legend, in what the other blocks leave of the room."""
    keys = [
        assemble(
            (("▄▀" if each.shape != "area" else "█") if each.mark == FINE else each.mark, each.style),
            " ",
            each.label,
        )
        for panel in panels
        for each in reversed(panel.series)
        if each.label
    ]
    above = [*above, flow(DOT, keys)]
    spare = min(room.height, TALLEST) - len(lay_out([*above, *below], room.width))
    return [*above, unwrapped(*_plot(panels, ticks, room.width, max(spare, _SHORTEST) - 1)), *below]


def percent_label(fraction: float) -> str:
    return f"{amount_label(fraction * 100)}%"


def amount_label(value: float) -> str:
    size = abs(value)
    shape = "+.0e" if size >= 1e7 else "+,.0f" if size >= 100 else "+.1f" if size >= 1 else "+.2g"
    return format(value, shape).removesuffix(".0") if value else "0"


def round_numbers(low: float, high: float, most: int) -> list[float]:
    least = (high - low) / max(most, 1)
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= least * 0.999)
    return [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]


def number_ticks(low: float, high: float, cells: int) -> Iterator[tuple[float, str]]:
    return ((each, f"{each:zg}") for each in round_numbers(low, high, cells // 7))


def date_ticks(first: float, last: float, cells: int) -> Iterator[tuple[float, str]]:
    """For days as `date.toordinal` counts them: both ends, and some days, months or years between."""
    start, end = (date.fromordinal(int(min(max(day, 1), date.max.toordinal()))) for day in (first, last))
    yield from ((first, start.isoformat()), (last, end.isoformat()))
    months = range(start.year * 12 + start.month, end.year * 12 + end.month)
    if len(months) < 3:
        days = range(start.toordinal() + 1, end.toordinal(), math.ceil((last - first) / cells * 12) or 1)
        yield from ((day, f"{date.fromordinal(day):%b %-d}") for day in days)
        return
    step = next((each for each in (1, 2, 3, 6, 12, 24, 60, 120) if len(months) / each <= cells / 9), 600)
    for day in (date(month // 12, month % 12 + 1, 1) for month in months if not month % step):
        yield day.toordinal(), f"{day:%Y}" if day.month == 1 else f"{day:%b}"


class _Axis(NamedTuple):
    low: float
    high: float
    cells: int

    def dot(self, value: float) -> int:
        return round((value - self.low) / (self.high - self.low) * (self.cells * _DOTS_IN_CELL - 1))

    def cell(self, value: float) -> int:
        return self.dot(value) // _DOTS_IN_CELL


def _ends(values: Sequence[float]) -> Point:
    low, high = min(values, default=0.0), max(values, default=0.0)
    return (low, high) if high - low > max(abs(high), 1) * 1e-12 else (low, low + max(0.01, abs(low) * 1e-9))


def _finite(points: Iterable[Point]) -> list[Point]:
    return [(x, y) for x, y in points if abs(x) < _LARGEST and abs(y) < _LARGEST]


def _plot(panels: Sequence[Panel], ticks: Ticks, width: int, height: int) -> list[Content]:
    drawn = [[s._replace(points=_finite(s.points), floor=_finite(s.floor)) for s in each.series] for each in panels]
    heights = [max(2, height * panel.weight // sum(each.weight for each in panels)) for panel in panels]
    is_spaced = height >= _ROOM_FOR_A_GAP
    heights[0] = max(2, height - sum(rows + is_spaced for rows in heights[1:]))
    ups, labels = [], []
    for panel, series, rows in zip(panels, drawn, heights, strict=True):
        values = [0.0, *(y for each in series for _, y in (*each.points, *each.floor))]
        ups.append(up := _Axis(*_ends(values), rows))
        marked = {up.cell(value): value for value in (min(values), max(values), 0.0)}
        between = {up.cell(value): value for value in round_numbers(up.low, up.high, rows // 3)}
        marked |= {row: value for row, value in between.items() if not marked.keys() & {row - 1, row, row + 1}}
        labels.append({row: text for row, value in marked.items() if (text := panel.label(value))})
    margin = max(len(label) for each in labels for label in ("", *each.values()))
    xs = [x for series in drawn for each in series for x, _ in each.points]
    across = _Axis(*_ends(xs), max(width - margin - 1, _NARROWEST))
    lines: list[Content] = []
    for series, up, label in zip(drawn, ups, labels, strict=True):
        lines += [BLANK] * (is_spaced and bool(lines))
        for row, line in zip(reversed(range(up.cells)), _canvas(series, across, up), strict=True):
            edge = "┤" if row in label else "│"
            lines.append(assemble((label.get(row, "").rjust(margin), "$muted"), (edge, "$faint"), line))
    return [*lines, _axis_labels(ticks, across).pad_left(margin + 1)]


def _axis_labels(ticks: Ticks, across: _Axis) -> Content:
    """They may be the user's own text, which plotext would measure wrongly."""
    placed: dict[int, Content] = {}
    for value, text in ticks(across.low, across.high, across.cells):
        label = assemble((text, "$muted"))
        size = label.cell_length
        start = max(0, min(across.cell(value) - size // 2, across.cells - size))
        if all(start > at + other.cell_length or at > start + size for at, other in placed.items()):
            placed[start] = label
    line = Content()
    for start in sorted(placed):
        line = assemble(line.pad_right(start - line.cell_length), placed[start])
    return line


def _canvas(series: Sequence[Series], across: _Axis, up: _Axis) -> list[Content]:
    import plotext

    series = [Series([(across.low, 0), (across.high, 0)], "$faint", mark="─"), *series]
    with _DRAWING:
        plotext.clear_figure()
        plotext.limit_size(False, False)
        plotext.plot_size(across.cells, up.cells)
        plotext.theme("clear")
        plotext.frame(False)
        plotext.xticks([])
        plotext.yticks([])
        plotext.xlim(0, 1)
        plotext.ylim(0, 1)
        # A series' colour is its place in the list, and becomes its style below.
        for colour, each in sorted(enumerate(series), key=lambda pair: pair[1].shape == "dots"):
            if places := _places(each, across, up):
                draw = plotext.plot if each.shape in ("line", "rule") else plotext.scatter
                draw(*map(list, zip(*places, strict=True)), marker=each.mark, color=colour)
        rows: list[str] = plotext.build().splitlines()
    return [
        assemble(*((text, series[int(at)].style) if at else plain for at, text, plain in _COLOURED.findall(row)))
        for row in rows
    ]


def _places(series: Series, across: _Axis, up: _Axis) -> list[Point]:
    """From 0 to 1, on whole dots or cells, so that every kind of mark and the labels agree on where a value is."""
    x_of, y_of = (across.dot, up.dot) if series.mark == FINE else (across.cell, up.cell)
    right, top = x_of(across.high), y_of(up.high)
    spots = [(x_of(x), y_of(y)) for x, y in series.points]
    if series.shape == "rule":
        spots = [(x, y) for x, _ in spots for y in (0, top)]
    elif series.shape in ("steps", "area"):
        floor = dict(_columns([(x_of(x), y_of(y)) for x, y in series.floor]))
        zero = [y_of(0)] if series.shape == "area" else []
        reached = ((x, [*ys, *floor.get(x, zero)]) for x, ys in _columns(spots))
        # Where an area is empty the zero line shows, but a single bar is drawn however low it is.
        empty = {*zero} if len(spots) > 2 and not floor else None
        spots = [(x, y) for x, ys in reached if {*ys} != empty for y in range(min(ys), max(ys) + 1)]
    return [(x / right, y / top) for x, y in (spots if series.shape == "line" else dict.fromkeys(spots))]


def _columns(spots: Sequence[tuple[int, int]]) -> Iterator[tuple[int, list[int]]]:
    """Every height that steps through these spots reach in each column, so that no high or low is lost."""
    held: tuple[int, int] | None = None
    for x, alike in groupby(spots, key=lambda spot: spot[0]):
        ys = [y for _, y in alike]
        if held:
            yield from ((between, [held[1]]) for between in range(held[0] + 1, x))
        yield x, [held[1], *ys] if held else ys
        held = x, ys[-1]
