import csv

import pytest

from forven_tui.approvals.rules import Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.tasks.rules import TaskReport
from forven_tui.ui.jump import Jump
from tests.forven.fixtures import fingerprint
from tests.ui.pipeline_scene import DEAD, FOR_LIVE, FOR_PAPER, HELD, LIVE, LOSING, NEW

VIEWS = ("strategies", "tasks", "decisions", "diversity", "brain")


@pytest.fixture
def pipeline(dashboard, scene):
    def open_on(key=None, view="strategies", **options):
        ui = dashboard(scene.lab, "pipeline", **options).press(*"t" * VIEWS.index(view))
        return ui if key is None else ui.call(lambda: ui.pane.show(Jump("pipeline", key, view=view)))

    return open_on


def test_empty_views_say_what_to_do(dashboard, lab, size):
    ui = dashboard(lab, "pipeline", size=size)
    advice = ("press + to register", "No tasks yet", "R runs a cycle", "no family is crowded", "no cycle yet")
    for view, words in zip(VIEWS, advice, strict=True):
        assert words in ui.words
        ui.snapshot(view).press("t")


def test_every_view_of_a_working_lab(pipeline, size):
    ui = pipeline(size=size)
    assert [entry.row.id for entry in ui.pane.rows.entries] == [LIVE, LOSING, FOR_LIVE, HELD, FOR_PAPER, NEW, DEAD]
    ui.press("j j")
    for view in VIEWS:
        assert f"[{view.capitalize()}]" in ui.text
        ui.snapshot(view).press("t")


def test_a_strategy_in_colour(picture, scene):
    picture(scene.lab, "7 j", shows=[f"{LOSING} ", "[Gates]", "Prompt cache"], size=(160, 48))


@pytest.mark.parametrize(
    ("strategy", "phrases"),
    [
        (LIVE, ["ceiling 500.00 USD", "Live drawdown 0.2% under 15.0% pass"]),
        (LOSING, ["Held by Paper drawdown: 18.6%", "18.6% under 15.0% FAIL", "4 at least 10 not yet"]),
        (HELD, ["Monte Carlo drawdown unknown at most 40.0% UNKNOWN", "Needs 3 neighbouring settings"]),
        (DEAD, ["Ended by Neighbours with Sharpe above 0.3: 0 of 3", "0 of 3 at least 50% FAIL"]),
        (NEW, ["not-a-skill not in the lab"]),
    ],
)
def test_gates_give_value_limit_and_result(pipeline, strategy, phrases):
    ui = pipeline(strategy, size=(100, 40)).press("enter")
    assert [phrase for phrase in phrases if phrase not in ui.words] == []


def test_trades_timeline_and_runs(pipeline, size):
    ui = pipeline(FOR_LIVE, size=size)
    shown = {
        "trades": "profit +600.00, profit factor 4.00",
        "timeline": "gauntlet → paper operator",
        "runs": "walk-forward",
    }
    for (section, words), keys in zip(shown.items(), ("l", "l", "h h h"), strict=True):
        assert words in ui.press(keys).words
        ui.snapshot(section)


def test_moving_by_hand_asks_first_and_moves_no_confidence(pipeline, scene, size):
    confidence = scene.confidence()
    ui = pipeline(FOR_PAPER, size=size).press("M").snapshot("stages").press("j enter enter")
    assert scene.stage(FOR_PAPER) is Stage.GAUNTLET
    ui.press("tab").type("Trusting it\n").snapshot("question").press("y")
    assert (ui.remark, ui.selected.id) == (f"{FOR_PAPER} moved to paper.", FOR_PAPER)
    assert (scene.waiting(FOR_PAPER), scene.confidence()) == ([], confidence)
    assert "gauntlet → paper operator, forced Moved by hand: Trusting it" in ui.press("l l enter").words


def test_going_live_by_hand_takes_the_phrase_and_a_ceiling(pipeline, scene, size):
    ui = pipeline(HELD, size=size).press("M j j enter")
    assert "trade real money, whatever its gates say" in ui.words
    ui.snapshot().type("GO LIVE\n\n")
    assert scene.stage(HELD) is Stage.GAUNTLET
    ui.type("300\n")
    assert (scene.stage(HELD), scene.strategy(HELD).ceiling_usd) == (Stage.LIVE, 300)


def test_archiving_as_untestable_needs_its_reason(pipeline, scene):
    ui = pipeline(HELD).press("M j j j j j enter enter y")
    assert scene.stage(HELD) is Stage.GAUNTLET
    ui.type("no_data\n").press("y")
    assert scene.strategy(HELD).status_reason == "untestable:no_data"
    assert "untestable" in ui.line_with(f"{HELD}  ")


def test_archiving_a_live_strategy_warns_that_it_closes_nothing(pipeline, scene):
    ui = pipeline(LIVE).press("x")
    assert "It closes no position." in ui.words
    assert ui.press("y x").remark == "It is archived already."


def test_a_move_is_refused_once_the_strategy_has_changed(pipeline, scene):
    ui = pipeline(FOR_PAPER).press("x")
    scene.decide(FOR_PAPER)
    assert "changed while this was open" in ui.changed().press("y").words
    assert scene.stage(FOR_PAPER) is Stage.PAPER


def test_running_a_cycle_reports_it_and_keeps_the_cursor(pipeline, scene):
    scene.attach(NEW)
    ui = pipeline(NEW).press("R")
    assert "1 promotion" in ui.remark
    assert (ui.selected.id, ui.selected.stage) == (NEW, Stage.GAUNTLET)
    assert "nothing to change" in ui.press("R").remark


