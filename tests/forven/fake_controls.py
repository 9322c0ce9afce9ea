"""The stand-in's safety controls."""

import json

from tests.forven.fake_state import FakeState


def pause(forven: FakeState, verb: str) -> dict:
    stored = forven.row("SELECT value FROM kv WHERE key = 'system_state'") or {"value": "{}"}
    state = json.loads(stored["value"]) | {"paused": verb == "stop"}
    forven.db.execute("INSERT OR REPLACE INTO kv (key, value) VALUES ('system_state', ?)", [json.dumps(state)])
    return {"ok": True, "paused": state["paused"]}


ROUTES = [
    ("POST", "/api/system/(stop|start)", pause, False),
]
