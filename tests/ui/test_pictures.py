"""Every view and every dialog, in colour at 80x24. No step changes anything, so one lab serves them all."""

import shutil

import pytest

from forven_tui.core.errors import BusyError
from forven_tui.core.permissions import Actor
from forven_tui.lessons.rules import LessonContent
from forven_tui.memory.drafts import DRAFTS_FOLDER
from forven_tui.ui.first_run import FirstRun
from tests.builders import write_hypothesis, write_skill
from tests.conftest import FrozenClock
from tests.ui.harness import Typed
from tests.ui.pipeline_scene import build_scene

EDITOR = """sh -c 'echo "- Waiting a bar longer" >> "$1"' editor"""

#: The pane, the steps, and what they bring on screen.
VIEWS = {
    "skills": ("skills", [], ["[Skills]", "[Summary]"]),
    "skills_filtered": ("skills", [Typed("/conf>0.4")], ["/conf>0.4", "enter keep"]),
    "skills_zoomed": ("skills", ["l l enter"], ["[History]", "esc back"]),
    "skills_archived": ("skills", ["t"], ["[Archived]", "retired", "u restore"]),
    "hypotheses": ("skills", ["2"], ["combo-macd-volume", "p promote now"]),
    "outcomes_log": ("outcomes", [], ["[Log]", "f follow"]),
    "outcomes_declining": ("outcomes", ["t"], ["[Declining]"]),
    "memory": ("memory", [], ["Trend systems on 4h bars first.", "e edit"]),
    "memory_editing": ("memory", [Typed("e Then the rest.")], ["editing, unsaved draft", "ctrl+s save"]),
    "memory_history": ("memory", ["tab"], ["[Diff]", "u restore"]),
    "approvals_pending": ("approvals", [], ["[Pending]", "a approve"]),
    "approvals_decided": ("approvals", ["t"], ["[Decided]", "approved"]),
    "lessons": ("lessons", [], ["Thin books", "/ search"]),
    "lessons_deleted": ("lessons", ["t"], ["[Deleted]", "Weekends"]),
    "pipeline_strategies": ("pipeline", [], ["[Strategies]", "M move"]),
    "pipeline_tasks": ("pipeline", ["t"], ["[Tasks]", "Mend the session clock"]),
    "pipeline_decisions": ("pipeline", ["t t"], ["[Decisions]", "R run cycle"]),
    "pipeline_diversity": ("pipeline", ["t t t"], ["[Diversity]", "FAMILY"]),
    "pipeline_brain": ("pipeline", ["t t t t"], ["[Brain]", "Kill switch"]),
    "runs": ("runs", [], ["Runs", "m compare"]),
    "review": ("review", [], ["Review", "e declare trials"]),
}
DIALOGS = {
    "help": ("skills", ["?"], ["not financial advice"]),
    "command_palette": ("skills", [Typed(":so")], ["Sort by the next order"]),
    "quit": ("memory", [Typed("e!"), "ctrl+q"], ["Quit?", "unsaved draft"]),
    "pause": ("skills", ["Z"], ["Pause trading?"]),
    "halt": ("skills", ["H"], ["closes NO position", "Type HALT"]),
    "export": ("skills", [Typed(":export\n")], ["Export to CSV"]),
    "open": ("skills", ["o"], ["Its outcomes"]),
    "archive_skill": ("skills", ["x"], ["Archive", "y archive"]),
    "restore_skill": ("skills", ["t u"], ["Restore retired?"]),
    "save_skill": ("skills", ["e"], ["as a new version?", "Waiting a bar longer"]),
    "unsaved_skill": ("skills", ["e n e"], ["An unsaved edit of"]),
    "consolidate": ("skills", ["P"], ["Consolidation preview", "Type PRUNE"]),
    "promote": ("hypotheses", ["p"], ["now?", "y promote"]),
    "dismiss": ("hypotheses", ["x"], ["cannot be undone"]),
    "save_memory": ("memory", [Typed("e Then the rest."), "ctrl+s"], ["Save the memory?"]),
    "restore_memory": ("memory", ["tab j u"], ["Restore the text"]),
    "agents_context": ("memory", [Typed(":context\n")], ["What agents read now"]),
    "go_live": ("approvals", ["a"], ["Type GO LIVE"]),
    "approve": ("approvals", ["j a"], ["Approve #", "y approve"]),
    "deny": ("approvals", ["d"], ["Deny #", "Reason"]),
    "send_back": ("approvals", ["v"], ["What should change"]),
    "complete_task": ("approvals", [Typed("/T00009\n:done\n")], ["Mark as done #"]),
    "new_lesson": ("lessons", ["+"], ["New lesson"]),
    "edit_lesson": ("lessons", ["e"], ["Edit lesson"]),
    "choose_stage": ("pipeline", ["M"], ["from live to"]),
    "move_strategy": ("pipeline", ["x"], ["by hand?", "out of live trading"]),
    "cancel_task": ("pipeline", ["t x"], ["Cancel the task?"]),
    "move_live_by_hand": ("pipeline", ["j M j j enter"], ["by hand?", "Type GO LIVE"]),
    "note_on_run": ("runs", ["e"], ["Note on run"]),
    "labels_of_run": ("runs", [Typed(":labels\n")], ["Labels of run"]),
    "dates_of_run": ("runs", [Typed(":dates\n")], ["Dates of run"]),
    "exclude_run": ("runs", ["x"], ["Exclude run"]),
    "declare_trials": ("review", ["e"], ["Trials of"]),
}


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("pictures") / "home"
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(home.parent / name))
        patch.setenv("FORVEN_API_URL", "off")
        lab = build_scene(home, FrozenClock()).lab
        write_hypothesis(home, "h-900", "combo-macd-volume", 2)
        write_skill(home, "retired", 0.1, archived=True)
        write_skill(home, "disproved", 0.1, sample_size=40)
        for note in ("Trend systems first.", "Trend systems on 4h bars first."):
            lab.memory.set(note, Actor.USER)
        lab.lessons.add(LessonContent("Thin books", "Use limit orders."), Actor.USER)
        deleted = lab.lessons.add(LessonContent("Weekends", "Stay flat."), Actor.USER)
        lab.lessons.delete(deleted.id, Actor.USER, deleted.revision)
        lab.review.refresh()
    with lab:
        yield lab


