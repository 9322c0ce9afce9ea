"""No approval is used up in vain, and what a decision did is read back from its subject."""

import json
import os

import pytest

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.errors import ConflictError, UnavailableError
from forven_tui.core.permissions import Action, Actor
from forven_tui.lab.lab import open_lab
from tests.forven.fake_forven import FakeForven, Fault
from tests.forven.other_requests import CHAMPIONS, IDEA, ask, ask_to_archive_an_idea, keep_routines, lose_walk_forward
from tests.forven.small_home import DETHRONE, ROUTINE, TASK, TO_LIVE, TO_PAPER

APPROVE, DENY, REVISE = Verdict.APPROVE, Verdict.DENY, Verdict.REVISE
OWN_APPROVAL = {"reason": "Needs approval", "action": {"key": "review_approval", "label": "Review it"}}
TOO_FEW = {"reason": "Too few trades.", "action": {"key": "wait", "label": "Let it trade"}}


def decide(lab, approval, verdict=APPROVE):
    return lab.approvals.decide(approval, Decision(verdict, confirm="GO LIVE", ceiling_usd=500), Actor.UI)


def explain_with(forven, status, reply):
    usual = forven.answer
    forven.answer = lambda request: (status, reply) if request.path.endswith("/explain") else usual(request)


def not_promotable(**more):
    said = {"id": "S00002", "status": "awaiting_operator", "promotable": False, "blockers": []}
    return {"strategy": said | {"pending_approval": {"id": TO_PAPER}} | more}


@pytest.mark.parametrize("approval", [TO_PAPER, TO_LIVE])
def test_a_promotion_that_forven_would_refuse_is_not_sent(served, forven, approval):
    lose_walk_forward(forven)
    with pytest.raises(ConflictError) as refusal:
        decide(served, approval)
    assert str(refusal.value).endswith(
        f": Gauntlet missing required verdict tests: walk_forward. Nothing was sent, and approval {approval} is still "
        "open. Forven advises: Run the validation suite."
    )
    assert (forven.writes, served.approvals.get(approval).is_open) == ([], True)


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ({"blockers": [OWN_APPROVAL, TOO_FEW, TOO_FEW]}, "S00002: Too few trades. Nothing.*advises: Let it trade"),
        ({"gate_reason": "Five strategies are live"}, "Five strategies are live"),
        ({"blockers": [OWN_APPROVAL], "pending_approval": {"id": 99}}, "waits for another approval"),
        ({"blockers": [7, {"code": "s00152_reject"}]}, "s00152 reject"),
        ({"blockers": None}, "Forven gives no reason"),
    ],
)
def test_any_reason_but_this_approval_holds_it_back(served, forven, said, reason):
    explain_with(forven, 200, not_promotable(**said))
    with pytest.raises(ConflictError, match=reason):
        decide(served, TO_PAPER)
    assert forven.writes == []


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (200, not_promotable(blockers=[OWN_APPROVAL])),
        (200, not_promotable(gate_reason="Operator approval required")),
        (404, {"detail": "Not Found"}),
    ],
)
def test_it_is_sent_if_only_this_approval_is_awaited_or_the_build_cannot_explain(served, forven, status, reply):
    explain_with(forven, status, reply)
    assert decide(served, TO_PAPER).applied


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (500, "Internal Server Error"),
        (422, {"detail": "no"}),
        (200, "<html>"),
        (200, {"ok": False}),
        (200, not_promotable(promotable=None)),
        (200, not_promotable(promotable="false")),
        (200, not_promotable(promotable=True, id="S00003")),
    ],
)
def test_without_an_answer_only_approving_a_promotion_waits(served, forven, status, reply):
    explain_with(forven, status, reply)
    with pytest.raises(UnavailableError, match=r"did not say whether S00002 passes.*approval 5 is still open"):
        decide(served, TO_PAPER)
    assert (forven.writes, served.why_not(Action.DECIDE)) == ([], None)
    for approval, verdict in ((TO_PAPER, DENY), (TO_LIVE, REVISE), (DETHRONE, APPROVE)):
        assert decide(served, approval, verdict).applied


