import json
import threading
from datetime import UTC, datetime

import pytest

from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from forven_tui.mirror import copying
from forven_tui.runs.records import RunLabels
from tests.forven.backtests import END, add_backtest


def restate(forven, result_id, **changes):
    ((stored,),) = forven.sql("SELECT metrics_json FROM backtest_results WHERE result_id = ?", result_id)
    metrics = json.dumps(json.loads(stored) | changes)
    forven.sql("UPDATE backtest_results SET metrics_json = ? WHERE result_id = ?", metrics, result_id)


def test_a_backtest_is_a_run_of_its_out_of_sample_part_and_a_robustness_row_is_none(forven, runs):
    result = add_backtest(forven.home, "S00002", 1.4, days=90, config={"params": {"fast": 12.0}, "fee_bps": 9})
    (run,) = runs().values()
    assert (run.strategy, run.family, run.asset, run.timeframe) == ("ETH-MACD-S00002", "macd", "ETH", "4h")
    assert (run.start, run.end) == (datetime(2026, 7, 3, tzinfo=UTC), END)
    assert run.forven.whole_start == datetime(2025, 12, 5, tzinfo=UTC)
    assert (run.sharpe, run.trades, run.params) == (1.4, 30, {"fast": 12, "fee_bps": 9})
    assert (run.source, run.forven.in_sample_sharpe) == (f"forven:{result}", 1.8)


def test_repeats_are_runs_of_their_own_and_reading_again_adds_none(forven, runs, clock):
    ids = [add_backtest(forven.home, "S00002", 1) for _ in range(3)]
    assert [*runs()] == ids[::-1]
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'walk_forward'")
    forven.sql("VACUUM")
    with open_lab(forven.home, clock=clock) as other:
        other.mirror.refresh()
    assert [(name, run.forven.erased) for name, run in runs().items()] == [(each, False) for each in ids[::-1]]


def test_a_run_is_marked_when_trashed_and_outlives_its_erasure_as_a_trial(forven, served, runs, monkeypatch):
    monkeypatch.setattr(copying, "_COMPARED_AT_ONCE", 2)
    kept, by_column, by_table = (add_backtest(forven.home, "S00002", sharpe) for sharpe in (1, -1, -2))
    assert not runs("is:trashed")
    forven.sql("UPDATE backtest_results SET deleted_at = '2026-11-02' WHERE result_id = ?", by_column)
    forven.sql("CREATE TABLE backtest_result_trash (result_id TEXT PRIMARY KEY, deleted_at TEXT)")
    forven.sql("INSERT INTO backtest_result_trash VALUES (?, '2026-11-02')", by_table)
    served.store.source.forget_schema()
    assert runs("is:trashed").keys() == {by_column, by_table}
    forven.sql("DELETE FROM backtest_result_trash")
    forven.sql("DELETE FROM backtest_results WHERE result_id = ?", by_column)
    assert runs("is:trashed").keys() == runs("is:erased").keys() == {by_column}
    assert runs("-is:erased").keys() == {kept, by_table}
    assert runs()[by_column].sharpe == -1
    assert served.review.get("S00002").trials == 3


def test_an_id_that_a_restored_home_gives_out_again_is_another_run(forven, served):
    for sharpe, day in ((1, 1), (2, 2)):
        forven.sql("DELETE FROM backtest_results WHERE result_id = 'B00001'")
        add_backtest(forven.home, "S00002", sharpe, result_id="B00001", created_at=f"2026-11-0{day}T00:00:00+00:00")
        served.mirror.refresh()
    assert [(run.sharpe, run.forven.erased) for run in served.runs.listing.rows()] == [(2, False), (1, True)]


def test_a_backtest_that_is_still_running_is_read_when_it_has_finished(forven, runs):
    result = add_backtest(forven.home, "S00002", 1)
    restate(forven, result, status="running")
    assert not runs()
    restate(forven, result, status="succeeded")
    assert [*runs()] == [result]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"win_rate": 55, "max_drawdown_pct": 8}, {"win_rate": 0.55, "max_drawdown": 0.08, "total_return": None}),
        ({"total_trades": 0, "win_rate": 0, "profit_factor": 0}, {"win_rate": None, "profit_factor": None}),
        ({"profit_factor": float("inf"), "sharpe": float("nan")}, {"profit_factor": None, "sharpe": None}),
        ({"start_date": None}, {"start": None, "end": None}),
        ({"sharpe": [1], "total_trades": "many", "in_sample": 3}, {"sharpe": None, "trades": None}),
    ],
)
def test_no_figure_is_assumed(forven, runs, stated, expected):
    restate(forven, result := add_backtest(forven.home, "S00002", 1, folder=None), **stated)
    assert {name: getattr(runs()[result], name) for name in expected} == expected


@pytest.mark.parametrize("stored", ["", "{half", "null", "[]", '{"status": "failed"}', b"\xff", None])
def test_a_row_without_figures_is_passed_over(forven, runs, stored):
    broken, whole = (add_backtest(forven.home, "S00002", 1) for _ in range(2))
    forven.sql("UPDATE backtest_results SET metrics_json = ?1, config_json = ?1 WHERE result_id = ?2", stored, broken)
    assert [*runs()] == [whole]


@pytest.mark.parametrize("drift", ["DROP TABLE backtest_results", "ALTER TABLE backtest_results DROP metrics_json"])
def test_a_table_that_cannot_be_read_loses_no_run(cli, forven, drift):
    add_backtest(forven.home, "S00002", 1)
    cli("runs", "list")
    forven.sql(drift)
    assert [run["erased"] for run in cli.json("runs", "list")] == [False]


def test_a_renamed_strategy_keeps_its_runs_together_and_namesakes_stay_apart(forven, served, runs):
    add_backtest(forven.home, "S00002", 1)
    runs()
    forven.sql("UPDATE strategies SET name = 'Twin'")
    for strategy in ("S00002", "S00003", "S00004"):
        add_backtest(forven.home, strategy, 1)
    assert {run.strategy for run in runs().values()} == {"ETH-MACD-S00002", "S00003 Twin", "S00004 Twin"}
    assert served.review.get("s00002").runs == 2


def test_notes_exclusions_and_declared_trials_are_ours_and_need_no_api(cli, forven, served, runs):
    add_backtest(forven.home, "S00002", 1)
    forven.stop()
    (run,) = runs().values()
    cli("runs", "note", run.id, "Odd fills")
    assert cli.json("runs", "declare", "S00002", 40)["review"]["trials"] == 41
    cli("runs", "exclude", run.id)
    assert cli.json("review", "S00002")["verdict"] == "too_little"
    assert served.runs.get(run.id).note == "Odd fills"
    with pytest.raises(UnavailableError):
        served.runs.label([run.id], RunLabels(strategy="Other"), Actor.USER)


def test_a_dashboard_has_the_work_done_in_a_child_and_follows_new_backtests(forven, served):
    add_backtest(forven.home, "S00002", 1, folder="checkout")
    changed = threading.Event()
    served.live.start(lambda _: changed.set())
    for count in (1, 2):
        while not any(row.review.runs == count for row in served.review.listing.rows()):
            assert changed.wait(30)
            changed.clear()
        assert all(run.has_equity for run in served.runs.listing.rows())
        add_backtest(forven.home, "S00002", 2)
        served.review.refresh()
    assert served.live.notices == ()
