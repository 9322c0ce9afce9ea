"""One line of styled text, which is safe to draw whatever it was made from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len, set_cell_size
from textual.content import Content
from textual.style import Style

from forven_tui.core.text import printable

_MORE_DIGITS = re.compile(r"[.,]?[0-9]")
_WORD = re.compile(r"\S+\s*|\s+")


class Span(NamedTuple):
    text: str
    #: Names from `ui.palette`, separated by spaces: "gain", "muted", "warning bold".
    style: str
    click: Callable[[], object] | None = None


# Spans are made by the thousand for each key, and this is twice as quick as calling the class.
_span: Callable[[tuple[str, str, Callable[[], object] | None]], Span] = partial(tuple.__new__, Span)


class Line:
    """Parts side by side: `Line("Sharpe ", ("1.31", "gain"))`.

    Control characters are replaced on the way in, and line breaks become spaces.
    """

    __slots__ = ("spans", "width")

    def __init__(self, *parts: Text, style: str = "", click: Callable[[], object] | None = None) -> None:
        spans: list[Span] = []
        width = 0
        for given in parts:
            part = _from_content(given) if isinstance(given, Content) else given
            if isinstance(part, Line):
                spans += part.spans
                width += part.width
                continue
            text, own_style = (part, "") if isinstance(part, str) else part
            if text:
                text = text if text.isprintable() else _one_line(text)
                spans.append(_span((text, own_style, None)))
                width += len(text) if text.isascii() else cell_len(text)
        if style or click:
            spans = [_span((text, f"{style} {own}".strip(), act or click)) for text, own, act in spans]
        self.spans: tuple[Span, ...] = tuple(spans)
        self.width: int = width

    @classmethod
    def of(cls, text: Text) -> Line:
        return text if isinstance(text, Line) else cls(text)

    @classmethod
    def _from_spans(cls, spans: Iterable[Span]) -> Line:
        kept = tuple([span for span in spans if span.text])
        return cls._measured(kept, sum([_cells(span.text) for span in kept]))

    @classmethod
    def _measured(cls, spans: tuple[Span, ...], width: int) -> Line:
        line = cls.__new__(cls)
        line.spans, line.width = spans, width
        return line

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __repr__(self) -> str:
        return f"Line({self.plain!r})"

    @property
    def plain(self) -> str:
        return "".join(span.text for span in self.spans)

    def cut(self, width: int) -> Line:
        """At most `width` cells, ending in an ellipsis if anything was dropped."""
        if self.width <= width:
            return self
        kept: list[Span] = []
        room = width - 1
        for span in self.spans if width > 0 else ():
            size = _cells(span.text)
            if size > room:
                kept.append(_span((_shortened(span.text, room), span.style, span.click)))
                break
            kept.append(span)
            room -= size
        return Line._from_spans(kept)

    def fit(self, width: int, *, right: bool = False) -> Line:
        """Exactly `width` cells."""
        if self.width >= width:
            return self.cut(width)
        padding = _span((" " * (width - self.width), "", None))
        return Line._measured((padding, *self.spans) if right else (*self.spans, padding), width)

    def beside(self, other: Text, width: int) -> Line:
        """This line at the left and `other` at the right; this one gives way."""
        end = Line.of(other).cut(width)
        return Line(self.fit(max(0, width - end.width - 1)), " ", end) if end else self.cut(width)

    def wrap(self, width: int) -> list[Line]:
        """Break between words, and inside a word only when it is longer than a line."""
        width = max(width, 2)
        if self.width <= width:
            return [self]
        if len(self.spans) == 1 and self.spans[0].text.isascii():
            return self._wrap_plain(width)
        rows: list[list[Span]] = [[]]
        used = 0
        for span in self.spans:
            for word in _WORD.findall(span.text):
                for piece in _pieces(word, width):
                    if used and piece.strip() and used + _cells(piece.rstrip()) > width:
                        rows.append([])
                        used = 0
                    size = _cells(piece)
                    if used + size > width:
                        piece = set_cell_size(piece, width - used)  # noqa: PLW2901
                    _append(rows[-1], span, piece)
                    used = min(width, used + size)
        return [Line._from_spans(row) for row in rows]

    def _wrap_plain(self, width: int) -> list[Line]:
        """Most text is one style of ASCII, where the last space that fits can be found directly."""
        (text, style, click), lines = self.spans[0], []
        while text:
            space = text.rfind(" ", 0, width + 1) if len(text) > width else width
            row = text[: space if space > 0 else width]
            lines.append(Line._measured((_span((row, style, click)),), len(row)))
            text = text[len(row) :].lstrip(" ")
        return lines

    def click_at(self, column: int) -> Callable[[], object] | None:
        for span in self.spans:
            column -= _cells(span.text)
            if column < 0:
                return span.click
        return None


#: Plain text, `(text, style)`, or a line.
Text: TypeAlias = str | tuple[str, str] | Line | Content

#: What stands between short facts on one line.
DOT = (" · ", "faint")


def join(separator: Text, parts: Iterable[Text | None]) -> Line:
    """The parts that are not empty, with `separator` between them."""
    joined: list[Text] = []
    for part in parts:
        if part and (not isinstance(part, tuple) or part[0]):
            joined += (separator, part)
    return Line(*joined[1:])


def tab_row(tabs: Iterable[tuple[str, Callable[[], object]]], current: int) -> Line:
    """Names that can be clicked, the current one in brackets."""
    return join(
        " ",
        (
            Line((f"[{name}]", "heading") if index == current else (name, "muted"), click=click)
            for index, (name, click) in enumerate(tabs)
        ),
    )


def _from_content(content: Content) -> Line:
    edges = sorted({0, len(content), *(edge for span in content.spans for edge in span[:2] if edge < len(content))})
    spans = []
    for start, end in pairwise(edges):
        styles = [style for low, high, style in content.spans if low <= start < high]
        action = next((style.meta["@click"] for style in styles if isinstance(style, Style)), None)
        names = " ".join(style for style in styles if isinstance(style, str))
        spans.append(Span(content.plain[start:end], names, action and partial(_run, action)))
    return Line._from_spans(spans)


def _run(action: str) -> None:
    from textual.app import active_app  # type: ignore[attr-defined]

    app = active_app.get()
    app.call_later(app.run_action, action)


def _one_line(text: str) -> str:
    return printable(" ".join(text.expandtabs(4).splitlines()))


def _shortened(text: str, room: int) -> str:
    """`room` cells and an ellipsis. Part of a number is a wrong number, so a split one goes whole."""
    head = set_cell_size(text, room)
    digits = len(head) - len(head.rstrip("0123456789.,")) if _MORE_DIGITS.match(text, len(head)) else 0
    return f"{head[: len(head) - digits]}…{' ' * digits}"


def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _pieces(word: str, width: int) -> list[str]:
    if _cells(word.rstrip()) <= width:
        return [word]
    pieces, start, used = [], 0, 0
    for index, character in enumerate(word):
        size = _cells(character)
        if used + size > width:
            pieces.append(word[start:index])
            start, used = index, 0
        used += size
    return [*pieces, word[start:]]


def _append(row: list[Span], like: Span, text: str) -> None:
    if row and row[-1][1:] == like[1:]:
        row[-1] = like._replace(text=row[-1].text + text)
    else:
        row.append(like._replace(text=text))
