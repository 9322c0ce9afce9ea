"""The pieces a detail or a dialog is written in. They become lines once the width is known."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeAlias

from textual.content import Content

from forven_tui.ui import layout
from forven_tui.ui.text.line import Line, Text


class Layout(Protocol):
    def lines(self, width: int) -> list[Line]: ...


#: Text wraps; a plain string also keeps its line breaks. `None` is skipped.
Block: TypeAlias = Text | Layout | Callable[[int], list[Content]] | None

BLANK = Line()


def lay_out(blocks: Iterable[Block], width: int) -> list[Line]:
    lines: list[Line] = []
    for block in blocks:
        if isinstance(block, str):
            lines += Paragraph(block).lines(width)
        elif isinstance(block, tuple):
            lines += Paragraph(*block).lines(width)
        elif isinstance(block, Line):
            lines += block.wrap(width)
        elif isinstance(block, Content):
            lines += map(Line, layout.lay_out([block], width))
        elif callable(block):
            lines += map(Line, block(width))
        elif block is not None:
            lines += block.lines(width)
    return lines


def centred(blocks: Iterable[Block], width: int, height: int, widest: int) -> list[Line]:
    """The blocks as one piece of at most `widest` cells, a little above the middle."""
    lines = lay_out(blocks, max(2, min(width - 2, widest)))
    margin = " " * ((width - max((line.width for line in lines), default=0)) // 2)
    return [BLANK] * ((height - len(lines)) * 2 // 5) + [Line(margin, line) for line in lines]


def _shortened(lines: list[Line], limit: int | None, width: int) -> list[Line]:
    if limit is None or len(lines) <= limit:
        return lines
    return [*lines[: limit - 1], Line(lines[limit - 1], "…").cut(width)]


class Paragraph:
    """Wrapped text with its own line breaks, cut after `limit` lines."""

    def __init__(self, text: str, style: str = "", *, limit: int | None = None) -> None:
        self._text, self._style, self._limit = text, style, limit

    def lines(self, width: int) -> list[Line]:
        text = self._text if self._limit is None else self._text[: (self._limit + 1) * width * 2]
        rows = text.splitlines() or [""]
        lines = [line for row in rows for line in Line((row, self._style)).wrap(width)]
        return _shortened(lines, self._limit, width)


class Verbatim:
    """Lines that are cut instead of wrapped: charts, or one-line summaries."""

    def __init__(self, *rows: Text) -> None:
        self._rows = rows

    def lines(self, width: int) -> list[Line]:
        return [Line.of(row).cut(width) for row in self._rows]


class Flow:
    """Short items side by side, which wrap between items, and inside one only if it is longer than a line."""

    def __init__(self, separator: Text, items: Iterable[Text | None]) -> None:
        self._separator, self._items = separator, [line for item in items if item and (line := Line.of(item))]

    def __bool__(self) -> bool:
        return bool(self._items)

    def lines(self, width: int) -> list[Line]:
        lines: list[Line] = []
        for item in self._items:
            if lines and (longer := Line(lines[-1], self._separator, item)).width <= width:
                lines[-1] = longer
            else:
                lines += item.wrap(width)
        return lines


class Fitted:
    """Parts that each have a short form and longer ones, as long as fits in `height` lines.

    Earlier parts grow first, and one that repeats a form skips that round.
    Where there is plenty of room, blank lines set the parts apart.
    """

    def __init__(self, parts: Sequence[Sequence[Sequence[Block]]], height: int) -> None:
        self._parts, self._height = parts, height

    def lines(self, width: int) -> list[Line]:
        known: dict[int, list[Line]] = {}

        def lines_of(form: Sequence[Block]) -> list[Line]:
            known.update({id(block): lay_out([block], width) for block in form if id(block) not in known})
            return [line for block in form for line in known[id(block)]]

        chosen = [lines_of(forms[0]) for forms in self._parts]
        spare = self._height - sum(map(len, chosen))
        gaps = max(0, sum(map(bool, chosen)) - 1)
        apart = spare >= 2 * gaps
        spare -= gaps * apart
        for length in range(1, max(map(len, self._parts))):
            for index, forms in enumerate(self._parts):
                if length < len(forms) and spare > 0 and forms[length] is not forms[length - 1]:
                    longer = lines_of(forms[length])
                    if (extra := len(longer) - len(chosen[index])) <= spare:
                        chosen[index], spare = longer, spare - extra
        return [line for part in chosen if part for line in (*[BLANK] * apart, *part)][apart:]


class Heading:
    """A title followed by a rule."""

    def __init__(self, title: Text) -> None:
        self._title = Line(title, style="heading")

    def lines(self, width: int) -> list[Line]:
        rule = "─" * (width - self._title.width - 1)
        return [Line(self._title, " " if rule else "", (rule, "faint")).cut(width)]


class Bullet:
    """Blocks hanging from a marker: `Bullet(("+", "gain"), text)`."""

    def __init__(self, marker: Text, *blocks: Block, limit: int | None = None) -> None:
        self._marker, self._blocks, self._limit = Line(marker, " "), blocks, limit

    def lines(self, width: int) -> list[Line]:
        inner = width - self._marker.width
        lines = _shortened(lay_out(self._blocks, inner), self._limit, inner)
        return _hang(self._marker, lines)


def alert(text: str, style: str = "warning") -> Bullet:
    return Bullet(("!", f"{style} bold"), (text, style))


class Labelled:
    """A label at the left and blocks beside it; `more` says how many were left out."""

    def __init__(self, label: Text, *blocks: Block, more: int = 0, indent: int = 10) -> None:
        self._label = Line(label, style="label")
        self._blocks, self._more = blocks, more
        self._indent = max(indent, self._label.width + 1)

    def lines(self, width: int) -> list[Line]:
        inner = width - self._indent
        lines = lay_out(self._blocks, inner) or [BLANK]
        if self._more > 0:
            lines[-1] = lines[-1].beside((f"({self._more:,} more)", "muted"), inner)
        return _hang(self._label.fit(self._indent), lines)


def _hang(first: Line, lines: list[Line]) -> list[Line]:
    indent = Line().fit(first.width)
    return [Line(indent if index else first, line) for index, line in enumerate(lines)]
