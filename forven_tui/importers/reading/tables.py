"""Finding the table in a text: its separator, its headings, and which way round it lies.

The headings that the caller knows decide all three, so titles, notes and export details around
the table do no harm.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from forven_tui.core.text import without_colours
from forven_tui.importers import limits
from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.sheet import Sheet, Wanted, heading_key

#: Columns lined up with spaces, as a program prints them.
_PRINTED = " "
_SEPARATORS = (",", ";", "\t", "|", _PRINTED)
_HEAD_CHARACTERS = 64 * 1024
_HEADER_WITHIN = 60
_END = "\ue000end"
_GAP = re.compile(r"\t\s*| {2,}\s*")
_LABEL_THEN_VALUE = re.compile(r"([^\d,;]{1,60}?):? (\(?[-+$]?\d[^a-zA-Z]*|NaN|--)|(_\w+) (.+)")
_RULE = re.compile(r":?[-=]{3,}:?")
_TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "average"})

# A cell can hold a whole equity curve, which the default of 128 kB refuses.
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


class _Line(NamedTuple):
    number: int
    cells: list[str]


class _Layout(NamedTuple):
    known: int
    #: True if the headings run along a row, and False if down a column.
    across: bool
    position: int


def find_table(text: str, wanted: Wanted) -> Sheet | None:
    """The table whose headings `wanted` knows best, or None if it knows none."""
    text = without_colours(text).replace("\0", "").replace("\xa0", " ")
    head = text[:_HEAD_CHARACTERS]
    layouts = {each: _layout([*_lines(head, each)], wanted) for each in _SEPARATORS if each in head or each == ","}
    separator = max(layouts, key=lambda each: layouts[each].known)
    layout = layouts[separator]
    if layout.known < 2 and "Sharpe Ratio  " in text:
        # Printed statistics may come after any length of log.
        separator, layout = _PRINTED, _Layout(2, across=False, position=0)
    if not layout.known:
        return None
    lines = [*_lines(f"{text}\n{_END}", separator)]
    last = lines.pop()
    if last.cells != [_END]:
        raise UnreadableError(f"Line {last.number}: a quotation mark is never closed. Was the file cut off?")
    if layout.across:
        return _across(lines, layout.position, ends_cleanly=text.endswith(("\n", "\r")))
    return _down(lines, layout.position, wanted)


def _lines(text: str, separator: str) -> Iterator[_Line]:
    """The rows that hold anything, each with the line that it starts on."""
    source = io.StringIO(text, newline=None)
    if separator == _PRINTED:
        for number, line in enumerate(source, 1):
            if cells := _printed_cells(line):
                yield _Line(number, cells)
        return
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    number = 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cell and not _RULE.fullmatch(cell) for cell in cells):
            yield _Line(number, cells)
        number = reader.line_num + 1


def _printed_cells(line: str) -> list[str]:
    text = line.strip()
    cells = _GAP.split(text)
    if not text or _RULE.fullmatch(cells[0]):
        return []
    if line.startswith(" " * 12):
        return ["", *cells]
    if len(cells) == 1 and (match := _LABEL_THEN_VALUE.fullmatch(text)):
        return [part for part in match.groups() if part]
    return cells


def _layout(lines: Sequence[_Line], wanted: Wanted) -> _Layout:
    def known(cells: Sequence[str]) -> int:
        return sum(map(wanted, {*map(heading_key, cells)}))

    width = max((len(line.cells) for line in lines), default=0)
    across = (
        _Layout(known(line.cells), True, index)
        for index, line in enumerate(lines[:_HEADER_WITHIN])
        if len(line.cells) > 1
    )
    down = (
        _Layout(known([each.cells[at] for each in lines if at < len(each.cells)]), False, at)
        for at in (sorted({0, 1, width - 1}) if width > 1 else ())
    )
    return max(chain(across, down), key=lambda each: each.known, default=_Layout(0, True, 0))


def _across(lines: list[_Line], header_at: int, *, ends_cleanly: bool) -> Sheet:
    header = lines[header_at].cells
    if len(header) > limits.COLUMNS:
        raise UnreadableError(f"The table has more than {limits.COLUMNS:,} columns.")
    body = lines[header_at + 1 :]
    if body and not ends_cleanly and 1 < len(body[-1].cells) < len(header) - (not header[-1]):
        raise UnreadableError(
            f"Line {body[-1].number} stops after {len(body[-1].cells)} of {len(header)} cells. Was the file cut off?"
        )
    body = [line for line in body if line.cells != header and not _is_remark(line.cells, header)]
    headings = header
    if len(body) > 1 and not any(map(str.isdigit, "".join(body[0].cells))):
        units = chain(body.pop(0).cells, [""] * len(header))
        headings = [f"{h} %" if "%" in u else h for h, u in zip(header, units, strict=False)]
    while len(body) > 1 and _ends_with_total(body):
        body.pop()
    if len(body) * len(header) > limits.CELLS:
        raise UnreadableError(f"The table has more than {limits.CELLS:,} cells. Split it.")
    for number, cells in body:
        if any(cells[len(header) :]):
            raise UnreadableError(
                f"Line {number} has {len(cells)} cells under {len(header)} headings. "
                "Put quotation marks around any value that holds the separator."
            )
        cells.extend([""] * (len(header) - len(cells)))
    numbers = [line.number for line in body]
    return Sheet(
        headings,
        [line.cells for line in body],
        place=lambda row, _: f"Line {numbers[row]}",
        titles=() if header[0] else [line.cells[0] for line in body],
    )


def _is_remark(cells: Sequence[str], header: Sequence[str]) -> bool:
    """A comment, or a line of text on its own such as a footer."""
    return len(cells) < len(header) and (len(cells) == 1 or cells[0].startswith("#"))


def _ends_with_total(body: Sequence[_Line]) -> bool:
    """A label that another row has too is a name: a strategy may be called Average."""
    at, label = next((at, cell) for at, cell in enumerate(body[-1].cells) if cell)
    return heading_key(label) in _TOTALS and all(line.cells[at : at + 1] != [label] for line in body[:-1])


def _down(lines: list[_Line], at: int, wanted: Wanted) -> Sheet:
    """One record to a column. When the first known heading comes again, so do new records."""
    lines = [line for line in lines if at < len(line.cells) > 1]
    first = next((key for each in lines if wanted(key := heading_key(each.cells[at]))), "")
    blocks: list[dict[str, _Line]] = [{}]
    for line in lines:
        label = line.cells[at]
        if label in blocks[-1] and heading_key(label) == first:
            blocks.append({})
        if len(blocks[-1]) < 500 or wanted(heading_key(label)):
            blocks[-1].setdefault(label, line)
    headings = [*dict.fromkeys(label for block in blocks for label in block if label)]
    records = [(block, column) for block in blocks for column in _value_columns(block, at, wanted)]
    if len(records) * len(headings) > limits.CELLS:
        raise UnreadableError(f"The table has more than {limits.CELLS:,} cells. Split it.")

    def cell(line: _Line | None, column: int) -> str:
        return line.cells[column] if line and column < len(line.cells) else ""

    def place(row: int, column: int) -> str:
        line = records[row][0].get(headings[column])
        return f"Line {line.number}" if line else f"Run {row + 1}"

    return Sheet(
        headings,
        [[cell(block.get(label), column) for label in headings] for block, column in records],
        place=place,
        titles=[cell(_title_line(block, at, wanted), column) for block, column in records],
    )


def _value_columns(block: dict[str, _Line], at: int, wanted: Wanted) -> list[int]:
    """The columns that have a number under a known heading. Private ones may spill over."""
    filled = {
        column
        for label, line in block.items()
        if wanted(heading_key(label)) and not label.startswith("_")
        for column, cell in enumerate(line.cells)
        if any(map(str.isdigit, cell))
    }
    return sorted(column for column in filled if column > at) or sorted(filled - {at})


def _title_line(block: dict[str, _Line], at: int, wanted: Wanted) -> _Line | None:
    """The line that names the columns: the one without a label, else the last before the data."""
    if "" in block:
        return block[""]
    title = None
    for line in block.values():
        if wanted(heading_key(line.cells[at])):
            break
        title = line
    return title
