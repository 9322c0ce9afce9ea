import sqlite3
from contextlib import closing

import pytest

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.approvals.wording import stakes_of
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from tests.builders import write_skill
from tests.forven.fake_forven import Fault
from tests.forven.fixtures import fingerprint
from tests.forven.other_requests import ask_to_archive_an_idea, lose_walk_forward
from tests.forven.small_home import DETHRONE, ROUTINE, SKILL_UPDATE, TASK, TO_LIVE, TO_PAPER, UNFAMILIAR
from tests.pipeline.bench import SKILL
from tests.terminal import PROGRAM, Terminal
from tests.ui.harness import Typed
from tests.ui.pipeline_scene import FOR_LIVE, FOR_PAPER, LOSING

TYPES = {
    "dethrone": (DETHRONE, "stops S00003 trading"),
    "task": (TASK, "It resets an hour late."),
    "paper": (TO_PAPER, "indicator-slow-macd 0.58"),
    "proposal": (SKILL_UPDATE, "+ Channel breaks pay while the trend is up."),
    "live": (TO_LIVE, "1 more trade: 0 won, 1 lost"),
    "routine": (ROUTINE, "0 17 * * 5"),
    "unfamiliar": (UNFAMILIAR, '"note": "[/USDT] close[i]"'),
}


@pytest.fixture
def attached_ui(dashboard, served):
    def open_on(approval, **options):
        served.effectiveness.refresh()
        served.review.refresh()
        served.actions.api_state()
        return go_to(dashboard(served, "approvals", **options), lambda row: row.id == approval)

    return open_on


@pytest.fixture
def own_ui(dashboard, scene):
    def open_on(target, **options):
        return go_to(dashboard(scene.lab, "approvals", **options), lambda row: row.target_id == target)

    return open_on


def go_to(ui, is_wanted):
    for _ in range(10):
        if is_wanted(ui.selected):
            return ui
        ui.press("j")
    raise AssertionError(ui.text)


def test_an_empty_queue(dashboard, lab, size):
    ui = dashboard(lab, "approvals", size=size).press("a y")
    assert "Nothing to decide." in ui.text
    ui.press("escape").snapshot()
    assert "Nothing has been decided yet." in ui.press("t").text


def test_an_emptied_queue_gives_the_last_decision(dashboard, lab, clock):
    write_skill(lab.home, SKILL)
    proposal = lab.approvals.propose_skill_update(SKILL, Actor.AGENT, description="Better.")
    lab.approvals.decide(proposal.id, Decision(Verdict.DENY), Actor.USER)
    clock.advance(hours=2)
    assert "Nothing to decide. Last decision 2h ago" in dashboard(lab, "approvals").text


@pytest.mark.parametrize(("approval", "evidence"), TYPES.values(), ids=TYPES)
def test_each_of_forvens_types_shows_its_evidence(attached_ui, size, approval, evidence):
    ui = attached_ui(approval, size=size)
    assert evidence in ui.words
    ui.snapshot()


def test_reasoning_earlier_requests_and_the_raw_row(attached_ui):
    ui = attached_ui(TO_PAPER).press("l")
    assert "Forven's classifier says escalate. Few trades." in ui.words
    ui.snapshot("reasoning").press("g l")
    assert '#2 paper → live denied 15 Dec "Give it a full month."' in ui.words
    ui.snapshot("earlier").press("h h h")
    assert '"requested_status": "live_graduated"' in ui.words


def test_decided_requests_show_the_verdict_and_cannot_be_decided(attached_ui, forven, size):
    ui = attached_ui(TO_LIVE, size=size).press("t")
    assert 'Denied by operator 9d ago: "Give it a full month."' in ui.words
    ui.snapshot().press("a y")
    assert (ui.dialog, forven.writes) == (None, [])


def test_our_own_promotion_shows_gates_record_and_cited_skills(own_ui, size):
    ui = own_ui(FOR_LIVE, size=size).snapshot().press("enter")
    for evidence in ("Paper drawdown 0.5% under 15.0% pass", "12 closed, 8 won, +6.0%", "paper 18/28 proven"):
        assert evidence in ui.words


def test_evidence_in_colour(picture, scene):
    picture(scene.lab, "5 /", Typed(f"{LOSING}\n"), shows=[LOSING, "[Evidence]"], size=(120, 36))


def test_going_live_takes_the_phrase_and_a_ceiling(own_ui, scene, size):
    ui = own_ui(FOR_LIVE, size=size).press("a").snapshot()
    assert "Type GO LIVE exactly" in ui.type("y\n500\n").words
    ui.press("backspace").type("GO LIVE\n").press("ctrl+e ctrl+u").type("1,5\n")
    assert "Write the ceiling as an amount" in ui.words
    assert scene.stage(FOR_LIVE) is Stage.PAPER

    ui.press("ctrl+e ctrl+u").type("1,500\n")

    assert ui.remark == f"Approval 4 approved. {FOR_LIVE} is live, with a ceiling of 1,500.00 USD."
    assert (scene.stage(FOR_LIVE), scene.strategy(FOR_LIVE).ceiling_usd) == (Stage.LIVE, 1500)
    assert "Approved by operator just now." in ui.words


