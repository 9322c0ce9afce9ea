import re
from decimal import Decimal

import pytest

from forven_tui.core.permissions import Action, Actor
from tests.builders import write_hypothesis, write_skill

SECTIONS = ("Summary", "Evidence", "History", "Outcomes")


@pytest.fixture
def skills(lab, home, clock):
    """Six skills, the best of which has a past."""
    for rank in range(1, 6):
        write_skill(home, f"indicator-filler-{rank}", (6 - rank) / 10)
    vote = {"period": "2019 to 2020", "supports": True, "sharpe": 1.31, "total_trades": 84, "asset": "ETH"}
    evidence = [vote | {"recorded_at": "2026-11-25T08:12:26+00:00"}, {"backtest_id": "B7"}]
    write_skill(home, "range-rsi-fade", 0.8, regime="RANGE_BOUND", evidence=evidence, works=("Enter low", "Leave mid"))
    lab.skills.refresh()
    for strategy, outcome, change, stage in (
        ("S1", "positive", 0.03, "live_graduated"),
        ("S2", "negative", -0.05, "archived"),
    ):
        clock.advance(days=2)
        lab.outcomes.close("range-rsi-fade", strategy, outcome, change, f"transition_stage:{stage}", "By the operator.")
    return lab


@pytest.fixture
def editor(monkeypatch):
    return lambda script: monkeypatch.setenv("VISUAL", f"sh -c '{script}' editor")


def replacing(old, new):
    return f'sed "s/{old}/{new}/" "$1" > "$1.new" && mv "$1.new" "$1"'


def test_skills_are_ranked_and_the_five_that_agents_read_are_marked(dashboard, skills):
    ui = dashboard(skills, size=(200, 60)).snapshot()
    rows = [entry.row for entry in ui.pane.rows.entries]
    assert [row.confidence for row in rows] == [0.78, 0.5, 0.4, 0.3, 0.2, 0.1]
    assert ["★" in ui.line_with(f" {row.name}  ")[:4] for row in rows] == [True] * 5 + [False]
    assert re.search(r"RANGE_BOUND .* 0\.78 .* -0\.02", ui.line_with("│>"))


def test_each_section(dashboard, skills, size):
    ui = dashboard(skills, size=size)
    wanted = ("Enter low", "2019 to 2020 for 1.31 0.74 84", "confidence: '0.78'", "-0.05 0.83 → 0.78 S2 was archived")
    for section, words in zip(SECTIONS, wanted, strict=True):
        assert words in ui.words
        ui.snapshot(section).press("l")
    assert "No strategy that cites this skill has closed a trade yet." in ui.words


def test_zoomed_history_is_side_by_side_where_there_is_room(dashboard, skills):
    ui = dashboard(skills, size=(160, 48)).press("l l enter").snapshot()
    assert re.search(r"- +confidence: '0\.83' +│ \+ +confidence: '0\.78'", ui.text)


def test_an_attached_home(dashboard, served, size):
    served.effectiveness.refresh()
    ui = dashboard(served, size=size).snapshot()
    for key in "ex":
        assert (ui.press(key).dialog, ui.remark) == (None, served.why_not(Action.CHANGE))


def test_the_why_lines_add_up_as_printed_in_a_real_forven_home(dashboard, attached):
    ui = dashboard(attached, size=(100, 60)).press("enter")
    for _ in range(attached.skills.count()):
        why = ui.text[ui.text.index("Why ") :].split("\n│  " + " " * 90)[0]
        total, *amounts = re.findall(r"(?:^Why |(?<=\d) +|│ {11,12})([+-]?\d\.\d+)(?= )", why)
        assert sum(map(Decimal, amounts)) == Decimal(total), why
        ui.press("enter j enter")


def test_why_takes_more_decimals_when_two_would_not_add_up(dashboard, lab, home):
    write_skill(home, "odd", 0.504)
    lab.skills.refresh()
    lab.outcomes.close("odd", "S1", "positive", 0.004, "review")
    assert "Why 0.508 0.500" in dashboard(lab).words


def test_with_no_skills_it_gives_the_next_step(dashboard, lab, home, size):
    ui = dashboard(lab, size=size).snapshot()
    assert "i Import your backtests. + Write one" in ui.words
    write_hypothesis(home, "h-001", "a-pattern")
    assert "2 See the 1 hypothesis that is gathering support." in ui.changed().words


def test_an_unreadable_file_is_listed_with_its_cause_and_can_be_mended(dashboard, skills, home, editor):
    path = write_skill(home, "broken")
    path.write_text(path.read_text().replace("'0.6'", "high"))
    ui = dashboard(skills).press("G").snapshot()
    assert "1 unreadable" in ui.text
    assert ui.selected.problem in ui.words
    ui.press("l l l l l")
    editor(replacing("high", "0.9"))
    assert ui.press("e y").selected.confidence == 0.9


def test_archive_undo_and_restore(dashboard, skills, size):
    ui = dashboard(skills, size=size).press("x").snapshot("archive")
    assert ui.press("y").remark == "Archived range-rsi-fade."
    assert skills.skills.row("range-rsi-fade").archived
    assert ui.press("u").remark == "Restored range-rsi-fade."
    ui.press("x y t").snapshot("archived")
    assert "Restore range-rsi-fade?" in ui.press("u").words
    ui.press("y")
    assert not skills.skills.row("range-rsi-fade").archived


