"""Sharpe ratios against the parameters that were swept: a plateau, or a lone spike."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.text import counted
from forven_tui.runs.records import ParamValue
from forven_tui.ui.charts.plot import CANDIDATE, FINE, Panel, Series, Ticks, amount_label, chart, number_ticks
from forven_tui.ui.content import BLANK, assemble, cut, fit
from forven_tui.ui.figures import heat
from forven_tui.ui.layout import Block, heading, lay_out, unwrapped
from forven_tui.ui.lists import Room

if TYPE_CHECKING:
    from forven_tui.review.grounds import Grounds, Sweep

_NO_SWEEP = (
    "No two of its runs on the same market and dates state different settings. "
    "The runs of a sweep or an optimiser would show whether it sits on a plateau or a lone spike."
)
#: Two parameters make a grid if this share of its cells were tried.
_FULL_ENOUGH = 0.3
_MOST_PLOTS, _SHORTEST_PLOT, _TALLEST_PLOT = 12, 9, 24
_LONGEST_VALUE = 10


def settings_chart(grounds: Grounds, room: Room) -> list[Block]:
    if (sweep := grounds.sweep()) is None:
        return [(_NO_SWEEP, "$muted")]
    axes = [sorted({values[at] for values in sweep.sharpes}, key=_order) for at in range(len(sweep.names))]
    blocks: list[Block] = [_summary(sweep, axes)]
    spare = room.height - len(lay_out(blocks, room.width))
    if len(axes) == 2 and len(sweep.sharpes) >= _FULL_ENOUGH * len(axes[0]) * len(axes[1]):
        blocks += _grid(sweep, axes, room.width)
        spare = room.height - len(lay_out(blocks, room.width))
        if spare < 2 * _SHORTEST_PLOT:
            return blocks
    # Numbers first, and those with the most values: a switch has no plateau.
    shown = sorted(range(len(axes)), key=lambda at: (isinstance(axes[at][-1], str), -len(axes[at])))[:_MOST_PLOTS]
    is_roomy = spare > _SHORTEST_PLOT + 2
    each = min(max(spare // len(shown) - is_roomy, min(spare, _SHORTEST_PLOT)), _TALLEST_PLOT)
    for at in shown:
        blocks += [BLANK if is_roomy else None, *_against_one(sweep, at, axes[at], room._replace(height=each))]
    more = len(axes) - len(shown)
    return [*blocks, (f"and {counted(more, 'more parameter')}", "$muted") if more else None]


def _summary(sweep: Sweep, axes: Sequence[Sequence[ParamValue]]) -> Content:
    """The neighbours are one step away, or where none is, the nearest few."""
    tried = f"{counted(len(sweep.sharpes), 'setting')} on the dates of run {sweep.run_id}"
    if (chosen := sweep.chosen) is None:
        return assemble(f"Sharpe ratios of {tried}.")
    places = [{value: at for at, value in enumerate(axis)} for axis in axes]
    steps = {
        values: [abs(place[one] - place[other]) for place, one, other in zip(places, values, chosen, strict=True)]
        for values in sweep.sharpes
        if values != chosen
    }
    near = [values for values, each in steps.items() if max(each) == 1]
    near = near or sorted(steps, key=lambda values: sum(steps[values]))[:5]
    around = median(sweep.sharpes[values] for values in near)
    nearest = "the nearest has" if len(near) == 1 else f"the {len(near):,} nearest have a median of"
    own = f" has a Sharpe ratio of {sweep.sharpes[chosen]:z.2f}, and {nearest} {around:z.2f}. "
    return assemble((f"{CANDIDATE} Its setting", "bold $accent"), own, (f"Of {tried}.", "$muted"))


def _against_one(sweep: Sweep, at: int, axis: Sequence[ParamValue], room: Room) -> list[Block]:
    numbers: dict[ParamValue, float] = {
        value: float(value) for value in axis if isinstance(value, int | float) and not isinstance(value, bool)
    }
    is_numeric = len(numbers) == len(axis)
    places = {value: numbers[value] if is_numeric else float(place) for place, value in enumerate(axis)}
    points = sorted((places[values[at]], sharpe) for values, sharpe in sweep.sharpes.items())
    series = [Series(points, "$primary", mark="•", shape="dots")]
    if len(sweep.names) == 1 and is_numeric:
        series.insert(0, Series(points, "$muted", mark=FINE, shape="line"))
    if sweep.chosen:
        chosen = places[sweep.chosen[at]], sweep.sharpes[sweep.chosen]
        series.append(Series([chosen], "bold $accent", mark=CANDIDATE, shape="dots"))
    longest = max(_LONGEST_VALUE, room.width // (len(axis) + 1) - 3)
    ticks: Ticks = number_ticks
    if not is_numeric or len(axis) <= room.width // _LONGEST_VALUE:
        ticks = lambda *_: [(place, _text(value, longest)) for value, place in places.items()]  # noqa: E731
    title = sweep.names[at] + (f" = {_text(sweep.chosen[at], room.width)}" if sweep.chosen else "")
    return chart([Panel(series, amount_label)], ticks, room, above=[heading(title)])


def _grid(sweep: Sweep, axes: Sequence[Sequence[ParamValue]], width: int) -> list[Block]:
    """The parameter with more values runs across, as far around the candidate as there is room."""
    down, across = (0, 1) if len(axes[0]) <= len(axes[1]) else (1, 0)
    margin = min(max(len(sweep.names[down]), *(len(_text(value)) for value in axes[down])), _LONGEST_VALUE + 4)
    texts = {values: f"{CANDIDATE * (values == sweep.chosen)}{each:z.2f}" for values, each in sweep.sharpes.items()}
    least = max(*map(len, texts.values()), *(len(_text(value)) for value in axes[across])) + 1
    columns = _around(axes[across], sweep.chosen and sweep.chosen[across], max(1, (width - margin) // least))
    rows = _around(axes[down], sweep.chosen and sweep.chosen[down], 40)
    size, largest = min((width - margin) // len(columns), least + 3), max(map(abs, sweep.sharpes.values()))
    top = (fit((_text(value), "$muted"), size, right=True) for value in columns)
    lines = [assemble(fit((sweep.names[down], "bold $primary"), margin), *top)]
    for row in rows:
        keys = ((row, column) if across else (column, row) for column in columns)
        cells = (heat(texts[key], sweep.sharpes[key], largest, size) if key in texts else " " * size for key in keys)
        lines.append(assemble(fit((_text(row), "$muted"), margin), *cells))
    cropped = len(columns) < len(axes[across]) or len(rows) < len(axes[down])
    part = f"  {len(rows)} by {len(columns)} of {len(axes[down])} by {len(axes[across])}" if cropped else ""
    title = assemble((sweep.names[across], "bold $primary"), (part, "$muted")).pad_left(margin + 2)
    return [unwrapped(title, *lines)]


def _around(axis: Sequence[ParamValue], chosen: object, most: int) -> Sequence[ParamValue]:
    middle = next((at for at, value in enumerate(axis) if value == chosen), 0)
    first = max(0, min(middle - most // 2, len(axis) - most))
    return axis[first : first + most]


def _order(value: ParamValue) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (float("inf"), str(value))


def _text(value: ParamValue, longest: int = _LONGEST_VALUE) -> str:
    if isinstance(value, int | float):
        return f"{value:.6g}" if isinstance(value, float) else str(value)
    # freqtrade's table of returns is a parameter too, and its JSON would leave no room for the figures.
    text = str(value).strip("{}").replace('": ', ":").replace('"', "")
    return cut(assemble(text), longest).plain
