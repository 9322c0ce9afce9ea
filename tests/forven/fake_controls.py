"""The stand-in's safety controls, and its totals of trades.

The emergency halt and the change of mode were never recorded, so they give only the keys that are known.
"""

import json

from tests.forven.fake_state import FakeState, RefusalError
from tests.forven.small_home import insert

UNCONFIRMED = {"ok": False, "error": "confirm must be true"}


def _stored(forven: FakeState, key: str) -> dict:
    return json.loads((forven.row("SELECT value FROM kv WHERE key = ?", key) or {"value": "{}"})["value"])


def _change(forven: FakeState, key: str, **changes: object) -> dict:
    insert(forven.db, "kv", key=key, value=(value := _stored(forven, key) | changes))
    return value


def pause(forven: FakeState, verb: str) -> dict:
    return {"ok": True, "paused": _change(forven, "system_state", paused=verb == "stop")["paused"]}


def mode(forven: FakeState) -> dict:
    state = _stored(forven, "system_state")
    implied = "semi_auto" if state.get("generation_paused") else "auto"
    has_flags = {"paused", "generation_paused"} & state.keys()
    held = forven.row("SELECT count(*) AS tasks FROM agent_tasks WHERE status = 'paused_manual'")["tasks"]
    return {
        "ok": True,
        "system_mode": state.get("system_mode") or (implied if has_flags else "manual"),
        "system_mode_at": state.get("system_mode_at"),
        "paused": bool(state.get("paused")),
        "generation_paused": bool(state.get("generation_paused")),
        "paused_manual_counts": {"agent_tasks": held, "brain_tasks": 0, "total": held},
    }


def set_mode(forven: FakeState, body: dict) -> dict:
    if (wanted := body.get("mode")) not in ("manual", "semi_auto", "auto"):
        raise RefusalError(400, "Unknown mode")
    when = forven.now.isoformat()
    _change(forven, "system_state", system_mode=wanted, system_mode_at=when, generation_paused=wanted != "auto")
    return mode(forven)


def reset(forven: FakeState, body: dict) -> dict:
    if body.get("confirm") is not True:
        return UNCONFIRMED
    released = {"kill_switch_active": False, "kill_switch_triggered_at": None}
    state = _change(forven, "risk_state", **released, daily_loss_halt=False, daily_loss_halt_date=None)
    return {"ok": True, "high_water_mark": state.get("high_water_mark"), "equity": state.get("last_equity")}


def toggle(forven: FakeState, body: dict) -> dict:
    insert(forven.db, "kv", key="kill_switch_enabled", value=json.dumps(body["enabled"]))
    return {"ok": True, "kill_switch_enabled": body["enabled"]}


def halt(forven: FakeState, body: dict) -> dict:
    if body.get("confirm") is not True:
        return UNCONFIRMED
    pause(forven, "stop")
    closing = "UPDATE trades SET status = 'CLOSED', closed_at = ? WHERE status = 'OPEN'"
    return {"ok": True, "closed": forven.db.execute(closing, [forven.second]).rowcount, "system_paused": True}


def trade_stats(forven: FakeState) -> dict:
    rows = forven.db.execute("SELECT status, entry_price, size, pnl_usd FROM trades").fetchall()
    statuses = [row["status"] for row in rows]
    results = [row["pnl_usd"] for row in rows if row["status"] == "CLOSED" and row["pnl_usd"]]
    wins, losses = [each for each in results if each > 0], [each for each in results if each < 0]

    def ratio(top: float, bottom: float) -> float | None:
        return top / bottom if bottom else None

    return {
        "total": len(rows),
        **{f"{status.lower()}_count": statuses.count(status) for status in ("OPEN", "CLOSED", "FAILED")},
        "open_exposure": sum((row["entry_price"] or 0) * (row["size"] or 0) for row in rows if row["status"] == "OPEN"),
        "net_pnl": sum(results),
        "gross_profit": sum(wins),
        "gross_loss": sum(losses),
        "wins": len(wins),
        "losses": len(losses),
        "decided": len(results),
        "win_rate": ratio(len(wins), len(results)),
        "profit_factor": ratio(sum(wins), -sum(losses)),
        "avg_win": ratio(sum(wins), len(wins)),
        "avg_loss": ratio(sum(losses), len(losses)),
        "expectancy": ratio(sum(results), len(results)),
        "best": max(results, default=None),
        "worst": min(results, default=None),
    }


ROUTES = [
    ("POST", "/api/system/(stop|start)", pause, False),
    ("GET", "/api/system/mode", mode, False),
    ("POST", "/api/system/mode", set_mode, True),
    ("POST", "/api/kill-switch/reset", reset, True),
    ("POST", "/api/kill-switch/toggle", toggle, True),
    ("POST", "/api/emergency-halt", halt, True),
    ("GET", "/api/trades/stats", trade_stats, False),
]
