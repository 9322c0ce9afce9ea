"""Stretches of market history, and which of them are independent of each other."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import MAXYEAR, datetime, timedelta
from typing import NamedTuple

from forven_tui.domain.settings.learning import LearningSettings

_DAY = timedelta(days=1)
_ROUNDING = 1e-9


class Period(NamedTuple):
    start: datetime
    end: datetime

    @property
    def days(self) -> float:
        return (self.end - self.start) / _DAY

    def shared_days(self, other: "Period") -> float:
        return max(0.0, (min(self.end, other.end) - max(self.start, other.start)) / _DAY)

    def is_same(self, other: "Period", rules: LearningSettings) -> bool:
        longer = max(self.days, other.days)
        return self.shared_days(other) >= rules.same_period_overlap * longer - _ROUNDING

    def is_independent(self, other: "Period", rules: LearningSettings) -> bool:
        shorter = min(self.days, other.days)
        return self.shared_days(other) <= rules.independent_overlap * shorter + _ROUNDING

    def __str__(self) -> str:
        """As coarse as is still true: "1999 to 2000", "Mar to Aug 2024", or whole dates."""
        # A period that ends at midnight holds nothing of the day that begins then.
        last = self.end - _DAY if self.end.day == 1 else self.end
        if self.start.month == 1 and last.month == 12:
            first_text, last_text = str(self.start.year), str(last.year)
        elif self.days >= 80 or (self.start.day <= 4 and last.day >= 27):
            first_text, last_text = f"{self.start:%b %Y}", f"{last:%b %Y}"
            if self.start.year == last.year and self.start.month != last.month:
                first_text = f"{self.start:%b}"
        else:
            first_text, last_text = str(self.start.date()), str(self.end.date())
        return first_text if first_text == last_text else f"{first_text} to {last_text}"


def period_between(start: datetime | None, end: datetime | None) -> Period | None:
    """A period of at least a day, since tools that state only dates give a day no length."""
    if start is None or end is None or end < start or start.year == MAXYEAR:
        return None
    return Period(start, max(end, start + _DAY))


def independent_periods(first_recorded: Mapping[Period, datetime], rules: LearningSettings) -> dict[Period, Period]:
    """Map each period that counts to the independent one that it is the same as.

    Taking the earliest end first fits the most periods in, and ignores how their runs did.
    """
    picked: list[Period] = []
    counted: dict[Period, Period] = {}
    order = sorted(first_recorded, key=lambda each: (each.end, first_recorded[each], each.start))
    for period in order:
        if all(period.is_independent(other, rules) for other in _touching(picked, period)):
            picked.append(period)
            counted[period] = period
    for period in order:
        if period not in counted and (same := same_periods(picked, period, rules)):
            counted[period] = same[0]
    return counted


def same_periods(by_end: Sequence[Period], period: Period, rules: LearningSettings) -> list[Period]:
    """Those of a sequence, sorted by end, that are the same as `period`."""
    overlap = max(rules.same_period_overlap, _ROUNDING)
    slack = period.days * (1 - overlap) / overlap + _ROUNDING

    def days_later(other: Period) -> float:
        return (other.end - period.end) / _DAY

    near = by_end[bisect_left(by_end, -slack, key=days_later) : bisect_right(by_end, slack, key=days_later)]
    return [other for other in near if period.is_same(other, rules)]


def joined(periods: Sequence[Period]) -> list[Period]:
    """Periods that follow each other, bar a holiday, as one."""
    stretches: list[Period] = []
    for period in sorted(periods):
        allowed_gap = _DAY * min(7.0, period.days / 10)
        if stretches and period.start - stretches[-1].end <= allowed_gap:
            stretches[-1] = Period(stretches[-1].start, max(stretches[-1].end, period.end))
        else:
            stretches.append(period)
    return stretches


def _touching(by_end: Sequence[Period], period: Period) -> Iterator[Period]:
    for other in reversed(by_end):
        if other.end <= period.start:
            return
        yield other
