"""Tests of chance: whether a search with no edge finds a result this good, and whether trades fall below it."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, count
from operator import add
from typing import NamedTuple

from forven_tui.core.periods import Period, joined, span_of
from forven_tui.evidence.trials import Trial
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.runs.records import FORVEN
from forven_tui.runs.rules import setting_values
from forven_tui.runs.series import deviation_of

#: A result holds when its luck is at most this.
MOST_LUCK = 0.05
#: As if this many years had shown no edge: true Sharpe ratios spread by about 0.5.
PRIOR_YEARS = 4
_NINETY_PERCENT = 1.645
_MOST_CORRELATION = 0.9
_FEWEST_FOR_CORRELATION = 10
#: An optimiser with this many parameters searches more than it reports.
_FEWEST_OPTIMISED = 4
_MOST_SEARCHED = 10**12
_ALL_TIME = Period(0, 10**7)
_NOTHING: tuple[float, ...] = (0,) * 5
_STEP = 0.1
_NORMAL = [(u, _STEP * math.exp(-u * u / 2) / math.sqrt(math.tau)) for u in (at * _STEP for at in range(-60, 91))]

#: A record that matches its backtest is called below it, ever, with a chance of at most one in this many.
BELOW_AT = 20
_BETS = (0.05, 0.1, 0.2, 0.4)
#: The backtest's own mean is uncertain, so this many standard errors are taken off it.
_DOUBT = 1.25
_FEWEST_DAYS = 5

#: For each value of each parameter: from when it was first tried, to when it was last.
_Tried = defaultdict[str, dict[object, Period]]


class Search(NamedTuple):
    """The trials from which a result was picked."""

    trials: int
    #: How many it is judged as, which is more where an optimiser varied many parameters.
    searched: int
    correlation: float
    #: None if no trial has a Sharpe ratio.
    mean_sharpe: float | None

    def luck(self, z: float, attempts: int = 1) -> float:
        return min(1.0, attempts * luck(z, self.searched, self.correlation))

    def z_needed(self, attempts: int = 1) -> float:
        return _z_needed(self.searched, round(self.correlation, 2), MOST_LUCK / attempts)


def luck(z: float, trials: int, correlation: float) -> float:
    if not correlation or trials == 1:
        return _any_beats(z, trials)
    shared, own = math.sqrt(correlation), math.sqrt(1 - correlation)
    return min(1.0, sum(weight * _any_beats((z - shared * u) / own, trials) for u, weight in _NORMAL))


def expected_sharpe(sharpe: float, mean_of_trials: float, years: float) -> tuple[float, float]:
    """For the next year, with half the width of its 90% range."""
    expected = years / (years + PRIOR_YEARS) * (sharpe + mean_of_trials) / 2
    return expected, _NINETY_PERCENT * math.sqrt(1 / (years + PRIOR_YEARS) + 1)


def _any_beats(z: float, trials: int) -> float:
    one = math.erfc(z / math.sqrt(2)) / 2
    return -math.expm1(trials * math.log1p(-one)) if one < 1 else 1.0


@lru_cache(maxsize=1024)
def _z_needed(trials: int, correlation: float, most: float) -> float:
    return bisect_left(range(1000), True, key=lambda z: luck(z / 100, trials, correlation) <= most) / 100


class Searches:
    """Every trial of a family, excluded ones too, summed so that those on any dates are counted in one step."""

    def __init__(
        self, names: Iterable[Sequence[Trial]], declared: int, rules: LearningSettings, unrecorded: int = 0
    ) -> None:
        """`names` gives the trials of each strategy name in turn, so that all need not be held at once.

        `unrecorded` is how many more an optimiser is taken to have tried, where it kept only its best.
        """
        self.declared, self._unrecorded, self._rules = declared, unrecorded, rules
        sums: dict[Period, tuple[float, ...]] = {}
        self._zs: defaultdict[Period, array[float]] = defaultdict(lambda: array("d"))
        tried: _Tried = defaultdict(dict)
        dated: set[Period] = set()
        for named in names:
            is_suspect = any(each.is_too_good for each in named)
            dated |= (periods := {each.period for each in named if each.period})
            # A run without dates is taken to be on those of its strategy, and on any if that has none.
            by_period, span = defaultdict(list), span_of(periods) or _ALL_TIME
            for trial in _each_once(named):
                by_period[trial.period or span].append(trial)
            for period, alike in by_period.items():
                known = [] if is_suspect else self._telling(alike)
                root = 1.0 if period == _ALL_TIME else math.sqrt(period.years)
                self._zs[period].extend(zs := [each.credited * root for each in known])
                more = len(alike), len(zs), sum(zs), sum(z * z for z in zs), sum(each.sharpe or 0 for each in known)
                sums[period] = tuple(map(add, sums.get(period, _NOTHING), more))
                _note_values(tried, period, alike)
        #: The stretches of history that they cover.
        self.seen = joined(dated)
        self._undated_sums = sums.pop(_ALL_TIME, _NOTHING)
        self._stops, self._ended = _running(sorted((period.stop, each) for period, each in sums.items()))
        self._firsts, self._begun = _running(sorted((period.first, each) for period, each in sums.items()))
        self._varied = [
            (sorted(each.first for each in values.values()), sorted(each.stop for each in values.values()))
            for values in tried.values()
            if len(values) > 1
        ]

    def over(self, period: Period | None) -> Search:
        """Those whose dates overlap the period by more than the day on which one ends and the next begins."""
        first, stop = _inner(period)
        begun, ended = self._begun[bisect_left(self._firsts, stop)], self._ended[bisect_right(self._stops, first)]
        root = math.sqrt(period.years) if period else 1.0
        scales = (1, 1, root, root * root, 1)
        tried, known, z, squares, sharpe = (
            early - over + undated * scale
            for early, over, undated, scale in zip(begun, ended, self._undated_sums, scales, strict=True)
        )
        trials = max(1, round(tried)) + self.declared
        correlation = 0.0
        if known >= _FEWEST_FOR_CORRELATION:
            correlation = min(max(1 - (squares - z * z / known) / (known - 1), 0.0), _MOST_CORRELATION)
        mean = sharpe / known if known else None
        searched = max(trials, min(trials + self._unrecorded, _MOST_SEARCHED))
        if (optimised := self._optimised(Period(first, stop))) or self._unrecorded:
            return Search(trials, max(searched, optimised), 0.0, mean)
        return Search(trials, trials, correlation, mean)

    def zs_over(self, period: Period | None) -> list[float]:
        """The strength of each of those trials that tells how they spread."""
        (first, stop), root = _inner(period), math.sqrt(period.years) if period else 1.0
        overlapping = (item for item in self._zs.items() if item[0].first < stop and item[0].stop > first)
        return [z * root if dates == _ALL_TIME else z for dates, zs in overlapping for z in zs]

    def _optimised(self, period: Period) -> int:
        """How many settings an optimiser is taken to have searched; 0 where few parameters vary."""
        counts = [
            bisect_left(firsts, period.stop) - bisect_right(stops, period.first) for firsts, stops in self._varied
        ]
        counts = [count for count in counts if count > 1]
        return min(3 ** len(counts), math.prod(counts), _MOST_SEARCHED) if len(counts) >= _FEWEST_OPTIMISED else 0

    def _telling(self, trials: Sequence[Trial]) -> list[Trial]:
        """A handful of trades, or Forven's rerun of a backtest, says nothing of how the others spread."""
        results = {_result(each) if each.tool == FORVEN else at: each for at, each in enumerate(trials)}
        return [
            each
            for each in results.values()
            if each.sharpe is not None and (each.trades is None or each.trades >= self._rules.min_trades)
        ]


