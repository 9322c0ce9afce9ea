"""Every record of a lab, from one pass over its trades in closing order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice
from math import exp

from forven_tui.domain.effectiveness.lift import WinRates, measure_lift
from forven_tui.domain.effectiveness.proof import Replay, Stamp, underperforms, wilson_bound
from forven_tui.domain.effectiveness.records import RecordStatus, SkillRecord
from forven_tui.domain.settings.effectiveness import EffectivenessSettings

#: A closed trade: its strategy, its domain and its stamp.
Closing = tuple[str, str, Stamp]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_ONE_MS = -62_135_596_800_000
_DAY_MS = 86_400_000
# Trades are dealt into queues and each queue is then worked in a tight loop. This many at a
# time keeps the queues to a few megabytes.
_BATCH = 50_000


@dataclass(slots=True)
class _Tally:
    """Counts of trades, with their weights as of the latest one."""

    trades: int = 0
    wins: int = 0
    last_ms: int = 0
    weight: float = 0.0
    winning_weight: float = 0.0

    def extend(self, stamps: list[Stamp], decay_ms: float) -> None:
        """Count trades that are no older than those counted so far."""
        last_ms = stamps[-1] >> 1
        weight = winning_weight = 0.0
        wins = 0
        for trade in stamps:
            share = exp(((trade >> 1) - last_ms) / decay_ms)
            weight += share
            if trade & 1:
                wins += 1
                winning_weight += share
        self.merge(_Tally(len(stamps), wins, last_ms, weight, winning_weight), decay_ms)

    def merge(self, other: "_Tally", decay_ms: float) -> None:
        """Add another tally to this one."""
        if not self.trades:
            self.last_ms = other.last_ms
        last_ms = max(self.last_ms, other.last_ms)
        mine = exp((self.last_ms - last_ms) / decay_ms)
        theirs = exp((other.last_ms - last_ms) / decay_ms)
        self.trades += other.trades
        self.wins += other.wins
        self.last_ms = last_ms
        self.weight = self.weight * mine + other.weight * theirs
        self.winning_weight = self.winning_weight * mine + other.winning_weight * theirs


@dataclass(slots=True)
class _Strategy:
    """One strategy in one domain."""

    tally: _Tally = field(default_factory=_Tally)
    queue: list[Stamp] = field(default_factory=list)


@dataclass(slots=True)
class _Skill:
    """One skill in one domain."""

    replay: Replay = field(default_factory=Replay)
    citers: list[_Tally] = field(default_factory=list)
    queue: list[Stamp] = field(default_factory=list)


class _Domain(dict[str, tuple[list[Stamp], ...]]):
    """Maps a strategy to the queues that its trades go to: its own, and its skills'."""

    def __init__(self, skills_of: Callable[[str], Iterable[str]]) -> None:
        self._skills_of = skills_of
        self.strategies: list[_Strategy] = []
        self.skills: defaultdict[str, _Skill] = defaultdict(_Skill)

    def __missing__(self, strategy_id: str) -> tuple[list[Stamp], ...]:
        strategy = _Strategy()
        self.strategies.append(strategy)
        cited = [self.skills[name] for name in set(self._skills_of(strategy_id))]
        for skill in cited:
            skill.citers.append(strategy.tally)
        queues = self[strategy_id] = (strategy.queue, *(skill.queue for skill in cited))
        return queues

    def work_queues(self, rules: EffectivenessSettings) -> None:
        """Count what has been dealt so far."""
        for strategy in self.strategies:
            if strategy.queue:
                strategy.tally.extend(strategy.queue, rules.decay_days * _DAY_MS)
                strategy.queue.clear()
        for skill in self.skills.values():
            if skill.queue:
                skill.replay.extend(skill.queue, rules)
                skill.queue.clear()


def compute_records(
    closings: Iterable[Closing],
    citations: Mapping[str, Sequence[str]],
    rules: EffectivenessSettings,
) -> Iterator[SkillRecord]:
    """The record of each cited skill in each domain.

    `closings` must be in closing order. They are all read before this returns; the records are
    then made as they are asked for.
    """
    domains: defaultdict[str, _Domain] = defaultdict(lambda: _Domain(lambda strategy: citations.get(strategy, ())))
    remaining = iter(closings)
    while True:
        trade = None
        for strategy, domain, trade in islice(remaining, _BATCH):
            for queue in domains[domain][strategy]:
                queue.append(trade)
        if trade is None:
            break
        for each in domains.values():
            each.work_queues(rules)
    return (record for name, each in domains.items() for record in _records_in(name, each, rules))


def _records_in(name: str, domain: _Domain, rules: EffectivenessSettings) -> Iterator[SkillRecord]:
    tallies = [strategy.tally for strategy in domain.strategies]
    everyone = _win_rates(tallies)
    domain_rate = sum(each.wins for each in tallies) / sum(each.trades for each in tallies)
    for skill_name, skill in domain.skills.items():
        replay, total = skill.replay, _Tally()
        for citer in skill.citers:
            total.merge(citer, rules.decay_days * _DAY_MS)
        yield SkillRecord(
            skill=skill_name,
            domain=name,
            status=_status(replay, rules),
            applied=replay.applied,
            successes=replay.successes,
            wilson=wilson_bound(replay.successes, replay.applied, rules.wilson_z),
            wilson_high=wilson_bound(replay.successes, replay.applied, -rules.wilson_z),
            consecutive_failures=replay.losing_streak,
            proven_at=None if replay.proven_ms is None else _moment(replay.proven_ms),
            demoted_at=None if replay.demoted_ms is None else _moment(replay.demoted_ms),
            last_applied_at=_moment(total.last_ms),
            weighted_rate=total.winning_weight / total.weight,
            effective_samples=total.weight,
            strategies=len(skill.citers),
            other_strategies=len(tallies) - len(skill.citers),
            busiest_strategy_trades=max(citer.trades for citer in skill.citers),
            domain_rate=domain_rate,
            lift=measure_lift(_win_rates(skill.citers), everyone, rules),
        )


def _win_rates(tallies: list[_Tally]) -> WinRates:
    rates = WinRates()
    for tally in tallies:
        rates.add(tally.wins, tally.trades)
    return rates


def _status(replay: Replay, rules: EffectivenessSettings) -> RecordStatus:
    if replay.proven:
        return RecordStatus.PROVEN
    if underperforms(replay.successes, replay.applied, rules):
        return RecordStatus.FAILING
    if replay.applied < rules.min_applications:
        return RecordStatus.TOO_FEW
    return RecordStatus.UNPROVEN if replay.demoted_ms is None else RecordStatus.DEMOTED


def _moment(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=max(milliseconds, _YEAR_ONE_MS))
