"""The safety controls in the dashboard, and what it shows of Forven's trading."""

import threading
from itertools import product

import pytest

from forven_tui.core.status import ApiState, ApiWord, LabStatus, Mode, Progress
from forven_tui.lab.lab import open_lab
from forven_tui.ui.bars import status_line
from tests.forven.fake_forven import Fault
from tests.forven.trading import HALTED_TODAY, TRIPPED, open_trade, set_regime, spend, store
from tests.ui.harness import PATIENCE_SECONDS


@pytest.fixture
def trading(served, forven):
    open_trade(forven, "E7", "live", size=0.125)
    open_trade(forven, "E8", "paper", size=1, direction="short")
    open_trade(forven, "E9", "live", source="bot:1")
    served.actions.api_state()
    return served


@pytest.mark.parametrize("word", ApiWord)
def test_every_brake_stands_in_the_status_line_at_80_columns(word):
    rest = {"regime": "RANGE_BOUND", "progress": Progress("Reading skills", 1, 9), "api": ApiState(word)}
    for flags in product((False, True), repeat=4):
        brakes = dict(zip(("paused", "kill_switch", "disarmed", "daily_halt"), flags, strict=True))
        line = status_line(LabStatus(Mode.ATTACHED, "/long" * 30, **brakes, **rest), 80).plain
        assert tuple(each in line for each in ("PAUSED", "KILL SWITCH ON", "DISARMED", "DAILY HALT")) == flags
        assert (len(line), f"API {word}" in line, "kill switch armed" in line) == (80, True, not any(flags))


def test_the_status_line_follows_forven_without_a_key(dashboard, served, forven):
    ui = dashboard(served, live=True).wait_for("kill switch armed")
    store(forven, "kill_switch_enabled", False)
    ui.wait_for("KILL SWITCH DISARMED")
    store(forven, "system_state", {"paused": True})
    ui.wait_for("PAUSED")


@pytest.mark.parametrize("kind", ["lab", "served"])
def test_pausing_and_resuming_from_any_pane(dashboard, request, kind):
    lab = request.getfixturevalue(kind)
    ui = dashboard(lab, "memory")
    assert ui.press("U").remark == "Trading is not paused."
    assert "PAUSED" not in ui.press("Z enter n").text
    assert "PAUSED" in ui.burst("Z y").text
    assert "U resume" in ui.press("3").lines[-1]
    assert ui.menu("resume").press("y").remark == "The pause is over."
    assert not lab.risk.state().paused


def test_the_keys_are_text_in_a_field(dashboard, lab):
    assert dashboard(lab).type("/ZUHKA").dialog is None


def test_a_pause_does_not_wait_for_a_slow_write(dashboard, served):
    ui, release = dashboard(served), threading.Event()
    ui.press("Z").app.threads.write(lambda: release.wait(PATIENCE_SECONDS * 2))
    try:
        ui.send("y").watch_for("PAUSED")
    finally:
        release.set()


def test_a_pause_is_offered_though_the_api_was_failing(dashboard, served, forven):
    forven.faults.append(Fault("GET", 500, "starting"))
    served.actions.api_state()
    ui = dashboard(served)
    assert ("status 500" in ui.press("A").remark, ui.dialog) == (True, None)
    assert "It is tried, but may fail" in ui.press("Z").words
    assert "PAUSED" in ui.press("y").text


def test_a_halt_needs_its_phrase_and_reports_the_positions(dashboard, trading, forven):
    ui = dashboard(trading).press("H")
    assert "3 open positions" in ui.words
    ui.snapshot().type("y\n")
    assert ("Type HALT exactly" in ui.words, forven.writes) == (True, [])
    assert "No position is open. 3 positions closed" in ui.press("backspace").type("HALT\n").remark
    assert "PAUSED" in ui.text


