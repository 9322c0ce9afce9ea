from dataclasses import replace
from math import exp

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forven_tui.effectiveness.records import RecordStatus, compute_records, standing_of, standing_status
from forven_tui.effectiveness.rules import qualifies, replay, stamp, wilson_bound, wins_to_prove
from tests.effectiveness.histories import RULES, closed, day, record, won


@pytest.mark.parametrize(
    ("successes", "applied", "bound", "proven"),
    [
        (2, 3, 0.2535, False),
        (4, 5, 0.4353, False),
        (5, 5, 0.6488, True),
        (5, 7, 0.4086, False),
        (6, 7, 0.5477, True),
        (7, 10, 0.4417, False),
        (12, 20, 0.4185, False),
        (13, 20, 0.4665, True),
    ],
)
def test_reference_bounds(successes, applied, bound, proven):
    assert wilson_bound(successes, applied, 1.645) == pytest.approx(bound, abs=0.00005)
    found = record("L" * (applied - successes) + "W" * successes)
    assert (found.wilson, found.proven) == (pytest.approx(bound, abs=0.00005), proven)


def test_four_wins_are_too_few_and_the_fifth_dates_the_proof():
    assert record("WWWW").status is RecordStatus.TOO_FEW
    found = record("WWWWWWW")
    assert (found.proven, found.proven_at, found.last_applied_at) == (True, day(4), day(6))


def test_the_rate_must_reach_55_percent_exactly():
    assert qualifies(110, 200, RULES)
    assert not qualifies(109, 200, RULES)
    assert not record(won(11, 20)).underperforming
    assert record(won(10, 20)).underperforming
    assert not record("LLLL").underperforming
    assert record("LLLLL").underperforming


def test_a_low_bound_demotes_only_with_three_losses_in_a_row():
    slipped = record("WWWWWLL")
    assert (slipped.proven, slipped.wilson < 0.45) == (True, True)
    demoted = record("WWWWWLLL")
    assert (demoted.status, demoted.demoted_at, demoted.consecutive_failures) == (RecordStatus.DEMOTED, day(7), 3)
    assert record("W" * 20 + "LLL").proven


def test_a_low_rate_demotes_without_a_streak():
    assert record("WWWWWLLWLLWL").proven
    found = record("WWWWWLLWLLWLL")
    assert (found.status, found.demoted_at, found.consecutive_failures) == (RecordStatus.FAILING, day(12), 2)


def test_a_demoted_skill_qualifies_again():
    found = record("WWWWWLLL" + "WWW")
    assert (found.proven, found.proven_at, found.demoted_at) == (True, day(10), day(7))


@pytest.mark.parametrize(("age", "weight"), [(0, 1), (15, 0.61), (30, 0.37), (60, 0.14), (-5, 1)])
def test_weights_fall_with_age(age, weight):
    assert record("W").aged(day(age), 30).effective_samples == pytest.approx(weight, abs=0.005)


def test_a_record_of_long_ago_keeps_its_weighted_rate():
    old = record("LW").aged(day(100_000), 30)
    assert (old.effective_samples, old.weighted_rate) == (0, pytest.approx(1 / (1 + exp(-1 / 30))))


@given(st.integers(0, 300), st.integers(0, 300))
def test_wins_to_prove_is_the_shortest_run(wins, losses):
    run = wins_to_prove(wins, wins + losses, RULES)
    proofs = [qualifies(wins + more, wins + losses + more, RULES) for more in range(run + 1)]
    assert proofs == [False] * run + [True]


def plain_replay(results):
    """The rule as it is stated, with no shortcut."""
    proven, proven_at, demoted_at, streak = False, None, None, 0
    for count, result in enumerate(results, 1):
        wins, streak = sum(results[:count]), 0 if result else streak + 1
        bound = wilson_bound(wins, count, 1.645)
        if proven and (wins / count < 0.55 or (streak >= 3 and bound < 0.45)):
            proven, demoted_at = False, count
        elif not proven and count >= 5 and wins / count >= 0.55 and bound >= 0.45:
            proven, proven_at = True, count
    return proven, proven_at, demoted_at, streak


@given(st.lists(st.sampled_from([True, True, False]), max_size=80))
def test_replaying_is_the_plain_rule(results):
    proof = replay([stamp(number, won=result) for number, result in enumerate(results, 1)], RULES)
    assert (proof.proven, proof.proven_ms, proof.demoted_ms, proof.losing_streak) == plain_replay(results)


TRADES = st.tuples(st.sampled_from("abcd"), st.integers(0, 200), st.sampled_from("WL"), st.sampled_from(["x", "y"]))
CITED = {"a": ["one", "one"], "b": ["one", "two"], "d": ["two"]}


@given(st.lists(TRADES, min_size=1, max_size=60))
def test_the_ledger_agrees_with_counting_each_record_by_itself(trades):
    histories = {}
    for strategy, number, result, domain in trades:
        histories.setdefault(domain, {}).setdefault(strategy, []).append(closed(number, result))
    records = compute_records(histories, CITED, RULES)
    trades.sort(key=lambda trade: (trade[1], trade[0]))
    assert {(r.skill, r.domain) for r in records} == {(s, t[3]) for t in trades for s in CITED.get(t[0], ())}
    for found in records:
        in_domain = [trade for trade in trades if trade[3] == found.domain]
        own = [trade for trade in in_domain if found.skill in CITED.get(trade[0], ())]
        results = [trade[2] == "W" for trade in own]
        weights = [exp((trade[1] - 200) / 30) for trade in own]
        proven, _, _, streak = plain_replay(results)
        assert (found.applied, found.successes) == (len(own), sum(results))
        assert (found.proven, found.consecutive_failures) == (proven, streak)
        assert found.aged(day(200), 30).effective_samples == pytest.approx(sum(weights))
        winning = sum(weight for weight, result in zip(weights, results, strict=True) if result)
        assert found.weighted_rate == pytest.approx(winning / sum(weights))
        assert found.domain_rate == pytest.approx(sum(trade[2] == "W" for trade in in_domain) / len(in_domain))


def test_a_skill_proven_in_one_domain_and_failing_in_another_is_mixed():
    standing = standing_of([record("WWWWW"), replace(record("LLLLLW"), domain="live")], RULES)
    assert (standing.successes, standing.applied, standing.proven, standing.failing) == (6, 11, True, True)
    assert standing_status(standing, RULES) is RecordStatus.MIXED
