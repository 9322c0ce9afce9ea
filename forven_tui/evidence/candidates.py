"""The setting that a researcher would pick from some runs: the strongest that covers half of their days."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from forven_tui.core.periods import Period, days_covered, span_of
from forven_tui.evidence.pooling import Pooled, Stretch, pool, total
from forven_tui.evidence.trials import Swings, Trial
from forven_tui.hypotheses.settings import LearningSettings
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

    def fitted_run(self, holdouts: Collection[int]) -> Trial:
        """Its lead, or if that is a holdout, the longest run that is not."""
        fitted = [each for each in self.runs if each.run_id not in holdouts]
        return self.lead if self.lead in fitted or not fitted else max(fitted, key=lambda each: each.days)


def candidate_among(trials: Sequence[Trial], swings: Swings, rules: LearningSettings) -> Candidate:
    """All must be usable and dated. Where no setting covers half of the days, all are taken as one."""
    days = days_covered(_periods(trials))
    picker = _Picker(swings, rules)
    found = [each for each in picker.by_setting(trials) if 2 * each.pooled.days >= days]
    return max(found, key=_merit) if found else picker.pick(trials)


def attached_candidate(
    trials: Sequence[Trial], swings: Swings, rules: LearningSettings, holdouts: Collection[int] = ()
) -> Candidate:
    """All are one strategy's evidence. So those on other dates count if they may be of its setting, or were worse."""
    picked = candidate_among(trials, swings, rules)
    lead, chosen = picked.fitted_run(holdouts), {each.run_id for each in picked.runs}
    left = [each for each in trials if each.run_id not in chosen and each.reaches_beyond(lead)]
    if alike := [each for each in left if each.may_be_setting_of(lead)]:
        picked = joined_with(lead, [*picked.runs, *alike], swings, rules)
    if others := [each for each in left if not each.may_be_setting_of(lead)]:
        return min(picked, joined_with(lead, [*picked.runs, *others], swings, rules), key=lambda each: each.z)
    return picked


def joined_with(lead: Trial, others: Sequence[Trial], swings: Swings, rules: LearningSettings) -> Candidate:
    return _Picker(swings, rules).pick([lead], others)


def with_paper(candidate: Candidate, paper: Trial, swings: Swings) -> Candidate:
    """A paper day is one more day of the candidate. It replaces the same day of a backtest, unless that was worse.

    Or one stray early trade would blank out a bad holdout.
    """
    (lead, *rest), traded = candidate.runs, paper.period
    assert lead.period
    assert traded
    cuts = (*lead.period, *traded)
    beside = [each for each in pool(rest, swings, cuts) if not each.period.shared_days(lead.period)]
    tested = [*pool([lead], swings, cuts), *beside]
    replaced = [*(each for each in tested if not each.period.shared_days(traded)), _whole(paper)]
    untested = Period(traded.first + sum(each.period.shared_days(traded) for each in tested), traded.stop)
    kept = [*tested, _whole(paper)._replace(period=untested)]
    return min((candidate._replace(pooled=total(each)) for each in (replaced, kept)), key=lambda each: each.z)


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