def test_a_halt_that_closed_nothing_says_so_until_it_is_read(dashboard, trading, forven):
    forven.sql("CREATE TRIGGER stuck BEFORE UPDATE ON trades BEGIN SELECT raise(IGNORE); END")
    ui = dashboard(trading).menu("emergency").type("HALT\n")
    assert "3 positions STILL OPEN" in ui.press("j").words


def test_a_stop_that_failed_outlasts_the_next_key(dashboard, served, forven):
    ui = dashboard(served)
    forven.stop()
    for keys in ("Zy", "HHALT\n"):
        assert "is not confirmed The request was NOT sent" in ui.press("escape").type(keys).press("j").words


def test_a_reset_says_what_it_clears_and_what_it_leaves(dashboard, served, forven):
    store(forven, "system_state", {"paused": True})
    store(forven, "risk_state", HALTED_TODAY)
    ui = dashboard(served)
    assert "K reset" in ui.lines[-1]
    assert "also clears the daily halt" in ui.press("K").words
    store(forven, "risk_state", HALTED_TODAY | TRIPPED)
    assert "changed while this was open" in ui.changed().press("y").words
    assert forven.writes == []
    assert "daily halt is cleared. Entries are still refused. Trading is paused" in ui.press("escape K y").remark


def test_a_disarmed_switch_is_armed_from_the_menu(dashboard, served, forven):
    store(forven, "kill_switch_enabled", False)
    ui = dashboard(served).menu("arm the").press("y")
    assert (ui.remark, "kill switch armed" in ui.text) == ("The kill switch is armed.", True)


def test_changing_the_autonomy(dashboard, served, forven):
    ui = dashboard(served).press("A enter")
    assert "It is manual already" in ui.words
    assert ui.press("j enter y").remark == "Forven's autonomy is semi_auto."
    assert [each.body for each in forven.writes] == [{"mode": "semi_auto"}]


def test_a_standalone_lab_halts_by_its_flatten_command(dashboard, lab):
    ui = dashboard(lab)
    assert "closes NO position" in ui.press("H").words
    assert "Positions may still be open" in ui.type("HALT\n").words
    assert lab.risk.state().paused


def test_a_users_own_keys_stand_and_the_menu_keeps_the_controls(dashboard, forven, clock):
    keys = 'filter = "Z"\nsort = "U"\nhelp = "H"\napprove = "A"\nreload = "9"'
    (forven.home / "forven-tui.toml").write_text(f"[interface.keys]\n{keys}\n")
    with open_lab(forven.home, clock=clock) as lab:
        ui = dashboard(lab, "approvals")
        assert "Approve" in ui.press("j A").words
        assert "not financial advice" in ui.press("escape H").words
        assert ui.press("escape Z").is_typing
        for words, shown in (("pause", "Pause trading?"), ("halt", "Type HALT"), ("autonomy", "from manual to")):
            assert shown in ui.press("escape").menu(words).words
        assert ui.press("escape").menu("resume").remark == "Trading is not paused."
        assert ui.menu("go review").pane.id == "review"


def test_the_brain_view_and_the_positions(dashboard, trading, forven, size):
    store(forven, "forven:settings", {"regime_gate_mode": "enforce", "agent_daily_cost_cap_usd": 5})
    store(forven, "kill_switch_enabled", False)
    set_regime(forven, "HIGH_VOL")
    spend(forven, "brain", 1.25)
    spend(forven, "risk-manager", 0)
    ui = dashboard(trading, "pipeline", size=size).press("t t t t")
    for words in (
        "Kill switch DISARMED",
        "Entries shorts only",
        "live 375.00 USD, paper 3,000.00 USD",
        "at least 1.25 of 5.00",
    ):
        assert words in ui.words
    assert "Z pause H halt A autonomy" in ui.words
    assert "1,000 tokens have no price" in ui.press("j j j").words
    ui.snapshot("brain").press("t").snapshot("positions")
    assert ui.press("o").selected.id == "S00001"
