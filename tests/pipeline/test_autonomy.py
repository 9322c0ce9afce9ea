"""A long-running process runs cycles by itself when the facts change, and rests when they do not."""

import pytest

from forven_tui.approvals.rules import Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage


def settle(bench):
    """A cycle's own changes are news to the tick after it."""
    bench.lab.approvals.expire_overdue()
    bench.lab.brain.tick()
    bench.lab.brain.tick()


def statements_of_a_tick(lab):
    statements = []
    lab.store.own.connection().set_trace_callback(statements.append)
    lab.brain.tick()
    lab.store.own.connection().set_trace_callback(None)
    return statements


def test_ticks_take_a_strategy_up_to_each_approval(bench):
    settle(bench)
    strategy = bench.register()
    settle(bench)
    assert [task.type for task in bench.tasks()] == ["backtest"]
    bench.make_robust(strategy)
    settle(bench)
    bench.decide(strategy)
    settle(bench)
    assert bench.tasks()[-1].type == "paper_review"
    bench.trade(strategy)
    settle(bench)
    assert bench.waiting(strategy)[0].goes_live


def test_an_idle_tick_is_three_reads_and_no_cycle(bench):
    bench.ready_for_live()
    settle(bench)
    cycles = bench.lab.brain.status().cache.total_cycles
    assert [statement.split()[0] for statement in statements_of_a_tick(bench.lab)] == ["SELECT"] * 3
    bench.clock.advance(minutes=5)
    assert all(statement.startswith("SELECT") for statement in statements_of_a_tick(bench.lab))
    assert bench.lab.brain.status().cache.total_cycles == cycles


def test_a_new_process_does_not_repeat_what_another_has_done(bench):
    bench.ready_for_live()
    settle(bench)
    with bench.another_process() as other:
        assert not any("strategy_runs" in statement for statement in statements_of_a_tick(other))


def test_only_the_strategies_that_changed_are_looked_at(bench):
    resting, changed = bench.in_gauntlet(), bench.register()
    settle(bench)
    bench.attach(changed)
    statements = " ".join(statements_of_a_tick(bench.lab))
    assert (changed in statements, resting in statements) == (True, False)


def test_runs_of_no_strategy_cost_no_write(bench):
    bench.in_gauntlet()
    settle(bench)
    bench.attach(None)
    assert all(statement.startswith("SELECT") for statement in statements_of_a_tick(bench.lab))


def test_including_a_run_again_is_noticed(bench):
    strategy = bench.register()
    runs = bench.attach(strategy)
    bench.lab.runs.set_excluded(runs, True, Actor.USER)
    settle(bench)
    bench.lab.runs.set_excluded(runs, False, Actor.USER)
    settle(bench)
    assert bench.stage(strategy) is Stage.GAUNTLET


def test_a_module_that_appears_is_noticed(bench):
    strategy = bench.ready_for_paper(module="late.py")
    bench.clock.advance(seconds=5)
    settle(bench)
    assert bench.waiting() == []
    (bench.home / "late.py").write_text("")
    bench.clock.advance(seconds=5)
    settle(bench)
    assert len(bench.waiting(strategy)) == 1


def test_expiry_and_a_reset_are_noticed(bench):
    waiting, held = bench.ready_for_paper(), bench.register()
    task = bench.lab.tasks.add("code_fix", "Mend the loader", Actor.BRAIN)
    settle(bench)
    bench.clock.advance(hours=72)
    settle(bench)
    assert {each.target_id for each in bench.waiting()} == {waiting, task.display_id}
    bench.trip_kill_switch()
    bench.attach(held)
    settle(bench)
    assert bench.stage(held) is Stage.QUICK_SCREEN
    bench.lab.risk.reset(Actor.USER)
    settle(bench)
    assert bench.stage(held) is Stage.GAUNTLET


def test_a_muted_dethroning_is_asked_when_its_pause_ends(bench):
    strategy = bench.on_paper()
    bench.trade(strategy, [-1600])
    settle(bench)
    bench.decide(strategy, Verdict.DENY)
    bench.trade(strategy, [-200])
    settle(bench)
    assert bench.waiting() == []
    bench.clock.advance(hours=24)
    settle(bench)
    assert len(bench.waiting(strategy)) == 1


@pytest.mark.parametrize("after_a_cycle", [False, True])
def test_changed_settings_are_new_facts(bench, after_a_cycle):
    strategy = bench.in_gauntlet()
    bench.cycle() if after_a_cycle else settle(bench)
    bench.configure("[gates]\nmin_sharpe = 1.5\n")
    settle(bench)
    assert bench.stage(strategy) is Stage.GAUNTLET
    bench.clock.advance(minutes=15)
    settle(bench)
    assert bench.stage(strategy) is Stage.ARCHIVED


def test_in_manual_mode_ticks_only_keep_the_list_true(bench):
    bench.configure('[brain]\nautonomy = "manual"\n')
    strategy = bench.on_paper()
    decided = bench.decisions()
    bench.trade(strategy)
    settle(bench)
    assert (bench.decisions(), bench.waiting()) == (decided, [])
    assert bench.strategy(strategy).blocker == "passes its gates; waits for the next cycle"
    bench.configure("")
    settle(bench)
    assert len(bench.waiting(strategy)) == 1
