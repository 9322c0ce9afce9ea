"""Writes in attached mode, against a stand-in Forven on loopback that misbehaves on request."""

import os
import shutil
from dataclasses import replace

import pytest

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.errors import ConflictError, InvalidInputError, LabError, UnavailableError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.status import ApiWord
from forven_tui.forven.connection import OutcomeUnknownError, RefusedError
from forven_tui.lab.lab import open_lab
from tests.forven.fake_forven import FakeForven, Fault
from tests.forven.fixtures import API_KEY, OPERATOR_KEY, fingerprint
from tests.forven.other_requests import lose_walk_forward
from tests.forven.small_home import (
    DETHRONE,
    ROUTINE,
    SKILL_UPDATE,
    SKILLS,
    TASK,
    TO_LIVE,
    TO_PAPER,
    build_forven_home,
)
from tests.terminal import until

APPROVE = Decision(Verdict.APPROVE)
GO_LIVE = Decision(Verdict.APPROVE, confirm="GO LIVE", ceiling_usd=500)

#: Each kind of write, with the method that it is sent by.
WRITES = {
    "memory": ("PUT", lambda lab: lab.memory.set("New text.", Actor.UI)),
    "promote": ("POST", lambda lab: lab.hypotheses.promote(lab.hypotheses.get("h-002"), Actor.UI)),
    "dismiss": ("DELETE", lambda lab: lab.hypotheses.dismiss(lab.hypotheses.get("h-002"), Actor.UI)),
    "consolidate": ("POST", lambda lab: lab.consolidation.apply(lab.consolidation.preview(), Actor.UI)),
    "decide": ("POST", lambda lab: lab.approvals.decide(TO_PAPER, APPROVE, Actor.UI)),
    "pause": ("POST", lambda lab: lab.risk.set_paused(True, Actor.UI)),
}
each_write = pytest.mark.parametrize(("method", "write"), WRITES.values(), ids=WRITES)


@pytest.fixture
def attach(forven, clock):
    """Opens the served home with other values in the environment."""
    return lambda **changes: open_lab(forven.home, clock=clock, environ=os.environ | changes)


@pytest.fixture
def impatient(forven, attach):
    (forven.home / "forven-tui.toml").write_text("[forven]\nwrite_timeout_seconds = 0.1\n")
    with attach() as lab:
        yield lab


def stage_of(forven, strategy):
    return forven.sql("SELECT stage FROM strategies WHERE id = ?", strategy)[0][0]


@each_write
def test_every_request_carries_both_keys_and_no_origin(served, forven, method, write):
    write(served)
    assert [request.method for request in forven.writes] == [method]
    for request in forven.requests:
        assert (request.headers["x-api-key"], request.headers["x-operator-key"]) == (API_KEY, OPERATOR_KEY)
        assert not {"origin", "referer"} & request.headers.keys()


def test_a_keyless_forven_is_sent_no_keys(forven, attach):
    forven.api_key = forven.operator_key = None
    with attach(FORVEN_API_KEY="", FORVEN_OPERATOR_KEY="") as lab:
        assert lab.memory.set("Open.", Actor.UI).body == "Open."
    assert not any(name.startswith("x-") for request in forven.requests for name in request.headers)


@pytest.mark.parametrize("name", ["FORVEN_API_KEY", "FORVEN_OPERATOR_KEY"])
@pytest.mark.parametrize("value", ["", "a-wrong-key"])
def test_a_missing_or_wrong_key_is_named(forven, attach, name, value):
    with attach(**{name: value}) as lab:
        with pytest.raises(UnavailableError, match=name) as refusal:
            lab.approvals.decide(TO_PAPER, APPROVE, Actor.UI)
        assert lab.actions.last_api_state.word is ApiWord.KEYS_REFUSED
        assert lab.why_not(Action.DECIDE) == str(refusal.value)
    assert forven.writes == []


def test_a_forven_with_only_an_api_key_is_explained(served, forven):
    forven.operator_key = None
    assert "Restart Forven with both" in served.actions.api_state().detail


def test_a_key_that_the_server_echoes_is_not_shown(served, forven):
    forven.faults.append(Fault("PUT", 401, {"detail": f"{API_KEY} and {OPERATOR_KEY} are revoked"}))
    with pytest.raises(UnavailableError, match=r"\[key\] and \[key\] are revoked"):
        served.memory.set("New text.", Actor.UI)


