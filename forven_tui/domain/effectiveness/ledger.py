"""Every record of a lab, from one pass over its trades."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from math import exp
from typing import NamedTuple

from forven_tui.domain.effectiveness.lift import WinRates, measure_lift
from forven_tui.domain.effectiveness.proof import Proof, Stamp, replay, underperforms, wilson_bound
from forven_tui.domain.effectiveness.records import RecordStatus, SkillRecord
from forven_tui.domain.settings.effectiveness import EffectivenessSettings

#: A closed trade: its strategy, its domain and its stamp.
Closing = tuple[str, str, Stamp]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_ONE_MS = -62_135_596_800_000
_DAY_MS = 86_400_000
#: `stamp // 2` with no Python frame, since it is the key of a long sort.
_closing_time = (2).__rfloordiv__


class _Tally(NamedTuple):
    """One strategy's trades in one domain, with their weights as of the latest one."""

    trades: int
    wins: int
    last_ms: int
    weight: float
    winning_weight: float


class _Domain(dict[str, tuple["array[Stamp]", ...]]):
    """Maps a strategy to the histories that its trades join: its own first, then its skills'."""

    def __init__(self, citations: Mapping[str, Sequence[str]]) -> None:
        self._citations = citations
        self.skills: defaultdict[str, array[Stamp]] = defaultdict(_history)
        self.citers: defaultdict[str, list[str]] = defaultdict(list)

    def __missing__(self, strategy: str) -> tuple["array[Stamp]", ...]:
        cited = set(self._citations.get(strategy, ()))
        for skill in cited:
            self.citers[skill].append(strategy)
        histories = self[strategy] = (_history(), *(self.skills[skill] for skill in cited))
        return histories


def compute_records(
    closings: Iterable[Closing], citations: Mapping[str, Sequence[str]], rules: EffectivenessSettings
) -> list[SkillRecord]:
    """The record of each cited skill in each domain. Trades that close together count in the order given."""
    domains: defaultdict[str, _Domain] = defaultdict(lambda: _Domain(citations))
    for strategy, domain, trade in closings:
        for history in domains[domain][strategy]:
            history.append(trade)
    return [record for name, each in domains.items() for record in _records_in(name, each, rules)]


def _history() -> "array[Stamp]":
    return array("q")


def _records_in(name: str, domain: _Domain, rules: EffectivenessSettings) -> Iterator[SkillRecord]:
    decay_ms = rules.decay_days * _DAY_MS
    tallies = {strategy: _tally(histories[0], decay_ms) for strategy, histories in domain.items()}
    everyone = _win_rates(tallies.values())
    domain_rate = sum(each.wins for each in tallies.values()) / sum(each.trades for each in tallies.values())
    for skill, arrivals in domain.skills.items():
        history = sorted(arrivals, key=_closing_time)
        proof, last_ms = replay(history, rules), history[-1] >> 1
        citers = [tallies[strategy] for strategy in domain.citers[skill]]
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