def test_resetting_the_kill_switch(pipeline, scene, size):
    ui = pipeline(view="brain", size=size).press("K")
    assert (ui.dialog, ui.remark) == (None, "The kill switch is not tripped.")
    scene.trip_kill_switch()
    assert "TRIPPED" in ui.changed().line_with("Kill switch  ")
    assert "850.00, 15.0% below the peak" in ui.press("K").words
    ui.snapshot().press("enter n")
    assert scene.lab.risk.state().kill_switch_active
    assert ui.press("K y").remark == "The kill switch is off. The peak is now 850.00."
    assert "KILL SWITCH ON" not in ui.text


def test_a_task_is_cancelled_and_resubmitted(pipeline, scene, size):
    ui = pipeline(8, "tasks", size=size).press("x").snapshot().press("y")
    assert scene.lab.tasks.get(8).status == "cancelled"
    assert ui.press("u y").remark == "T00008 is queued again: pending."


def test_a_denied_task_asks_for_approval_anew(pipeline, scene):
    scene.decide("T00009", Verdict.DENY)
    ui = pipeline(9, "tasks")
    assert "denied" in ui.line_with("T00009  ")
    assert ui.press("u y").remark == "T00009 is queued again: needs approval."


def test_a_tasks_result_is_shown_as_text(pipeline, scene):
    task = scene.lab.tasks.claim("quant-researcher")
    scene.lab.tasks.finish(task.id, TaskReport(output="[/USDT] \x1b[2J died", cost_usd=0.25), Actor.AGENT)
    ui = pipeline(task.id, "tasks").press("l")
    assert "[/USDT] ␛[2J died" in ui.words
    assert "0.25" in ui.line_with(f"{task.display_id}  ")


def test_links_lead_from_a_strategy_to_its_approval_and_its_decisions(pipeline):
    ui = pipeline(FOR_LIVE).press("o enter")
    assert (ui.selected.target_id, ui.selected.is_open) == (FOR_LIVE, True)
    ui.press("escape o j j j enter")
    assert {entry.row.strategy_id for entry in ui.pane.rows.entries} == {FOR_LIVE}
    assert "[Decisions]" in ui.text


def test_a_family_leads_to_its_strategies(pipeline, scene):
    scene.lab.strategies.add("MacdTrend", Actor.USER)
    ui = pipeline("macd", "diversity").press("o")
    assert [entry.row.name for entry in ui.pane.rows.entries] == ["MacdTrend"]


def test_attached_it_shows_forvens_limits_and_none_of_ours(dashboard, served, size):
    served.effectiveness.refresh()
    served.strategies.ask_why()
    ui = dashboard(served, "pipeline", size=size).press("j")
    assert "Days on paper 30 at least 14 pass" in ui.words
    assert "no verdict" not in ui.words
    ui.snapshot("strategies").press("t t t t")
    assert "75% hits (3 of 4)" in ui.press("G").words
    ui.snapshot("brain")


def test_attached_every_other_change_is_refused_with_the_reason(dashboard, served, forven):
    forven.sql("""UPDATE kv SET value = '{"kill_switch_active": true}' WHERE key = 'risk_state'""")
    ui = dashboard(served, "pipeline")
    for keys in ("M", "R", "t x"):
        assert ("This is a Forven home" in ui.press(keys).remark, ui.dialog) == (True, None)
    assert "TRIPPED" in ui.press("t t t").text
    assert forven.writes == []


def test_a_real_home_reads_in_every_view_and_section(dashboard, attached, forven_facts):
    before = fingerprint(attached.home)
    ui = dashboard(attached, "pipeline", size=(120, 40))
    stages = {entry.row.id: entry.row.stage for entry in ui.pane.rows.entries}
    assert stages == {each["id"]: each["stage"] for each in forven_facts["strategies"]}
    for _ in ui.pane.lists:
        ui.press("l l l G l l l t")
    assert f"{forven_facts['prompt_cache']['rate']:.0%} hits (22 of 28)" in ui.press("t t t t").words
    assert fingerprint(attached.home) == before


@pytest.mark.parametrize(("pane", "views"), [("pipeline", len(VIEWS)), ("approvals", 2)])
def test_every_view_has_help_sorts_and_an_export(dashboard, scene, tmp_path, monkeypatch, pane, views):
    monkeypatch.chdir(tmp_path)
    ui = dashboard(scene.lab, pane)
    for _ in range(views):
        assert ui.press("?").dialog is not None
        ui.press("escape", *"s" * len(ui.pane.rows.view.listing().sorts)).menu("export").press("enter")
        (export,) = tmp_path.glob("*.csv")
        with export.open(newline="") as file:
            assert len(list(csv.DictReader(file))) == ui.pane.rows.count > 0
        export.unlink()
        ui.press("t")


def test_a_drawdown_just_short_of_the_kill_switch_is_not_rounded_up_to_it(pipeline, scene):
    scene.configure("[risk]\nkill_switch_drawdown = 0.075\n")
    scene.lab.risk.report_equity(100_000, Actor.BOT)
    scene.lab.risk.report_equity(92_501, Actor.BOT)
    words = pipeline(view="brain", size=(160, 48)).words
    assert "7.499% below the peak" in words
    assert "7.5% below its peak" in words


def test_a_missing_gate_says_what_to_run_without_scrolling(pipeline):
    assert "press i to import that" in pipeline(HELD).words.partition("Next")[2]
