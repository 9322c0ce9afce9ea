"""Which runs of an import become a strategy's evidence."""

import json

import pytest

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from tests.pipeline.bench import HELD_OUT


def runs_of(*names):
    return [{"strategy": name, "trades": 20, "sharpe": 1 + n / 10, "params": {"n": n}} for n, name in enumerate(names)]


def attached(bench, strategy):
    return [run.name for run in bench.lab.strategies.detail(strategy).runs]


@pytest.mark.parametrize(
    ("role", "names", "taken"),
    [
        ("backtest", ["Macd", "rsidip", "RsiTrend"], ["rsidip"]),
        ("backtest", ["Macd", "RsiDip_v2"], ["RsiDip_v2"]),
        ("backtest", ["MyClass", "MyClass"], ["MyClass", "MyClass"]),
        ("walk-forward", ["RsiDip", "RsiTrend", "RsiDip"], ["RsiDip", "RsiDip"]),
        ("walk-forward", ["RsiDip_1", "RsiDip_2", "Macd"], ["RsiDip_1", "RsiDip_2"]),
        ("perturbation", ["RsiDip", "RsiDip_v2", "Macd"], ["RsiDip", "RsiDip_v2"]),
        ("perturbation", ["Macd", "Sma", "Donchian"], []),
    ],
)
def test_only_the_matching_strategy_is_taken_from_a_file_and_the_others_are_still_stored(bench, role, names, taken):
    bench.lab.strategies.add("RsiDip", Actor.USER)
    report = bench.lab.ingest.value(runs_of(*names), "a test", Actor.USER, bench.options("RsiDip", role))
    assert (attached(bench, "RsiDip"), report.attached, report.new_runs) == (taken, len(taken), len(names))
    assert any("not attached" in each for each in report.warnings) == (taken != names)


@pytest.mark.parametrize("names", [("Macd", "Sma"), ("RsiFast", "RsiSlow")])
def test_a_file_in_which_none_is_clearly_its_own_is_refused_whole(bench, names):
    strategy = bench.register()
    with pytest.raises(InvalidInputError, match=" and ".join(names)):
        bench.lab.ingest.value(runs_of(*names), "a test", Actor.USER, bench.options(strategy))
    assert bench.lab.runs.listing.count() == 0


def test_the_name_of_its_attached_runs_stands_for_it(bench):
    strategy = bench.register()
    bench.attach(strategy, strategy="Gemini")
    bench.lab.ingest.value(runs_of("Apollo", "Gemini"), "a test", Actor.USER, bench.options(strategy))
    assert attached(bench, strategy) == ["Gemini", "Gemini"]


def test_a_folder_gives_only_the_files_of_its_name(bench, tmp_path):
    bench.lab.strategies.add("RsiDip", Actor.USER)
    (folder := tmp_path / "results").mkdir()
    for run in runs_of("Macd", "RsiDip"):
        (folder / f"{run['strategy']}.json").write_text(json.dumps(run))
    bench.lab.ingest.paths([folder], Actor.USER, bench.options("RsiDip"))
    assert attached(bench, "RsiDip") == ["RsiDip"]


@pytest.mark.parametrize(("names", "result"), [(["Macd", "Sma", "Donchian"], "missing"), (["Gemini_v2"] * 3, "pass")])
def test_neighbours_are_of_the_family_of_its_name_or_else_of_its_backtests(bench, names, result):
    strategy = bench.register()
    bench.attach(strategy, strategy="Gemini")
    bench.cycle()
    for run in runs_of(*names):
        report = bench.lab.ingest.value(run, "a test", Actor.USER, bench.options(strategy, "perturbation"))
    assert {gate.name: gate.result for gate in bench.lab.strategies.detail(strategy).gates}["perturbation"] == result
    assert any("is of another family (macd)" in each for each in report.warnings) == (result == "missing")


@pytest.mark.parametrize("sharpe", [1, -1.5])
@pytest.mark.parametrize("name", ["MacdTrend", "Zeus"])
def test_another_strategys_holdout_neither_passes_nor_ends_it(bench, name, sharpe):
    strategy = bench.register()
    bench.attach(strategy, "in-sample")
    holdout = {"strategy": name, "trades": 20, "sharpe": sharpe, "max_drawdown": 0.1} | HELD_OUT
    report = bench.lab.ingest.value(holdout, "a test", Actor.USER, bench.options(strategy, "out-of-sample"))
    assert f"is of another strategy, {name}" in report.warnings[0]
    assert "is of another strategy" in held_by(bench, strategy, Stage.QUICK_SCREEN)


def test_another_strategys_folds_do_not_count(bench):
    strategy = bench.register()
    bench.attach(strategy, "out-of-sample")
    bench.attach(strategy, "walk-forward", 2, strategy="MacdTrend")
    assert "2 walk-forward folds, has none" in held_by(bench, strategy, Stage.GAUNTLET)


@pytest.mark.parametrize("name", ["RsiDip_oos", "BbandRsi", "Holdout 2021", "fold_1", "out-of-sample", "WF3", "2021"])
def test_a_variant_or_a_run_named_after_its_part_in_a_test_is_its_own(bench, name):
    strategy = bench.register()
    bench.attach(strategy, "in-sample")
    bench.attach(strategy, "out-of-sample", strategy=name)
    assert held_by(bench, strategy, Stage.GAUNTLET)


def test_runs_that_state_no_setting_on_different_dates_are_one_neighbour(bench):
    strategy = bench.in_gauntlet()
    for year in (2016, 2017, 2018):
        bench.attach(strategy, "perturbation", params={}, start=f"{year}-01-01", end=f"{year}-12-31")
    (gate,) = (each for each in bench.lab.strategies.detail(strategy).gates if each.name == "perturbation")
    assert gate.value_text == "only 1"


def held_by(bench, strategy, stage):
    bench.cycle()
    assert bench.stage(strategy) is stage
    return bench.strategy(strategy).blocker
