"""Every gate, on both sides of its edge and with its evidence missing."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from forven_tui.core.stages import Stage
from forven_tui.gates.backtest import robustness_gates, robustness_score, runs_to_resample, screen_gates
from forven_tui.gates.rules import Evidence, ModuleCheck, ModuleState, dethrone_gate, live_gates
from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.gate_records import blocking
from forven_tui.strategies.paper import PaperRecord
from forven_tui.strategies.records import EvidenceRun, Role

RULES = GatesSettings()
START = datetime(2026, 1, 1, tzinfo=UTC)
_ids = itertools.count(1)


def run(role="backtest", **figures):
    good = {"trades": 40, "sharpe": 1.0, "max_drawdown": 0.1, "total_return": 0.2}
    dates = {"out-of-sample": years(2020, 2021)}.get(role, years(2010, 2019))
    return EvidenceRun(run_id=next(_ids), role=Role(role), **good | dates | figures)


def years(first, last):
    return {"start": f"{first}-01-01", "end": f"{last}-12-31"}


def split(inside, outside):
    return [run("in-sample", sharpe=inside), run("out-of-sample", sharpe=outside)]


def folds(*returns):
    return [run("walk-forward", total_return=each, **years(n, n)) for n, each in enumerate(returns, 2000)]


def neighbours(*sharpes):
    return [run("perturbation", sharpe=each, params=str(n)) for n, each in enumerate(sharpes)]


def named(gates, name):
    return next(gate for gate in gates if gate.name == name)


@pytest.mark.parametrize(
    ("name", "runs", "result"),
    [
        ("trades", [run(trades=10)], "pass"),
        ("trades", [run(trades=9)], "missing"),
        ("trades", [run(trades=None)], "missing"),
        ("trades", [], "missing"),
        ("trades", [run(trades=3), run("perturbation", trades=10)], "pass"),
        ("sharpe", [run(sharpe=0.3)], "pass"),
        ("sharpe", [run(sharpe=0.2999)], "fail"),
        ("sharpe", [run(sharpe=None)], "missing"),
        ("sharpe", [run("perturbation")], "missing"),
        ("sharpe", [run(sharpe=-2, trades=9)], "missing"),
        ("sharpe", [run(sharpe=2), run("out-of-sample", sharpe=0.29)], "fail"),
        ("sharpe", [run(sharpe=0.1), run("out-of-sample", sharpe=0.3)], "pass"),
        ("sharpe", [run(sharpe=2), run("out-of-sample", sharpe=None)], "missing"),
        ("sharpe", [run(sharpe=3), run(sharpe=0.1), run(sharpe=0.2)], "fail"),
        ("max_drawdown", [run(max_drawdown=0.1 + 0.2)], "pass"),
        ("max_drawdown", [run(max_drawdown=0.3001)], "fail"),
        ("max_drawdown", [run(max_drawdown=None)], "missing"),
        ("max_drawdown", [run("in-sample", max_drawdown=0.31), run("out-of-sample")], "fail"),
        ("max_drawdown", [run(), run("perturbation", max_drawdown=0.9)], "pass"),
        ("max_drawdown", [run("in-sample"), run("out-of-sample", max_drawdown=None)], "missing"),
        ("max_drawdown", [run(), run("out-of-sample", max_drawdown=None)], "missing"),
        ("max_drawdown", [run("in-sample"), run(max_drawdown=None)], "missing"),
        ("max_drawdown", [run("in-sample", max_drawdown=0.31), run("out-of-sample", max_drawdown=None)], "fail"),
        ("max_drawdown", [run("in-sample", max_drawdown=None), run("out-of-sample")], "pass"),
        ("sharpe_ratio", split(1.05, 0.7), "pass"),
        ("sharpe_ratio", split(1.051, 0.7), "fail"),
        ("sharpe_ratio", split(1.0, 0.0), "fail"),
        ("sharpe_ratio", split(1.0, -1.0), "fail"),
        ("sharpe_ratio", split(None, 1.0), "missing"),
        ("sharpe_ratio", [run("in-sample")], "missing"),
        ("in_sample_sign", split(0.0, 1.0), "pass"),
        ("in_sample_sign", split(-0.001, 1.0), "fail"),
        ("in_sample_sign", split(-1.0, None), "missing"),
        ("out_of_sample", [run("out-of-sample"), *folds(0.1)], "pass"),
        ("out_of_sample", [run(), *folds(0.1)], "fail"),
        ("out_of_sample", [run(), run("out-of-sample", trades=9), *folds(0.1)], "missing"),
        ("out_of_sample", [run(), run("out-of-sample", **years(2019, 2021)), *folds(0.1)], "missing"),
        ("sharpe", [run("in-sample"), run("out-of-sample", trades=1)], "missing"),
        ("sharpe", [run("in-sample"), run("out-of-sample", trades=9, sharpe=-3)], "missing"),
        ("sharpe", [run("in-sample"), run("out-of-sample", trades=None)], "missing"),
        ("sharpe", [run("in-sample"), run("out-of-sample", **years(2010, 2019))], "missing"),
        ("sharpe", [run("in-sample"), run("out-of-sample", start="2019-12-30")], "missing"),
        ("sharpe", [run("in-sample"), run("out-of-sample", start="2019-12-31")], "pass"),
        ("sharpe", [run("in-sample"), run("out-of-sample", **years(2000, 2009))], "pass"),
        ("sharpe", [run(**years(2010, 2021)), run("out-of-sample", sharpe=-1)], "missing"),
        ("sharpe", [run(**years(2021, 2021), trades=2), run("out-of-sample")], "missing"),
        ("sharpe", [run(start=None), run("out-of-sample")], "missing"),
        ("sharpe", [run(), run("out-of-sample", end=None)], "missing"),
        ("sharpe", [run(), run("out-of-sample", sharpe=0.1), run("out-of-sample", **years(2010, 2019))], "fail"),
        ("sharpe", [run(), run(trades=9, sharpe=-3), run(trades=9, sharpe=-3)], "pass"),
        ("sharpe", [run(sharpe=0.1), run(trades=9, sharpe=3), run(trades=9, sharpe=3)], "fail"),
        ("max_drawdown", [run(), run(trades=9, max_drawdown=0.9)], "pass"),
        ("max_drawdown", [run(), run("out-of-sample", max_drawdown=0.4, **years(2010, 2019))], "fail"),
        ("sharpe_ratio", [run("in-sample", sharpe=9, trades=9), run("out-of-sample")], "missing"),
    ],
)
def test_gates_into_the_gauntlet(name, runs, result):
    assert named(screen_gates(runs, RULES), name).result == result


def test_a_plain_backtest_passes_without_claiming_checks_that_were_never_made():
    gates = screen_gates([run()], RULES)
    assert [gate.name for gate in gates] == ["trades", "sharpe", "max_drawdown"]
    assert blocking(gates) is None


def test_folds_of_a_few_trades_do_not_end_a_strategy_that_has_no_holdout():
    assert blocking(screen_gates([run(), run("walk-forward", trades=4)], RULES)) is None


def test_a_gate_says_which_run_does_not_count_and_why():
    fitted, holdout = run("in-sample"), run("out-of-sample", **years(2015, 2021))
    assert blocking(screen_gates([fitted, holdout], RULES)).summary == (
        f"needs an out-of-sample run that counts: run {holdout.run_id} overlaps in-sample run {fitted.run_id}"
    )


def test_a_failure_blocks_before_missing_evidence():
    assert blocking(screen_gates([run(sharpe=None, max_drawdown=0.5)], RULES)).name == "max_drawdown"


@pytest.mark.parametrize(
    ("name", "runs", "resampled", "result"),
    [
        ("walk_forward", folds(0.1, -0.1, -0.1), None, "pass"),
        ("walk_forward", folds(0.1, -0.1, -0.1, 0.0), None, "fail"),
        ("walk_forward", folds(0.1, -0.1), None, "pass"),
        ("walk_forward", folds(-0.1), None, "missing"),
        ("walk_forward", folds(None, None), None, "pass"),
        ("walk_forward", [], None, "missing"),
        ("perturbation", neighbours(0.31, 0.31, 0.1, 0.1), None, "pass"),
        ("perturbation", neighbours(0.31, 0.3, 0.1), None, "fail"),
        ("perturbation", neighbours(0.1, 0.1), None, "missing"),
        ("perturbation", neighbours(1, 1, None), None, "missing"),
        ("perturbation", [run("perturbation", params="same") for _ in range(3)], None, "missing"),
        ("perturbation", [run("perturbation") for _ in range(3)], None, "pass"),
        ("walk_forward", [run("walk-forward", start=None), run("walk-forward", start=None)], None, "missing"),
        ("walk_forward", [run("walk-forward"), run("walk-forward", **years(2012, 2013))], None, "missing"),
        ("walk_forward", [run("walk-forward"), run("walk-forward", **years(2019, 2020))], None, "missing"),
        ("walk_forward", [run("walk-forward", **years(2000, 2001)), *folds(-0.1, -0.1)], None, "fail"),
        ("walk_forward", [replace(each, trades=5) for each in folds(0.1, 0.1)], None, "pass"),
        ("walk_forward", [replace(each, trades=4) for each in folds(0.1, 0.1)], None, "missing"),
        ("walk_forward", [replace(each, trades=4) for each in folds(-0.1, -0.1)], None, "missing"),
        ("perturbation", [run("perturbation", family="rsi") for _ in range(3)], None, "pass"),
        ("perturbation", [run("perturbation", family=each) for each in ("rsi", "macd", "rsi+sma")], None, "missing"),
        ("perturbation", [run("perturbation", trades=9, sharpe=each) for each in (1, 2, 3)], None, "missing"),
        ("perturbation", [run("perturbation", trades=9, sharpe=each) for each in (0, -1, -2)], None, "missing"),
        ("monte_carlo", [], 0.4, "pass"),
        ("monte_carlo", [], 0.4001, "fail"),
        ("monte_carlo", [], None, "missing"),
    ],
)
def test_gates_into_paper(name, runs, resampled, result):
    assert named(robustness_gates(runs, {"rsi"}, resampled, RULES), name).result == result


def test_robustness_is_the_mean_of_three_parts_and_needs_them_all():
    runs = [*folds(0.1, -0.1), *neighbours(1, 1, 1, 0)]
    assert robustness_score(robustness_gates(runs, {"rsi"}, 0.3, RULES)) == 0.5
    assert robustness_score(robustness_gates(runs, {"rsi"}, None, RULES)) is None


def test_a_neighbour_whose_median_is_the_floor_is_not_above_it():
    runs = [*neighbours(0.2, 1, 0), *neighbours(0.4)]
    assert named(robustness_gates(runs, {"rsi"}, None, RULES), "perturbation").value_text == "1 of 3"


def test_the_longest_run_of_each_role_is_resampled_else_the_folds():
    short, long = run(listed_trades=20), run(listed_trades=90)
    listed = [replace(fold, listed_trades=5) for fold in folds(0.1, 0.1)]
    assert runs_to_resample([short, long, run("in-sample"), *listed], RULES) == [(long,)]
    assert runs_to_resample([run(), *listed], RULES) == [tuple(listed)]
    assert runs_to_resample([run()], RULES) == []


def test_of_many_lists_of_one_length_those_that_fell_furthest_are_resampled():
    sweep = [run(listed_trades=12, max_drawdown=n / 100) for n in range(20)]
    assert runs_to_resample(sweep, RULES) == runs_to_resample(sweep[::-1], RULES) == [(r,) for r in sweep[:-6:-1]]


def paper(days=14.0, **figures):
    good = {"closed": 10, "wins": 6, "pnl": 50.0, "max_drawdown": 0.05, "profit_factor": 2.0, "trading_days": 5}
    ends = {"first_closed_at": START, "last_closed_at": START + timedelta(days=days)}
    return PaperRecord(**good | ends | figures)


@pytest.mark.parametrize(
    ("name", "record", "result"),
    [
        ("paper_trades", paper(), "pass"),
        ("paper_trades", paper(closed=9), "missing"),
        ("paper_days", paper(), "pass"),
        ("paper_days", paper(days=13.9999), "missing"),
        ("paper_profit", paper(pnl=0.01), "pass"),
        ("paper_profit", paper(pnl=0.0), "fail"),
        ("paper_profit", paper(pnl=-5.0, closed=3), "missing"),
        ("paper_drawdown", paper(max_drawdown=0.1499), "pass"),
        ("paper_drawdown", paper(max_drawdown=1 - 0.85), "fail"),
        ("paper_drawdown", paper(max_drawdown=0.2, closed=2), "fail"),
        ("paper_drawdown", paper(closed=2), "missing"),
        ("profit_factor", paper(profit_factor=1.2), "pass"),
        ("profit_factor", paper(profit_factor=1.199), "fail"),
        ("profit_factor", paper(profit_factor=float("inf")), "pass"),
        ("profit_factor", paper(profit_factor=None), "fail"),
    ],
)
def test_gates_into_live(name, record, result):
    assert named(live_gates(record, RULES), name).result == result


def test_every_live_gate_is_missing_without_trades():
    assert {gate.result for gate in live_gates(None, RULES)} == {"missing"}


@pytest.mark.parametrize(
    ("record", "result"),
    [(paper(max_drawdown=0.1499), "pass"), (paper(max_drawdown=0.15), "fail"), (None, "missing")],
)
def test_the_watch_on_drawdown(record, result):
    assert dethrone_gate("live", record, 0.15).result == result


@pytest.mark.parametrize("stage", [Stage.PAPER, Stage.LIVE])
@pytest.mark.parametrize(
    ("state", "required", "result"),
    [
        (ModuleState.COMPILES, True, "pass"),
        (ModuleState.BROKEN, True, "fail"),
        (ModuleState.BROKEN, False, "fail"),
        (ModuleState.UNREADABLE, True, "missing"),
        (ModuleState.NOT_PYTHON, True, "missing"),
        (ModuleState.NOT_PYTHON, False, None),
    ],
)
def test_the_loading_gate(stage, state, required, result):
    rules = GatesSettings(require_python_module=required)
    gates = Evidence(module=ModuleCheck(state)).gates_into(stage, rules)
    assert {gate.name: gate.result for gate in gates}.get("loads") == result


def test_a_figure_beside_its_limit_never_reads_as_the_limit():
    gate = named(screen_gates([run(sharpe=0.2999)], RULES), "sharpe")
    assert gate.summary == "Sharpe: 0.2999, must be at least 0.30"


def test_a_narrow_pass_is_marked_close():
    assert named(screen_gates(split(1.4, 1.0), RULES), "sharpe_ratio").close
    assert not named(screen_gates(split(1.1, 1.0), RULES), "sharpe_ratio").close