def test_only_y_approves(own_ui, scene, size):
    ui = own_ui(FOR_PAPER, size=size).press("a").snapshot().press("enter a")
    assert ui.dialog is not None
    ui.press("n a escape")
    assert scene.stage(FOR_PAPER) is Stage.GAUNTLET
    ui.burst("a y")
    assert scene.stage(FOR_PAPER) is Stage.PAPER
    assert "Approvals:4" in ui.lines[0]


def test_a_decided_row_cannot_be_decided_again(own_ui, scene):
    ui = own_ui(FOR_PAPER).press("a y").burst("a y")
    assert (ui.dialog, len(scene.waiting())) == (None, 4)


def test_approving_a_proposal_rewrites_the_skill(own_ui, scene, size):
    ui = own_ui(SKILL, size=size).press("a")
    assert "- What indicator-rsi-1h teaches. + What RSI dips teach. What works + Exits at 50" in ui.words
    ui.snapshot().press("y")
    assert "- Exits at 50\n" in scene.skill_file.read_text()


def test_denying_a_dethrone_states_its_cooldown_and_keeps_the_reason(own_ui, scene, size):
    ui = own_ui(LOSING, size=size).press("d")
    assert "mutes this request for 1 day" in ui.words
    ui.type("One bad day, yes [/USDT]\n").snapshot().press("y")
    denied = scene.lab.approvals.about("strategy", LOSING)[0]
    assert (denied.status, denied.feedback) == ("denied", "One bad day, yes [/USDT]")


def test_sending_back_needs_a_note_which_becomes_a_task(own_ui, scene, size):
    ui = own_ui(FOR_PAPER, size=size).press("v enter y")
    assert "Write a note first." in ui.words
    ui.snapshot().type("Test it on ETH\n").press("y")
    assert "Test it on ETH" in scene.tasks()[-1].description


def test_a_task_can_be_marked_as_done_by_hand(own_ui, scene):
    own_ui("T00009").menu("done by hand").press("y")
    assert scene.lab.tasks.get("T00009").status == "done"


def test_a_dialog_stops_taking_yes_once_another_operator_has_decided(own_ui, scene):
    ui = own_ui(FOR_PAPER).press("a")
    scene.lab.approvals.decide(ui.selected.id, Decision(Verdict.DENY), Actor.USER)
    ui.changed().press("y")
    assert "was already denied by operator" in ui.words
    ui.snapshot()
    assert scene.stage(FOR_PAPER) is Stage.GAUNTLET


def test_a_new_trade_stops_a_go_live_dialog(own_ui, scene):
    ui = own_ui(FOR_LIVE).press("a")
    scene.trade(FOR_LIVE, [-60, -70])
    ui.changed().type("GO LIVE\n500\n")
    assert "The evidence changed while this was open" in ui.words
    assert scene.stage(FOR_LIVE) is Stage.PAPER
    assert "Since 2 more trades: 0 won, 2 lost" in ui.press("escape").words


def test_a_decision_that_cannot_be_applied_stays_pending_and_keeps_its_note(own_ui, scene, size):
    scene.trip_kill_switch()
    ui = own_ui(FOR_PAPER, size=size).press("a")
    assert "The kill switch is tripped" in ui.words
    ui.press("tab").type("Half size\n").press("y")
    assert "Approval 7 is still pending." in ui.words
    ui.snapshot().press("escape")
    assert "!" in ui.line_with("gauntlet → paper")

    scene.lab.risk.reset(Actor.USER)
    ui.changed().press("a y")
    assert (scene.stage(FOR_PAPER), scene.lab.approvals.get(7).feedback) == (Stage.PAPER, "Half size")


def test_going_live_through_forven(attached_ui, forven):
    ui = attached_ui(TO_LIVE).press("a").type("GO LIVE\n250\n")
    assert ui.remark == "Approval 7 approved. S00001 moved to live."
    assert forven.writes[0].body["live_notional_ceiling_usd"] == 250


def test_approved_but_did_not_move_must_be_dismissed(attached_ui, forven):
    forven.before_write = lambda: lose_walk_forward(forven)
    ui = attached_ui(TO_PAPER).press("a y j")
    assert "approved, but the strategy did not move" in ui.words
    ui.snapshot().press("escape")
    assert "S00002 never left gauntlet" in ui.words


def test_a_promotion_that_forven_would_refuse_stays_open(attached_ui, forven):
    lose_walk_forward(forven)
    ui = attached_ui(TO_PAPER).press("a y")
    assert "walk_forward. Nothing was sent, and approval 5 is still open." in ui.words
    assert forven.writes == []


def test_sending_a_task_back_says_that_it_stays_blocked(attached_ui):
    ui = attached_ui(TASK).press("v")
    assert "T00005 stays blocked, with no open approval." in ui.words
    ui.type("Not yet\n").snapshot().press("y")
    assert ui.remark == "Approval 4 sent back. T00005 stays blocked, with no open approval."


