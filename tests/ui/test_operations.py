"""Writing, reporting and upkeep, from the dashboard."""

import pytest
from msgspec.structs import asdict

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from tests.builders import write_skill
from tests.learning.feeding import feed, yearly
from tests.llm.fake_provider import KEY, KEY_VARIABLE, running_provider, says
from tests.ui.harness import Typed


def test_a_skill_is_written_and_selected(dashboard, lab, size):
    ui = dashboard(lab, size=size).press("+").snapshot("empty")
    ui.type("Thin books [UTC]\nSpreads double after 22:00\n- Limit orders\nWaiting\tMarket orders\tf\th")
    ui.snapshot("filled").press("enter")
    skill = lab.skills.detail(ui.selected.name).skill
    assert (skill.name, skill.type, skill.regime) == ("thin-books-utc", "failure", "HIGH_VOL")
    assert (skill.what_works, skill.what_doesnt_work) == (("Limit orders", "Waiting"), ("Market orders",))
    assert ui.remark == "Added thin-books-utc at confidence 0.50: no run bears on it yet."
    assert lab.drafts.names() == []


def test_the_skill_form_in_colour(picture, lab):
    picture(lab, "+", Typed("failure-rsi-1h"), shows=["New skill", "HIGH_VOL"])


def test_a_refusal_and_a_lost_connection_both_keep_what_was_typed(dashboard, lab, home):
    write_skill(home, "taken")
    ui = dashboard(lab).press("+").type("Taken\nMy claim").press("ctrl+s")
    assert "There is a skill named taken already" in ui.words
    ui.snapshot()
    again = dashboard(lab).press("+")
    assert (again.dialog.values["claim"], "unsaved draft" in again.words) == ("My claim", True)
    again.press("escape escape")
    assert (again.dialog, lab.drafts.names()) == (None, [])


def test_a_hypothesis_is_written_and_tested_by_the_runs(dashboard, lab, size):
    feed(lab, yearly(-1))
    ui = dashboard(lab, "hypotheses", size=size).press("+").snapshot("empty")
    ui.type("indicator-rsi-1d\nDips get bought").snapshot("filled").press("ctrl+s")
    assert (ui.selected.observation, ui.selected.against) == ("Dips get bought", 1)


def test_a_task_is_added(dashboard, lab, size):
    ui = dashboard(lab, "pipeline", size=size).press("t +").snapshot("empty")
    ui.type("Study funding\nSince 2021\t\tNobody").press("ctrl+s")
    assert "Nobody" in ui.words
    ui.snapshot("refused").press("ctrl+u ctrl+s")
    task = lab.tasks.get(ui.selected.id)
    assert (task.type, task.role, task.description) == ("research", "quant-researcher", "Since 2021")
    ui.menu("finish a task").press("enter").type("It is noise.").press("ctrl+s")
    assert (lab.tasks.get(task.id).status, lab.tasks.get(task.id).output) == ("done", {"text": "It is noise."})
    assert "No task is waiting" in ui.menu("finish a task").remark


@pytest.mark.parametrize("words", ["write a skill", "add a task", "set the regime", "report equity"])
def test_a_forven_home_says_why_not(dashboard, attached, words):
    ui = dashboard(attached).menu(words)
    assert (ui.dialog, "This is a Forven home" in ui.remark) == (None, True)


def test_the_regime_and_a_question_before_longs_are_allowed_again(dashboard, lab, size):
    ui = dashboard(lab, size=size).menu("set the regime").snapshot().press("j enter")
    assert not lab.risk.check("long").allowed
    assert "long positions again" in ui.menu("set the regime").press("G enter").words
    ui.press("y")
    assert (lab.risk.state().regime, lab.risk.check("long").allowed) == (None, True)


