"""Hanging indents, tables and a summary fitted to its room, which `Content` cannot wrap by itself.

A detail ends as one `Content` in one `Static`. Rich's renderables could not be selected with the mouse or use
the theme's variables, and a widget for each line would be mounted again at every cursor key.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

from textual.content import Content

from forven_tui.ui.content import BLANK, Part, assemble, cut, fit, join, spread

#: Gives its lines once the width is known.
Layout: TypeAlias = Callable[[int], list[Content]]
#: Text wraps, and keeps its line breaks unless it was assembled. `None` is skipped.
Block: TypeAlias = Part | Layout | None

GAP = 2
_NARROWEST_COLUMN, _WIDEST_WHOLE_COLUMN = 10, 24


def render(blocks: Iterable[Block], width: int) -> Content:
    return Content("\n").join(lay_out(blocks, width))


def lay_out(blocks: Iterable[Block], width: int) -> list[Content]:
    lines: list[Content] = []
    for block in blocks:
        if isinstance(block, Content):
            lines += [block] if block.cell_length <= width else block.wrap(max(width, 2))
        elif isinstance(block, str):
            lines += paragraph(block)(width)
        elif isinstance(block, tuple):
            lines += paragraph(*block)(width)
        elif block is not None:
            lines += block(width)
    return lines


def paragraph(text: str, style: str = "", *, limit: int | None = None) -> Layout:
    """Wrapped text, cut after `limit` lines."""

    def lines(width: int) -> list[Content]:
        rows = (text if limit is None else text[: (limit + 1) * width * 2]).splitlines() or [""]
        return _shortened([line for row in rows for line in _wrapped(row, style, width)], limit, width)

    return lines


def unwrapped(*rows: Content) -> Layout:
    return lambda width: [cut(row, width) for row in rows]


def heading(title: Part) -> Layout:
    """A title followed by a rule."""
    start = assemble(title).stylize_before("bold $primary")

    def lines(width: int) -> list[Content]:
        rule = "─" * (width - start.cell_length - 1)
        return [assemble(start, " ", (rule, "$faint")) if rule else cut(start, width)]

    return lines


def bullet(marker: Part, *blocks: Block, limit: int | None = None) -> Layout:
    """Blocks hanging from a marker, cut after `limit` lines."""

    def lines(width: int) -> list[Content]:
        start = assemble(marker, " ")
        inner = width - start.cell_length
        return _hang(start, _shortened(lay_out(blocks, inner), limit, inner))

    return lines


def alert(text: str, style: str = "$warning") -> Layout:
    return bullet(("!", f"bold {style}"), (text, style))


def labelled(label: Part, *blocks: Block, more: int = 0, indent: int = 10) -> Layout:
    """Blocks hanging from a label; `more` says how many were left out."""

    def lines(width: int) -> list[Content]:
        start = assemble(label).stylize_before("$muted")
        start = start.pad_right(max(1, indent - start.cell_length))
        inner = width - start.cell_length
        *body, last = lay_out(blocks, inner) or [BLANK]
        return _hang(start, [*body, spread(last, (f"({more:,} more)", "$muted"), inner) if more > 0 else last])

    return lines


def flow(separator: Part, items: Iterable[Part | None]) -> Layout | None:
    """Short items that wrap between items, and inside one only if it is longer than a line. None without any."""
    kept = [line for item in items if item and (line := assemble(item))]

    def lines(width: int) -> list[Content]:
        rows: list[Content] = []
        for item in kept:
            if rows and (longer := assemble(rows[-1], separator, item)).cell_length <= width:
                rows[-1] = longer
            else:
                rows += lay_out([item], width)
        return rows

    return lines if kept else None


def table(headings: Sequence[str], rows: Iterable[Sequence[Part]], *, whole: int = 0) -> Layout:
    """Rows under headings; a heading that starts with ">" is for figures, set to the right.

    When room is short, long text is cut first and then columns are dropped from the right.
    A figure is never cut, and nor are the first `whole` columns unless they are very long.
    """
    figures = [title.startswith(">") for title in headings]
    cells = [[assemble(cell) for cell in row] for row in rows]
    if any(titles := [title.lstrip(">").upper() for title in headings]):
        cells.insert(0, [assemble((title, "$muted")) for title in titles])
    wanted = [max(cell.cell_length for cell in column) for column in zip(*cells, strict=True)]
    least = [
        size if figure else min(size, _WIDEST_WHOLE_COLUMN if index < whole else _NARROWEST_COLUMN)
        for index, (size, figure) in enumerate(zip(wanted, figures, strict=False))
    ]

    def lines(width: int) -> list[Content]:
        widths = _column_widths(wanted, least, width)
        return [cut(table_row(row, widths, figures), width) for row in cells]

    return lines


def table_row(cells: Iterable[Part], widths: Iterable[int], figures: Iterable[bool]) -> Content:
    """A cell whose width is 0 is left out."""
    columns = zip(cells, widths, figures, strict=False)
    return join(" " * GAP, [fit(cell, width, right=figure) for cell, width, figure in columns if width])


def total_width(widths: Sequence[int]) -> int:
    return sum(size + GAP for size in widths if size) - GAP


def fitted(parts: Sequence[Sequence[Sequence[Block]]], width: int, height: int) -> list[Content]:
    """Parts that each have a short form and longer ones, as long as fits in `height` lines.

    Earlier parts grow first, and one that repeats a form skips that round.
    Where there is plenty of room, blank lines set the parts apart.
    """
    known: dict[int, list[Content]] = {}

    def lines_of(form: Sequence[Block]) -> list[Content]:
        known.update({id(block): lay_out([block], width) for block in form if id(block) not in known})
        return [line for block in form for line in known[id(block)]]

    chosen = [lines_of(forms[0]) for forms in parts]
    spare = height - sum(map(len, chosen))
    gaps = max(0, sum(map(bool, chosen)) - 1)
    apart = spare >= 2 * gaps
    spare -= gaps * apart
    for length in range(1, max(map(len, parts))):
        for index, forms in enumerate(parts):
            if length < len(forms) and spare > 0 and forms[length] is not forms[length - 1]:
                longer = lines_of(forms[length])
                if (extra := len(longer) - len(chosen[index])) <= spare:
                    chosen[index], spare = longer, spare - extra
    return [line for part in chosen if part for line in (*[BLANK] * apart, *part)][apart:]


def _column_widths(wanted: Sequence[int], least: Sequence[int], width: int) -> list[int]:
    while len(least) > 1 and total_width(least) > width:
        least = least[:-1]
    widths = [max(min(size, width), low) for size, low in zip(wanted, least, strict=False)]
    for _ in range(total_width(widths) - width):
        if loose := [index for index, size in enumerate(widths) if size > least[index]]:
            widths[max(loose, key=widths.__getitem__)] -= 1
    return widths


@lru_cache(maxsize=12)
def _wrapped(text: str, style: str, width: int) -> list[Content]:
    """The forms of one summary hold the same few sentences."""
    return lay_out([assemble((text, style))], width)


def _shortened(lines: list[Content], limit: int | None, width: int) -> list[Content]:
    if limit is None or len(lines) <= limit:
        return lines
    return [*lines[: limit - 1], cut(assemble(lines[limit - 1], "…"), width)]


def _hang(start: Content, lines: list[Content]) -> list[Content]:
    return [line.pad_left(start.cell_length) if index else assemble(start, line) for index, line in enumerate(lines)]