def test_an_idea_is_shown_and_archived(attached_ui, forven, size):
    ui = attached_ui(ask_to_archive_an_idea(forven), size=size)
    assert "H00007 Funding squeezes [/USDT]" in ui.words
    assert ui.snapshot().press("a y").remark == "Approval 9 approved. The idea H00007 is archived and unprotected."


def test_a_server_error_does_not_claim_that_nothing_happened(attached_ui, forven):
    forven.faults.append(Fault("POST", 500, "Internal Server Error"))
    assert "still may: look before you retry" in attached_ui(TO_PAPER).press("a y").words


def test_with_the_api_down_the_keys_say_why(attached_ui, forven):
    forven.stop()
    ui = attached_ui(TO_PAPER).press("a")
    assert (ui.dialog, "cannot be reached" in ui.remark) == (None, True)


def test_the_queue_is_ordered_by_stakes_and_leaving_live_is_capital(dashboard, served, forven):
    def order():
        return [(stakes_of(entry.row), entry.row.id) for entry in ui.changed().pane.rows.entries]

    ui = dashboard(served, "approvals")
    assert [stakes for stakes, _ in order()] == [
        "CAPITAL",
        "paper",
        "paper",
        "agent time",
        "agent time",
        "wording",
        "UNKNOWN",
    ]
    with closing(sqlite3.connect(served.home / "forven.db")) as db, db:
        db.execute('UPDATE approvals SET payload = \'{"current_stage": "live_graduated"}\' WHERE id = ?', (DETHRONE,))
        db.execute("UPDATE approvals SET payload = '{half' WHERE id = ?", (TO_PAPER,))
    assert order()[:3] == [("CAPITAL", DETHRONE), ("CAPITAL", TO_LIVE), ("paper", TO_PAPER)]


def test_an_overdue_request_is_marked(attached_ui, clock):
    clock.advance(hours=43)
    ui = attached_ui(DETHRONE)
    assert "overdue" in ui.line_with("paper → archived")
    assert "past its deadline" in ui.words


def test_what_cannot_be_read_is_unknown_and_the_rest_is_shown(attached_ui, forven):
    forven.sql("DROP TABLE strategies")
    ui = attached_ui(TO_LIVE).press("enter")
    assert "The strategy is UNKNOWN" in ui.words
    assert "Sharpe 1.20, return +11.0%, drawdown 8.0%, 44 trades, as asked" in ui.words


def test_stored_text_stays_text(attached_ui, forven):
    text = "[/USDT] \x1b[31m 趋势 🚀"
    forven.sql("UPDATE approvals SET target_id = ?, reason = ?, actor = ? WHERE id = ?", *[text] * 3, UNFAMILIAR)
    ui = attached_ui(UNFAMILIAR)
    for keys in ("r", "l", "l", "a"):
        assert "[/USDT] ␛[31m 趋势 🚀" in ui.press(keys).words
        assert "\x1b" not in ui.text


@pytest.mark.parametrize(
    ("approval", "arrived"),
    [
        (TO_LIVE, lambda row: row.id == "S00001"),
        (TASK, lambda row: row.display_id == "T00005"),
        (SKILL_UPDATE, lambda row: row.name == "regime-trend-up-channel"),
    ],
)
def test_o_opens_the_subject_and_esc_comes_back(attached_ui, approval, arrived):
    ui = attached_ui(approval).press("o")
    assert arrived(ui.selected)
    assert ui.press("escape").selected.id == approval


def test_every_request_of_a_real_home_reads_without_a_warning_or_a_write(dashboard, attached, forven_facts):
    before = fingerprint(attached.home)
    attached.review.refresh()
    ui = dashboard(attached, "approvals", size=(120, 60))
    seen = set()
    for count in (6, 20):
        for _ in range(count):
            seen.add(ui.selected.id)
            assert "UNKNOWN" not in ui.text
            assert "! " not in ui.text.replace("! The review does not back", "")
            ui.press("j")
        ui.press("t")
    assert len(seen) == sum(forven_facts["approvals_by_status"].values())
    assert fingerprint(attached.home) == before


def test_going_live_with_the_installed_command_on_a_real_terminal(forven):
    with Terminal([PROGRAM, "--home", str(forven.home)]) as terminal:
        terminal.wait_for("5 Appr:7")
        terminal.send("5")
        # A dialog opened before the verdict came would rightly refuse, since its evidence had changed.
        terminal.wait_for(lambda text: "trade real money" in text and "Gates" in text and "UNKNOWN. Its" not in text)
        terminal.send("a")
        terminal.wait_for("Type GO LIVE")
        terminal.send("GO LIVE\r750\r")
        terminal.wait_for("S00001 moved to live")
        terminal.wait_for("Approvals:6")
    assert forven.writes[0].body["live_notional_ceiling_usd"] == 750
