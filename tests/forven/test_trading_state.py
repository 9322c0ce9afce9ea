"""What is read of Forven's trading: its rule for entries, its positions and its spend."""

import json

import httpx
import pytest

from forven_tui.core.errors import StoreError
from forven_tui.core.permissions import Action, Actor
from tests.forven.fake_forven import FakeForven
from tests.forven.trading import HALTED_TODAY, TRIPPED, open_trade, set_regime, spend, store


def reason(cli, side="long", *, allowed=False):
    return cli.json("risk", "check", "--side", side, exit_code=int(not allowed))["reason"]


def test_entries_are_refused_in_forvens_order(cli, forven):
    store(forven, "system_state", {"paused": True})
    store(forven, "risk_state", TRIPPED | HALTED_TODAY)
    store(forven, "forven:settings", {"regime_gate_mode": "enforce"})
    set_regime(forven, "TREND_DOWN")
    assert "paused" in reason(cli)
    store(forven, "system_state", {"paused": False})
    assert "kill switch is tripped" in reason(cli)
    store(forven, "risk_state", HALTED_TODAY)
    assert "for today" in reason(cli, "short")
    store(forven, "risk_state", {})
    assert "refuses longs" in reason(cli)
    assert "refuses longs" in cli("risk", "status").stdout
    assert reason(cli, "short", allowed=True) == "Nothing stands against a short entry."
    assert forven.requests == []


@pytest.mark.parametrize("day", ["2026-12-24", "2026-12-26", None, "soon", []])
def test_a_halt_of_another_day_refuses_nothing(cli, forven, day):
    store(forven, "risk_state", HALTED_TODAY | {"daily_loss_halt_date": day})
    assert reason(cli, allowed=True)
    assert cli.json("risk", "status")["daily_loss_halt"] is False


def test_todays_halt_ends_at_midnight_utc(served, forven, clock):
    store(forven, "risk_state", HALTED_TODAY)
    clock.now = clock.now.replace(hour=23, minute=59, second=59)
    assert (served.risk.check("long").allowed, served.status.read().daily_halt) == (False, True)
    clock.advance(seconds=1)
    assert (served.risk.check("long").allowed, served.status.read().daily_halt) == (True, False)


@pytest.mark.parametrize("regime", ["TREND_UP", "RANGE_BOUND", "TREND_DOWN", "HIGH_VOL"])
@pytest.mark.parametrize("settings", [{}, {"regime_gate_mode": "observe"}, {"regime_gate_mode": "enforce"}, "damaged"])
def test_the_regime_rule_holds_only_where_forven_enforces_it(cli, forven, clock, regime, settings):
    (forven.home / "forven-tui.toml").write_text("[risk]\nallow_longs_in_downtrend = true\n")
    store(forven, "forven:settings", settings)
    set_regime(forven, regime)
    refused = regime in ("TREND_DOWN", "HIGH_VOL") and settings in ({"regime_gate_mode": "enforce"}, "damaged")
    assert (regime in reason(cli, allowed=not refused)) == refused
    assert reason(cli, "short", allowed=True)
    clock.advance(seconds=300)
    assert reason(cli, allowed=True)


def test_another_assets_regime_is_mentioned_where_the_rule_is_enforced(cli, forven):
    set_regime(forven, "TREND_UP")
    set_regime(forven, "HIGH_VOL", "SOL")
    assert "SOL" not in reason(cli, allowed=True)
    store(forven, "forven:settings", {"regime_gate_mode": "enforce"})
    assert reason(cli, allowed=True).endswith("Forven may refuse a long in SOL (HIGH_VOL).")


@pytest.mark.parametrize(
    ("value", "word"), [(False, "DISARMED"), (0, "DISARMED"), (None, "IN DOUBT"), ({}, "IN DOUBT")]
)
def test_a_kill_switch_that_is_not_armed_never_looks_healthy(cli, forven, served, value, word):
    store(forven, "kill_switch_enabled", value)
    assert f"Kill switch  {word}" in cli("risk", "status").stdout
    assert word in cli("brain", "status").stdout
    assert "risk arm" in reason(cli, allowed=True)
    assert "risk arm" in cli("doctor").output
    assert not cli.json("risk", "status")["kill_switch_enabled"]
    status = served.status.read()
    assert status.disarmed or status.kill_switch is None


def test_equity_is_forvens_last_measure(cli, forven):
    store(forven, "daily_risk", {"current_equity": 9500})
    store(forven, "risk_state", {"high_water_mark": 10_000})
    assert cli.json("risk", "status")["equity"] == 9500
    store(forven, "risk_state", {"high_water_mark": 10_000, "last_equity": 9400})
    assert "9,400.00\nPeak         10,000.00\nDrawdown     6.00%" in cli("risk", "status").stdout


def test_the_saved_state_has_no_field_that_an_earlier_release_lacks(lab):
    lab.risk.set_paused(True, Actor.USER)
    saved = json.loads((lab.home / "kill-switch.json").read_text())["state"]
    assert not saved.keys() & {"kill_switch_enabled", "regime_enforced", "asset_regimes"}


