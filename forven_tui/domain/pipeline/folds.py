"""Telling one walk-forward fold from another."""

from collections.abc import Iterable

from forven_tui.domain.periods import Period, period_between
from forven_tui.domain.pipeline.strategies import EvidenceRun
from forven_tui.domain.times import parse_time

#: Of the longer of two periods.
_SAME_DATES = 0.9


def distinct_folds(runs: Iterable[EvidenceRun]) -> list[list[EvidenceRun]]:
    """Runs over the same dates are one fold, on whatever market. One without dates is a fold of its own."""
    folds: list[list[EvidenceRun]] = []
    dated: dict[Period, list[EvidenceRun]] = {}
    for run in runs:
        if period := period_between(parse_time(run.start), parse_time(run.end)):
            dated.setdefault(period, []).append(run)
        else:
            folds.append([run])
    merged: dict[Period, list[EvidenceRun]] = {}
    for period in sorted(dated, key=lambda each: (each.stop, each.first)):
        merged.setdefault(_same_as(period, merged), []).extend(dated[period])
    return [*merged.values(), *folds]


def _same_as(period: Period, by_end: dict[Period, list[EvidenceRun]]) -> Period:
    for other in reversed(by_end):
        if other.stop <= period.first:
            break
        if period.shared_days(other) >= _SAME_DATES * max(period.days, other.days):
            return other
    return period
