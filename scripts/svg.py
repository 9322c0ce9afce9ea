"""A terminal's screen as a small SVG. Blocks and frames are shapes, since fonts draw them with gaps."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

_WIDTH, _HEIGHT, _MARGIN = 8, 16, 8
_FONT = """font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="13.3\""""
_OPACITIES = {"░": 0.25, "▒": 0.5, "▓": 0.75}
#: The boxes that make up each block: left, top, width and height, in eighths of a cell.
_BLOCKS = {
    **{
        block: [(4 * (bit % 2), 4 * (bit // 2), 4, 4) for bit in range(4) if bits >> bit & 1]
        for bits, block in enumerate("▘▝▀▖▌▞▛▗▚▐▜▄▙▟", 1)
    },
    **{block: [(0, 8 - n, 8, n)] for n, block in enumerate("▁▂▃▄▅▆▇█", 1)},
    **{block: [(0, 0, n, 8)] for n, block in enumerate("▏▎▍▌▋▊▉", 1)},
    **{shade: [(0, 0, 8, 8)] for shade in _OPACITIES},
    "▀": [(0, 0, 8, 4)],
}
#: Paths from the middle of a cell.
_LINES = {
    "─": "m-4 0h8",
    "│": "m0-8v16",
    "╭": "m0 8v-4q0-4 4-4",
    "╮": "m0 8v-4q0-4-4-4",
    "╰": "m0-8v4q0 4 4 4",
    "╯": "m0-8v4q0 4-4 4",
    "┌": "m0 8v-8h4",
    "┐": "m0 8v-8h-4",
    "└": "m0-8v8h4",
    "┘": "m0-8v8h-4",
    "├": "h4m-4-8v16",
    "┤": "h-4m4-8v16",
    "┬": "v8m-4-8h8",
    "┴": "v-8m-4 8h8",
    "┼": "m-4 0h8m-4-8v16",
    "━": "m-4 0h8",
    "┃": "m0-8v16",
    "╸": "h-4",
    "╺": "h4",
}
#: ASCII words with single spaces between them, a repeated character that spans its cell, or any other character.
_PIECE = re.compile(r"[!-~]+(?: [!-~]+)*|([─━▀▁-█░▒▓])\1*|\S")


class Cell(NamedTuple):
    character: str
    ink: str
    paper: str
    bold: bool


def draw(rows: Sequence[Sequence[Cell]]) -> str:
    ground = Counter(cell.paper for row in rows for cell in row).most_common(1)[0][0]
    papers: dict[str, str] = defaultdict(str)
    inks: dict[str, str] = defaultdict(str)
    for y, row in enumerate(rows):
        x = 0
        for paper, cells in groupby(cell.paper for cell in row):
            length = len(list(cells))
            if paper != ground:
                papers[f'<path fill="{paper}" shape-rendering="crispEdges" d="'] += _box(x, y, (0, 0, 8 * length, 8))
            x += length
        x = 0
        for (ink, bold), run in groupby(row, lambda cell: (cell.ink, cell.bold)):
            text = "".join(cell.character for cell in run)
            for piece in _PIECE.finditer(text):
                opening, content = _piece(piece[0], x + piece.start(), y, ink, bold=bold)
                inks[opening] += content
            x += len(text)
    width, height = len(rows[0]) * _WIDTH + 2 * _MARGIN, len(rows) * _HEIGHT + 2 * _MARGIN
    corner = f"{-_MARGIN} {-_MARGIN}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{corner} {width} {height}" {_FONT}>',
        f'<rect x="{-_MARGIN}" y="{-_MARGIN}" width="{width}" height="{height}" rx="8" fill="{ground}"/>',
        *_elements(papers),
        *_elements(inks),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _piece(text: str, x: int, y: int, ink: str, *, bold: bool) -> tuple[str, str]:
    """The opening of the element that holds all pieces of its kind and colour, and its own part of that element."""
    left, top, first = x * _WIDTH, y * _HEIGHT, text[0]
    if first in _BLOCKS:
        boxes = (_box(x, y, (i, j, width * len(text), height)) for i, j, width, height in _BLOCKS[first])
        opacity = _OPACITIES.get(first, 1)
        return f'<path fill="{ink}" opacity="{opacity}" shape-rendering="crispEdges" d="', "".join(boxes)
    if first in _LINES:
        weight = 3 if "HEAVY" in unicodedata.name(first) else 1
        path = _LINES[first] if len(text) == 1 else f"m-4 0h{len(text) * _WIDTH}"
        return f'<path fill="none" stroke="{ink}" stroke-width="{weight}" d="', f"M{left + 4} {top + 8}{path}"
    # A stated length keeps the columns in line in any font.
    length = f' textLength="{len(text) * _WIDTH}"' * (len(text) > 1)
    group = f'<g fill="{ink}"' + ' font-weight="bold"' * bold + ">"
    return group, f'<text x="{left}" y="{top + 12}"{length}>{escape(text, quote=False)}</text>'


def _box(x: int, y: int, eighths: tuple[int, int, int, int]) -> str:
    left, top, width, height = eighths
    return f"M{x * _WIDTH + left} {y * _HEIGHT + 2 * top}h{width}v{2 * height}h-{width}z"


def _elements(contents: dict[str, str]) -> Iterator[str]:
    for opening, content in contents.items():
        yield opening + content + ("</g>" if opening.startswith("<g") else '"/>')
