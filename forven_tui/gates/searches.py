"""Which dates a setting may have been chosen on, and which other settings are its neighbours.

The one look at results can only deny a holdout: see `Searched._is_test_of_neighbours`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from forven_tui.core.periods import Period
from forven_tui.gates.counted_runs import overlap, same_dates
from forven_tui.runs.wording import named_assets
from forven_tui.strategies.records import EvidenceRun

#: The bars' length and the parameters.
Setting = tuple[object, str]
Groups = Mapping[Period, Sequence[EvidenceRun]]

#: A neighbour's one different number is within this factor of the strategy's.
NEAR = 2
#: The folds of one walk forward are within this factor of each other in length.
_LIKE_FOLDS = 1.15


class Tries(NamedTuple):
    """Runs on one market and dates that are no evidence: those of other names in its family, or its own excluded."""

    like: EvidenceRun
    runs: int


def setting_of(run: EvidenceRun) -> Setting:
    return run.market[1:], run.params


@lru_cache(maxsize=4096)
def parameters(stored: str) -> Mapping[str, Any]:
    return dict(json.loads(stored or "{}"))


def by_dates(runs: Iterable[EvidenceRun]) -> Groups:
    """Runs over the same dates, or nearly, together."""
    exactly = defaultdict(list)
    for run in runs:
        if run.period:
            exactly[run.period].append(run)
    groups: dict[Period, list[EvidenceRun]] = {}
    for period in sorted(exactly):
        first = next((each for each in reversed(groups) if same_dates(each, period)), period)
        groups.setdefault(first, []).extend(exactly[period])
    return groups


def step_from(base: EvidenceRun, run: EvidenceRun) -> str | None:
    """The one number in which it is a neighbour. A change to anything else may be of any size."""
    ours, theirs = parameters(base.params), parameters(run.params)
    changed = [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)]
    if run.market != base.market or len(changed) != 1:
        return None
    before, after = ours.get(changed[0], 0), theirs.get(changed[0], 0)
    are_numbers = {type(before), type(after)} <= {int, float}
    return changed[0] if are_numbers and before and 1 / NEAR <= after / before <= NEAR else None


def hides_settings(run: EvidenceRun) -> bool:
    return run.omits_settings or not run.params


def on_market_of(run: EvidenceRun, others: Iterable[EvidenceRun]) -> bool:
    """Whether it may have traded anything that one of them did."""
    ours = named_assets(run.asset)
    return any(ours is None or (theirs := named_assets(each.asset)) is None or ours & theirs for each in others)


def reruns(group: Sequence[EvidenceRun]) -> list[EvidenceRun]:
    """Of runs on the same dates. Where a file hides settings, another result on the same data is another setting."""
    earlier: dict[str | None, EvidenceRun] = {}
    again = []
    for run in filter(hides_settings, group):
        again += [run] * on_market_of(run, earlier.values())
        earlier[run.asset] = run
    return again


class Searched:
    """What was run under one name and beside it, seen from the setting that is traded."""

    def __init__(self, groups: Groups, tries: Iterable[Tries], own: Collection[Setting]) -> None:
        self._groups, self._own = groups, own
        dated = [(period, run) for period, group in groups.items() for run in group if self.is_own(run)]
        self._first_day = min((period.first for period, _ in dated), default=0)
        self.refitted = self._refitted_folds()
        #: Those on which more than one thing was tried.
        self.periods: set[Period] = set()
        #: What else was tried on each period, apart from folds and tests of neighbours.
        self._rivals: defaultdict[Period, set[object]] = defaultdict(set)
        for period, group in groups.items():
            is_search = group[0].run_id not in self.refitted and not self._is_test_of_neighbours(period, group)
            if is_search and (others := {setting_of(run) for run in group if not self.is_own(run)}):
                self._rivals[period].update(others)
            if reruns(group) or (is_search and len({*map(setting_of, group)}) > 1):
                self.periods.add(period)
        markets = {run.asset: run for _, run in dated}.values()
        for like, runs in tries:
            if like.period and on_market_of(like, markets):
                self._rivals[like.period].add(like.name)
                if runs > 1 or any(same_dates(like.period, each) for each in groups):
                    self.periods.add(like.period)

    def is_own(self, run: EvidenceRun) -> bool:
        return setting_of(run) in self._own

    def may_be_own(self, run: EvidenceRun) -> bool:
        """Its file states less, and what it states agrees."""
        (bars, params) = setting_of(run)
        return any(
            bars in (its_bars, (None,)) and parameters(params).items() <= parameters(its_params).items()
            for its_bars, its_params in self._own
        )

    def covers(self, period: Period) -> bool:
        rivals = {each for dates, settings in self._rivals.items() if overlap(period, dates) for each in settings}
        return len(rivals) > 1 or any(overlap(period, each) for each in self.periods)

    def _is_test_of_neighbours(self, period: Period, group: Sequence[EvidenceRun]) -> bool:
        """Whether the others were built around a setting that earlier dates had given, and it was not picked here.

        They then move two or more parameters, one at a time and a step each way, and one of them beats it.
        """
        own = [run for run in group if self.is_own(run)]
        if len(own) != 1 or period.first - self._first_day < period.days / 2 or (sharpe := own[0].sharpe) is None:
            return False
        steps = Counter(step_from(own[0], run) for run in group if run is not own[0])
        is_star = None not in steps and len(steps) > 1 and max(steps.values()) <= 2
        gain = own[0].total_return or 0
        # It may have been picked by either figure.
        return is_star and any((run.sharpe or sharpe) > sharpe and (run.total_return or 0) >= gain for run in group)

    def _refitted_folds(self) -> set[int]:
        """Windows of one length, end to end, each with a single setting that is not the same in all."""
        chains: list[list[Period]] = []
        for period, group in self._groups.items():
            if len({*map(setting_of, group)}) == 1:
                chain = next((each for each in reversed(chains) if _is_next_fold(each[-1], period)), None)
                if chain is None:
                    chains.append(chain := [])
                chain.append(period)
        # One window of an older setting beside one of its own is only a change of mind.
        refitted = (chain for chain in chains if sum(not self.is_own(self._groups[each][0]) for each in chain) > 1)
        folds = ([run for period in chain for run in self._groups[period]] for chain in refitted)
        return {run.run_id for runs in folds if len({run.params for run in runs}) > 1 for run in runs}


def _is_next_fold(last: Period, period: Period) -> bool:
    is_alike = max(last.days, period.days) <= _LIKE_FOLDS * min(last.days, period.days)
    return is_alike and last.is_followed_by(period) and not overlap(last, period)
