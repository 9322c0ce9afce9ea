"""Every record of a lab, from its trades and citations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from math import exp
from typing import NamedTuple

from forven_tui.effectiveness.lift import WinRates, measure_lift
from forven_tui.effectiveness.proof import Proof, Stamp, replay, underperforms, wilson_bound
from forven_tui.effectiveness.records import RecordStatus, SkillRecord
from forven_tui.effectiveness.settings import EffectivenessSettings

#: Closed trades, by domain and then by strategy.
Histories = Mapping[str, Mapping[str, Sequence[Stamp]]]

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
