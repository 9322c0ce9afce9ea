"""Printing. Whatever passes through here is text: never markup, never a terminal escape."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from forven_tui.domain.text import one_line, printable
from forven_tui.domain.values import dump_json

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

GAIN = "blue"
LOSS = "dark_orange"
#: Past this many rows, laying out a Rich table takes longer than reading it.
_MAX_RICH_ROWS = 500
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


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def heading(text: str) -> None:
    say(Styled(text, "bold"))


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "Nothing to show.") -> None:
    """A heading that starts with `>` aligns its column right, and such a column is never cut short."""
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        say(empty)
    elif len(cells) > _MAX_RICH_ROWS:
        _plain_table(headings, cells)
    else:
        _rich_table(headings, cells)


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


def _rich_table(headings: Sequence[str], cells: list[list[Styled]]) -> None:
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for index, title in enumerate(headings):
        right = title.startswith(">")
        short = all(len(row[index].text) <= 16 for row in cells)
        grid.add_column(
            title.removeprefix(">").upper(),
            justify="right" if right else "left",
            no_wrap=right or short,
            overflow="fold",
        )
    for row in cells:
        grid.add_row(*map(_text, row))
    printer = console()
    with printer.capture() as captured:
        printer.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _plain_table(headings: Sequence[str], cells: list[list[Styled]]) -> None:
    lines = [[title.removeprefix(">").upper() for title in headings], *([cell.text for cell in row] for row in cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.rjust if title.startswith(">") else str.ljust for title in headings]
    for line in lines:
        print("  ".join(pad(text, width) for pad, text, width in zip(pads, line, widths, strict=True)).rstrip())