def test_a_refusal_does_not_speak_for_forvens_routes(served):
    assert "API" not in served.why_not(Action.CHANGE)


def test_each_kind_of_position_is_totalled_apart(cli, forven):
    open_trade(forven, "E1", "paper_challenger")
    open_trade(forven, "E2", "live", size=0.1)
    open_trade(forven, "E3", None, size=0.2, direction="short")
    open_trade(forven, "E4", "live", source="bot:7")
    open_trade(forven, "E5", "simulation")
    open_trade(forven, "E6", "paper", price="\x1b[2J")
    found = cli.json("risk", "positions")
    assert [each["id"] for each in found["positions"]] == ["E2", "E3", "E1", "E6", "E4", "E5"]
    assert found["exposure"] == {
        "live": {"positions": 2, "usd": 900, "unsized": 0},
        "paper": {"positions": 2, "usd": 1500, "unsized": 1},
        "bot": {"positions": 1, "usd": 1500, "unsized": 0},
        "simulation": {"positions": 1, "usd": 1500, "unsized": 0},
    }
    assert "2 positions, at least 1,500.00 USD" in cli("risk", "positions").stdout


def test_a_missing_column_costs_a_position_only_that(cli, forven):
    open_trade(forven, "E1", "live")
    for column in ("size", "execution_type", "source", "strategy_id"):
        forven.sql(f"ALTER TABLE trades DROP {column}")
    assert "1 position, of unknown size" in cli("risk", "positions").stdout
    (position,) = cli.json("risk", "positions")["positions"]
    assert (position["kind"], position["strategy_id"], position["exposure_usd"]) == ("unknown", "S00001", None)


@pytest.mark.parametrize("drift", ["DROP TABLE trades", "ALTER TABLE trades DROP status"])
def test_positions_that_cannot_be_read_are_not_none(served, forven, drift):
    forven.sql(drift)
    with pytest.raises(StoreError):
        served.risk.positions()


def test_the_sample_home_has_forvens_recorded_figures(shared, forven_home, attached, clock):
    recorded = {}
    with FakeForven(forven_home, clock) as forven:
        for name in ("trades-stats", "system-mode"):
            recording = json.loads((shared / "forven-backtests" / "replies" / f"{name}.json").read_text())
            reply, recorded[name] = httpx.get(forven.url + recording["GET"], trust_env=False), recording["body"]
            assert reply.json() == (pytest.approx(recorded[name]) if name == "trades-stats" else recorded[name])
    positions = attached.risk.positions()
    assert len(positions) == recorded["trades-stats"]["open_count"]
    assert sum(each.exposure_usd for each in positions) == pytest.approx(recorded["trades-stats"]["open_exposure"])
    assert attached.brain.autonomy() == recorded["system-mode"]["system_mode"]


def test_todays_spend_is_the_ledgers_against_forvens_cap(cli, forven):
    (forven.home / "forven-tui.toml").write_text("[brain]\nagent_daily_cost_cap_usd = 99\n")
    spend(forven, "brain", 1.25)
    spend(forven, "risk-manager", 2.5)
    spend(forven, "brain", 40, day="2026-12-24")
    assert cli.json("brain", "status")["daily_cap_usd"] is None
    store(forven, "forven:settings", {"agent_daily_cost_cap_usd": "5"})
    status = cli.json("brain", "status")
    assert (status["spent_today_usd"], status["daily_cap_usd"]) == (3.75, 5)
    assert status["spend"]["by_agent"] == {"risk-manager": 2.5, "brain": 1.25}
    assert "3.75 of 5.00 USD\n" in cli("brain", "status").stdout
    spend(forven, "quant-researcher", 1.25)
    assert "5.00 of 5.00 USD, cap reached" in cli("brain", "status").stdout


def test_work_without_a_price_makes_the_spend_a_lower_bound(cli, forven):
    spend(forven, "strategy-developer", 1.0, tokens=9000)
    forven.sql("UPDATE agent_tasks SET total_tokens = 4000, created_at = '2026-12-25T01:00:00.5+00:00' WHERE id = 1")
    assert "at least 1.00 USD. 4,000 tokens have no price" in cli("brain", "status").stdout
    spend(forven, "brain", 0, tokens=7000)
    assert cli.json("brain", "status")["spend"]["unpriced_tokens"] == 7000


@pytest.mark.parametrize("drift", ["SELECT 1", "DROP TABLE agent_spend_daily"])
def test_without_a_ledger_the_spend_is_that_of_todays_tasks(cli, forven, drift):
    forven.sql(drift)
    forven.sql("UPDATE agent_tasks SET cost_usd = 0.5, completed_at = '2026-12-25T00:00:01+00:00' WHERE id = 5")
    forven.sql("UPDATE agent_tasks SET cost_usd = 3 WHERE id = 1")
    assert cli.json("brain", "status")["spent_today_usd"] == 0.5
