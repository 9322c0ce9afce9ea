import csv

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.ui.jump import Jump
from tests.importers.samples import freqtrade
from tests.review.folders import backtest
from tests.runs.sweeps import SKILL, learn_sweep


@pytest.fixture
def swept(lab):
    """Run 8 is freqtrade's, with a dated curve."""
    learn_sweep(lab).ingest.content(freqtrade("StarRise").encode(), "backtest-result.json", Actor.USER)
    lab.learning.learn()
    return lab


def test_empty(dashboard, lab, size):
    ui = dashboard(lab, "runs", size=size).press("m e x o j l")
    assert "Press i to import" in ui.words
    assert ui.dialog is None
    ui.snapshot()


def test_a_run_shows_its_source_and_why_it_was_or_was_not_counted(dashboard, swept, size):
    ui = dashboard(swept, "runs", size=size)
    assert "Not counted: under 10 trades." in ui.words
    assert "0.31 as freqtrade states it" in ui.words
    assert "backtest-result.json" in ui.words
    ui.snapshot("skipped").press("j j j j")
    assert f"For {SKILL}" in ui.words
    ui.snapshot("counted").press("l")
    assert "4 of 5 backtests in support" in ui.words


def test_the_equity_curve(dashboard, swept, size):
    ui = dashboard(swept, "runs", size=size).press("l l")
    assert "+10%┤" in ui.text
    assert "2024-01-10" in ui.line_with("2024-01-01")
    ui.snapshot().press("j")
    assert "no equity curve" in ui.words


def test_sort_and_filter(dashboard, swept):
    ui = dashboard(swept, "runs").press("/").type("is:counted\n").press("s")
    assert (ui.selected.id, ui.selected.sharpe) == (2, 1.4)
    assert "6 of 8 match" in ui.text
    assert ui.press("S").selected.id == 5


def test_two_runs_side_by_side(dashboard, swept, size):
    ui = dashboard(swept, "runs", size=size).press("m")
    assert "Run 8 is marked." in ui.words
    ui.press("j")
    assert "Run 8 Run 7" in ui.words
    ui.press("j j j m G")
    assert "run 8 +6.6%" in ui.snapshot().words
    assert "Run 8 Run 4" in ui.press("enter").words
    assert "Return +6.6% +15.0% ▲" in ui.words
    ui.menu("clear the marks")
    assert "Compare" not in ui.text


def test_a_note_is_kept_as_text_and_a_clash_is_shown_first(dashboard, swept, size):
    ui = dashboard(swept, "runs", size=size).press("e").type("[/USDT] gap 日本")
    swept.runs.set_note(8, "theirs", Actor.USER)
    ui.press("enter")
    assert "changed meanwhile, to 'theirs'" in ui.words
    ui.snapshot().press("enter")
    assert swept.runs.get(8).note == "[/USDT] gap 日本"
    assert "Note [/USDT] gap 日本" in ui.words


def test_excluding_asks_first_and_scores_the_skill_again(dashboard, swept, size):
    ui = dashboard(swept, "runs", size=size).press("j j j x")
    assert SKILL in ui.words
    ui.snapshot().press("enter n")
    assert not swept.runs.get(5).excluded
    ui.press("x y")
    assert ui.remark == f"Excluded run 5. {SKILL} updated."
    assert "Excluded by the operator" in ui.words
    assert swept.skills.row(SKILL).confidence == 0.686
    assert not ui.press("x y").selected.excluded


def test_labels_can_be_corrected(dashboard, swept, size):
    ui = dashboard(swept, "runs", size=size).menu("correct the labels").press("tab").type("momentum")
    ui.snapshot().press("ctrl+s")
    assert (ui.selected.strategy, ui.selected.judged_family) == ("StarRise", "momentum")


def test_dates_can_be_corrected(dashboard, swept):
    ui = dashboard(swept, "runs").menu("correct the dates").press("backspace").type("2\n\n")
    assert str(ui.selected.start.date()) == "2024-01-02"


def test_the_breakdown_and_the_trades(dashboard, lab, tmp_path, size):
    lab.ingest.paths([backtest(tmp_path / "runs", "TwinTurbo", 2, days=450)], Actor.USER)
    ui = dashboard(lab, "runs", size=size).press("h h")
    assert "BTC/USDT 150" in ui.words
    ui.snapshot("breakdown").press("l")
    assert "2024-03-25 13:00 DOGE/USDT" in ui.words
    ui.snapshot("trades")
    assert "2023-01-01 13:00" in ui.press("enter G").words


def test_a_patterns_runs_show_their_sides_and_lead_back_to_it(dashboard, swept):
    ui = dashboard(swept, "skills")
    ui.jump(Jump("runs", filter=f"pattern:{SKILL}"))
    assert ui.line_with("2019").startswith("│>-")
    assert ui.line_with("2018").startswith("│ +")
    ui.snapshot().press("j o")
    assert ui.selected.name == SKILL


def test_a_run_leads_to_its_hypothesis(dashboard, swept):
    assert dashboard(swept, "runs").press("j o").selected.pattern == "indicator-macd-1d"


def test_the_filtered_list_is_exported(dashboard, swept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dashboard(swept, "runs").press("/").type("sharpe>1.3 rsi\n").menu("export").press("enter")
    (export,) = tmp_path.glob("runs-*.csv")
    assert [(row["id"], row["sharpe"]) for row in csv.DictReader(export.read_text().splitlines())] == [
        ("6", "2.1"),
        ("2", "1.4"),
    ]


def test_new_runs_appear_without_moving_the_cursor(dashboard, swept):
    ui = dashboard(swept, "runs", live=True).press("j j")
    swept.ingest.value({"strategy": "[bold]Late", "trades": 30, "sharpe": 1}, "posted", Actor.AGENT)
    ui.wait_for(lambda: "9 runs" in ui.text and len(ui.pane.rows.entries) == 9)
    assert ui.selected.id == 6
    assert "[bold]Late" in ui.press("g").text


def test_the_footer_follows_the_row_under_the_cursor(dashboard, swept):
    ui = dashboard(swept, "runs", size=(160, 48)).press("m g")
    assert "m unmark" in ui.lines[-1]
    assert "m compare" in ui.press("j").lines[-1]
    assert "m compare" in ui.press("j").lines[-1]
    assert "m unmark" in ui.press("k k").lines[-1]