@each_write
@pytest.mark.parametrize(
    ("status", "reply", "error", "words"),
    [
        (401, {"detail": "Invalid or missing operator key"}, UnavailableError, "FORVEN_OPERATOR_KEY"),
        (409, {"detail": "not open"}, ConflictError, "not open"),
        (422, {"detail": [{"loc": ["body", "actor"], "msg": "Too long"}]}, RefusedError, "actor: Too long"),
        (429, "slow down", UnavailableError, "too many requests"),
        (500, "Internal Server Error", OutcomeUnknownError, "status 500"),
        (307, "", UnavailableError, "redirects"),
        (200, "<html>", OutcomeUnknownError, "not Forven's"),
        (200, {"ok": True}, UnavailableError, "this home has not changed"),
    ],
)
def test_a_failed_write_is_explained_and_never_repeated(served, forven, method, write, status, reply, error, words):
    forven.faults.append(Fault(method, status, reply))
    with pytest.raises(error, match=words):
        write(served)
    assert len(forven.writes) == 1


@each_write
def test_a_timeout_says_that_the_write_may_still_happen(impatient, forven, method, write):
    forven.faults.append(Fault(method))
    with pytest.raises(OutcomeUnknownError, match=r"did not answer within 0.1 s.*still may"):
        write(impatient)
    assert len(until(lambda: forven.writes, "the request to be read")) == 1


@each_write
def test_a_write_that_took_effect_is_a_success_whatever_the_reply(served, forven, method, write):
    forven.faults.append(Fault(method, 502, "Bad Gateway", applies=True))
    assert getattr(write(served), "applied", True)


@each_write
def test_with_the_api_down_writes_are_refused_and_reading_goes_on(served, forven, method, write):
    forven.stop()
    with pytest.raises(UnavailableError, match="cannot be reached"):
        write(served)
    assert served.actions.last_api_state.word is ApiWord.DOWN
    assert served.approvals.pending_count() == 7


def test_a_write_is_tried_again_once_the_api_is_back(served, forven):
    forven.faults.append(Fault("GET", 500, "starting"))
    assert served.actions.api_state().word is ApiWord.FAILING
    assert served.approvals.decide(TO_PAPER, APPROVE, Actor.UI).applied
    assert served.actions.last_api_state.word is ApiWord.OK


@each_write
def test_another_homes_api_is_sent_no_write(attach, tmp_path, clock, method, write):
    clock.advance(hours=1)
    other = FakeForven(build_forven_home(tmp_path / "other", clock()), clock)
    with other, attach(FORVEN_API_URL=other.url) as lab:
        with pytest.raises(UnavailableError, match="serves another home"):
            write(lab)
        assert lab.actions.last_api_state.word is ApiWord.OTHER_HOME
    assert other.writes == []


def test_a_copy_with_the_same_memory_is_told_apart_by_the_record(forven, attach, tmp_path, clock):
    other = FakeForven(shutil.copytree(forven.home, tmp_path / "copy"), clock)
    other.sql("UPDATE approvals SET target_id = 'S00003' WHERE id = ?", TO_PAPER)
    with other, attach(FORVEN_API_URL=other.url) as lab, pytest.raises(UnavailableError, match="its approval 5"):
        lab.approvals.decide(TO_PAPER, APPROVE, Actor.UI)
    assert other.writes == []


@pytest.mark.parametrize("address", ["off", "ftp://127.0.0.1", "http://user:secret@127.0.0.1", "http://127.0.0.1:x"])
def test_an_unusable_address_is_known_without_asking(attach, address):
    with attach(FORVEN_API_URL=address) as lab:
        assert "FORVEN_API_URL" in lab.why_not(Action.SAVE_MEMORY)
        assert "secret" not in lab.why_not(Action.SAVE_MEMORY)


def test_going_live_sends_the_phrase_and_the_ceiling(served, forven):
    result = served.approvals.decide(TO_LIVE, replace(GO_LIVE, confirm=" go live ", note="Small."), Actor.UI)
    assert result.message == "Approval 7 approved. S00001 moved to live."
    assert forven.writes[0].body == {
        "actor": "forven-tui",
        "feedback": "Small.",
        "confirm": "GO LIVE",
        "live_notional_ceiling_usd": 500,
    }


@pytest.mark.parametrize(
    "change",
    [{"confirm": None}, {"confirm": "GO"}, *({"ceiling_usd": each} for each in (None, 0, -5, float("nan"), 1e99))],
)
def test_a_bad_phrase_or_ceiling_never_reaches_forven(served, forven, change):
    with pytest.raises(InvalidInputError):
        served.approvals.decide(TO_LIVE, replace(GO_LIVE, **change), Actor.UI)
    assert forven.requests == []


