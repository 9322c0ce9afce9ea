"""The paper record, the Monte Carlo test, the kill switch and what a move counts as."""

import itertools
import math
from datetime import UTC, datetime, timedelta

import pytest

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage, parse_stage, stored_stage
from forven_tui.gates.backtest import resampled_drawdown
from forven_tui.pipeline.outcomes import outcome_of_move
from forven_tui.pipeline.records import CacheRecord
from forven_tui.risk.rules import RiskState
from forven_tui.strategies.paper import paper_record

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def record(*trades):
    dated = [(NOW + timedelta(days=n), *trade) for n, trade in enumerate(trades)]
    return paper_record(dated, starting_balance=1000)


def test_stated_returns_compound():
    paper = record((10, 0.1), (-22, -0.2), (44, 0.5))
    assert paper.equity == pytest.approx((1, 1.1, 0.88, 1.32))
    assert paper.max_drawdown == pytest.approx(0.2)
    assert (paper.closed, paper.wins, paper.days, paper.pnl) == (3, 2, 2, 32)
    assert paper.profit_factor == pytest.approx(54 / 22)


def test_without_returns_profit_is_measured_against_the_starting_balance():
    assert record((250, None), (-125, None)).max_drawdown == pytest.approx(0.1)
    assert record((-150, None)).max_drawdown == pytest.approx(0.15)
    assert record((-5000, None)).max_drawdown == 1


def test_float_noise_is_not_a_profit():
    assert record((0.1, None), (0.2, None), (-0.3, None)).pnl == 0


def test_a_long_curve_keeps_its_ends_and_its_low():
    trades = [(1, None)] * 5000
    trades[1234] = (-2000, None)
    paper = record(*trades)
    assert len(paper.equity) <= 400
    assert (paper.equity[0], min(paper.equity), paper.equity[-1]) == pytest.approx((1, 0.234, 3.999))


def test_resampling_agrees_with_enumerating_every_draw():
    returns = [0.08, 0.03, 0.01, -0.02, -0.06]
    depths = sorted(
        paper_record([(None, 0, each) for each in draw], 1).max_drawdown
        for draw in itertools.product(returns, repeat=len(returns))
    )
    exact = depths[math.ceil(0.95 * len(depths)) - 1]
    assert resampled_drawdown(returns, 20_000, seed=1) == pytest.approx(exact, abs=0.01)


def test_resampling_depends_on_the_seed_and_the_trades_alone():
    returns = [math.sin(n) / 20 for n in range(50)]
    result = resampled_drawdown(returns, 200, seed=1)
    assert resampled_drawdown(returns[::-1], 200, seed=1) == result
    assert resampled_drawdown(returns, 200, seed=2) != result


@pytest.mark.parametrize(("returns", "expected"), [([0.01] * 10, 0), ([-0.1] * 10, 1 - 0.9**10), ([-1.5, 0.1], 1)])
def test_resampling_at_the_extremes(returns, expected):
    assert resampled_drawdown(returns, 100, seed=1) == pytest.approx(expected)


@pytest.mark.parametrize(("equity", "trips"), [(900.01, False), (900, True), (0, True)])
def test_the_kill_switch_trips_at_ten_percent(equity, trips):
    state = RiskState().with_equity(1000, NOW, 0.1, Actor.BOT).with_equity(equity, NOW, 0.1, Actor.BOT)
    assert state.kill_switch_active is trips


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("paper", "live_graduated", "positive"),
        ("gauntlet", "archived", "negative"),
        ("gauntlet", "rejected", "negative"),
        ("paper", "archived", "negative"),
        ("live_graduated", "archived", "negative"),
        ("quick_screen", "rejected", None),
        ("gauntlet", "paper", None),
    ],
)
def test_which_moves_count(old, new, outcome):
    move = Stage(old), Stage(new)
    assert outcome_of_move(*move, forced=False, untestable=False) == outcome
    assert outcome_of_move(*move, forced=True, untestable=False) is None
    assert outcome_of_move(*move, forced=False, untestable=True) is None


def test_old_spellings_are_read_but_never_accepted_from_the_keyboard():
    assert stored_stage(" Review ") is Stage.LIVE
    assert stored_stage(None) is Stage.QUICK_SCREEN
    assert parse_stage("Quick-Screen") is Stage.QUICK_SCREEN
    assert parse_stage("live") is Stage.LIVE
    with pytest.raises(InvalidInputError, match="not a stage"):
        parse_stage("review")


def test_the_first_cycle_is_neither_a_hit_nor_a_miss():
    first = CacheRecord().after("a")
    assert first.rate is None
    assert first.after("a").after("b").after("b").after("b").rate == 0.75
