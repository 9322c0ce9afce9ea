"""Runs pooled by calendar day, so that a sweep, a repeat or an overlap adds no time.

Each day takes the mean of its runs within each market, and then of the markets. Days on which no run begins or
ends are alike in that, so they are added up a stretch at a time.
"""

import heapq
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate, pairwise
from typing import NamedTuple

from forven_tui.core.periods import DAYS_A_YEAR, Period
from forven_tui.evidence.trials import Swings, Trial
from forven_tui.runs.series import deviation_of

_PLACES = 9


class Stretch(NamedTuple):
    period: Period
    sharpe: float
    credited: float
    #: When the newest of its runs was imported.
    recorded_at: datetime


class Pooled(NamedTuple):
    days: int = 0
    sharpe: float = 0.0
    credited: float = 0.0

    @property
    def years(self) -> float:
        return self.days / DAYS_A_YEAR


def swings_of(daily_returns: Sequence[float]) -> Sequence[float]:
    """The running sum of each day's distance from the mean, in deviations. It begins and ends at 0."""
    deviation = deviation_of(daily_returns)
    if deviation is None:
        return ()
    mean = sum(daily_returns) / len(daily_returns)
    return [*accumulate([(each - mean) / deviation for each in daily_returns], initial=0.0)]


def total(stretches: Iterable[Stretch]) -> Pooled:
    days, sharpe, credited = 0, 0.0, 0.0
    for each in stretches:
        length = each.period.days
        days, sharpe, credited = days + length, sharpe + each.sharpe * length, credited + each.credited * length
    # Rounded, or the mean of 2.2 and -1.2 would be above 0.5.
    return Pooled(days, round(sharpe / days, _PLACES), round(credited / days, _PLACES)) if days else Pooled()


def pool(trials: Iterable[Trial], swings: Swings, cuts: Iterable[int] = ()) -> list[Stretch]:
    """The days that these trials cover, in order. A stretch also ends at each of the `cuts`."""
    markets: defaultdict[str | None, defaultdict[Period, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        if trial.period:
            markets[trial.asset][trial.period].append(trial)
    edges = sorted({*cuts, *(day for runs in markets.values() for period in runs for day in period)})
    place = {day: at for at, day in enumerate(edges)}
    across = _Means()
    swung = [0.0] * len(edges)
    for runs in markets.values():
        within = _Means()
        for period, alike in runs.items():
            within.add(
                period, len(alike), sum(each.sharpe or 0 for each in alike), sum(each.credited for each in alike)
            )
        counts = {}
        for period, count, sharpe, credited in within.stretches():
            across.add(period, 1, sharpe, credited)
            counts[period.first] = count
        firsts = [*counts]
        for period, alike in runs.items():
            inside = edges[place[period.first] : place[period.stop] + 1]
            for sums in _swings_within(alike, period, swings) if len(inside) > 2 else ():
                for at, (first, stop) in enumerate(pairwise(inside), place[period.first]):
                    count = counts[firsts[bisect_right(firsts, first) - 1]]
                    swung[at] += (sums[stop - period.first] - sums[first - period.first]) / count
    newest = _newest(edges, (each for runs in markets.values() for each in runs.items()))
    found = []
    for period, count, sharpe, credited in across.stretches(edges):
        swing = swung[place[period.first]] / count / period.days * math.sqrt(DAYS_A_YEAR)
        found.append(Stretch(period, sharpe + swing, credited + swing, newest[period.first]))
    return found


def _swings_within(trials: Iterable[Trial], period: Period, swings: Swings) -> Iterator[Sequence[float]]:
    """Dates that the user corrected no longer fit a run's days."""
    found = (swings(trial.run_id) for trial in trials if trial.smoothing)
    return (sums for sums in found if len(sums) == period.days + 1)


def _newest(edges: Sequence[int], groups: Iterable[tuple[Period, list[Trial]]]) -> dict[int, datetime]:
    waiting = sorted(((period, max(each.recorded_at for each in alike)) for period, alike in groups), reverse=True)
    begun: list[tuple[float, int, datetime]] = []
    newest = {}
    for day in edges:
        while waiting and waiting[-1][0].first <= day:
            period, moment = waiting.pop()
            heapq.heappush(begun, (-moment.timestamp(), period.stop, moment))
        while begun and begun[0][1] <= day:
            heapq.heappop(begun)
        if begun:
            newest[day] = begun[0][2]
    return newest


class _Means:
    """Sums over periods that may overlap, kept as the steps by which they change."""

    def __init__(self) -> None:
        self._steps: defaultdict[int, list[float]] = defaultdict(lambda: [0, 0.0, 0.0])

    def add(self, period: Period, *sums: float) -> None:
        first, stop = self._steps[period.first], self._steps[period.stop]
        for at, value in enumerate(sums):
            first[at] += value
            stop[at] -= value

    def stretches(self, edges: Sequence[int] = ()) -> Iterator[tuple[Period, float, float, float]]:
        """Each covered stretch, with its count and its two means."""
        count = sharpe = credited = 0.0
        for first, stop in pairwise(edges or sorted(self._steps)):
            step = self._steps[first]
            count, sharpe, credited = count + step[0], sharpe + step[1], credited + step[2]
            if count:
                yield Period(first, stop), count, sharpe / count, credited / count