def test_a_skill_that_changed_under_the_dialog_is_not_archived(dashboard, skills, home):
    ui = dashboard(skills).press("x")
    write_skill(home, "range-rsi-fade", 0.95)
    assert "has changed since you looked" in ui.press("y").remark
    ui.changed().press("x")
    write_skill(home, "range-rsi-fade", 0.9)
    assert "has changed since this opened" in ui.changed().press("y").words
    assert not skills.skills.row("range-rsi-fade").archived


def test_an_edit_is_shown_as_a_diff_and_saved_as_a_version(dashboard, skills, editor, size):
    editor(replacing("Enter low", "Enter under 25"))
    ui = dashboard(skills, size=size).press("e").snapshot()
    assert ui.press("y").remark == "Saved range-rsi-fade as v4."
    assert skills.skills.detail("range-rsi-fade").skill.what_works == ("Enter under 25", "Leave mid")
    assert skills.drafts.names() == []


@pytest.mark.parametrize(
    ("script", "remark"), [("true", "Nothing was changed."), ('echo x >> "$1"; exit 3', "status 3")]
)
def test_an_editor_that_fails_or_changes_nothing(dashboard, skills, editor, script, remark):
    editor(script)
    ui = dashboard(skills).press("E")
    assert remark in ui.remark
    assert (ui.dialog, ui.selected.version, skills.drafts.names()) == (None, 3, [])


def test_an_edit_that_cannot_be_read_is_kept_to_go_on_with(dashboard, skills, editor):
    editor(replacing("0.78", "lots"))
    ui = dashboard(skills).press("e y")
    assert "Your edit is kept" in ui.remark
    assert "An edit of yours is not saved yet" in ui.words
    editor(replacing("lots", "0.66"))
    assert ui.press("e").snapshot().press("enter y").selected.confidence == 0.66


def test_a_discarded_edit_can_be_brought_back(dashboard, skills, editor):
    editor(replacing("Enter low", "Enter lower"))
    ui = dashboard(skills).press("e n e j j enter")
    assert skills.drafts.names() == []
    assert "not saved yet" in ui.press("u").words


def test_an_outcome_during_an_edit_is_kept(dashboard, skills, editor):
    editor(replacing("Enter low", "Enter lower"))
    ui = dashboard(skills).press("e n")
    skills.outcomes.close("range-rsi-fade", "S3", "positive", 0.03, "review")
    assert "That change is kept" in ui.changed().press("e j enter").words
    skill = ui.press("y") and skills.skills.detail("range-rsi-fade").skill
    assert (skill.confidence, skill.what_works[0]) == (0.81, "Enter lower")


def test_an_edit_over_the_same_line_warns_before_replacing_it(dashboard, skills, editor):
    editor(replacing("Enter low", "Mine"))
    ui = dashboard(skills).press("e n")
    text, revision = skills.skills.text("range-rsi-fade")
    skills.skills.save_text("range-rsi-fade", text.replace("Enter low", "Theirs"), revision, Actor.USER)
    assert "Saving replaces that change." in ui.changed().press("e j enter").words


def test_a_learned_skill_leads_to_its_runs_for_and_against(dashboard, lab):
    periods = [{"start": f"{year}-01-01", "end": f"{year}-12-31"} for year in range(2015, 2020)]
    runs = [
        {"strategy": "RsiDip", "timeframe": "1h", "trades": 40, "sharpe": sharpe, **period}
        for sharpe, period in zip((1.2, 1.1, 0.9, 1.4, 0.1), periods, strict=True)
    ]
    lab.ingest.value(runs, "sweep", Actor.USER)
    lab.learning.learn()
    ui = dashboard(lab).press("o").snapshot()
    assert [entry.row.sharpe for entry in ui.press("j j enter").pane.rows.entries] == [0.1]
    assert len(ui.press("escape o j enter").pane.rows.entries) == 4
    assert ui.press("escape").selected.name == "indicator-rsi-1h"


def test_it_leads_to_its_outcomes(dashboard, skills):
    ui = dashboard(skills).press("o enter")
    assert [entry.row.strategy_id for entry in ui.pane.rows.entries] == ["S2", "S1"]


def test_a_saved_file_shows_without_a_key(dashboard, skills, home):
    ui = dashboard(skills, live=True).wait_for("● live").press("j")
    write_skill(home, "indicator-filler-1", 0.99, description="Edited elsewhere.")
    ui.wait_for(lambda: "Edited elsewhere." in ui.text and ui.selected.confidence == 0.99)
    assert (ui.selected.name, ui.pane.rows.cursor) == ("indicator-filler-1", 0)


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (160, 48)])
def test_a_period_of_evidence_is_never_cut(dashboard, lab, home, size):
    vote = {"period": "Nov to Dec 2017", "supports": False, "sharpe": 0.3, "asset": "EURUSD, NASDAQ, SP500"}
    write_skill(home, "alpha", evidence=[vote | {"recorded_at": "2026-11-25T08:12:26+00:00", "reason": "Too low"}])
    assert "Nov to Dec 2017 against 0.30" in dashboard(lab, size=size).press("l").words


def test_a_very_wide_list_has_every_column_beside_a_long_name(dashboard, lab, home):
    write_skill(home, "regime-trend-down-short-pullback")
    assert re.search("TYPE +REGIME +CONFIDENCE +TREND +30D +N +RECORD +BOUND", dashboard(lab, size=(200, 60)).text)


def test_the_archive_claims_no_change_in_confidence(dashboard, skills):
    ui = dashboard(skills)
    assert "30D" in ui.text
    assert "30D" not in ui.press("x y t").text
    assert ui.selected.name == "range-rsi-fade"
