"""A skill's record in one domain, and computing every record from trades and citations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import chain
from math import exp
from typing import NamedTuple

from forven_tui.core.times import days_between, iso, iso_or_none
from forven_tui.effectiveness.rules import (
    Lift,
    Proof,
    Stamp,
    Verdict,
    WinRates,
    measure_lift,
    replay,
    underperforms,
    wilson_bound,
)
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.skills.rules import Standing

#: Closed trades, by domain and then by strategy.
Histories = Mapping[str, Mapping[str, Sequence[Stamp]]]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_ONE_MS = -62_135_596_800_000
_DAY_MS = 86_400_000
#: `stamp // 2` with no Python frame, since it is the key of a long sort.
_closing_time = (2).__rfloordiv__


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


class _Tally(NamedTuple):
    """One strategy's trades in one domain, with their weights as of the latest one."""

    trades: int
    wins: int
    last_ms: int
    weight: float
    winning_weight: float


def compute_records(
    histories: Histories, citations: Mapping[str, Sequence[str]], rules: EffectivenessSettings
) -> list[SkillRecord]:
    """The record of each cited skill in each domain.

    Trades that close at the same moment count strategy by strategy, each in the order given.
    """
    return [record for domain, each in histories.items() for record in _records_in(domain, each, citations, rules)]


def _records_in(
    name: str,
    histories: Mapping[str, Sequence[Stamp]],
    citations: Mapping[str, Sequence[str]],
    rules: EffectivenessSettings,
) -> Iterator[SkillRecord]:
    decay_ms = rules.decay_days * _DAY_MS
    tallies = {strategy: _tally(history, decay_ms) for strategy, history in histories.items()}
    everyone = _win_rates(tallies.values())
    domain_rate = sum(each.wins for each in tallies.values()) / sum(each.trades for each in tallies.values())
    citing: defaultdict[str, list[str]] = defaultdict(list)
    for strategy in sorted(histories):
        for skill in set(citations.get(strategy, ())):
            citing[skill].append(strategy)
    for skill, strategies in citing.items():
        history = sorted(chain.from_iterable(histories[each] for each in strategies), key=_closing_time)
        proof, last_ms = replay(history, rules), history[-1] >> 1
        citers = [tallies[each] for each in strategies]
        aged = [(each, exp((each.last_ms - last_ms) / decay_ms)) for each in citers]
        weight = sum(each.weight * share for each, share in aged)
        yield SkillRecord(
            skill=skill,
            domain=name,
            status=_status(proof, rules),
            applied=proof.applied,
            successes=proof.successes,
            wilson=wilson_bound(proof.successes, proof.applied, rules.wilson_z),
            wilson_high=wilson_bound(proof.successes, proof.applied, -rules.wilson_z),
            consecutive_failures=proof.losing_streak,
            proven_at=None if proof.proven_ms is None else _moment(proof.proven_ms),
            demoted_at=None if proof.demoted_ms is None else _moment(proof.demoted_ms),
            last_applied_at=_moment(last_ms),
            weighted_rate=sum(each.winning_weight * share for each, share in aged) / weight,
            effective_samples=weight,
            strategies=len(citers),
            other_strategies=len(tallies) - len(citers),
            busiest_strategy_trades=max(each.trades for each in citers),
            domain_rate=domain_rate,
            lift=measure_lift(_win_rates(citers), everyone, rules),
        )


def _tally(history: Sequence[Stamp], decay_ms: float) -> _Tally:
    last_ms, wins, weight, winning_weight = max(history) >> 1, 0, 0.0, 0.0
    for trade in history:
        share = exp(((trade >> 1) - last_ms) / decay_ms)
        weight += share
        if trade & 1:
            wins += 1
            winning_weight += share
    return _Tally(len(history), wins, last_ms, weight, winning_weight)


def _win_rates(tallies: Iterable[_Tally]) -> WinRates:
    rates = WinRates()
    for tally in tallies:
        rates.add(tally.wins, tally.trades)
    return rates


def _status(proof: Proof, rules: EffectivenessSettings) -> RecordStatus:
    if proof.proven:
        return RecordStatus.PROVEN
    if underperforms(proof.successes, proof.applied, rules):
        return RecordStatus.FAILING
    if proof.applied < rules.min_applications:
        return RecordStatus.TOO_FEW
    return RecordStatus.UNPROVEN if proof.demoted_ms is None else RecordStatus.DEMOTED


def _moment(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=max(milliseconds, _YEAR_ONE_MS))
