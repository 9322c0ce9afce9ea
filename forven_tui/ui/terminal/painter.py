"""Sending the terminal only the cells that differ from what it shows.

Textual repaints whole widgets, and the whole screen after any layout, and states every style in full.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.geometry import Size

#: A column, a line, a width, and what fills it.
Piece = tuple[int, int, int, Sequence[Segment]]

_EFFECTS = {"bold": "1", "dim": "2", "italic": "3", "underline": "4", "reverse": "7", "strike": "9"}
_SHOWN_ON_A_SPACE = frozenset("479")


class _Pen(NamedTuple):
    """SGR codes."""

    effects: str
    ink: str
    paper: str


_PLAIN = _Pen("", "39", "49")


class Painter:
    def __init__(self) -> None:
        self._size = Size()
        self._text: list[str] = []
        self._pens: list[list[_Pen | None]] = []
        self._output: list[str] = []
        self._pen: _Pen | None = None
        self._at: tuple[int, int] | None = None

    def forget(self) -> None:
        """Something else may have drawn on the terminal."""
        self._size = Size()

    def paint(self, pieces: Iterable[Piece], size: Size, colours: ColorSystem) -> str:
        """The output that puts each piece at its column and line."""
        if size != self._size:
            self._size = size
            self._text = [" " * size.width] * size.height
            self._pens = [[None] * size.width for _ in range(size.height)]
        self._output, self._pen, self._at = [], None, None
        for x, y, width, segments in pieces:
            if y < size.height and x + width <= size.width:
                self._paint_piece(x, y, width, segments, colours)
        return "".join(self._output) + "\x1b[0m" * bool(self._output)

    def _paint_piece(self, x: int, y: int, width: int, segments: Sequence[Segment], colours: ColorSystem) -> None:
        if not _is_narrow("".join([text for text, _, _ in segments])):
            # Terminals disagree about wide and joined characters, so such a piece is written in one go.
            self._pens[y][x : x + width] = [None] * width
            self._move(x, y)
            for text, style, _ in segments:
                self._write(text, _pens_of(style, colours)[0])
            self._at = None
            return
        for text, style, _ in segments:
            pen, blank = _pens_of(style, colours)
            if word := text.rstrip(" "):
                self._put(x, y, word, pen)
            if len(word) < len(text):
                self._clear(x + len(word), y, len(text) - len(word), blank)
            x += len(text)

    def _put(self, x: int, y: int, text: str, pen: _Pen) -> None:
        end, line, pens = x + len(text), self._text[y], [pen] * len(text)
        if not line.startswith(text, x) or self._pens[y][x:end] != pens:
            self._text[y], self._pens[y][x:end] = f"{line[:x]}{text}{line[end:]}", pens
            self._move(x, y)
            self._write(text, pen)
            self._at = end, y

    def _clear(self, x: int, y: int, length: int, blank: _Pen) -> None:
        used = len(self._text[y][x : x + length].rstrip(" "))
        if self._pens[y][x + used : x + length] != [blank] * (length - used):
            used = length
        if used:
            self._put(x, y, " " * used, blank)

    def _move(self, x: int, y: int) -> None:
        if self._at is None or self._at[1] != y or self._at[0] > x:
            self._output.append(f"\x1b[{y + 1};{x + 1}H")
        elif self._at[0] < x:
            self._output.append(f"\x1b[{x - self._at[0]}C")

    def _write(self, text: str, pen: _Pen) -> None:
        if pen is not self._pen and not (self._pen and _blank(self._pen) == pen and not text.strip(" ")):
            self._output.append(_change(self._pen, pen))
            self._pen = pen
        self._output.append(text)


class ChangesOnly(CompositorUpdate):
    """Stands in for one of Textual's updates."""

    def __init__(self, pieces: Iterable[Piece], painter: Painter, size: Size) -> None:
        self._pieces, self._painter, self._size = pieces, painter, size
        self._output: str | None = None

    def render_segments(self, console: Console) -> str:
        systems = {"standard": ColorSystem.STANDARD, "256": ColorSystem.EIGHT_BIT}
        colours = systems.get(console.color_system or "standard", ColorSystem.TRUECOLOR)
        if self._output is None:
            self._output = self._painter.paint(self._pieces, self._size, colours)
        return self._output


def pieces_of(update: LayoutUpdate | ChopsUpdate) -> Iterator[Piece]:
    if isinstance(update, LayoutUpdate):
        for y, line in enumerate(update.strips, update.region.y):
            x = update.region.x
            for strip in line:
                yield x, y, strip.cell_length, list(strip)
                x += strip.cell_length
        return
    for y, left, right in update.spans:
        for end, (x, chop) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
            if chop is not None and x < right and end > left:
                yield x, y, chop.cell_length, list(chop)


def _is_narrow(text: str) -> bool:
    return text.isascii() or all(map(_takes_one_cell, set(text)))


@lru_cache(maxsize=4096)
def _takes_one_cell(character: str) -> bool:
    return character < "\u2e80" and cell_len(character) == 1


@lru_cache(maxsize=1024)
def _pens_of(style: Style | None, colours: ColorSystem) -> tuple[_Pen, _Pen]:
    """The pen for its text, and the one for its spaces."""
    pen = _PLAIN
    if style is not None:
        ink, paper = (colour and colour.downgrade(colours) for colour in (style.color, style.bgcolor))
        pen = _Pen(
            ";".join(code for name, code in _EFFECTS.items() if getattr(style, name)),
            ";".join(ink.get_ansi_codes()) if ink else _PLAIN.ink,
            ";".join(paper.get_ansi_codes(foreground=False)) if paper else _PLAIN.paper,
        )
    return pen, _blank(pen)


@lru_cache(maxsize=1024)
def _blank(pen: _Pen) -> _Pen:
    return _PLAIN._replace(paper=pen.paper) if _SHOWN_ON_A_SPACE.isdisjoint(pen.effects) else pen


@lru_cache(maxsize=4096)
def _change(before: _Pen | None, after: _Pen) -> str:
    codes = []
    if before is not None and before.effects == "1" != after.effects:
        before, codes = before._replace(effects=""), ["22"]
    elif before is None or before.effects not in ("", after.effects):
        before, codes = _PLAIN, ["0"]
    codes += [new for old, new in zip(before, after, strict=True) if new != old]
    return f"\x1b[{';'.join(codes)}m" if codes else ""