def test_equity_is_reported_and_a_slip_of_one_digit_is_caught(dashboard, lab, size):
    ui = dashboard(lab, size=size).menu("report equity").snapshot("empty").type("10,25\n\n")
    assert "Write the amount plainly" in ui.words
    ui.type("0.50\n\n")
    assert ui.remark == "Equity is 10,250.50, and its peak 10,250.50."
    assert "would trip the kill switch" in ui.menu("report equity").type("102500\n\n").words
    ui.press("n backspace backspace enter enter").snapshot("trips")
    assert lab.risk.state().account.equity == 10_250.50
    assert "The kill switch is tripped" in ui.type("TRIP\n").words
    assert lab.risk.state().kill_switch_active


def test_an_account_is_retired_and_the_history_says_so(dashboard, lab, size):
    ui = dashboard(lab, size=size).menu("risk history").snapshot("empty").press("escape")
    lab.risk.report_equity(500, Actor.BOT, account="kraken")
    ui.menu("retire").press("enter y")
    assert lab.risk.state().accounts == ()
    assert "operator, retire: Account kraken" in ui.menu("risk history").words
    ui.snapshot("filled")


def test_the_autonomy_key_changes_the_setting(dashboard, lab, home):
    ui = dashboard(lab).press("A enter y")
    assert (lab.brain.autonomy(), ui.remark) == ("manual", "The brain's autonomy is manual.")
    assert (home / "forven-tui.toml").read_text() == '[brain]\nautonomy = "manual"\n'


def test_a_backup_opens_as_a_lab(dashboard, lab, tmp_path, size):
    lab.memory.set("Kept.", Actor.USER)
    ui = dashboard(lab, size=size).menu("back up").snapshot()
    assert "inside the lab" in ui.press("ctrl+u").type("~/home/copy\n").words
    ui.press("ctrl+u").type("~/copy\n")
    assert ui.remark == "Backed up to ~/copy."
    with open_lab(tmp_path / "copy") as copy:
        assert copy.memory.note().body == "Kept."


def test_the_doctor(dashboard, lab, home, size):
    ui = dashboard(lab, size=size).menu("doctor")
    assert "No problems found" in ui.words
    ui.snapshot("empty").press("escape")
    write_skill(home, "broken").write_text("No header")
    lab.change_setting("risk.flatten_command", ["./missing"], Actor.UI)
    assert "2 problems" in ui.menu("doctor").words
    ui.snapshot("filled")


def test_skills_are_exported_and_an_edited_export_is_named(dashboard, lab, home, tmp_path, size):
    write_skill(home, "mine")
    ui = dashboard(lab, size=size).menu("export the skills").snapshot().press("enter")
    assert ui.remark == "Exported 1 skill to ~/forven-skills."
    (tmp_path / "forven-skills/mine/SKILL.md").write_text("Edited")
    assert "Skipped mine" in ui.menu("export the skills").press("enter").words


def test_the_models_work_when_asked(dashboard, lab, monkeypatch, size):
    ui = dashboard(lab, size=size).menu("models").snapshot("empty").press("escape")
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with running_provider() as fake:
        lab.change_setting("models.providers", [asdict(fake.provider("first"))], Actor.UI)
        task = lab.tasks.add("research", "Ideas for calm markets", Actor.USER)
        fake.script.append(says("openai", "Try selling straddles while the range is narrow."))
        ui.menu("models").snapshot("waiting")
        assert not fake.requests
        assert task.display_id in ui.press("y").words
    assert lab.tasks.get(task.id).status == "done"
    assert KEY not in ui.press("escape").menu("models").text


def test_a_failed_flatten_is_tried_again_after_its_phrase(dashboard, lab, home, size):
    lab.change_setting("risk.flatten_command", ["sh", "-c", "test -e closed"], Actor.UI)
    assert lab.risk.flatten(Actor.UI).flatten_failed
    ui = dashboard(lab, size=size)
    assert "flatten by the menu" in ui.words
    assert "The flatten failed" in ui.menu("flatten").snapshot().type("FLATTEN\n").words
    (home / "closed").touch()
    ui.press("escape").menu("flatten").type("y\n")
    assert lab.risk.state().flatten_failed
    ui.press("backspace").type("FLATTEN\n")
    assert (ui.remark, lab.risk.state().alarms) == ("The flatten command succeeded.", [])
