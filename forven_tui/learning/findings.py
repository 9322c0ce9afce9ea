"""What a pattern's runs show once they are pooled, and whether that is enough for a skill."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, NamedTuple

from forven_tui.core.periods import DAYS_A_YEAR, Period, days_covered
from forven_tui.evidence.forward import Traded
from forven_tui.evidence.pooling import Pooled, Stretch, pool, total
from forven_tui.evidence.trials import Swings, Trial
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.patterns import Pattern

Side = Literal["for", "against"]

#: This many paper or live trades can contest a skill.
CONTESTING_TRADES = 30
#: Up to this many days are told by quarter, and more by year.
_MOST_DAYS_BY_QUARTER = 2 * DAYS_A_YEAR + 1


class Part(NamedTuple):
    """A year or a quarter of a pattern's days, or a run's whole period where its days are not known."""

    period: Period
    pooled: Pooled
    supports: bool
    recorded_at: datetime


class Batch(NamedTuple):
    """The days whose newest run came in one import."""

    recorded_at: datetime
    days: int
    #: How far they lie on the pattern's side: see `margin`.
    margin: float


@dataclass(frozen=True, slots=True)
class Finding:
    pattern: Pattern
    supporting: tuple[int, ...] = ()
    contradicting: tuple[int, ...] = ()
    #: Its supporting backtests, or the years that they cover if that is more.
    count: int = 0
    pooled: Pooled = Pooled()  # noqa: RUF009
    #: In standard errors. For a setting, also no more than is left after the search that picked it.
    strength: float = 0.0
    parts: tuple[Part, ...] = ()
    batches: tuple[Batch, ...] = ()
    undated: int = 0
    traded: Traded = Traded()  # noqa: RUF009
    #: The first few of its strategies' names.
    strategies: tuple[str, ...] = ()
    #: For a setting: the parameters that tell it from the others tried.
    varying: str = ""

    @property
    def runs(self) -> int:
        return len(self.supporting) + len(self.contradicting)

    @property
    def sides(self) -> dict[int, Side]:
        sides: dict[int, Side] = dict.fromkeys(self.supporting, "for")
        return sides | dict.fromkeys(self.contradicting, "against")

    def is_ready(self, rules: LearningSettings) -> bool:
        if self.count < rules.promote_at or rules.count_by == "run":
            return self.count >= rules.promote_at
        is_firm = self.pooled.days >= rules.min_days and self.strength >= rules.min_strength
        return is_firm and supports(self.pattern, self.pooled, rules)

    @property
    def is_contested_by_trades(self) -> bool:
        disagrees = self.traded.pnl > 0 if self.pattern.claims_failure else self.traded.pnl < 0
        return disagrees and self.traded.trades >= CONTESTING_TRADES

    def is_contested(self, rules: LearningSettings) -> bool:
        return self.is_contested_by_trades or not self.is_ready(rules)


def supports(pattern: Pattern, result: Trial | Pooled, rules: LearningSettings) -> bool:
    if pattern.claims_failure:
        return (result.sharpe or 0) < rules.fails_below_sharpe
    return result.credited > rules.works_above_sharpe


def margin(pattern: Pattern, pooled: Pooled, rules: LearningSettings) -> float:
    """For "fails", how far a usable edge is missed."""
    return rules.works_above_sharpe - pooled.sharpe if pattern.claims_failure else pooled.credited


def weigh(pattern: Pattern, trials: Sequence[Trial], swings: Swings, rules: LearningSettings) -> Finding:
    """Judge a pattern by all of its usable trials."""
    supporting = [trial for trial in trials if supports(pattern, trial, rules)]
    ids = {trial.run_id for trial in supporting}
    years = days_covered(trial.period for trial in supporting if trial.period) / DAYS_A_YEAR
    by_quarter = days_covered(trial.period for trial in trials if trial.period) <= _MOST_DAYS_BY_QUARTER
    stretches = pool(trials, swings, _calendar_cuts(trials, by_quarter))
    pooled = total(stretches)
    by_import = defaultdict(list)
    for stretch in stretches:
        by_import[stretch.recorded_at].append(stretch)
    totals = ((moment, total(by_import[moment])) for moment in sorted(by_import))
    return Finding(
        pattern,
        supporting=tuple(sorted(ids)),
        contradicting=tuple(sorted(trial.run_id for trial in trials if trial.run_id not in ids)),
        count=len(ids) if rules.count_by == "run" else max(len(ids), math.floor(years + 0.5)),
        pooled=pooled,
        strength=margin(pattern, pooled, rules) * math.sqrt(pooled.years),
        parts=tuple(_part(pattern, each, rules) for each in _by_calendar(stretches, by_quarter)),
        batches=tuple(Batch(moment, each.days, margin(pattern, each, rules)) for moment, each in totals),
        undated=sum(trial.period is None for trial in trials),
        strategies=tuple(sorted({trial.strategy for trial in trials if trial.strategy})[:3]),
    )


def _calendar_cuts(trials: Iterable[Trial], by_quarter: bool) -> set[int]:
    """Only a run with daily returns can say how it did in a part of its period."""
    cuts = set()
    for period in {trial.period for trial in trials if trial.period and trial.smoothing}:
        first, last = period.dates
        for year in range(first.year, last.year + 1):
            days = (date(year, month, 1).toordinal() for month in ((1, 4, 7, 10) if by_quarter else (1,)))
            cuts |= {day for day in days if period.first < day < period.stop}
    return cuts


def _by_calendar(stretches: Iterable[Stretch], by_quarter: bool) -> list[list[Stretch]]:
    def slot(stretch: Stretch) -> tuple[int, int]:
        middle = date.fromordinal((stretch.period.first + stretch.period.stop - 1) // 2)
        return middle.year, (middle.month - 1) // 3 if by_quarter else 0

    groups: list[list[Stretch]] = []
    for stretch in stretches:
        if groups and slot(groups[-1][-1]) == slot(stretch) and groups[-1][-1].period.is_followed_by(stretch.period):
            groups[-1].append(stretch)
        else:
            groups.append([stretch])
    return groups


def _part(pattern: Pattern, stretches: Sequence[Stretch], rules: LearningSettings) -> Part:
    period, pooled = Period(stretches[0].period.first, stretches[-1].period.stop), total(stretches)
    return Part(period, pooled, supports(pattern, pooled, rules), max(each.recorded_at for each in stretches))
