"""The stand-in is only worth testing against if it answers as Forven was recorded answering."""

import json
from datetime import datetime

import httpx
import pytest

from tests.forven.fake_forven import FakeForven

RECORDINGS = [
    *("auth", "brain-memory", "quant-skills-write", "skills", "approvals-errors-and-rest"),
    *("approve-skill-update", "approve-skill-update-skill-gone", "approve-other-types"),
    *("approve-paper-promotion", "approve-paper-promotion-gate-fails", "approve-live-promotion"),
    *(f"approve-live-promotion-{case}" for case in ("lowercase", "no-ceiling", "no-phrase")),
    *("deny-skill-update", "deny-paper-promotion", "deny-live-promotion", "deny-other-types"),
]
# Routes that the product never calls, and the stand-in leaves out.
UNUSED = ("history", "outcomes", "section", "diff", "declining", "health/status")
UNUSED += ("bulk-approve", "handoff", "troubleshoot", "modes")
CLOCK_READINGS = {"updated_at", "decided_at", "cooldown_until"}


def assert_agrees(ours, recorded):
    """Everything the stand-in says is in the recording, which may say more."""
    if isinstance(ours, dict):
        for key in ours.keys() - CLOCK_READINGS:
            assert_agrees(ours[key], recorded[key])
    elif isinstance(ours, list):
        for pair in zip(ours, recorded, strict=True):
            assert_agrees(*pair)
    elif isinstance(ours, str):
        assert recorded.lower() == ours.lower() or (ours.startswith("going live") and recorded.startswith(ours))
    else:
        assert ours == recorded


@pytest.mark.parametrize("name", RECORDINGS)
def test_answers_as_recorded(shared, forven_home, name):
    recording = json.loads((shared / "forven-api" / f"{name}.json").read_text())
    exchanges = [e for e in recording["exchanges"] if not any(u in e["path"] for u in UNUSED)]
    assert exchanges
    now = datetime.fromisoformat(recording["recorded_at"])
    with FakeForven(forven_home, lambda: now) as forven, httpx.Client(trust_env=False) as client:
        if name.endswith("gate-fails"):
            forven.sql("DELETE FROM backtest_results WHERE result_type = 'walk_forward'")
        for exchange in exchanges:
            server = exchange.get("server_env", {})
            forven.api_key = server.get("FORVEN_API_KEY")
            forven.operator_key = server.get("FORVEN_OPERATOR_KEY")
            forven.auth_required = "FORVEN_AUTH_REQUIRED" in server
            reply = client.request(
                exchange["method"],
                forven.url + exchange["path"],
                json=exchange["request_body"],
                headers=exchange.get("request_headers"),
            )
            assert reply.status_code == exchange["status"], exchange["path"]
            is_json = exchange["content_type"] == "application/json"
            assert_agrees(reply.json() if is_json else reply.text, exchange["reply_body"])
