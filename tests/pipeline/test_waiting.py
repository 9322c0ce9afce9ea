"""A cycle that the operator did not start ends a strategy only once its evidence has stopped changing."""

import pytest

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.runs.records import RunLabels
from tests.pipeline.accidents import folds, give, holdout, in_gauntlet, revive
from tests.pipeline.test_autonomy import statements_of_a_tick


def after(bench, strategy, **span):
    bench.clock.advance(**span)
    bench.lab.brain.tick()
    bench.lab.brain.tick()
    return bench.stage(strategy)


@pytest.fixture
def failing(bench):
    strategy = in_gauntlet(bench)
    folds(bench, strategy)
    assert after(bench, strategy, seconds=1) is Stage.GAUNTLET
    return strategy


def test_folds_that_come_before_the_holdout_cost_nothing(bench, failing):
    holdout(bench, failing)
    assert after(bench, failing, days=1) is Stage.GAUNTLET
    assert (bench.confidence(), bench.lab.lessons.strongest(5)) == (0.6, [])
    assert "ends after" not in bench.strategy(failing).blocker


def test_the_list_says_what_failed_and_when_and_the_cycle_wakes_then(bench, failing):
    assert "Out-of-sample runs: 0, must be at least 1" in bench.strategy(failing).blocker
    assert "08:27 UTC on 25 Dec" in bench.strategy(failing).blocker
    assert after(bench, failing, minutes=14, seconds=58) is Stage.GAUNTLET
    assert all(statement.startswith("SELECT") for statement in statements_of_a_tick(bench.lab))
    assert after(bench, failing, seconds=1) is Stage.ARCHIVED
    assert (bench.confidence(), bench.strategy(failing).blocker) == (0.55, "Out-of-sample runs: 0, must be at least 1")
    assert len(statements_of_a_tick(bench.lab)) == 3


def exclude_and_include(bench, strategy):
    bench.lab.runs.set_excluded([2], True, Actor.USER)
    bench.lab.runs.set_excluded([2], False, Actor.USER)


CHANGES = {
    "attached": lambda bench, strategy: give(bench, strategy, "walk-forward", 2019),
    "detached": lambda bench, strategy: bench.lab.strategies.detach(strategy, [2], Actor.USER),
    "corrected": lambda bench, _: bench.lab.runs.label([2], RunLabels(asset="ETH"), Actor.USER),
    "excluded": lambda bench, _: bench.lab.runs.set_excluded([2], True, Actor.USER),
    "included again": exclude_and_include,
    "module saved": lambda bench, _: bench.module.write_text("PERIOD = 21\n"),
    "moved": lambda bench, strategy: revive(bench, strategy, Stage.QUICK_SCREEN),
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_starts_the_wait_again(bench, failing, change):
    bench.clock.advance(minutes=10)
    CHANGES[change](bench, failing)
    assert after(bench, failing, seconds=0).is_active
    assert after(bench, failing, minutes=14).is_active
    assert not after(bench, failing, minutes=1).is_active


def test_the_same_failure_after_a_mended_one_waits_in_full(bench, failing):
    runs = holdout(bench, failing)
    bench.clock.advance(hours=1)
    bench.lab.strategies.detach(failing, runs, Actor.USER)
    assert after(bench, failing, minutes=14) is Stage.GAUNTLET


def test_a_half_saved_module_ends_nothing(bench):
    strategy = in_gauntlet(bench)
    bench.module.write_text("def half(")
    assert after(bench, strategy, seconds=5) is Stage.GAUNTLET
    bench.module.write_text("def half(): ...\n")
    assert after(bench, strategy, hours=1) is Stage.GAUNTLET


def test_the_wait_counts_from_the_change_whichever_process_is_running(bench):
    strategy = in_gauntlet(bench)
    folds(bench, strategy)
    bench.clock.advance(minutes=10)
    with bench.another_process() as other:
        other.brain.tick()
        bench.configure("")
        assert after(bench, strategy, minutes=4) is Stage.GAUNTLET
        assert after(bench, strategy, minutes=1) is Stage.ARCHIVED
        other.brain.tick()
    assert len(bench.outcomes()) == 1


def test_an_agents_cycle_waits_and_the_operators_does_not(bench, failing):
    assert bench.lab.brain.run(actor=Actor.AGENT).decisions == ()
    bench.cycle()
    assert bench.stage(failing) is Stage.ARCHIVED


def test_a_promotion_does_not_wait_for_the_end_behind_it(bench):
    strategy = bench.register()
    give(bench, strategy, "backtest", 2015)
    give(bench, strategy, "perturbation", 2012, 2013, 2014, sharpe=0.1)
    assert after(bench, strategy, seconds=1) is Stage.GAUNTLET
    assert after(bench, strategy, minutes=14, seconds=59) is Stage.ARCHIVED


def test_the_wait_is_a_setting(bench, failing):
    bench.configure('[brain]\nautonomy = "manual"\n')
    assert after(bench, failing, days=1) is Stage.GAUNTLET
    assert "ends after" not in bench.strategy(failing).blocker
    bench.configure("[brain]\nwait_before_ending_minutes = 0\n")
    assert after(bench, failing, seconds=0) is Stage.ARCHIVED
    with pytest.raises(LabError, match="wait_before_ending_minutes must be a number, at least 0"):
        bench.configure("[brain]\nwait_before_ending_minutes = -1\n")
