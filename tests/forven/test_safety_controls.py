"""The safety controls, through the stand-in and in a standalone lab."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.core.status import ApiWord
from forven_tui.forven.connection import OutcomeUnknownError, RefusedError
from forven_tui.lab.lab import open_lab
from tests.forven.fake_forven import Fault
from tests.forven.fixtures import OPERATOR_KEY, fingerprint
from tests.forven.small_home import TO_LIVE, build_forven_home, insert
from tests.forven.trading import HALTED_TODAY, TRIPPED, open_trade, store

HALT = ("risk", "halt", "--confirm", "HALT")
#: The route, the body, and the control.
CONTROLS = {
    "pause": ("/api/system/stop", None, lambda lab, by: lab.risk.set_paused(True, by)),
    "resume": ("/api/system/start", None, lambda lab, by: lab.risk.set_paused(False, by)),
    "halt": ("/api/emergency-halt", {"confirm": True}, lambda lab, by: lab.risk.halt(by)),
    "reset": ("/api/kill-switch/reset", {"confirm": True}, lambda lab, by: lab.risk.reset(by)),
    "arm": ("/api/kill-switch/toggle", {"enabled": True}, lambda lab, by: lab.risk.arm(by)),
    "autonomy": ("/api/system/mode", {"mode": "manual"}, lambda lab, by: lab.brain.set_autonomy("manual", by)),
}


@pytest.fixture(params=CONTROLS)
def control(request, forven):
    """With the home in a state that it would change."""
    store(forven, "system_state", {"paused": request.param == "resume", "system_mode": "auto"})
    store(forven, "risk_state", TRIPPED)
    store(forven, "kill_switch_enabled", False)
    return lambda lab, by=Actor.UI: CONTROLS[request.param][2](lab, by)


def test_each_is_one_request_after_the_home_is_confirmed(served, forven, control, request):
    control(served)
    assert forven.requests[0].path == "/api/brain/memory"
    assert [(each.path, each.body) for each in forven.writes] == [CONTROLS[request.node.callspec.id][:2]]


@pytest.mark.parametrize(
    ("status", "reply", "error", "words"),
    [
        (200, {"ok": False, "error": f"no, {OPERATOR_KEY}"}, RefusedError, r"refused.*no, \[key\]"),
        (200, {"ok": False}, RefusedError, "no cause given"),
        (200, {"ok": True}, UnavailableError, "this home has not changed"),
        (400, {"detail": "not now"}, RefusedError, "not now"),
        (500, "Internal Server Error", OutcomeUnknownError, "still may"),
    ],
)
def test_only_the_home_proves_that_it_happened(served, forven, control, status, reply, error, words):
    forven.faults.append(Fault("POST", status, reply))
    before = fingerprint(forven.home)
    with pytest.raises(error, match=words):
        control(served)
    assert (len(forven.writes), fingerprint(forven.home)) == (1, before)
    forven.faults.append(Fault("POST", 502, "Bad Gateway", applies=True))
    assert getattr(control(served), "complete", True)


def test_none_is_sent_to_another_home_or_for_an_agent(served, forven, control, tmp_path, clock):
    with pytest.raises(ForbiddenError):
        control(served, Actor.AGENT)
    clock.advance(hours=1)
    with (
        open_lab(build_forven_home(tmp_path / "other", clock()), clock=clock) as other,
        pytest.raises(UnavailableError, match="another home"),
    ):
        control(other)
    with (
        open_lab(forven.home, clock=clock, environ=os.environ | {"FORVEN_API_URL": "off"}) as lab,
        pytest.raises(UnavailableError, match="read-only"),
    ):
        control(lab)
    assert forven.writes == []


def test_a_copy_whose_mode_differs_is_found_out_before_sending(forven, tmp_path, clock):
    store(forven, "system_state", {"paused": True, "system_mode": "auto"})
    for name in ("resume", "autonomy"):
        with (
            open_lab(build_forven_home(tmp_path / name, clock()), clock=clock) as copy,
            pytest.raises(UnavailableError, match="system state differs"),
        ):
            CONTROLS[name][2](copy, Actor.UI)
    assert forven.writes == []


def test_nothing_is_lifted_that_the_operator_did_not_see(served, forven):
    store(forven, "system_state", {"paused": True, "system_mode": "manual"})
    store(forven, "risk_state", HALTED_TODAY)
    seen = served.risk.state()
    store(forven, "risk_state", HALTED_TODAY | TRIPPED)
    for lift in (
        lambda: served.risk.reset(Actor.UI, seen=seen),
        lambda: served.risk.set_paused(False, Actor.UI, seen),
        lambda: served.brain.set_autonomy("auto", Actor.UI, "semi_auto"),
    ):
        with pytest.raises(ConflictError):
            lift()
    assert forven.writes == []
    store(forven, "risk_state", HALTED_TODAY | {"last_equity": 9000})
    assert not served.risk.reset(Actor.UI, seen=seen).daily_loss_halt


def test_a_reset_clears_the_daily_halt_and_not_the_pause(cli, forven):
    assert "Nothing was sent" in cli("risk", "reset").stdout
    store(forven, "system_state", {"paused": True})
    store(forven, "risk_state", TRIPPED | HALTED_TODAY)
    assert "no accounts" in cli("risk", "reset", "--account", "spot").stderr
    assert forven.writes == []
    said = cli("risk", "reset").stdout
    assert "the daily halt is cleared" in said
    assert "Entries are refused. Trading is paused" in said


def test_a_refused_reset_of_a_damaged_state_is_no_success(cli, forven):
    store(forven, "risk_state", "damaged")
    forven.faults.append(Fault("POST", 200, {"ok": False}))
    assert cli("risk", "reset").exit_code == 1


def test_the_autonomy_command(cli, forven):
    assert cli.json("brain", "autonomy") == {"autonomy": "manual"}
    for mode in ("auto", "semi_auto", "manual"):
        assert cli.json("brain", "autonomy", mode.upper()) == {"autonomy": mode}
    assert cli("brain", "autonomy", "full").exit_code == 2


def test_a_halt_says_what_it_will_close_and_what_it_closed(cli, forven):
    open_trade(forven, "E1", "live")
    open_trade(forven, "E2", "paper", size=1)
    for words in (HALT[:2], (*HALT[:3], "yes")):
        refused = cli(*words)
        assert "2 open positions.\nLive: 1 position, 1,500.00 USD.\nPaper: 1 position, 3,000.00 USD." in refused.stderr
        assert (refused.exit_code, forven.requests) == (1, [])
    assert "risk halt" in cli("risk", "flatten").stderr
    halt = cli.json(*HALT)
    assert ([each["id"] for each in halt["closed"]], halt["still_open"]) == (["E1", "E2"], [])
    assert halt["risk"]["paused"]


@pytest.mark.parametrize(
    ("status", "reply", "words"),
    [
        (200, {"ok": True, "closed": 2, "system_paused": True}, "STILL OPEN"),
        (200, {"ok": False, "error": "exchange down"}, "exchange down"),
        (504, "Gateway Timeout", "may still be closing"),
    ],
)
def test_a_halt_that_leaves_a_position_open_fails(cli, forven, status, reply, words):
    open_trade(forven, "E1", "live")
    open_trade(forven, "E2", "live")
    forven.sql(
        "CREATE TRIGGER stuck BEFORE UPDATE ON trades WHEN old.id = 'E2' BEGIN SELECT raise(IGNORE); END",
    )
    forven.faults.append(Fault("POST", status, reply, applies=True))
    result = cli(*HALT)
    assert result.exit_code == 1
    assert all(each in result.stdout for each in ("1 position STILL OPEN: E2 live", "1 position closed: E1", words))


def test_stopping_is_tried_whatever_the_last_probe_found(served, forven):
    for stop in (CONTROLS["pause"][2], CONTROLS["halt"][2]):
        forven.faults.append(Fault("GET", 500, "starting"))
        assert served.actions.api_state().word is ApiWord.FAILING
        stop(served, Actor.UI)
    assert len(forven.writes) == 2


@pytest.mark.parametrize("words", [("risk", "pause"), HALT])
@pytest.mark.parametrize("fault", ["settings", "own data", "risk state"])
def test_no_fault_that_does_not_matter_keeps_forven_trading(cli, forven, tmp_path, words, fault):
    cli("risk", "status")
    if fault == "settings":
        (forven.home / "forven-tui.toml").write_text("[risk\n")
    elif fault == "own data":
        next((tmp_path / "user-data").rglob("forven-tui.db")).write_bytes(b"damaged" * 1000)
    else:
        store(forven, "risk_state", "damaged")
    assert cli(*words).exit_code == 0
    assert json.loads(forven.sql("SELECT value FROM kv WHERE key = 'system_state'")[0][0])["paused"]


def test_a_halt_goes_on_when_positions_cannot_be_read_and_says_so(cli, forven):
    forven.sql("ALTER TABLE trades RENAME id TO trade_id")
    halt = cli.json(*HALT, exit_code=1)
    assert (halt["risk"]["paused"], halt["closed"], halt["still_open"]) == (True, None, None)
    assert "look on the exchange" in halt["summary"]


@pytest.mark.parametrize(
    ("program", "words"), [("pass", "succeeded"), ("exit(3)", "exit status 3"), (None, "risk.flatten_command is empty")]
)
def test_a_standalone_halt_pauses_and_flattens(cli, lab, program, words):
    if program:
        command = json.dumps([sys.executable, "-c", program])
        (lab.home / "forven-tui.toml").write_text(f"[risk]\nflatten_command = {command}\n")
    assert ("closes NO position" in cli("risk", "halt").stderr) == (program is None)
    assert not lab.risk.state().paused
    assert words in cli.json(*HALT, exit_code=int(program != "pass"))["summary"]
    assert lab.risk.state().paused


def test_a_standalone_lab_says_what_to_use_instead(cli, lab):
    assert cli.json("brain", "autonomy") == {"autonomy": "auto"}
    for words, advice in (
        ("brain autonomy manual", "brain.autonomy"),
        ("risk positions", "trades list"),
        ("risk arm", "always armed"),
    ):
        result = cli(*words.split())
        assert (result.exit_code, advice in result.stderr) == (1, True)


@pytest.mark.parametrize("name", ["halt", "reset", "resume"])
def test_nothing_is_sent_to_a_copy_that_has_moved_apart(forven, clock, tmp_path, name):
    copy = build_forven_home(tmp_path / "copy", clock())
    open_trade(forven, "E9001", "live")
    store(forven, "system_state", {"system_mode": "auto"})
    with open_lab(copy, clock=clock) as lab, pytest.raises(UnavailableError, match="serves another home"):
        CONTROLS[name][2](lab, Actor.UI)
    assert forven.writes == []


@pytest.mark.parametrize("name", ["pause", "halt"])
def test_a_home_that_is_paused_already_does_not_pass_for_the_one_that_is_served(forven, clock, tmp_path, name):
    copy = build_forven_home(tmp_path / "copy", clock())
    with closing(sqlite3.connect(copy / "forven.db")) as db, db:
        insert(db, "kv", key="system_state", value={"paused": True})
    with open_lab(copy, clock=clock) as lab, pytest.raises(UnavailableError, match=r"NOT sent.*another home"):
        CONTROLS[name][2](lab, Actor.UI)
    assert forven.writes == []


def test_a_failing_count_of_positions_does_not_hold_back_a_halt(served, forven):
    memory = dict(zip(("body", "updated_at"), *forven.sql("SELECT body, updated_at FROM brain_memory"), strict=True))
    forven.faults += [Fault("GET", 200, memory), Fault("GET", 500, "Internal Server Error")]
    assert served.risk.halt(Actor.UI).complete


def test_going_live_is_told_of_a_pause_and_a_disarmed_switch(cli, forven):
    store(forven, "system_state", {"paused": True})
    store(forven, "kill_switch_enabled", False)
    warnings = " ".join(cli.json("approvals", "show", TO_LIVE)["evidence"]["warnings"])
    assert "DISARMED" in warnings
    assert "Trading is paused" in warnings
