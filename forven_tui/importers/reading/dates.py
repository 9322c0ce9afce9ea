"""Dates and times in every common spelling, as UTC. A time without a zone is taken as UTC."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

from forven_tui.importers.reading.numbers import is_missing

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (10_000, 80_000)
_YEAR_2100 = 4_102_444_800
_NOT_A_DATE = "is not a date; write it like 2024-01-31"
_NOT_A_DAY = "is not a day of the calendar"
#: A date that comes out the same from both has taken nothing from either.
_UNLIKE_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
#: Not left to dateutil, which reads UTC+2 as two hours behind and drops a zone that it does not know.
#: Sierra Chart marks the beginning and the end of a position with BP and EP.
_TIME = re.compile(
    r"[ t,]+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<new_york>e[sd]t))? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: [be]p)?$"
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th|日)")
_THREE_PARTS = re.compile(r"([a-z]+|\d+)([-/.,年 ]+)([a-z]+|\d\d?)[-/.,月 ]+(\d+)")


class DateOrderError(ValueError):
    """01/02/2024, with nothing to say which is the month."""


class DateReader:
    """Reads the dates of one file. Its other cells settle whether 01/02 is in February."""

    def __init__(self, cells: Callable[[], Iterable[object]] = tuple) -> None:
        self._cells = cells
        #: For where the other cells do not settle it.
        self.day_first: bool | None = None

    def read(self, value: object) -> datetime | None:
        """The moment, or None if missing. Raises ValueError with the reason."""
        if is_missing(value):
            return None
        try:
            if isinstance(value, str) and len(value) < 80:
                return self._from_text(value.strip())
            if isinstance(value, int | float) and not isinstance(value, bool):
                return _from_number(value)
        except OverflowError:
            pass
        raise ValueError(_NOT_A_DATE)

    def _from_text(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return self._from_spelling(unicodedata.normalize("NFKC", text).lower().strip("\0' "))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

    def _from_spelling(self, text: str) -> datetime:
        time = _TIME.search(text)
        day = self._day(text[: time.start()] if time else text)
        return day + _since_midnight(time) if time else day

    def _day(self, text: str) -> datetime:
        """The year's place and century and the day's order are settled here, since dateutil would guess each."""
        parts = _THREE_PARTS.fullmatch(_WEEKDAY_OR_ORDINAL.sub("", text))
        if parts is None:
            raise ValueError(_NOT_A_DATE)
        first, separator, second, last = parts.groups()
        if len(first) == 4 and first.isdigit():
            return _parse_day(first, second, last, day_first=False)
        in_digits = (first + second).isdigit()
        day_first = in_digits and self._is_day_first(int(first), int(second), separator.strip())
        return _parse_day(_with_century(last), first, second, day_first=day_first)

    def _is_day_first(self, first: int, second: int, separator: str) -> bool:
        if first > 12 or second > 12 or first == second:
            return first > 12
        if len(self._orders) == 1:
            return True in self._orders
        if self.day_first is not None and not self._orders:
            return self.day_first
        if separator == "." and not self._orders:
            return True
        raise DateOrderError(
            "could have the day or the month first, and the file's other dates do not settle it; "
            "give --unit dates=day-first or --unit dates=month-first"
        )

    @cached_property
    def _orders(self) -> set[bool]:
        """Holds True if some date must have its day first, and False if one must not."""
        orders = set()
        for cell in self._cells():
            if isinstance(cell, str) and (match := _YEAR_LAST.match(cell.strip())):
                first, second = int(match[1]), int(match[3])
                if (first > 12) != (second > 12):
                    orders.add(first > 12)
        return orders


def _from_number(number: float) -> datetime:
    if _SPREADSHEET_DAYS[0] <= number <= _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if 1900_01_01 <= number <= 2100_12_31 and number == int(number):
        year, rest = divmod(int(number), 10_000)
        return _midnight(year, *divmod(rest, 100))
    if 1900_01_01_000000 <= number <= 2100_12_31_235959:
        return datetime.strptime(f"{number:.0f}Z", "%Y%m%d%H%M%S%z")
    if abs(number) >= 1e8:
        for per_second in (1, 1e3, 1e6, 1e9):
            if abs(number) < _YEAR_2100 * per_second:
                return _EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(_NOT_A_DATE)


def _midnight(year: int, month: int, day: int) -> datetime:
    try:
        return datetime(year, month, day, tzinfo=UTC)
    except ValueError:
        raise ValueError(_NOT_A_DAY) from None


def _with_century(year: str) -> str:
    return ("19" if int(year) >= 69 else "20") + year if len(year) == 2 else year


@lru_cache(maxsize=20_000)
def _parse_day(year: str, first: str, second: str, *, day_first: bool) -> datetime:
    from dateutil.parser import parse

    if len(year) != 4 or any(part.isdigit() and len(part) > 2 for part in (first, second)):
        raise ValueError(_NOT_A_DATE)
    text = f"{year}/{first[:3]}/{second[:3]}"
    try:
        day, again = (parse(text, default=each, dayfirst=day_first, ignoretz=True) for each in _UNLIKE_DEFAULTS)
    except ValueError:
        raise ValueError(_NOT_A_DAY) from None
    if day != again or day.year != int(year):
        raise ValueError(_NOT_A_DAY)
    return day


def _since_midnight(time: re.Match[str]) -> timedelta:
    hour, minute, second = int(time["hour"]), int(time["minute"]), int(time["second"] or 0)
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError("is not a time of day")
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "pm" else 0)
    offset = timedelta(hours=int(time["hours"] or 0), minutes=int(time["minutes"] or 0))
    local = timedelta(hours=hour + {"est": 5, "edt": 4}.get(time["new_york"], 0), minutes=minute, seconds=second)
    return local + offset if time["sign"] == "-" else local - offset


#: For dates that come with no others to judge by.
PLAIN_DATES = DateReader()


def date_or_none(value: object) -> datetime | None:
    """For a date that a run can do without: anything unreadable is unknown."""
    try:
        return PLAIN_DATES.read(value)
    except ValueError:
        return None
