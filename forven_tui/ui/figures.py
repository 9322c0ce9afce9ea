"""Numbers, bars and small charts. A missing or non-finite value is a dash, never a zero."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TypeGuard

from textual.content import Content

from forven_tui.ui.content import assemble

MISSING = assemble(("–", "$muted"))

_LEVELS = "▁▂▃▄▅▆▇█"
_TOO_LONG = 1e12


def _known(value: float | None) -> TypeGuard[float]:
    return value is not None and abs(value) < 1e300


def number(value: float | None, places: int = 2, style: str = "") -> Content:
    if not _known(value):
        return MISSING
    return assemble((f"{value:z,.{places}f}" if abs(value) < _TOO_LONG else f"{value:.1e}", style))


def percent(fraction: float | None, places: int = 0, style: str = "") -> Content:
    return assemble(number(fraction * 100, places, style), ("%", style)) if _known(fraction) else MISSING


def signed(change: float | None, places: int = 2, *, as_percent: bool = False) -> Content:
    """A change with its sign, coloured as a gain or a loss."""
    if not _known(change):
        return MISSING
    shown = round(change * 100 if as_percent else change, places)
    style = "$gain" if shown > 0 else "$loss" if shown < 0 else "$muted"
    figure = percent(change, places) if as_percent else number(change, places)
    return assemble("+" if shown > 0 else "", figure).stylize_before(style)


def bar(fraction: float | None, width: int = 10, style: str = "$primary") -> Content:
    """A meter, to the half cell. It is full only when `fraction` has reached 1."""
    halves = int(min(max(fraction, 0), 1) * width * 2 + 1e-9) if _known(fraction) else 0
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return assemble((filled, style), ("┄" * (width - len(filled)), "$faint"))


def gauge(fraction: float, width: int = 8, style: str = "$primary") -> Content:
    """A bar and its figure, as a confidence is shown."""
    return assemble(bar(fraction, width, style), " ", number(fraction))


def movement(before: float | None, after: float | None) -> Content:
    return assemble(number(before, style="$muted"), (" → ", "$muted"), number(after))


def pips(count: int, goal: int, style: str = "$primary") -> Content:
    """Progress toward a small goal: ●●○."""
    if goal > 6:
        return bar(count / goal, 6, style)
    done = min(max(count, 0), goal)
    return assemble(("●" * done, style), ("○" * (goal - done), "$muted"))


def sparkline(
    values: Iterable[float | None], width: int, style: str = "$primary", *, span: float = 0.0, levels: int = 8
) -> Content:
    """The values in at most `width` cells. The scale covers at least `span`, so that a tiny
    wobble does not look like a swing. Fewer `levels` keep it clear of the line above."""
    heights = _scaled(_sampled(values, width), levels, span)
    return assemble(("".join(_LEVELS[height] for height in heights), style))


def heat(text: str, value: float, largest: float, width: int) -> Content:
    """A cell of a grid. The larger gains and losses stand out."""
    style = ("$gain" if value > 0 else "$loss") + "-word" * (abs(value) >= largest / 2) if value else "$muted"
    return assemble(" " * (width - len(text)), (text, style))


def _sampled(values: Iterable[float | None], width: int) -> list[float]:
    """Both ends, the high and the low are among them."""
    points = [value for value in values if _known(value)]
    if len(points) <= width or width < 2:
        return points[-width:] if width > 0 else []
    kept = [x * (len(points) - 1) // (width - 1) for x in range(width)]
    extremes = {points.index(min(points)), points.index(max(points))}
    for extreme in extremes.difference(kept):
        if others := [at for at in kept[1:-1] if at not in extremes]:
            kept = sorted({*kept, extreme} - {min(others, key=lambda at: abs(at - extreme))})
    return [points[at] for at in kept]


def _scaled(points: list[float], steps: int, span: float) -> list[int]:
    if not points:
        return []
    low, high = min(points), max(points)
    reach = max(high - low, span)
    if reach == 0:
        return [(steps - 1) // 2] * len(points)
    floor = (low + high - reach) / 2
    return [min(steps - 1, max(0, math.floor((p - floor) / reach * steps))) for p in points]
