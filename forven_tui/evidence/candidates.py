"""The setting that a researcher would pick from some runs: the strongest that covers half of their days."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from forven_tui.domain.periods import Period, days_covered, span_of
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.evidence.pooling import Pooled, Stretch, pool, total
from forven_tui.evidence.trials import Swings, Trial
from forven_tui.runs.records import TOOLS_THAT_OMIT_SETTINGS, ParamValue


class Candidate(NamedTuple):
    """One run, and on the days outside it whatever else its setting did, bad holdouts included.

    Runs of one setting that differ over shared dates are different settings that the file does not tell apart,
    so only one of them is picked. To pick the best of each period would be to search again.
    """

    lead: Trial
    runs: Sequence[Trial]
    pooled: Pooled
    #: How many results of this setting it may have been picked from.
    attempts: int = 1

    @property
    def z(self) -> float:
        return self.pooled.credited * math.sqrt(self.pooled.years)

    @property
    def period(self) -> Period | None:
        return span_of(run.period for run in self.runs)


def candidate_among(trials: Sequence[Trial], swings: Swings, rules: LearningSettings) -> Candidate:
    """All must be usable and dated. Where no setting covers half of the days, all are taken as one."""
    days = days_covered(_periods(trials))
    picker = _Picker(swings, rules)
    found = [each for each in picker.by_setting(trials) if 2 * each.pooled.days >= days]
    return max(found, key=_merit) if found else picker.pick(trials)


def joined_with(lead: Trial, others: Sequence[Trial], swings: Swings, rules: LearningSettings) -> Candidate:
    return _Picker(swings, rules).pick([lead], others)


def with_paper(candidate: Candidate, paper: Trial, swings: Swings) -> Candidate:
    """A paper day is one more day of the candidate, and replaces the same day of a backtest."""
    (lead, *rest), traded = candidate.runs, paper.period
    assert lead.period
    assert traded
    cuts = (*lead.period, *traded)
    beside = [each for each in pool(rest, swings, cuts) if not each.period.shared_days(lead.period)]
    tested = [each for each in (*pool([lead], swings, cuts), *beside) if not each.period.shared_days(traded)]
    return candidate._replace(pooled=total([*tested, _whole(paper)]))


def varying_params(trial: Trial, trials: Sequence[Trial]) -> dict[str, ParamValue]:
    """Those of its parameters that another run set otherwise.

    Where files state only the exits, strategies of other names differ in their code, and are no comparison.
    """
    within_name = trial.tool in TOOLS_THAT_OMIT_SETTINGS
    others = {each.setting: each.params for each in trials if not within_name or each.name == trial.name}.values()
    return {name: value for name, value in trial.params.items() if any(o.get(name, value) != value for o in others)}


def _merit(candidate: Candidate) -> tuple[float, float, str]:
    return round(candidate.z, 9), candidate.pooled.sharpe, candidate.lead.setting


def _periods(trials: Sequence[Trial]) -> list[Period]:
    return [trial.period for trial in trials if trial.period]


class _Picker:
    def __init__(self, swings: Swings, rules: LearningSettings) -> None:
        self._swings = swings
        self._rules = rules
        #: Every epoch of a hyperopt has the same dates, and often the same runs outside them.
        self._outside: dict[tuple[Period, tuple[int, ...]], list[Stretch]] = {}

    def by_setting(self, trials: Sequence[Trial]) -> Iterator[Candidate]:
        groups: defaultdict[tuple[str | None, frozenset[object]], list[Trial]] = defaultdict(list)
        for trial in trials:
            groups[trial.timeframe, frozenset(trial.params.items())].append(trial)
        # A backtest that states only its exit settings may be the holdout of any epoch that has those.
        partial = {frozenset(each.params) for each in trials if each.tool in TOOLS_THAT_OMIT_SETTINGS}
        for (timeframe, _), alike in groups.items():
            params = alike[0].params
            fewer = (frozenset((name, params[name]) for name in names) for names in partial if names < params.keys())
            yield self.pick(alike, [each for stated in fewer for each in groups.get((timeframe, stated), ())])

    def pick(self, alike: Sequence[Trial], perhaps: Sequence[Trial] = ()) -> Candidate:
        # A long run is never displaced by a good part of itself.
        shortest = self._rules.same_period_overlap * max(each.days for each in _periods(alike))
        lead = max((each for each in alike if each.days >= shortest), key=_strength)
        covered = lead.period
        assert covered
        rest = [each for each in (*alike, *perhaps) if each.reaches_beyond(lead)]
        runs = [lead, *rest]
        if all(one.stop <= following.first for one, following in pairwise(sorted(_periods(runs)))):
            return Candidate(lead, runs, total(map(_whole, runs)))
        key = (covered, tuple(each.run_id for each in rest))
        if key not in self._outside:
            stretches = pool(rest, self._swings, cuts=covered)
            self._outside[key] = [each for each in stretches if not each.period.shared_days(covered)]
        return Candidate(lead, runs, total([_whole(lead), *self._outside[key]]))


def _whole(trial: Trial) -> Stretch:
    assert trial.period
    return Stretch(trial.period, trial.sharpe or 0.0, trial.credited, trial.recorded_at)


def _strength(trial: Trial) -> tuple[float, float, Period]:
    assert trial.period
    return trial.credited * math.sqrt(trial.period.years), trial.sharpe or 0.0, trial.period