def _inner(period: Period | None) -> Period:
    return Period(period.first + (period.days > 2), period.stop - (period.days > 2)) if period else _ALL_TIME


def _running(ordered: Sequence[tuple[int, tuple[float, ...]]]) -> tuple[list[int], list[tuple[float, ...]]]:
    totals = accumulate((sums for _, sums in ordered), lambda a, b: tuple(map(add, a, b)), initial=_NOTHING)
    return [day for day, _ in ordered], [*totals]


def _each_once(trials: Sequence[Trial]) -> Sequence[Trial]:
    """A heatmap's cell may also be there as a whole run, or in another layout of the heatmap."""
    cells = [each for each in trials if each.trades is None and not each.period and each.params]
    if not cells:
        return trials
    ids = {each.run_id for each in cells}
    others = [each for each in trials if each.run_id not in ids]
    seen = {(each.name, setting_values(each.params)) for each in others}
    layouts: dict[tuple[str, tuple[str, ...]], tuple[str, ...]] = {}
    for cell in sorted(cells, key=lambda each: each.sharpe is None):
        key = (cell.name, setting_values(cell.params))
        if key not in seen and layouts.setdefault(key, (*cell.params,)) == (*cell.params,):
            others.append(cell)
    return others


def _result(trial: Trial) -> object:
    return trial.setting, trial.asset, trial.timeframe, trial.total_return


def _note_values(tried: _Tried, period: Period, trials: Sequence[Trial]) -> None:
    for params in {each.setting: each.params for each in trials}.values():
        for name, value in params.items():
            first, stop = tried[name].get(value, period)
            tried[name][value] = Period(min(first, period.first), max(stop, period.stop))


# Whether paper and live trades bear a backtest out. It works in days, since one day's trades move together.


def day_means(days: Iterable[int], returns: Iterable[float]) -> list[float]:
    by_day = defaultdict(list)
    for day, each in zip(days, returns, strict=True):
        by_day[day].append(each)
    return [sum(each) / len(each) for each in by_day.values()]


def can_compare(backtest: Sequence[float]) -> bool:
    return len(backtest) >= _FEWEST_DAYS and deviation_of(backtest) is not None


def expected_ranges(backtest: Sequence[float]) -> Iterator[tuple[float, float]]:
    """Where the sum of 1, 2, 3... more days like the backtest's lies, 9 times in 10. Its own mean is uncertain too."""
    mean, deviation = sum(backtest) / len(backtest), deviation_of(backtest) or 0.0
    for days in count(1):
        margin = _NINETY_PERCENT * deviation * math.sqrt(days + days * days / len(backtest))
        yield days * mean - margin, days * mean + margin


def drift(backtest: Sequence[float], forward: Iterable[float]) -> Iterator[float]:
    """After each forward day, the winnings of one unit bet on falling short of the backtest's mean day."""
    mean, deviation = sum(backtest) / len(backtest), deviation_of(backtest)
    assert deviation
    doubted = mean - _DOUBT * deviation / math.sqrt(len(backtest))
    bets = [min(share / deviation, 0.5 / (max(backtest) - mean)) for share in _BETS]
    purses = [1.0] * len(bets)
    for day in forward:
        purses = [purse * max(0.0, 1 + bet * (doubted - day)) for purse, bet in zip(purses, bets, strict=True)]
        yield sum(purses) / len(purses)


def days_until_below(backtest: Sequence[float], forward: Iterable[float]) -> int | None:
    return next((days for days, reached in enumerate(drift(backtest, forward), 1) if reached >= BELOW_AT), None)
