from dataclasses import astuple, replace
from math import sqrt
from statistics import NormalDist

import pytest
from msgspec import structs

from forven_tui.core.errors import InvalidInputError
from forven_tui.effectiveness.rules import Verdict, WinRates, measure_lift
from forven_tui.effectiveness.simulation import Scenario, simulate
from tests.effectiveness.histories import RULES, record, won

CO_CITED = Scenario(
    trades=3600, trades_per_strategy=30, skills=5, domains=1, cited=(1, 3), deviation=0.08, every_look=True
)


def test_lift_is_the_gap_between_average_strategies():
    lift = record(won(6, 10), won(7, 10), won(80, 100), others=[won(4, 10), won(5, 10), won(3, 10)]).lift
    assert (lift.citing_rate, lift.others_rate, lift.value) == pytest.approx((0.7, 0.4, 0.3))
    assert lift.low < 0 < lift.value < lift.high


@pytest.mark.parametrize(("citing", "others"), [(2, 20), (20, 2), (20, 0)])
def test_it_takes_three_strategies_on_each_side(citing, others):
    found = record(*["W" * 50] * citing, others=["L" * 50] * others)
    assert (found.lift, found.verdict) == (None, Verdict.UNKNOWN)


@pytest.mark.parametrize(("wins", "verdict"), [(21, Verdict.HELPS), (16, Verdict.UNKNOWN), (9, Verdict.HURTS)])
def test_verdicts(wins, verdict):
    assert record(*[won(wins, 30)] * 15, others=[won(15, 30)] * 15).verdict is verdict


def test_one_prolific_strategy_proves_a_skill_but_gives_it_no_lift():
    found = record(won(4500, 5000), *[won(14, 30)] * 5, others=[won(14, 30)] * 20)
    assert (found.proven, found.verdict) == (True, Verdict.UNKNOWN)


def test_a_few_single_trades_that_agree_by_chance_give_no_verdict():
    assert record("W", "W", "W", others="LLL").verdict is Verdict.UNKNOWN


@pytest.mark.parametrize("strategies", [5, 50, 5000])
def test_the_interval_ends_where_the_mixtures_odds_reach_the_threshold(strategies):
    side = WinRates(strategies, total=strategies * 0.5, squares=strategies * 0.3, inverse_trades=strategies / 30)
    both = WinRates(*(2 * each for each in astuple(side)))
    margin, variance = measure_lift(side, both, RULES).margin, 2 * side.variance_of_mean(0.25)
    no_difference, some_difference = NormalDist(0, sqrt(variance)), NormalDist(0, sqrt(variance + 0.15**2))
    assert some_difference.pdf(margin) / no_difference.pdf(margin) == pytest.approx(20)


def test_looking_for_a_long_time_does_not_wear_the_test_down():
    endless = replace(CO_CITED, good_share=0, trades=20_000, trades_per_strategy=10, labs=30)
    assert simulate(endless, RULES).verdicts()["lift"]["false_positive_rate_any_look"] <= 0.05


def test_proof_is_reliable_at_ten_times_the_default_trades():
    proven = simulate(Scenario(trades=5000), RULES).verdicts()["proven"]
    assert proven["false_positive_rate"] < 0.05
    assert proven["accuracy"] > 0.85


@pytest.mark.parametrize("base_rate", [0.35, 0.45, 0.6])
def test_lift_holds_at_any_base_rate_however_often_one_looks(base_rate):
    lift = simulate(replace(CO_CITED, base_rate=base_rate), RULES).verdicts()["lift"]
    assert lift["false_positive_rate"] <= 0.02
    assert lift["false_positive_rate_any_look"] <= 0.06
    assert lift["found_rate"] >= 0.9


def test_lift_holds_where_no_skill_is_good():
    lift = simulate(replace(CO_CITED, good_share=0), RULES).verdicts()["lift"]
    assert lift["false_positive_rate"] <= 0.02
    assert 0 < lift["false_positive_rate_any_look"] <= 0.06
    assert lift["found_rate"] is None


def test_the_simulation_follows_its_seed_and_the_rules():
    small = Scenario(labs=10)
    assert simulate(small, RULES).verdicts() == simulate(small, RULES).verdicts()
    assert simulate(small, RULES).verdicts() != simulate(replace(small, seed=1), RULES).verdicts()
    assert simulate(small, structs.replace(RULES, min_applications=500)).verdicts()["proven"]["found_rate"] == 0


@pytest.mark.parametrize(
    "change",
    [{"trades": 0}, {"domains": 0}, {"base_rate": 45}, {"edge": float("nan")}, {"cited": (3, 1)}, {"cited": (6, 6)}],
)
def test_impossible_scenarios_are_refused(change):
    with pytest.raises(InvalidInputError, match="Cannot simulate"):
        Scenario(**change)
