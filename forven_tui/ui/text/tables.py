"""Small tables inside a detail or a dialog."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from forven_tui.ui.text.line import Line, Text

GAP = 2
_NARROWEST = 10
_WIDEST_WHOLE = 24


class Table:
    """Rows under headings; a heading that starts with ">" is for figures, set to the right.

    When room is short, long text is cut first and then columns are dropped from the right.
    A figure is never cut, since part of a number is a wrong number. Nor are the first `whole` columns,
    unless they are very long.
    """

    def __init__(self, headings: Sequence[str], rows: Iterable[Sequence[Text]], *, whole: int = 0) -> None:
        self._whole = whole
        self._right = [heading.startswith(">") for heading in headings]
        self._rows = [[Line.of(cell) for cell in row] for row in rows]
        if any(heading.lstrip(">") for heading in headings):
            self._rows.insert(0, [Line((h.lstrip(">").upper(), "label")) for h in headings])

    def lines(self, width: int) -> list[Line]:
        if not self._rows:
            return []
        widths = self._widths(width)
        lines = []
        for row in self._rows:
            parts: list[Text] = []
            for cell, size, right in zip(row, widths, self._right, strict=False):
                parts += (" " * GAP, cell.fit(size, right=right)) if size else ()
            lines.append(Line(*parts[1:]).cut(width))
        return lines

    def _widths(self, width: int) -> list[int]:
        wanted = [max(cell.width for cell in column) for column in zip(*self._rows, strict=True)]
        least = [
            size if right else min(size, _WIDEST_WHOLE if index < self._whole else _NARROWEST)
            for index, (size, right) in enumerate(zip(wanted, self._right, strict=True))
        ]
        while len(least) > 1 and total_width(least) > width:
            least.pop()
        widths = [max(min(size, width), low) for size, low in zip(wanted, least, strict=False)]
        for _ in range(total_width(widths) - width):
            loose = [index for index, size in enumerate(widths) if size > least[index]]
            if not loose:
                break
            widths[max(loose, key=widths.__getitem__)] -= 1
        return widths


def total_width(widths: Sequence[int]) -> int:
    return sum(size + GAP for size in widths if size) - GAP
