import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from tests.builders import write_hypothesis, write_skill
from tests.learning.feeding import feed, hypotheses, skill_names, yearly


@pytest.fixture
def gathering(lab, home, clock):
    """One short of strength, one a backtest short, and one written by hand that is about to be pruned."""
    write_hypothesis(home, "h-001", "params-wide-stops", created_at="2026-10-01T08:00:00+00:00")
    feed(lab, yearly(0.7, 0.6, 0.1, 0.6, -0.0, strategy="MacdTrend"))
    clock.advance(days=2)
    feed(lab, yearly(1.1, 0.7, asset="BTC"))
    clock.advance(hours=2)
    return lab


@pytest.fixture
def ui(dashboard, gathering):
    return dashboard(gathering, "hypotheses")


def test_the_nearest_to_promotion_comes_first_and_each_says_what_it_lacks(dashboard, gathering, size):
    ui = dashboard(gathering, "hypotheses", size=size)
    assert [entry.row.count for entry in ui.pane.rows.entries] == [2, 3, 1]
    assert "needs strength 1.645 (it has 0.89) and a credited" in ui.press("j").words
    assert "! 3d" in ui.line_with("params-wide-stops")
    ui.snapshot()


def test_empty(dashboard, lab, size):
    ui = dashboard(lab, "hypotheses", size=size)
    assert "i Import your backtests" in ui.words
    assert "Nothing to archive, prune or re-age." in ui.snapshot().press("P").words


def test_the_supporting_backtests_and_a_jump_to_all_its_runs(ui):
    assert "needs 1 more supporting backtest and strength 1.645" in ui.words
    assert "Narrow support: all of it is RsiDip on BTC 1d." in ui.words
    assert "RsiDip BTC 1d 1.10 30" in ui.press("l").words
    ui.snapshot().press("j o")
    assert sorted(entry.row.sharpe for entry in ui.pane.rows.entries) == [0, 0.1, 0.6, 0.6, 0.7]
    assert ui.press("escape").selected.pattern == "indicator-macd-1d"


def test_promoting_needs_a_yes(ui, lab):
    ui.press("p").snapshot().press("enter n")
    assert skill_names(lab) == []
    assert ui.press("p y").remark.endswith("to the skill indicator-rsi-1d.")
    assert skill_names(lab) == ["indicator-rsi-1d"]
    assert "gone" in ui.changed().line_with(">  indicator-rsi-1d")


def test_promoting_onto_a_skill_says_that_it_merges(ui, home):
    write_skill(home, "params-wide-stops")
    assert "merged into the existing skill" in ui.changed().press("G p").words


def test_dismissing_needs_a_yes(ui, lab):
    ui.press("G x").snapshot().press("escape")
    assert "params-wide-stops" in hypotheses(lab)
    assert ui.press("x y").remark == "Dismissed h-001."
    assert "params-wide-stops" not in hypotheses(lab)


def test_a_change_behind_the_dialog_disables_yes(ui, lab, home):
    ui.press("G x")
    write_hypothesis(home, "h-001", "params-wide-stops", 2)
    assert "h-001 has just changed" in ui.changed().press("y").words
    assert hypotheses(lab)["params-wide-stops"].count == 2


def test_an_unreadable_file_is_listed_with_its_cause(ui, home):
    (home / "quant-skills" / "_hypotheses" / "h-009.json").write_text("[1, 2")
    assert "This file cannot be read." in ui.changed().press("G").words
    assert "cannot be promoted" in ui.snapshot().press("p").remark
    assert ui.press("x y").remark == "Dismissed h-009."


def test_stored_text_stays_text(dashboard, lab, home):
    write_hypothesis(home, "h-001", "[bold]a[/USDT]", observation="close[i] \x1b[2J 止损", backtest_ids=["[/x]"])
    ui = dashboard(lab, "hypotheses")
    for key in ("r", "p", "n x"):
        assert "close[i] ␛[2J 止损" in ui.press(key).words


def test_consolidation_is_previewed_and_needs_its_word(dashboard, gathering, home, clock, size):
    write_skill(home, "failure-scalping", 0.2, sample_size=25)
    write_skill(home, "indicator-unlucky", 0.6)
    losses = [
        {"strategy": "x", "pnl": -1, "skills": "indicator-unlucky", "closed_at": f"2026-12-0{n}"} for n in range(1, 6)
    ]
    gathering.trades.import_value(losses, "a test", actor=Actor.USER)
    clock.advance(days=4)
    ui = dashboard(gathering, "hypotheses", size=size).press("P")
    assert "indicator-unlucky won 0 of 5 trades" in ui.words
    ui.snapshot().type("y\n")
    assert "failure-scalping" in skill_names(gathering)
    assert ui.press("backspace").type("PRUNE\n").remark == "Consolidation archived 1 skill, pruned 1 hypothesis."
    assert (skill_names(gathering), len(hypotheses(gathering))) == (["indicator-unlucky"], 2)


def test_a_preview_that_no_longer_holds_is_not_applied(ui, lab, home, clock):
    clock.advance(days=4)
    ui.press("P")
    write_skill(home, "failure-scalping", 0.2, sample_size=25)
    assert "has changed" in ui.changed().type("PRUNE\n").words
    assert len(hypotheses(lab)) == 3


def test_attached_actions_go_through_the_api(dashboard, served, forven):
    ui = dashboard(served, "hypotheses").snapshot().press("p y")
    assert ui.remark == "Promoted h-002 to the skill failure-thin-breakout."
    assert "would overwrite the skill indicator-slow-macd" in ui.changed().press("j p").remark
    assert ui.press("P").type("PRUNE\n").remark == "Consolidation archived 1 skill, pruned 1 hypothesis."
    assert [request.path.rpartition("/")[2] for request in forven.writes] == ["promote", "consolidation"]


def test_attached_it_leads_to_the_strategies_it_names(dashboard, served, home):
    write_hypothesis(home, "h-002", "failure-thin-breakout", 2, backtest_ids=["S00002", "S00999"])
    ui = dashboard(served, "hypotheses")
    assert "ETH-MACD-S00002" in ui.words
    assert [entry.key for entry in ui.press("o").pane.rows.entries] == ["S00002"]


def test_attached_without_the_api_it_previews_and_says_why_it_cannot_act(dashboard, small_home, clock):
    with open_lab(small_home, clock=clock) as lab:
        ui = dashboard(lab, "hypotheses")
        assert "FORVEN_API_URL" in ui.press("x").remark
        assert "would archive 1 skill" in ui.press("P").words
        assert "PRUNE" not in ui.words


def test_a_real_home_gives_forvens_figures(dashboard, attached, forven_facts):
    ui = dashboard(attached, "hypotheses", size=(160, 48))
    for each in forven_facts["hypotheses"]:
        row = next(line for line in ui.lines[2:] if f" {each['pattern']} " in line[:80])
        assert f"{each['count']} of 3" in row
        assert ("! due" in row) == (each["id"] in forven_facts["consolidation_would"]["prune"])


def test_the_schedule_tells_a_first_weekly_run_from_one_that_was_missed(dashboard, lab, clock):
    lab.consolidation.apply(lab.consolidation.preview(), Actor.UI)
    ui = dashboard(lab, "hypotheses")
    assert "by operator. The first weekly run is due" in ui.press("P").words
    clock.advance(days=10)
    lab.consolidation.tick()
    assert "by system. The next weekly run is due" in ui.press("escape").changed().press("P").words
