"""Forven's backtests in Runs, Review and Approvals."""

import pytest

from forven_tui.mirror import store
from tests.forven.backtests import add_backtest


@pytest.fixture
def none(forven):
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'backtest'")


@pytest.fixture
def tested(none, forven, served):
    trashed = {"deleted_at": "2026-11-02", "config": {"params": {"period": 5}}}
    add_backtest(forven.home, "S00003", 0.4, result_id="B00001", folder=None)
    add_backtest(forven.home, "S00001", -1.5, result_id="B00002", timeframe="1h", **trashed)
    add_backtest(forven.home, "S00001", 2.1, result_id="B00003", market=0.1, config={"params": {"period": 20}})
    served.mirror.refresh()
    return served


@pytest.mark.parametrize(("pane", "busy"), [("runs", "Reading"), ("review", "Reviewing")])
def test_an_empty_pane_says_whether_there_is_more_to_come(dashboard, none, served, pane, busy):
    ui = dashboard(served, pane)
    assert f"{busy} Forven's backtests." in ui.words
    served.mirror.refresh()
    assert "Forven has stored no backtest yet." in ui.changed().words


def test_runs_are_marked_and_say_what_their_figures_cover(dashboard, tested, size):
    ui = dashboard(tested, "runs", size=size)
    assert "Its figures are of the out-of-sample part alone." in ui.words
    assert "In sample: Sharpe 1.80 as stated, 70 trades" in ui.words
    assert ui.line_with("-1.5").startswith("│ x")
    ui.snapshot("kept").press("j")
    assert "Forven trashed it, but it still counts as a trial." in ui.words
    assert "TREND_UP" in ui.press("l l l").words
    assert ui.press("o").selected.id == "S00001"


def test_an_old_runs_curve_is_fetched_off_the_screens_threads(dashboard, none, forven, served, monkeypatch):
    monkeypatch.setattr(store, "_NEWEST", 0)
    add_backtest(forven.home, "S00004", 0.5, folder="checkout")
    served.mirror.refresh()
    served.mirror.tick()
    ui = dashboard(served, "runs").press("l")
    assert "Reading its trades and curves." in ui.words
    served.mirror.tick()
    assert "+13.4%┤" in ui.changed().text
    assert served.runs.get(1).has_equity


def test_the_review_and_an_approval_tell_luck_and_paper(dashboard, tested, size):
    ui = dashboard(tested, "review", size=size)
    assert "on track" in ui.line_with(">  ETH-DONCHIAN-S00001")
    ui.snapshot("review").press("5")
    assert "Forward On track: not below its backtest by more than chance." in ui.words
    assert "The review does not back this move (could be luck)." in ui.words
    ui.snapshot("approval")
