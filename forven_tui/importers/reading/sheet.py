"""Records under headings, whatever the file's layout was, and typed reading of their cells."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.dates import DateOrderError, DateReader
from forven_tui.importers.reading.numbers import NumberReader, has_percent_sign, is_missing, number_or_none
from forven_tui.importers.reading.vocabulary import FIELDS, Meaning, Sureness, heading_key, meanings_of, unit_in
from forven_tui.runs.columns import DATES, DAY_FIRST, Columns, Unit
from forven_tui.runs.questions import Offer, Question, asking
from forven_tui.runs.records import CellDigests, clean_label, cut_label

T = TypeVar("T")

#: How much a heading says that this is the table that the caller seeks: 0, 1 or 2.
Wanted = Callable[[str], int]

_CLOCK = re.compile(r"\d\d?:\d\d")
#: Any other number is a price or a count, unless its heading says that it is a date.
_SMALLEST_DATE, _SPREADSHEET_DAYS = 1900_01_01, range(30_000, 60_000)
_LAST_BAR_NUMBER = 10_000


class Sheet:
    """A table, whose columns are found by the vocabulary's fields, by `heading_key` or by position."""

    def __init__(
        self,
        headings: Sequence[str],
        rows: Sequence[Sequence[Any]],
        *,
        place: Callable[[int, int], str],
        titles: Sequence[str] = (),
    ) -> None:
        """Cells are text, or any JSON value. `place(row, column)` words a position; `titles` name the rows."""
        self.headings = headings
        self.keys = [heading_key(heading) for heading in headings]
        self.percent = [unit_in(heading) is Unit.PERCENT for heading in headings]
        self.rows = rows
        self.titles = titles
        self.place = place
        self.numbers = NumberReader(partial(_figure_cells, self.keys, rows))
        self.dates = DateReader(lambda: chain.from_iterable(rows))
        #: By field, the units that are beyond doubt or have been settled.
        self.units: dict[str, Unit] = {}
        #: The fields whose column was named, and those whose heading only may mean them.
        self.chosen: set[str] = set()
        self.guessed: set[str] = set()
        #: By field, a column that holds the time of day apart from the date.
        self.clocks: dict[str, int] = {}
        #: The columns that hold settings, where a tool's layout says which.
        self.settings: list[int] | None = None
        #: Of its page, if the file has pages.
        self.name = ""
        #: The numbers that a workbook holds as fractions and shows in percent.
        self.shown_in_percent: Collection[float] = ()
        #: What the file holds beside this table.
        self.passed_over: list[str] = []
        self._columns: dict[str, list[int]] = {}
        self._found: dict[tuple[str | int, ...], list[int]] = {}
        meant: dict[str, list[tuple[Meaning, int]]] = {field: [] for field in FIELDS}
        for column, heading in enumerate(headings):
            self._columns.setdefault(self.keys[column], []).append(column)
            for meaning in meanings_of(heading):
                if self._fits(meaning, column):
                    meant[meaning.field].append((meaning, column))
        #: By field, every column that could hold it.
        self.alike = {field: [column for _, column in found] for field, found in meant.items()}
        self._columns |= {field: self._best(field, found) for field, found in meant.items()}

    def has(self, *keys: str) -> bool:
        """True if any of these is present."""
        return any(map(self._columns.get, keys))

    def columns(self, *names: str | int) -> list[int]:
        """Their positions, in the order asked. A position stands for itself."""
        if (found := self._found.get(names)) is None:
            found = self._found[names] = [
                column
                for name in names
                for column in ([name] if isinstance(name, int) else self._columns.get(name, ()))
            ]
        return found

    def heading(self, name: str | int) -> str:
        return cut_label(self.headings[self.columns(name)[0]][:80]) or ""

    def first(self, column: int) -> Any:
        """Its first cell that holds anything."""
        return next((row[column] for row in self.rows if not is_missing(row[column])), None)

    def unit_of(self, column: int) -> Unit | None:
        """As its heading or its first cell marks it."""
        cell = self.first(column)
        return (unit_in(cell) if isinstance(cell, str) else None) or unit_in(self.headings[column])

    def has_dates(self, field: str) -> bool:
        """False if the column counts bars, as it does when the prices had no dates."""
        number = number_or_none(self.rows[0][columns[0]]) if (columns := self.columns(field)) and self.rows else None
        # What may be a year is left to be refused as a date, with advice.
        return number is None or not 0 <= number < _LAST_BAR_NUMBER or 1900 <= number <= 2100

    def shows_in_percent(self, name: str | int) -> bool:
        """Whether a workbook holds the column in fractions, whatever its heading says."""
        if not self.shown_in_percent:
            return False
        numbers = filter(None, (record.figure(name) for record in self if not has_percent_sign(record.raw(name))))
        shown = [number in self.shown_in_percent for number in numbers]
        return 2 * sum(shown) >= len(shown)

    def column_headed(self, heading: str) -> int | None:
        spellings = (str, str.casefold, lambda text: (heading_key(text) or text, unit_in(text)))
        found = (at for spell in spellings for at, each in enumerate(self.headings) if spell(each) == spell(heading))
        return next(found, None)

    def choose(self, columns: Mapping[str, str]) -> None:
        """Read each field from the column with its heading, if there is one. An empty heading drops the field."""
        for field, heading in columns.items():
            column = self.column_headed(heading) if heading else None
            if column is not None or not heading:
                for other in FIELDS:
                    self._columns[other] = [each for each in self._columns[other] if each != column]
                self._columns[field] = [] if column is None else [column]
                self.chosen.add(field)
                self.guessed.discard(field)
                self._found.clear()

    @cached_property
    def shape(self) -> str:
        return _digest(sorted(each.casefold() for each in self.headings))

    def digests(self, rows: Iterable[Sequence[Any]]) -> CellDigests:
        cells = [str(cell) for row in rows for cell in row]
        return CellDigests(self.shape, _digest(cells), _digest(filter(str.isascii, cells)))

    def account(self, fields: Iterable[str], others: Mapping[int, str] = {}, settings: Collection[int] = ()) -> Columns:
        """For the report. `others` gives the columns that were read as something other than these fields."""
        read = {field: found for field in fields if (found := self.columns(field, *self._clock_of(field)))}
        for column, name in others.items():
            read.setdefault(name, [])
            read[name] = [*dict.fromkeys([*read[name], column])]
        used = {*chain.from_iterable(read.values()), *settings}
        unread = (at for at, heading in enumerate(self.headings) if at not in used and heading.strip())
        return Columns(
            {field: " + ".join(dict.fromkeys(map(self.heading, found))) for field, found in read.items()},
            {field: unit.value for field, unit in self.units.items() if field in read},
            [*map(self.heading, settings)],
            [*dict.fromkeys(map(self.heading, unread)), *self.passed_over],
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Record]:
        return (Record(self, index) for index in range(len(self.rows)))

    def __getitem__(self, index: int) -> Record:
        return Record(self, index)

    def _clock_of(self, field: str) -> list[int]:
        return [self.clocks[field]] if field in self.clocks and self.has(field) else []

    def _fits(self, meaning: Meaning, column: int) -> bool:
        holds, cell = FIELDS[meaning.field].get("holds"), self.first(column)
        if holds in ("any", "text"):
            is_doubtful = meaning.sureness is Sureness.MAYBE and number_or_none(cell) is not None
            return holds == "any" or not (isinstance(cell, dict | list) or is_doubtful or self.percent[column])
        unit, number = self.unit_of(column), number_or_none(cell)
        if isinstance(cell, dict | list):
            return False
        if holds == "proportion":
            return unit is Unit.PERCENT if meaning.sureness is Sureness.IN_PERCENT else unit is not Unit.MONEY
        if meaning.sureness is not Sureness.MAYBE:
            return not self.percent[column]
        if holds == "date":
            if number is None:
                return any(map(str.isdigit, str(cell)))
            may_be_a_price = any(each.field.endswith("_price") for each in meanings_of(self.headings[column]))
            return number >= _SMALLEST_DATE or (int(number) in _SPREADSHEET_DAYS and not may_be_a_price)
        # A result may be a flag for a win.
        is_flag = meaning.field == "pnl" and {str(row[column]) for row in self.rows} <= {"1", "0", "-1", ""}
        return number is not None and unit is not Unit.PERCENT and not is_flag

    def _best(self, field: str, found: list[tuple[Meaning, int]]) -> list[int]:
        """The surest column, with any of the same name, and any that fills its gaps as JSON records may."""

        def doubt(each: tuple[Meaning, int]) -> tuple[bool, bool, int, int]:
            meaning, column = each
            is_guess = meaning.sureness is Sureness.MAYBE
            # Of two columns headed Time, the second is the close.
            return is_guess, self.unit_of(column) is not Unit.PERCENT, meaning.rank, -column if is_guess else column

        found = sorted(found, key=doubt)
        if FIELDS[field].get("holds") == "date":
            clocks = [column for _, column in found if _CLOCK.match(str(self.first(column)))]
            found = [each for each in found if each[1] not in clocks]
            self.clocks |= {field: clocks[0]} if clocks else {}
        if not found:
            return []
        (meaning, best), *others = found
        if meaning.sureness is Sureness.MAYBE:
            self.guessed.add(field)
            return [best]
        return [best] + [
            column
            for other, column in others
            if other.sureness is not Sureness.MAYBE
            and self.percent[column] == self.percent[best]
            and (
                self.headings[column].casefold() == self.headings[best].casefold()
                or all(is_missing(row[best]) or is_missing(row[column]) for row in self.rows)
            )
        ]