def test_forvens_recorded_explanations_are_understood(shared, forven_home, clock):
    recorded = json.loads((shared / "forven-backtests/replies/explain-pipeline.json").read_text())["body"]
    said = {each["id"]: each for each in recorded["strategies"]}
    with (
        FakeForven(forven_home, clock) as forven,
        open_lab(forven_home, clock=clock, environ=os.environ | {"FORVEN_API_URL": forven.url}) as lab,
    ):
        # S00015 also reads `awaiting_operator`, but fails a gate.
        explain_with(forven, 200, {"strategy": said["S00015"] | {"id": "S00014", "pending_approval": {"id": 25}}})
        with pytest.raises(ConflictError, match="would refuse S00014"):
            decide(lab, 25)
        explain_with(forven, 200, {"strategy": said["S00014"]})
        assert decide(lab, 25).applied


def test_a_routine_whose_name_is_taken_is_not_sent(served, forven):
    keep_routines(forven, "friday-review")
    [warning] = served.approval_evidence.gather(served.approvals.get(ROUTINE)).warnings
    assert warning.startswith("Forven already has a routine named friday-review.")
    with pytest.raises(ConflictError, match=r"already has a routine named friday-review. Nothing was sent"):
        decide(served, ROUTINE)
    assert forven.writes == []
    assert decide(served, ROUTINE, DENY).applied


def test_a_name_taken_at_the_last_moment_uses_the_approval_up(served, forven):
    keep_routines(forven)
    forven.before_write = lambda: keep_routines(forven, "friday-review")
    result = decide(served, ROUTINE)
    assert (result.applied, result.approval.status) == (False, "approved")
    assert result.message == (
        "Approval 8 approved, but the routine was not created: A routine named 'friday-review' exists already. "
        "The approval is used up; put it right in Forven."
    )
    assert "created nothing" in served.approval_evidence.gather(result.approval).warnings[0]


def test_a_new_routine_is_looked_for(served, forven):
    keep_routines(forven, "monday-review")
    result = decide(served, ROUTINE)
    assert result.message == "Approval 8 approved. The routine friday-review was created."
    assert served.approval_evidence.gather(result.approval).warnings == ()


@pytest.mark.parametrize("actor", ["web", "forven-tui"])
@pytest.mark.parametrize("approval", [ROUTINE, TO_LIVE])
def test_a_409_after_anothers_approval_is_not_taken_for_ours(served, forven, approval, actor):
    mark = "UPDATE approvals SET status = 'approved', actor = ? WHERE id = ?"
    forven.before_write = lambda: forven.sql(mark, actor, approval)
    with pytest.raises(
        ConflictError, match=r"already approved by .* not recorded. Forven says: .*could not transition"
    ):
        decide(served, approval)


@pytest.mark.parametrize("verdict", [APPROVE, DENY, REVISE])
def test_a_409_that_changed_nothing_says_so(served, forven, verdict):
    forven.faults.append(Fault("POST", 409, {"detail": "The pipeline is locked"}))
    with pytest.raises(ConflictError, match=r"The pipeline is locked. Approval 4 is still open"):
        decide(served, TASK, verdict)


def test_a_task_that_is_sent_back_stays_blocked(cli, forven):
    stays = "stays blocked, with no open approval."
    assert f"T00005 {stays}" in cli("approvals", "show", TASK).output
    assert cli("approvals", "revise", TASK).output == f"Approval 4 sent back. T00005 {stays}\n"
    assert f"It {stays}" in cli("approvals", "show", TASK).output
    forven.sql("UPDATE agent_tasks SET status = 'cancelled'")
    assert stays not in cli("approvals", "show", TASK).output


