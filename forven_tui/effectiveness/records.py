"""A skill's record in one domain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from math import exp

from forven_tui.core.times import days_between, iso, iso_or_none
from forven_tui.effectiveness.lift import Lift, Verdict
from forven_tui.effectiveness.proof import wilson_bound
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.skills.rules import Standing


class RecordStatus(StrEnum):
    """A record, or several, in a word."""

    PROVEN = "proven"
    FAILING = "failing"
    DEMOTED = "demoted"
    UNPROVEN = "unproven"
    TOO_FEW = "too few"
    #: Proven in one domain and failing in another.
    MIXED = "mixed"


@dataclass(frozen=True, slots=True)
class SkillRecord:
    """The closed trades, in one domain, of the strategies that cite one skill."""

    skill: str
    domain: str
    status: RecordStatus
    applied: int
    successes: int
    #: The two ends of the Wilson interval. The proven rule uses the lower.
    wilson: float
    wilson_high: float
    consecutive_failures: int
    #: When it last qualified and when it was last demoted, whatever its status now.
    proven_at: datetime | None
    demoted_at: datetime | None
    last_applied_at: datetime
    weighted_rate: float
    #: The sum of the weights: as of the last trade, until `aged`.
    effective_samples: float
    #: Strategies with trades in this domain that cite the skill, and that do not.
    strategies: int
    other_strategies: int
    #: The most trades that any one citing strategy made.
    busiest_strategy_trades: int
    #: The success rate of all of the domain's trades: the lab's own rate.
    domain_rate: float
    lift: Lift | None
    #: None when no skill of this name exists.
    skill_type: str | None = None

    @property
    def rate(self) -> float:
        """The share of applications that succeeded."""
        return self.successes / self.applied

    @property
    def proven(self) -> bool:
        """Whether it has qualified and not been demoted since."""
        return self.status is RecordStatus.PROVEN

    @property
    def underperforming(self) -> bool:
        """Whether it has enough applications to judge, and too low a rate."""
        return self.status is RecordStatus.FAILING

    @property
    def verdict(self) -> Verdict:
        """The lift's verdict, `unknown` while there is no lift."""
        return self.lift.verdict if self.lift else Verdict.UNKNOWN

    @property
    def brief(self) -> str:
        """One line: "paper 18/26 proven, lift +12 points helps"."""
        line = f"{self.domain} {self.successes:,}/{self.applied:,} {self.status}"
        if self.lift and self.verdict is not Verdict.UNKNOWN:
            line += f", lift {self.lift.value * 100:+.0f} points {self.verdict}"
        return line

    def aged(self, now: datetime, decay_days: float) -> "SkillRecord":
        """As of `now`. All weights shrink alike, so the weighted rate stays as it is."""
        days = max(0.0, days_between(self.last_applied_at, now))
        return replace(self, effective_samples=self.effective_samples * exp(-days / decay_days))

    def as_json(self) -> dict[str, object]:
        """The record for scripts."""
        return {
            "skill": self.skill,
            "type": self.skill_type,
            "domain": self.domain,
            "status": self.status.value,
            "applied": self.applied,
            "successes": self.successes,
            "rate": self.rate,
            "wilson": self.wilson,
            "wilson_high": self.wilson_high,
            "weighted_rate": self.weighted_rate,
            "effective_samples": self.effective_samples,
            "proven": self.proven,
            "proven_at": iso_or_none(self.proven_at),
            "demoted_at": iso_or_none(self.demoted_at),
            "underperforming": self.underperforming,
            "consecutive_failures": self.consecutive_failures,
            "last_applied_at": iso(self.last_applied_at),
            "strategies": self.strategies,
            "other_strategies": self.other_strategies,
            "domain_rate": self.domain_rate,
            "lift": self.lift and self.lift.value,
            "lift_low": self.lift and self.lift.low,
            "lift_high": self.lift and self.lift.high,
            "verdict": self.verdict.value,
        }


def brief_of(records: Sequence[SkillRecord]) -> str:
    """One skill's records on one line."""
    return "; ".join(record.brief for record in records) or "no closed trades yet"


def standing_of(records: Sequence[SkillRecord], rules: EffectivenessSettings) -> Standing:
    """One skill's records in one: the counts of all its domains, and each verdict that any of them has."""
    applied, successes = sum(each.applied for each in records), sum(each.successes for each in records)
    return Standing(
        applied,
        successes,
        wilson_bound(successes, applied, rules.wilson_z),
        proven=any(each.proven for each in records),
        failing=any(each.underperforming for each in records),
        helps=any(each.verdict is Verdict.HELPS for each in records),
        hurts=any(each.verdict is Verdict.HURTS for each in records),
    )


def standing_status(standing: Standing, rules: EffectivenessSettings) -> RecordStatus:
    """The word for a skill in a list, over all of its domains."""
    if standing.proven:
        return RecordStatus.MIXED if standing.failing else RecordStatus.PROVEN
    if standing.failing:
        return RecordStatus.FAILING
    return RecordStatus.TOO_FEW if standing.applied < rules.min_applications else RecordStatus.UNPROVEN
