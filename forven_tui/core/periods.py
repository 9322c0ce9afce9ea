"""Stretches of market history, in whole calendar days."""

from collections.abc import Iterable
from datetime import date, datetime, time
from typing import NamedTuple

DAYS_A_YEAR = 365
#: A date beyond these years is a placeholder, not a backtest's.
_PLAUSIBLE_YEARS = range(1800, 2200)
#: What a zero reads as in spreadsheets and in Unix time, on either side of Greenwich.
_ZERO_DAYS = frozenset(
    map(date.fromisoformat, ("1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1969-12-31", "1970-01-01"))
)
_LONGEST_HOLIDAY = 7


class Period(NamedTuple):
    """Days as `date.toordinal` counts them."""

    first: int
    #: The day after the last.
    stop: int

    @property
    def days(self) -> int:
        return self.stop - self.first

    @property
    def years(self) -> float:
        return self.days / DAYS_A_YEAR

    @property
    def dates(self) -> tuple[date, date]:
        """The first day and the last."""
        return date.fromordinal(self.first), date.fromordinal(self.stop - 1)

    def shared_days(self, other: "Period") -> int:
        return max(0, min(self.stop, other.stop) - max(self.first, other.first))

    def is_followed_by(self, other: "Period") -> bool:
        """With no more than a holiday between them."""
        return other.first - self.stop <= min(_LONGEST_HOLIDAY, other.days / 10)

    def __str__(self) -> str:
        """As coarse as is still true: "1999 to 2000", "Mar to Aug 2024", or whole dates."""
        first, last = self.dates
        if first.month == 1 and last.month == 12:
            ends = str(first.year), str(last.year)
        elif self.days < 80 and (first.day > 4 or last.day < 27):
            ends = str(first), str(last)
        elif first.year == last.year and first.month != last.month:
            ends = f"{first:%b}", f"{last:%b %Y}"
        else:
            ends = f"{first:%b %Y}", f"{last:%b %Y}"
        return " to ".join(dict.fromkeys(ends))


def is_placeholder(moment: datetime, start: datetime | None = None) -> bool:
    """Whether it stands for no date. Within a backtest that began at an earlier `start`, a zero day is a real one."""
    return moment.year not in _PLAUSIBLE_YEARS or (moment.date() in _ZERO_DAYS and not (start and start <= moment))


def period_between(start: datetime | None, end: datetime | None, *, ends_at_midnight: bool = False) -> Period | None:
    """An end without a time names the last day, unless it is the first of a month or `ends_at_midnight`."""
    if not (start and end and start <= end) or is_placeholder(start) or is_placeholder(end, start):
        return None
    has_not_begun = end.time() == time.min and (ends_at_midnight or end.day == 1)
    return Period(start.toordinal(), max(start.toordinal() + 1, end.toordinal() + (not has_not_begun)))


def days_covered(periods: Iterable[Period]) -> int:
    days = reached = 0
    for first, stop in sorted(set(periods)):
        days += max(0, stop - max(first, reached))
        reached = max(reached, stop)
    return days


def span_of(periods: Iterable[Period | None]) -> Period | None:
    """From the first day of any to the last."""
    known = [each for each in {*periods} if each]
    return Period(min(each.first for each in known), max(each.stop for each in known)) if known else None


def joined(periods: Iterable[Period]) -> list[Period]:
    """Periods that overlap or follow each other, as one."""
    stretches: list[Period] = []
    for period in sorted(set(periods)):
        if stretches and stretches[-1].is_followed_by(period):
            stretches[-1] = Period(stretches[-1].first, max(stretches[-1].stop, period.stop))
        else:
            stretches.append(period)
    return stretches


def length_text(days: float) -> str:
    """`12 days`, `5 months`, `1 year`, `2.5 years`."""
    if days < 60:
        amount, unit = max(1, round(days)), "day"
    elif days < 350:
        amount, unit = round(days / 30.4), "month"
    else:
        years = days / DAYS_A_YEAR
        return "1 year" if years < 1.05 else f"{round(years, 1 if years < 10 else None):g} years"
    return f"{amount} {unit}{'s' * (amount != 1)}"