def test_approved_but_did_not_move(served, forven):
    forven.before_write = lambda: lose_walk_forward(forven)
    result = served.approvals.decide(TO_PAPER, APPROVE, Actor.UI)
    assert (result.applied, result.approval.status, stage_of(forven, "S00002")) == (False, "approved", "gauntlet")
    assert "approved, but the strategy did not move: Promotion blocked after approval" in result.message


def test_approved_with_no_move_and_no_error_is_not_called_a_success(served, forven):
    forven.sql("CREATE TRIGGER stuck BEFORE UPDATE ON strategies BEGIN SELECT raise(IGNORE); END")
    result = served.approvals.decide(TO_PAPER, APPROVE, Actor.UI)
    assert not result.applied
    assert result.message == "Approval 5 approved, but the strategy did not move. Forven gave no cause."


@pytest.mark.parametrize("theirs", ["approved", "denied"])
def test_of_two_operators_the_slower_is_told_who_won(served, forven, theirs):
    mark = "UPDATE approvals SET status = ?, actor = 'web' WHERE id = ?"
    forven.before_write = lambda: forven.sql(mark, theirs, TO_PAPER)
    with pytest.raises(ConflictError, match=f"already {theirs} by web"):
        served.approvals.decide(TO_PAPER, APPROVE, Actor.UI)


def test_an_approval_is_not_used_up_on_a_strategy_that_has_moved(served, forven):
    forven.sql("UPDATE strategies SET stage = 'archived' WHERE id = 'S00002'")
    with pytest.raises(ConflictError, match="has moved to archived"):
        served.approvals.decide(TO_PAPER, APPROVE, Actor.UI)
    assert forven.writes == []


@pytest.mark.parametrize(
    ("approval", "verdict", "message"),
    [
        (DETHRONE, Verdict.APPROVE, "Approval 3 approved. S00003 moved to archived."),
        (DETHRONE, Verdict.DENY, "Approval 3 denied. Forven will not ask again before 2026-12-26 08:12 UTC."),
        (TASK, Verdict.APPROVE, "Approval 4 approved. T00005 is pending."),
        (TASK, Verdict.COMPLETE, "Approval 4 marked as done by hand."),
        (TO_LIVE, Verdict.DENY, "Approval 7 denied."),
        (TO_LIVE, Verdict.REVISE, "Approval 7 sent back."),
        (SKILL_UPDATE, Verdict.APPROVE, f"Approval 6 approved. {SKILLS[0][0]} is now at version 2."),
        (ROUTINE, Verdict.APPROVE, "Approval 8 approved."),
        (TASK, Verdict.DENY, "Approval 4 denied. T00005 is failed."),
    ],
)
def test_each_type_reports_what_happened(served, approval, verdict, message):
    result = served.approvals.decide(approval, Decision(verdict), Actor.UI)
    assert (result.applied, result.message) == (True, message)


@pytest.mark.parametrize("file_name", ["SKILL.md", "skill.md"])
def test_a_promotion_that_would_overwrite_a_skill_is_not_sent(served, forven, file_name):
    folder = served.store.skills_folder / "indicator-slow-macd"
    (folder / "SKILL.md").rename(folder / file_name)
    with pytest.raises(ConflictError, match="would overwrite the skill indicator-slow-macd"):
        served.hypotheses.promote(served.hypotheses.get("h-003"), Actor.UI)
    assert forven.writes == []


@pytest.mark.parametrize(
    "write",
    [
        lambda lab: lab.skills.archive(SKILLS[0][0], Actor.UI),
        lambda lab: lab.approvals.propose_skill_update(SKILLS[0][0], Actor.AGENT, description="New."),
        lambda lab: lab.approvals.withdraw("S00001", "no reason"),
    ],
)
def test_other_writes_say_why_they_are_unavailable(served, forven, write):
    with pytest.raises(UnavailableError, match="Forven home"):
        write(served)
    assert forven.requests == []


def test_we_change_not_a_byte_of_the_home(forven, attach, clock):
    """The server takes every write and applies none, so any change would be ours."""
    before = fingerprint(forven.home)
    clock.advance(days=4)
    with attach() as lab:
        lab.skills.refresh()
        lab.approvals.expire_overdue()
        for approval in lab.approvals.listing.rows():
            lab.approval_evidence.gather(approval)
        for method, write in WRITES.values():
            forven.faults.append(Fault(method, 200, {"ok": True}))
            with pytest.raises(LabError):
                write(lab)
    assert len(forven.writes) == len(WRITES)
    assert fingerprint(forven.home) == before
