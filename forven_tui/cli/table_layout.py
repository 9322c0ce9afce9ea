"""Fitting a table to a terminal without breaking a name or a figure.

Sentences wrap between words. Where that is not enough, each row takes two or three lines.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

GAP = 2
_INDENT = 4
#: Text is not wrapped narrower than this, and no word holds a column wider than that.
_NARROWEST = 24
_LONGEST_WORD = 64


class Band(NamedTuple):
    """Columns that share a line, and the width of each."""

    indent: int
    widths: dict[int, int]

    @property
    def width(self) -> int:
        return self.indent + sum(self.widths.values()) + GAP * (len(self.widths) - 1)


def bands(columns: Sequence[Sequence[str]], figures: Sequence[bool], room: int | None) -> list[Band]:
    """Lay out columns in `room` cells, or at full width if that is None. Columns of `figures` never wrap."""
    full = [max(map(cell_len, column)) for column in columns]
    whole = Band(0, dict(enumerate(full)))
    if room is None or whole.width <= room:
        return [whole]
    least = [
        width if figure else min(width, _least_width(column, room))
        for column, figure, width in zip(columns, figures, full, strict=True)
    ]
    for breaks in _breaks(least, figures):
        edges = pairwise(sorted({0, *breaks, len(columns)}))
        tight = [Band(_INDENT if start else 0, {at: least[at] for at in range(start, end)}) for start, end in edges]
        if all(band.width <= room for band in tight):
            break
    return [_widened(band, full, room) for band in tight]


def wrapped(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += " " + word
        else:
            lines += chop_cells(word, width)
    return lines


def padded(text: str, width: int, *, right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _least_width(column: Sequence[str], room: int) -> int:
    longest = max((cell_len(word) for text in column for word in text.split()), default=0)
    return max(_NARROWEST, min(longest, _LONGEST_WORD, room - _INDENT))


def _breaks(least: Sequence[int], figures: Sequence[bool]) -> list[tuple[int, ...]]:
    """Where a row may go on to a new line, best first: nowhere, before a closing note, after the name, at both."""
    last = len(least) - 1
    note = () if figures[last] or least[last] < _NARROWEST // 2 else (last,)
    names = [at for at in range(last) if not figures[at]]
    name = (max(names, key=least.__getitem__) + 1,) if names else ()
    return [(), note, name, (*name, *note)]


def _widened(band: Band, full: Sequence[int], room: int) -> Band:
    """Share the spare room among the columns that wrap, those that need least first."""
    widths = dict(band.widths)
    spare = max(0, room - band.width)
    wanting = sorted((at for at in widths if widths[at] < full[at]), key=lambda at: full[at] - widths[at])
    for served, at in enumerate(wanting):
        extra = min(full[at] - widths[at], spare // (len(wanting) - served))
        widths[at] += extra
        spare -= extra
    return Band(band.indent, widths)
