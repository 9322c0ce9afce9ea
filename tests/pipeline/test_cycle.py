"""What a cycle does with each kind of evidence."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from forven_tui.approvals.rules import Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.ingest.service import IngestOptions
from forven_tui.pipeline import cycle
from forven_tui.strategies.records import Role
from tests.importers.samples import freqtrade
from tests.pipeline.bench import SKILL

AUTOMATIC = "[brain]\nauto_approve_promotions = true\n"


def test_missing_evidence_holds_a_strategy_and_is_asked_for_once(bench):
    strategy = bench.register()
    assert (bench.cycle(), bench.cycle()) == (["assign_task"], [])
    (task,) = bench.tasks()
    assert (task.type, task.role, task.strategy_id) == ("backtest", "simulation-agent", strategy)
    assert f"ingest FILE --for {strategy}" in task.description
    assert (bench.stage(strategy), bench.strategy(strategy).blocking_gate) == (Stage.QUICK_SCREEN, "trades")


def test_evidence_closes_its_task_and_the_next_stage_asks_for_its_own(bench):
    strategy = bench.register(module=None)
    bench.cycle()
    bench.attach(strategy)
    bench.cycle()
    assert bench.stage(strategy) is Stage.GAUNTLET
    assert {task.type: task.status for task in bench.tasks()} == {
        "backtest": "done",
        "out_of_sample": "pending",
        "perturbation": "pending",
        "trade_list": "pending",
        "provide_module": "pending",
    }
    assert bench.decisions()[0].outcome == "success"


def test_folds_are_asked_for_only_after_an_out_of_sample_run_since_alone_they_fail(bench):
    obedient, hasty = bench.in_gauntlet(), bench.in_gauntlet()
    assert bench.tasks("type:walk_forward") == []
    bench.attach(obedient, "out-of-sample")
    folds = bench.attach(None, count=2)
    assert "it fails" in bench.lab.strategies.attach(hasty, folds, Role.WALK_FORWARD, Actor.USER).warnings[0]
    bench.cycle()
    assert [task.strategy_id for task in bench.tasks("type:walk_forward")] == [obedient]
    assert (bench.stage(hasty), bench.strategy(hasty).blocking_gate) == (Stage.ARCHIVED, "out_of_sample")


def test_too_few_trades_never_end_a_strategy(bench):
    strategy = bench.register()
    bench.attach(strategy, trades=9, sharpe=-3)
    assert bench.cycle() == ["assign_task"]


def test_one_cycle_goes_as_far_as_it_can_and_stops_for_the_operator(bench):
    strategy = bench.register()
    bench.make_robust(strategy)
    assert bench.cycle() == ["promote", "request_promotion"]
    (approval,) = bench.waiting()
    assert (approval.target_id, approval.from_stage, approval.requested_status) == (strategy, "gauntlet", "paper")
    assert 0.9 < bench.strategy(strategy).robustness < 1


def test_a_second_cycle_on_the_same_facts_changes_nothing(bench):
    for build in (bench.register, bench.in_gauntlet, bench.ready_for_paper, bench.ready_for_live, bench.live):
        build()
    bench.died_in_gauntlet()
    bench.died_in_gauntlet()
    bench.trade(bench.on_paper(), [-2000])
    bench.cycle()
    before = bench.contents()
    assert bench.cycle() == []
    with bench.another_process() as other:
        assert other.brain.run().decisions == ()
    assert bench.contents() == before


def test_a_failure_in_the_quick_screen_rejects_and_queues_a_post_mortem(bench):
    strategy = bench.register()
    bench.cycle()
    bench.attach(strategy, sharpe=0.29)
    assert bench.cycle() == ["reject", "assign_task"]
    assert bench.strategy(strategy).status_reason == "Sharpe: 0.29, must be at least 0.30"
    asked, post_mortem = bench.tasks()
    assert (asked.status, post_mortem.type, post_mortem.role) == ("cancelled", "post_mortem", "quant-researcher")
    assert "Sharpe: 0.29 (at least 0.30): fail" in post_mortem.description
    assert bench.outcomes() == []


def test_an_ended_strategy_shows_the_gates_as_they_were(bench):
    strategy = bench.register()
    bench.attach(strategy, "in-sample")
    bench.attach(strategy, "out-of-sample", sharpe=-0.5)
    bench.cycle()
    bench.attach(strategy, "out-of-sample", 3, sharpe=2)
    detail = bench.lab.strategies.detail(strategy)
    assert detail.gates_title == "When it was rejected"
    assert [(gate.name, gate.value) for gate in detail.gates if not gate.passed] == [
        ("sharpe", -0.5),
        ("sharpe_ratio", None),
    ]


def test_resampling_finds_the_drawdown_that_a_lucky_order_of_trades_hid(bench):
    strategy = bench.register()
    bench.attach(strategy, trade_returns=[0.14, -0.1] * 15)
    assert bench.cycle()[:2] == ["promote", "archive"]
    assert bench.strategy(strategy).blocking_gate == "monte_carlo"


def test_a_short_list_of_trades_is_too_little_to_resample(bench):
    strategy = bench.register()
    bench.attach(strategy, trade_returns=[-0.3] * 9)
    bench.cycle()
    assert bench.stage(strategy) is Stage.GAUNTLET
    assert "trade_list" in [task.type for task in bench.tasks()]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "other",
    [
        {"trade_returns": [0.02, -0.01] * 10},
        {"trades": 90, "trade_returns": [0.01]},
        {"trades": 90, "trade_returns": [0.01] * 10},
    ],
)
def test_no_other_run_hides_the_riskiest_of_the_longest_lists(bench, other, order):
    strategy = bench.register()
    for figures in [{"trade_returns": [0.2, -0.18] * 10}, other][::order]:
        bench.attach(strategy, **figures)
    bench.cycle()
    assert bench.strategy(strategy).blocking_gate == "monte_carlo"


def test_the_folds_are_resampled_when_the_main_list_is_too_short(bench):
    strategy = bench.register()
    bench.attach(strategy, "out-of-sample", trade_returns=[0.01] * 3)
    bench.attach(strategy, "walk-forward", 2, trade_returns=[0.2, -0.18] * 4)
    bench.cycle()
    assert bench.strategy(strategy).blocking_gate == "monte_carlo"


@pytest.mark.parametrize(("days", "counted"), [((11, 11, 11), "3 of 3"), ((11, 12, 13), "only 1")])
def test_freqtrade_results_that_differ_over_the_same_dates_are_different_settings(bench, days, counted):
    strategy = bench.in_gauntlet()
    bench.configure("[gates]\nmin_trades = 1\n")
    for number, day in enumerate(days):
        result = freqtrade("RsiDip", profit_total=0.1 + number / 100, backtest_end=f"2024-01-{day} 00:00:00")
        options = IngestOptions(attach_to=strategy, role=Role.PERTURBATION)
        bench.lab.ingest.content(result.encode(), "result.json", Actor.USER, options)
    gates = {gate.name: gate for gate in bench.lab.strategies.detail(strategy).gates}
    assert gates["perturbation"].value_text == counted


def test_an_excluded_run_is_no_evidence(bench):
    strategy = bench.register()
    bench.lab.runs.set_excluded(bench.attach(strategy, sharpe=-1), True, Actor.USER)
    assert bench.cycle() == ["assign_task"]


def test_a_failed_gate_only_holds_a_strategy_on_paper(bench):
    strategy = bench.on_paper()
    bench.trade(strategy, [-10] * 12)
    bench.attach(strategy, "out-of-sample", 3, sharpe=-1)
    assert bench.cycle() == []
    assert (bench.stage(strategy), bench.strategy(strategy).blocking_gate) == (Stage.PAPER, "paper_profit")


def test_auto_approval_reaches_paper_and_only_asks_about_live(bench):
    bench.configure(AUTOMATIC)
    strategy = bench.register()
    bench.make_robust(strategy)
    bench.trade(strategy)
    assert bench.cycle() == ["promote", "promote", "request_promotion"]
    live, paper = bench.lab.approvals.about("strategy", strategy)
    assert (paper.auto_approved, live.is_open, live.goes_live) == (True, True, True)
    assert bench.stage(strategy) is Stage.PAPER


def test_auto_approval_does_not_overrule_a_denial(bench):
    strategy = bench.ready_for_paper()
    bench.decide(strategy, Verdict.DENY)
    bench.configure(AUTOMATIC)
    assert bench.cycle() == []


def test_auto_approval_stops_at_a_module_that_does_not_import(bench):
    bench.configure(AUTOMATIC)
    bench.module.write_text("import no_such_indicators\n")
    strategy = bench.ready_for_paper()
    assert bench.stage(strategy) is Stage.GAUNTLET
    assert "no_such_indicators" in bench.strategy(strategy).blocker
    assert [(task.type, task.clearance) for task in bench.tasks()] == [("code_fix", "waiting")]
    assert bench.cycle() == []
    bench.module.write_text("import math\n")
    assert bench.cycle()[0] == "promote"
    assert bench.waiting(strategy) == []


def test_the_kill_switch_holds_promotions_but_not_rejections(bench):
    good, bad = bench.register(), bench.register()
    bench.attach(good)
    bench.attach(bad, sharpe=0)
    bench.trip_kill_switch()
    assert bench.lab.brain.run().halted
    assert (bench.stage(good), bench.stage(bad)) == (Stage.QUICK_SCREEN, Stage.REJECTED)
    assert bench.strategy(good).blocker == "the kill switch is tripped"
    bench.lab.risk.reset(Actor.USER)
    assert bench.cycle()[0] == "promote"


@pytest.mark.parametrize("batch", [1, 100])
def test_each_death_of_one_kind_strengthens_one_lesson(bench, monkeypatch, batch):
    monkeypatch.setattr(cycle, "BATCH", batch)
    for _ in range(4):
        bench.attach(bench.register(), max_drawdown=0.5)
    bench.cycle()
    (lesson,) = bench.lab.lessons.search("rsi draw down")
    assert list(lesson.evidence_decisions) == [each.id for each in bench.decisions("action:reject")]
    assert lesson.confidence == pytest.approx(1 - 0.5 * (1 - bench.lab.settings.memory.lesson_step) ** 3, abs=2e-4)


def test_two_deaths_at_one_gate_propose_a_warning_once(bench):
    bench.died_in_gauntlet()
    bench.attach(bench.register(), sharpe=0)
    bench.cycle()
    assert bench.waiting(SKILL) == []
    bench.died_in_gauntlet()
    bench.died_in_gauntlet()
    confidence = bench.confidence()
    bench.decide(SKILL)
    assert "break down at neighbouring settings" in bench.skill_file.read_text()
    assert bench.confidence() == confidence
    assert [each.outcome for each in bench.decisions("action:propose_skill_update")] == ["success"]
    bench.died_in_gauntlet()
    assert bench.waiting(SKILL) == []


def test_a_denied_proposal_returns_only_after_another_death(bench):
    bench.died_in_gauntlet()
    bench.died_in_gauntlet()
    bench.decide(SKILL, Verdict.DENY)
    assert bench.cycle() == []
    bench.died_in_gauntlet()
    assert len(bench.waiting(SKILL)) == 1


def test_cycles_in_several_processes_decide_each_thing_once(bench, monkeypatch):
    monkeypatch.setattr(cycle, "BATCH", 3)
    for _ in range(12):
        strategy = bench.register()
        bench.attach(strategy)
        bench.attach(strategy, "perturbation", 3, sharpe=0)

    def run_one(_):
        with bench.another_process() as other:
            other.brain.run()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run_one, range(4)))
    assert len(bench.decisions("action:archive")) == len(bench.tasks()) == len(bench.outcomes()) == 12


def test_the_cache_hit_rate_follows_the_memory(bench):
    bench.cycle()
    assert bench.lab.brain.status().cache.rate is None
    bench.cycle()
    bench.lab.memory.add("Prefer 4h bars.", Actor.USER)
    bench.register()
    for _ in range(3):
        bench.cycle()
    assert bench.lab.brain.status().cache.rate == 0.75
    assert bench.decisions()[0].prompt_hash == bench.lab.memory.fence_hash()


def gate(bench, strategy, name):
    return next(each for each in bench.lab.strategies.detail(strategy).gates if each.name == name)


@pytest.mark.parametrize(
    ("first", "others"),
    [({"sharpe": -1}, {}), ({}, {"sharpe": -1}), ({}, {"max_drawdown": 0.5}), ({"trades": 2}, {})],
)
def test_another_strategys_runs_neither_pass_nor_end_a_strategy(bench, first, others):
    strategy = bench.register()
    bench.attach(strategy, **first)
    foreign = [bench.lab.ingest.value(row, "a test", Actor.USER).run_ids[0] for row in named_runs(others)]
    bench.lab.strategies.attach(strategy, foreign, Role.BACKTEST, Actor.USER)
    bench.cycle()
    assert bench.stage(strategy) is Stage.QUICK_SCREEN
    assert "those attached name 3 (RsiDip, RsiFast, RsiSlow)" in bench.strategy(strategy).blocker
    bench.lab.strategies.detach(strategy, foreign, Actor.USER)
    assert "those attached" not in bench.strategy(strategy).blocker


def named_runs(figures):
    good = {"trades": 20, "sharpe": 1.0, "max_drawdown": 0.1, "total_return": 0.1}
    return [good | figures | {"strategy": name} for name in ("RsiFast", "RsiSlow")]


def test_runs_under_several_names_count_when_each_name_passes(bench):
    strategy = bench.register()
    for run in named_runs({}):
        bench.attach(strategy, **run)
    bench.cycle()
    assert bench.stage(strategy) is Stage.GAUNTLET


def test_another_strategys_folds_and_trades_do_not_hide_a_strategys_own(bench):
    strategy = bench.in_gauntlet()
    bench.attach(strategy, "out-of-sample", trade_returns=[0.2, -0.18] * 10)
    bench.attach(strategy, "walk-forward", 2, total_return=-0.1)
    for role, figures in ((Role.OUT_OF_SAMPLE, {"trade_returns": [0.01] * 50}), (Role.WALK_FORWARD, {"trades": 21})):
        for run in named_runs(figures):
            bench.attach(strategy, role, 2, **run)
    assert [gate(bench, strategy, name).result for name in ("walk_forward", "monte_carlo")] == ["missing", "fail"]


@pytest.mark.parametrize(
    ("folds", "expected"),
    [
        ([("2020-01-01", "2020-12-31", 0.1), ("2020-01-02", "2021-01-01", 0.2)], ("missing", "only 1")),
        ([("2020-01-01", "2020-12-31", 0.1), ("2020-07-01", "2021-06-30", 0.2)], ("missing", "only 1")),
        ([("2020-01-01", "2020-06-30", 0.1), ("2020-06-30", "2020-12-31", 0.2)], ("pass", "2 of 2")),
        (
            [(f"{year}-01-01", f"{year}-12-31", gain) for year, gain in ((2017, -1), (2018, -1), (2019, -1))]
            + [("2020-01-01", "2020-12-31", gain) for gain in (0.1, 0.2, -0.1)],
            ("fail", "1 of 4"),
        ),
    ],
)
def test_folds_over_the_same_dates_are_one_fold(bench, folds, expected):
    strategy = bench.in_gauntlet()
    bench.attach(strategy, "out-of-sample")
    for start, end, gain in folds:
        bench.attach(strategy, "walk-forward", start=start, end=end, total_return=gain)
    found = gate(bench, strategy, "walk_forward")
    assert (found.result, found.value_text) == expected


def test_a_repeated_folds_trades_are_resampled_once(bench):
    strategy = bench.in_gauntlet()
    bench.attach(strategy, "walk-forward", 2, start="2020-01-01", end="2020-12-31", trade_returns=[0.01] * 6)
    assert gate(bench, strategy, "monte_carlo").result == "missing"


def test_a_denied_proposal_does_not_return_because_a_death_was_taken_back(bench):
    doomed = [bench.in_gauntlet() for _ in range(3)]
    for strategy in doomed:
        bench.attach(strategy, "perturbation", 3, sharpe=0.1)
    bench.cycle()
    bench.decide(SKILL, Verdict.DENY)
    bench.lab.strategies.move(doomed[0], Stage.PAPER, Actor.USER)
    bench.cycle()
    assert bench.waiting(SKILL) == []