def _digest(cells: Iterable[str]) -> str:
    return hashlib.blake2b(ascii([*cells]).encode(), digest_size=12).hexdigest()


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
        except DateOrderError as error:
            topic = f"unit:{DATES}"
            offers = (
                Offer("The day", "01/02 is 1 February", {topic: DAY_FIRST}),
                Offer("The month", "01/02 is 2 January", {topic: "month-first"}),
            )
            question = Question(topic, f"Which comes first in {self._cells[column]}?", offers, self.sheet.shape)
            raise asking(self.fault(str(error), column), question) from None
        except ValueError as error:
            raise self.fault(str(error), column) from None

    def text(self, *names: str | int) -> str | None:
        return self.read(clean_label, *names)

    def number(self, *names: str | int) -> float | None:
        return self.read(self.sheet.numbers.read, *names)

    def time(self, field: str) -> datetime | None:
        clock = self.raw(self.sheet.clocks[field]) if field in self.sheet.clocks else None
        if clock and ":" not in (day := str(self.raw(field))) and number_or_none(day) is None:
            return self.read(lambda _: self.sheet.dates.read(f"{day} {clock}"), field)
        return self.read(self.sheet.dates.read, field)

    def figure(self, *names: str | int) -> float | None:
        """A number that can be done without, so that one which cannot be read costs only itself."""
        try:
            return self.number(*names)
        except UnreadableError:
            return None

    def count(self, *names: str | int) -> int | None:
        return self.read(self.sheet.numbers.read_count, *names)

    def fraction(self, *names: str | int) -> float | None:
        """A proportion, divided by 100 if it has a percent sign or its column is in percent."""
        number = self.number(*names)
        return number / 100 if number is not None and self.is_percent(*names) else number

    def is_percent(self, *names: str | int) -> bool:
        column = self._column(names)
        if column is None or has_percent_sign(self._cells[column]):
            return column is not None
        unit = self.sheet.units.get(str(names[0]))
        return unit is Unit.PERCENT if unit else self.sheet.percent[column]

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
