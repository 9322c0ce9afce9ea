"""Printing. Whatever passes through here is text: never markup, never a terminal escape."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from forven_tui.core.text import one_line, printable
from forven_tui.core.values import dump_json

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

GAIN = "blue"
LOSS = "dark_orange"
_PIPE_WIDTH = 10_000


class Styled(NamedTuple):
    """A cell or line in a Rich style, such as `GAIN`."""

    text: str
    style: str


def print_json(value: object) -> None:
    """An iterator is printed as an array while it is read, so a list of any length takes little memory."""
    if not isinstance(value, Iterator):
        print(dump_json(value))
        return
    # Nothing is printed until the first rows are in hand, so a refusal leaves stdout empty.
    opening = "["
    while batch := list(islice(value, 1000)):
        sys.stdout.write(opening + dump_json(batch)[1:-1])
        opening = ", "
    print("[]" if opening == "[" else "]")


def say(text: str | Styled = "") -> None:
    if isinstance(text, Styled) and sys.stdout.isatty():
        console().print(_text(text), soft_wrap=True)
    else:
        print(printable(text.text if isinstance(text, Styled) else text))


def paragraph(text: str, *, label: str = "") -> None:
    """Wrapped at words on a terminal, and one line in a pipe."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    indent = " " * len(label)
    say(textwrap.fill(label + one_line(text), max(width, 40), subsequent_indent=indent, break_on_hyphens=False))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def heading(text: str) -> None:
    say(Styled(text, "bold"))


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "Nothing to show.") -> None:
    """A heading that starts with `>` aligns its column right, and such a column never wraps."""
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        say(empty)
        return
    cells.insert(0, [Styled(title.removeprefix(">").upper(), "bold") for title in headings])
    figures = [title.startswith(">") for title in headings]
    if not sys.stdout.isatty():
        for line in _table_lines(cells, figures, None):
            print("".join(piece.text for piece in line).rstrip())
        return
    from rich.segment import Segment, Segments

    printer = console()
    for line in _table_lines(cells, figures, printer.width):
        pieces = [Segment(piece.text, printer.get_style(piece.style or "none")) for piece in line]
        printer.print(Segments([*pieces, Segment.line()]), crop=False)


def facts(pairs: Iterable[tuple[str, object]]) -> None:
    """Labelled values, one under another."""
    shown = [(label, _cell(value).text) for label, value in pairs]
    width = max((len(label) for label, _ in shown), default=0)
    for label, value in shown:
        say(f"{label:<{width}}  {value}")


def diff(text: str) -> None:
    for line in text.splitlines():
        say(Styled(line, {"+": GAIN, "-": LOSS, "@": "dim"}.get(line[:1], "")))


def number(value: float | None, form: str = ".2f") -> str:
    return "-" if value is None else format(value, form)


def _cell(value: object) -> Styled:
    if isinstance(value, Styled):
        return Styled(one_line(value.text), value.style)
    return Styled("-" if value is None else one_line(str(value)), "")


def _text(cell: Styled) -> Text:
    from rich.text import Text

    return Text(printable(cell.text), cell.style)


def _table_lines(rows: list[list[Styled]], figures: list[bool], room: int | None) -> Iterator[list[Styled]]:
    from forven_tui.cli.table_layout import GAP, bands, padded, wrapped

    layout = bands([[cell.text for cell in column] for column in zip(*rows, strict=True)], figures, room)
    for row, band in product(rows, layout):
        for texts in zip_longest(*(wrapped(row[at].text, width) for at, width in band.widths.items()), fillvalue=""):
            line = []
            space = band.indent
            for (at, width), text in zip(band.widths.items(), texts, strict=True):
                line += [Styled(" " * space, ""), Styled(padded(text, width, right=figures[at]), row[at].style)]
                space = GAP
            if any(texts):
                yield line
