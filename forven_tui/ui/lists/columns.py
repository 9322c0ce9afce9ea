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
    widths, wanted, most = [], 0, max(_WHOLE_CELLS, int(width * _WHOLE_SHARE))
    for column, longest in zip(columns, widest, strict=True):
        widths.append(max(column.width, len(column.heading.lstrip(">")), longest if column.is_figure else 0))
        wanted += max(0, min(longest, column.up_to, most) - widths[-1]) if column.whole else 0
    for index in sorted(range(1, len(columns)), key=lambda index: (columns[index].drop, index), reverse=True):
        if total_width(widths) + (wanted if columns[index].drop > 1 else 0) > width:
            widths[index] = 0
    for index, column in enumerate(columns):
        if widths[index]:
            widths[index] += max(0, min(column.up_to - widths[index], width - total_width(widths)))
    for index, column in enumerate(columns):
        if widths[index] and (lacking := min(widest[index], column.up_to) - widths[index]) > 0:
            widths[index] += _take_unused(columns, widest, widths, lacking)
    return tuple(widths)


def _take_unused(columns: Sequence[Column[Any]], widest: Sequence[int], widths: list[int], most: int) -> int:
    """Narrow the columns that are wider than anything seen in them, for one whose text is cut."""
    taken = 0
    for index, column in enumerate(columns):
        unused = min(most - taken, widths[index] - max(widest[index], len(column.heading.lstrip(">")), 1))
        if unused > 0:
            widths[index] -= unused
            taken += unused
    return taken
