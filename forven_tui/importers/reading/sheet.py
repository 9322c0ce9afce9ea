"""Records under headings, whatever the file's layout was, and typed reading of their cells."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain
from typing import Any, TypeVar

from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.dates import DateReader
from forven_tui.importers.reading.numbers import NumberReader, has_percent_sign, is_missing
from forven_tui.runs.records import clean_label

T = TypeVar("T")

#: Says whether a heading, in the spelling of `heading_key`, is one that the caller knows.
Wanted = Callable[[str], bool]

_PERCENT_WORD = re.compile(r"[ _(\[]+(?:pct|percent)[)\]]?$")


def heading_key(heading: str) -> str:
    """One spelling for a heading: `Max. Drawdown [%]` and `max_drawdown` are `maxdrawdown`."""
    return _short_heading_key(heading) if len(heading) <= 80 else ""


@lru_cache(maxsize=4096)
def _short_heading_key(heading: str) -> str:
    text = _PERCENT_WORD.sub("", unicodedata.normalize("NFKC", heading).strip().casefold())
    key = "".join(each for each in text if each.isalnum() or each == "#")
    return f"_{key}" if text.startswith("_") else key


def is_percent_heading(heading: str) -> bool:
    return has_percent_sign(heading) or bool(_PERCENT_WORD.search(heading.strip().lower()))


class Sheet:
    """A table. Cells are text if it came from CSV, and any JSON value otherwise."""

    def __init__(
        self,
        headings: Sequence[str],
        rows: Sequence[Sequence[Any]],
        *,
        place: Callable[[int, int], str],
        titles: Sequence[str] = (),
    ) -> None:
        """`place(row, column)` words a position for messages; `titles` name the rows."""
        self.headings = headings
        self.keys = [heading_key(heading) for heading in headings]
        self.percent = [is_percent_heading(heading) for heading in headings]
        self.rows = rows
        self.titles = titles
        self.place = place
        self.numbers = NumberReader(partial(_figure_cells, self.keys, rows))
        self.dates = DateReader(lambda: chain.from_iterable(rows))
        self._columns: dict[str, list[int]] = {}
        for column, key in enumerate(self.keys):
            self._columns.setdefault(key, []).append(column)
        self._found: dict[tuple[str | int, ...], list[int]] = {}

    def has(self, *keys: str) -> bool:
        """True if any of these headings is present."""
        return any(key in self._columns for key in keys)

    def columns(self, *names: str | int) -> list[int]:
        """The positions of these headings, in the order asked. A position stands for itself."""
        if (found := self._found.get(names)) is None:
            found = self._found[names] = [
                column
                for name in names
                for column in ([name] if isinstance(name, int) else self._columns.get(name, ()))
            ]
        return found

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Record]:
        return (Record(self, index) for index in range(len(self.rows)))


class Record:
    """One row. Each method takes alternative headings and reads the first that has a value.

    A missing value is None. One that cannot be read raises an error naming its place.
    """

    __slots__ = ("_cells", "index", "sheet")

    def __init__(self, sheet: Sheet, index: int) -> None:
        self.sheet = sheet
        self.index = index
        self._cells = sheet.rows[index]

    @property
    def title(self) -> str:
        return self.sheet.titles[self.index] if self.sheet.titles else ""

    def raw(self, *names: str | int) -> Any:
        column = self._column(names)
        return None if column is None else self._cells[column]

    def read(self, convert: Callable[[Any], T], *names: str | int) -> T | None:
        """The cell through `convert`, whose ValueError finishes the sentence "this value ..."."""
        column = self._column(names)
        if column is None:
            return None
        try:
            return convert(self._cells[column])
        except ValueError as error:
            raise self.fault(str(error), column) from None

    def text(self, *names: str | int) -> str | None:
        return self.read(clean_label, *names)

    def number(self, *names: str | int) -> float | None:
        return self.read(self.sheet.numbers.read, *names)

    def time(self, *names: str | int) -> datetime | None:
        return self.read(self.sheet.dates.read, *names)

    def count(self, *names: str | int) -> int | None:
        return self.read(self.sheet.numbers.read_count, *names)

    def fraction(self, *names: str | int) -> float | None:
        """A ratio, divided by 100 if the value or its heading has a percent sign."""
        number = self.number(*names)
        return number / 100 if number is not None and self.is_percent(*names) else number

    def is_percent(self, *names: str | int) -> bool:
        column = self._column(names)
        return column is not None and (self.sheet.percent[column] or has_percent_sign(self._cells[column]))

    def fault(self, reason: str, *names: str | int) -> UnreadableError:
        """The error for a cell, such as `Line 3, sharpe: 'high' is not a number.`"""
        column = self._column(names)
        if column is None:
            column = next(iter(self.sheet.columns(*names)), None)
        if column is None:
            return UnreadableError(f"{self.sheet.place(self.index, 0)}: {names[0]} {reason}.")
        cell = self._cells[column]
        shown = repr(cell[:40]) if isinstance(cell, str) else _brief(cell)
        heading = self.sheet.headings[column][:40]
        return UnreadableError(f"{self.sheet.place(self.index, column)}, {heading}: {shown} {reason}.")

    def _column(self, names: tuple[str | int, ...]) -> int | None:
        for column in self.sheet.columns(*names):
            if not is_missing(self._cells[column]):
                return column
        return None


def _figure_cells(keys: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[Any]:
    # Parameters such as "10,20" would pass for a decimal comma.
    columns = [at for at, key in enumerate(keys) if not key.startswith("param")]
    return (row[at] for row in rows for at in columns)


def _brief(value: object) -> str:
    printable = isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**30)
    return repr(value) if printable else "this value"