@pytest.fixture
def full_lab(shared_lab, surroundings, monkeypatch):
    monkeypatch.setenv("HOME", str(shared_lab.home.parent))
    monkeypatch.setenv("VISUAL", EDITOR)
    yield shared_lab
    shutil.rmtree(shared_lab.home / DRAFTS_FOLDER, ignore_errors=True)


@pytest.mark.parametrize("name", VIEWS)
def test_view(picture, full_lab, name):
    pane, steps, shows = VIEWS[name]
    picture(full_lab, *steps, pane=pane, shows=shows)


@pytest.mark.parametrize("name", DIALOGS)
def test_dialog(picture, full_lab, name):
    pane, steps, shows = DIALOGS[name]
    picture(full_lab, *steps, pane=pane, shows=shows)


@pytest.mark.parametrize("theme", ["light", "colour-blind", "16-colour"])
def test_theme(picture, full_lab, theme):
    picture(full_lab, shows=["[Skills]"], theme=theme)


def test_a_decision_that_was_refused(picture, full_lab, monkeypatch):
    def refuse(*_):
        raise BusyError("forven-tui.db is busy.")

    monkeypatch.setattr(full_lab.approvals, "decide", refuse)
    picture(full_lab, "j a y", pane="approvals", shows=["is not confirmed", "is busy"])


def test_a_clash_in_the_memory(picture, lab):
    lab.memory.set("One.\nTwo.", Actor.USER)
    steps = Typed("e Mine."), lambda: lab.memory.set("Theirs.\nTwo.", Actor.AGENT), "ctrl+s"
    picture(lab, *steps, pane="memory", shows=["after you began", "keep theirs"])


def test_resetting_the_kill_switch(picture, lab):
    for equity in (10_000, 5_000):
        lab.risk.report_equity(equity, Actor.USER)
    picture(lab, "K", pane="pipeline", shows=["Reset the kill switch?", "5,000.00"])


def test_resubmitting_a_task(picture, lab):
    task = lab.tasks.add("code_fix", "Mend the session clock", Actor.USER)
    lab.tasks.cancel(task.id, Actor.USER)
    picture(lab, "t u", pane="pipeline", shows=["Resubmit the task?", "Mend the session clock"])


def test_a_consolidation_that_can_only_be_previewed(picture, full_lab, monkeypatch):
    monkeypatch.setattr(full_lab, "why_not", lambda _: "This lab is open read-only.")
    picture(full_lab, "P", shows=["Consolidation preview", "open read-only", "disproved", "esc close"])


def test_the_first_run(picture):
    picture(FirstRun("~/.forven"), shows=["There is no lab at ~/.forven yet."])
