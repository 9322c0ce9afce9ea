"""Requests recorded against a real Forven get its replies, but for the differences in docs/reference/http.md."""

import json
import re
from datetime import datetime, timedelta

import pytest

from forven_tui.core.times import parse_time
from tests.server.clients import OPERATOR_KEY, client_of
from tests.server.forven_twin import pass_our_gates, twin_of

#: Keys whose values may differ in any reply.
ANYWHERE = (
    r"approval\.actor|updated_by|mutated_by",  # the author follows from the keys
    r"^\.parent_version",  # Forven always says null
    r"strategy\.sharpe",  # from our own runs
    r"can_troubleshoot|linked_task\.(status|error)|linked_task_detail\.task\.",  # a task waits as pending
)
STAYS_PENDING = r"approval\.(status|decision|decided_at|updated_at|error)$"
OUR_VERSION = r"change_summary|history\[0\]\.(id|body_diff|created_by)"

#: For each recording, by the place of an exchange in it: the status that we give, or the keys that differ.
DIFFERENCES = {
    "approvals-errors-and-rest": {7: 400, 8: 400, 12: 409, 14: 405},
    "approvals-read": {9: r"valid_modes|off_allowlist|known_categories"},
    "approve-live-promotion": {3: r"items\[0\]\.(notes|evidence_task_id)"},
    "approve-live-promotion-lowercase": {},
    "approve-live-promotion-no-ceiling": {1: STAYS_PENDING},
    "approve-live-promotion-no-phrase": {1: STAYS_PENDING, 2: 200},
    "approve-other-types": {1: r"strategy\.stage$", 4: 400, 5: STAYS_PENDING},
    "approve-paper-promotion": {},
    "approve-paper-promotion-gate-fails": {1: STAYS_PENDING},
    "approve-skill-update": {2: OUR_VERSION, 3: OUR_VERSION},
    "approve-skill-update-skill-gone": {2: STAYS_PENDING},
    "auth": {6: r"checked_at", 7: 200},
    "brain-decisions-lessons": {
        7: r"^\.activity\[|attention\[0\]\.(title|detail)|blocked_tasks|tasks\[\d+\]\.(status|priority)",
        8: 200,
        9: 200,
        10: 201,
    },
    "brain-memory": {},
    "deny-live-promotion": {},
    "deny-other-types": {},
    "deny-paper-promotion": {},
    "deny-skill-update": {1: r"approval\.reason"},
    "health": dict.fromkeys((0, 1, 2), r"^\.(status|issues|checked_at)|details\.|mainnet_arming\."),
    "quant-skills-read": {},
    "quant-skills-write": {1: r"change_summary|metadata\.confidence", 2: OUR_VERSION, 9: r"total_archived"},
    "skills": {13: r"history|count"},
}


def mismatches(theirs, ours, path=""):
    """Where our reply lacks or changes something of Forven's. It may have more keys, and word a refusal anew."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key, value in theirs.items():
            yield from mismatches(value, ours.get(key, NotImplemented), f"{path}.{key}")
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from mismatches(*pair, f"{path}[{index}]")
    elif not is_same(theirs, ours):
        is_wording = path == ".detail" and isinstance(theirs, str) and isinstance(ours, str)
        if not is_wording:
            yield path, theirs, ours


def is_same(theirs, ours):
    if isinstance(theirs, str) and isinstance(ours, str) and parse_time(theirs) and parse_time(ours):
        return abs(parse_time(theirs) - parse_time(ours)) < timedelta(seconds=5)
    return ours == (pytest.approx(theirs) if isinstance(theirs, float) else theirs)


def test_every_recording_is_replayed(shared):
    assert {path.stem for path in (shared / "forven-api").glob("*.json")} == set(DIFFERENCES)


@pytest.mark.parametrize("name", DIFFERENCES)
def test_a_recording_of_forven_gets_the_same_replies(name, shared, forven_home, home, clock):
    recording = json.loads((shared / "forven-api" / f"{name}.json").read_text())
    clock.now = datetime.fromisoformat(recording["recorded_at"])
    bench = twin_of(forven_home, home, clock)
    if name.startswith("approve-"):
        pass_our_gates(bench, for_paper="gate-fails" not in name)
    with bench.lab as lab:
        usual = client_of(lab)
        if name.startswith(("approve-", "deny-", "approvals-errors")):
            usual = client_of(lab, {"FORVEN_OPERATOR_KEY": OPERATOR_KEY}, {"X-Operator-Key": OPERATOR_KEY})
        for place, exchange in enumerate(recording["exchanges"]):
            client = client_of(lab, exchange["server_env"]) if "server_env" in exchange else usual
            response = client.request(
                exchange["method"],
                exchange["path"],
                json=exchange["request_body"],
                headers=exchange.get("request_headers"),
            )
            check(exchange, response, DIFFERENCES[name].get(place))


def check(exchange, response, difference):
    asked = f"{exchange['method']} {exchange['path']}: {response.text[:300]}"
    if isinstance(difference, int):
        assert exchange["status"] != response.status_code == difference, asked
        return
    assert response.status_code == exchange["status"], asked
    reply = response.json() if "json" in exchange["content_type"] else response.text
    found = [each for each in mismatches(exchange["reply_body"], reply) if not re.search("|".join(ANYWHERE), each[0])]
    assert [each for each in found if not (difference and re.search(difference, each[0]))] == [], asked
    assert bool(found) == bool(difference), f"a listed difference is gone: {asked}"