@pytest.mark.parametrize("target_type", ["crucible", "strategy"])
def test_an_idea_is_shown_with_its_payload_and_each_consequence(cli, forven, target_type):
    approval = ask_to_archive_an_idea(forven, target_type)
    shown = " ".join(cli("approvals", "show", approval).output.split())
    for phrase in (
        f"Approving archives the trading idea {IDEA} and removes its protection.",
        "protects it again",
        "The idea stays contested.",
        "Idea H00007 Funding squeezes [/USDT] Now proven, active and contested Thesis Crowded shorts unwind.",
        "Markets BTC, ETH, 4h Tried as S00004 and S00003",
        '"new_evidence": { "failed": 2 }',
    ):
        assert phrase in shown
    assert "UNKNOWN" not in shown
    assert cli.json("approvals", "show", approval)["evidence"]["idea"]["protection_status"] == "contested"


@pytest.mark.parametrize(
    ("verdict", "state"),
    [(APPROVE, "archived and unprotected"), (DENY, "active and protected"), (REVISE, "active and contested")],
)
def test_the_idea_is_read_again(served, forven, verdict, state):
    result = decide(served, ask_to_archive_an_idea(forven), verdict)
    assert (result.applied, result.message) == (True, f"Approval 9 {verdict.past}. The idea H00007 is {state}.")


@pytest.mark.parametrize("verdict", [APPROVE, DENY])
def test_an_idea_that_did_not_change_is_no_success(served, forven, verdict):
    approval = ask_to_archive_an_idea(forven)
    forven.sql("CREATE TRIGGER stuck BEFORE UPDATE ON hypotheses BEGIN SELECT raise(IGNORE); END")
    result = decide(served, approval, verdict)
    assert not result.applied
    assert "but the idea H00007 is active and contested" in result.message


@pytest.mark.parametrize("loss", ["DELETE FROM hypotheses", "DROP TABLE hypotheses"])
def test_an_idea_that_is_gone_can_only_be_refused(served, forven, loss):
    approval = ask_to_archive_an_idea(forven)
    forven.sql(loss)
    assert "The idea is UNKNOWN" in served.approval_evidence.gather(served.approvals.get(approval)).warnings[0]
    with pytest.raises(ConflictError, match="is gone or cannot be read"):
        decide(served, approval)
    assert decide(served, approval, DENY).applied


def test_champions_are_listed_and_installed(cli, forven):
    approval = ask(forven, "regime_champion_promotion", "model_version", "mv-12", CHAMPIONS)
    shown = cli("approvals", "show", approval).output
    for phrase in ("champions of model version mv-12", "TREND_UP: S00003 → S00001", "HIGH_VOL: none → S00002"):
        assert phrase in shown
    assert "cannot be checked from here" in cli("approvals", "approve", approval).output


@pytest.mark.parametrize("payload", [None, {}, CHAMPIONS | {"container_payloads": []}, {"champion_changes": 3}])
def test_no_champions_are_not_sent(served, forven, payload):
    approval = ask(forven, "regime_champion_promotion", "model_version", "mv-12", payload)
    evidence = served.approval_evidence.gather(served.approvals.get(approval))
    assert "no champion to install" in evidence.warnings[0]
    assert evidence.record_facts(served.clock())
    with pytest.raises(ConflictError, match=r"no champion to install. Nothing was sent"):
        decide(served, approval)
    assert forven.writes == []


def test_advice_to_go_live_moves_nothing_and_needs_no_phrase(cli, forven):
    advice = {"proposed_arm_usd": 1250, "risk_multiplier": 0.5, "reasons": ["Steady", "Liquid"], "evidence": {"n": 12}}
    approval = ask(forven, "strategy_live_graduation_recommendation", "strategy", "S00001", {"recommendation": advice})
    forven.sql("UPDATE approvals SET requested_status = 'live_graduated' WHERE id = ?", approval)
    lose_walk_forward(forven)
    shown = cli("approvals", "show", approval).output
    for phrase in ("S00001 does not go live", "1,250.00 USD, 0.5 times the risk", "Steady; Liquid", '"n": 12'):
        assert phrase in shown
    assert "it does not take S00001 live" in cli("approvals", "approve", approval).output
    assert forven.writes[0].body == {"actor": "forven-tui"}
