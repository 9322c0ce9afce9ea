"""A list's columns, and how they share its width."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from forven_tui.core.listing import Row
from forven_tui.ui.content import Part
from forven_tui.ui.layout import total_width

#: One very long name must not push out every other column: it is sure of the greater of these, and no more.
_WHOLE_CELLS, _WHOLE_SHARE = 30, 0.33
#: The width of a list on a screen of 80 columns.
_AT_80 = 74


@dataclass(frozen=True)
class Column(Generic[Row]):
    #: Starts with ">" for a figure, which is set to the right and never cut: its column widens instead.
    heading: str
    #: Runs on the UI thread, for visible rows only, so it must do no I/O.
    cell: Callable[[Row], Part]
    width: int
    #: The width that it may grow to, where there is room. Earlier columns grow first.
    up_to: int = 0
    #: When room is short, the column with the highest number goes first, and those with 0 go last.
    drop: int = 0
    #: The listing's order that this column shows. Its heading is marked, and a click on it sorts.
    sort: str | None = None
    #: Its text is shown whole, as far as `up_to`, before any column whose `drop` is above 1.
    whole: bool = False

    @property
    def is_figure(self) -> bool:
        return self.heading.startswith(">")


def share_width(columns: Sequence[Column[Any]], widest: Sequence[int], width: int) -> tuple[int, ...]:
    """Each column's width, 0 for one that is left out. `widest` is the longest cell seen in each."""
    # A wider screen adds a column only from the room that it adds.
    at_80 = share_width(columns, widest, _AT_80) if width > _AT_80 else [0] * len(columns)
    widths, wanted, most = [], 0, max(_WHOLE_CELLS, int(width * _WHOLE_SHARE))
    for column, longest, had in zip(columns, widest, at_80, strict=True):
        needed = longest if column.is_figure else min(longest, max(column.width, had))
        widths.append(max(len(column.heading.lstrip(">")), 1, needed))
        wanted += max(0, min(longest, column.up_to, most) - widths[-1]) if column.whole else 0
    for index in sorted(range(1, len(columns)), key=lambda index: (columns[index].drop, index), reverse=True):
        needs = total_width(widths)
        if columns[index].drop > 1:
            # On a small screen, room that a column's text does not use goes to the names and not to one more column.
            unused = (
                column.width - size for column, size in zip(columns, widths, strict=True) if 0 < size < column.width
            )
            needs += wanted + sum(unused) * (width <= _AT_80)
        if needs > width and not at_80[index]:
            widths[index] = 0
    # Names come first, then any other text that is cut. What is left keeps the columns from moving with each page.
    goals = [(at, min(widest[at], each.up_to, most)) for at, each in enumerate(columns) if each.whole]
    goals += [(at, min(widest[at], each.up_to)) for at, each in enumerate(columns)]
    goals += [(at, each.width) for at, each in enumerate(columns)]
    goals += [(at, each.up_to) for at, each in enumerate(columns)]
    for index, goal in goals:
        if widths[index]:
            widths[index] += max(0, min(goal - widths[index], width - total_width(widths)))
    return tuple(widths)
