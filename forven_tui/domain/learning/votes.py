"""One vote per independent period, and what a pattern's votes add up to."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Literal, NamedTuple

from forven_tui.domain.learning.patterns import Pattern
from forven_tui.domain.learning.periods import Period, independent_periods
from forven_tui.domain.learning.trials import Trial
from forven_tui.domain.settings.learning import LearningSettings

Side = Literal["for", "against", "uncounted"]

#: The median Sharpe ratio of the whole family over a period, which a setting has to beat.
FamilyMedian = Callable[[Period | None], float]

#: A run that is in the market half of the time can beat this while it returns less than the market.
BENCHMARK = "the exposure-adjusted market"

_ROUNDING = 1e-9
_PLACES = 12


class Vote(NamedTuple):
    #: None for the one vote that all runs without dates share.
    period: Period | None
    supports: bool
    #: Why it supports or contradicts, such as "Sharpe not above 0.5".
    reason: str
    #: The median of its runs, losers included.
    sharpe: float
    #: The median of `Trial.excess_return`; None where no run states the market's return.
    excess_return: float | None
    first_recorded: datetime
    last_recorded: datetime
    run_ids: tuple[int, ...]

    @property
    def dates(self) -> str:
        return "no dates" if self.period is None else str(self.period)


@dataclass(frozen=True, slots=True)
class Ballot:
    """A pattern with all its votes, earliest first."""

    pattern: Pattern
    votes: tuple[Vote, ...]
    #: Runs whose dates overlap a counted period without being the same.
    uncounted: tuple[int, ...] = ()

    @property
    def supporting(self) -> list[Vote]:
        return [vote for vote in self.votes if vote.supports]

    @property
    def contradicting(self) -> list[Vote]:
        return [vote for vote in self.votes if not vote.supports]

    def is_contested(self, rules: LearningSettings) -> bool:
        return len(self.supporting) < rules.min_support_share * len(self.votes) - _ROUNDING

    def is_ready(self, rules: LearningSettings) -> bool:
        return len(self.supporting) >= rules.promote_at and not self.is_contested(rules)

    def votes_needed(self, rules: LearningSettings) -> int | None:
        """Further supporting votes that would promote it; None if no number of them can."""
        supporting = len(self.supporting)
        needed = max(0, rules.promote_at - supporting)
        if not self.is_contested(rules):
            return needed
        if rules.min_support_share >= 1:
            return None
        shortfall = rules.min_support_share * len(self.votes) - supporting
        return max(needed, math.ceil(shortfall / (1 - rules.min_support_share) - _ROUNDING))

    def sides(self) -> dict[int, Side]:
        """Which way each run counts."""
        sides: dict[int, Side] = dict.fromkeys(self.uncounted, "uncounted")
        for vote in self.votes:
            sides.update(dict.fromkeys(vote.run_ids, "for" if vote.supports else "against"))
        return sides


def cast_votes(
    pattern: Pattern,
    trials: Sequence[Trial],
    rules: LearningSettings,
    family_median: FamilyMedian | None = None,
) -> Ballot:
    """Judge a pattern by all of its usable trials."""
    if rules.count_by == "run":
        ordered = sorted(trials, key=lambda trial: _period_order(trial.period))
        groups: list[tuple[Period | None, list[Trial]]] = [(t.period, [t]) for t in ordered]
        uncounted: list[int] = []
    else:
        groups, uncounted = _group_by_independent_period(trials, rules)
    votes = (_vote(pattern, period, group, rules, family_median) for period, group in groups)
    return Ballot(pattern, tuple(votes), tuple(sorted(uncounted)))


def median_sharpe(trials: Sequence[Trial]) -> float:
    """Rounded, or the median of 2.2 and -1.2 would be above 0.5."""
    return round(median(trial.sharpe for trial in trials if trial.sharpe is not None), _PLACES)


def _group_by_independent_period(
    trials: Sequence[Trial], rules: LearningSettings
) -> tuple[list[tuple[Period | None, list[Trial]]], list[int]]:
    by_dates: dict[Period | None, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_dates[trial.period].append(trial)
    first_recorded = {
        period: min(trial.recorded_at for trial in group) for period, group in by_dates.items() if period is not None
    }
    counted = independent_periods(first_recorded, rules)
    groups: dict[Period | None, list[Trial]] = defaultdict(list)
    uncounted: list[int] = []
    for period, group in by_dates.items():
        if period is None:
            groups[None] = group
        elif period in counted:
            groups[counted[period]].extend(group)
        else:
            uncounted.extend(trial.run_id for trial in group)
    return sorted(groups.items(), key=lambda item: _period_order(item[0])), uncounted


def _period_order(period: Period | None) -> tuple[object, ...]:
    return (1,) if period is None else (0, period.end, period.start)


def _vote(
    pattern: Pattern,
    period: Period | None,
    trials: Sequence[Trial],
    rules: LearningSettings,
    family_median: FamilyMedian | None,
) -> Vote:
    sharpe = median_sharpe(trials)
    excesses = [excess for trial in trials if (excess := trial.excess_return) is not None]
    excess = median(excesses) if excesses else None
    if pattern.claims_failure:
        supports, reason = _judge_failing(sharpe, excess, rules)
    else:
        supports, reason = _judge_working(sharpe, excess, rules)
    if supports and family_median is not None and sharpe <= family_median(period):
        supports, reason = False, "did not beat its family's median"
    recorded = [trial.recorded_at for trial in trials]
    run_ids = tuple(sorted(trial.run_id for trial in trials))
    return Vote(period, supports, reason, sharpe, excess, min(recorded), max(recorded), run_ids)


def _judge_working(sharpe: float, excess: float | None, rules: LearningSettings) -> tuple[bool, str]:
    above = f"above {rules.works_above_sharpe:g}"
    if sharpe <= rules.works_above_sharpe:
        return False, f"Sharpe not {above}"
    if excess is None:
        return True, f"Sharpe {above}"
    if excess > _ROUNDING:
        return True, f"Sharpe {above} and beat {BENCHMARK}"
    return False, f"Sharpe {above} but did not beat {BENCHMARK}"


def _judge_failing(sharpe: float, excess: float | None, rules: LearningSettings) -> tuple[bool, str]:
    below = f"below {rules.fails_below_sharpe:g}"
    if sharpe >= rules.fails_below_sharpe:
        return False, f"Sharpe not {below}"
    if excess is None:
        return True, f"Sharpe {below}"
    if excess < -_ROUNDING:
        return True, f"Sharpe {below} and lagged {BENCHMARK}"
    return False, f"Sharpe {below} but did not lag {BENCHMARK}"
