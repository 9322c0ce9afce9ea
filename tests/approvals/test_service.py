"""The queue in a standalone lab. What the brain does with a decision is tested with the brain."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from forven_tui.approvals.rules import ApprovalRequest, ApprovalType, Decision, NotAppliedError, Verdict
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from tests.builders import write_skill

SKILL = "indicator-rsi-1h"
APPROVE, DENY = Decision(Verdict.APPROVE), Decision(Verdict.DENY, "No.")


@pytest.fixture
def skill_file(lab):
    return write_skill(lab.home, SKILL, 0.7123, sample_size=14)


@pytest.fixture
def propose(lab, skill_file):
    def queue(line="Exits at the middle band", **more):
        return lab.approvals.propose_skill_update(SKILL, Actor.AGENT, add_what_works=[line], **more)

    return queue


def promotion(target="S00001", stage="paper", evidence="a"):
    return ApprovalRequest(ApprovalType.PROMOTION, target, stage, evidence_key=evidence)


def test_a_proposal_changes_nothing_until_it_is_approved(lab, skill_file, propose):
    before = skill_file.read_text()
    proposal = propose(description="Fading RSI pays in ranges.", rationale="Two survivors did this.")
    assert (proposal.requester, proposal.payload["current_version"]) == ("agent", 1)
    assert skill_file.read_text() == before

    result = lab.approvals.decide(proposal.id, APPROVE, Actor.UI, proposal.revision)

    assert result.message == f"Approval 1 approved. {SKILL} is now at version 2."
    text = skill_file.read_text()
    assert "description: Fading RSI pays in ranges." in text
    assert "- Waiting for the bar to close\n- Exits at the middle band\n" in text
    row, latest = lab.skills.row(SKILL), lab.skills.history(SKILL)[0]
    assert (row.confidence, row.sample_size, row.version) == (0.7123, 14, 2)
    assert (latest.change_summary, latest.created_by) == ("Reworded by approval 1: Two survivors did this.", "ui")
    assert "+- Exits at the middle band" in latest.diff


def test_rewording_keeps_what_a_person_added_since(lab, skill_file, propose):
    proposal = propose()
    skill_file.write_text(skill_file.read_text() + "\n## My notes\nCheck the spread first.\n")
    lab.approvals.decide(proposal.id, APPROVE, Actor.UI)
    assert "## My notes\nCheck the spread first." in skill_file.read_text()
    assert "Exits at the middle band" in skill_file.read_text()


def test_a_proposal_for_an_older_version_says_so_and_both_land(lab, skill_file, propose):
    first, second = propose("One"), propose("Two")
    lab.approvals.decide(first.id, APPROVE, Actor.UI)
    evidence = lab.approval_evidence.gather(second)
    assert "proposed for version 1, and the skill is now at version 2" in evidence.warnings[0]
    assert "\n   One\n+  Two\n" in evidence.diff
    lab.approvals.decide(second.id, APPROVE, Actor.UI)
    assert "- One\n- Two\n" in skill_file.read_text()


def test_a_decision_that_cannot_be_applied_stays_pending_with_the_reason(lab, propose):
    proposal = propose()
    lab.skills.archive(SKILL, Actor.UI)
    with pytest.raises(NotAppliedError, match=r"still pending.*archived"):
        lab.approvals.decide(proposal.id, APPROVE, Actor.UI)
    waiting = lab.approvals.get(proposal.id)
    assert (waiting.is_open, waiting.decided_at, "archived" in waiting.error) == (True, None, True)

    lab.skills.restore(SKILL, Actor.UI)
    assert lab.approvals.decide(proposal.id, APPROVE, Actor.UI, proposal.revision).approval.error is None


@pytest.mark.parametrize(
    ("skill", "fields", "error"),
    [
        ("nothing-here", {"description": "New."}, NotFoundError),
        ("../..", {"description": "New."}, NotFoundError),
        (SKILL, {}, ConflictError),
        (SKILL, {"add_what_works": ["Waiting for the bar to close"]}, ConflictError),
        (SKILL, {"description": "x" * 1025}, InvalidInputError),
        (SKILL, {"description": "\x1b[31mred"}, InvalidInputError),
        (SKILL, {"add_what_works": map(str, range(21))}, InvalidInputError),
    ],
)
def test_a_useless_proposal_is_not_queued(lab, skill_file, skill, fields, error):
    with pytest.raises(error):
        lab.approvals.propose_skill_update(skill, Actor.AGENT, **fields)
    assert lab.approvals.pending_count() == 0


def test_the_same_proposal_is_queued_once_and_not_again_after_a_denial(lab, propose):
    assert propose().id == propose().id == 1
    lab.approvals.decide(1, DENY, Actor.UI)
    with pytest.raises(ConflictError, match="already refused"):
        propose()
    assert propose("Something else").id == 2


def test_sending_back_needs_a_note_and_makes_it_a_task(lab, propose):
    proposal = propose()
    with pytest.raises(InvalidInputError, match="needs a note"):
        lab.approvals.decide(proposal.id, Decision(Verdict.REVISE, "  "), Actor.UI)
    lab.approvals.decide(proposal.id, Decision(Verdict.REVISE, "Name the timeframe."), Actor.UI)
    [task] = lab.tasks.listing.rows()
    assert "Name the timeframe." in task.description


@pytest.mark.parametrize("actor", [actor for actor in Actor if not actor.is_operator])
def test_only_an_operator_decides(lab, propose, actor):
    with pytest.raises(ForbiddenError):
        lab.approvals.decide(propose().id, APPROVE, actor)
    assert lab.approvals.pending_count() == 1


def test_going_live_is_never_recorded_as_automatic(lab):
    with pytest.raises(ForbiddenError):
        lab.approvals.record_automatic(promotion(stage="live_graduated"))
    assert lab.approvals.listing.count() == 0


def test_of_operators_deciding_at_once_one_wins_and_the_others_are_told(lab, skill_file, propose, clock):
    proposals = [propose(f"Line {number}") for number in range(6)]
    together = threading.Barrier(4)

    def operate(decision):
        told = []
        with open_lab(lab.home, clock=clock) as own:
            for proposal in proposals:
                together.wait(30)
                try:
                    told.append(own.approvals.decide(proposal.id, decision, Actor.USER).approval.status)
                except ConflictError as loss:
                    told.append(str(loss))
        return told

    with ThreadPoolExecutor(4) as pool:
        answers = list(zip(*pool.map(operate, [APPROVE, DENY, APPROVE, DENY]), strict=True))

    statuses = [lab.approvals.get(proposal.id).status for proposal in proposals]
    for number, (status, told) in enumerate(zip(statuses, answers, strict=True)):
        lost = f"Approval {number + 1} was already {status} by operator. Your decision was not recorded."
        assert sorted(told) == sorted([status, lost, lost, lost])
        assert skill_file.read_text().count(f"- Line {number}\n") == (status == "approved")
    assert lab.skills.row(SKILL).version == 1 + statuses.count("approved")


def test_a_request_expires_at_72_hours_and_can_be_asked_again(lab, clock):
    asked = lab.approvals.request(promotion(), Actor.BRAIN)
    clock.advance(hours=72, seconds=-1)
    assert lab.approvals.expire_overdue() == []
    clock.advance(seconds=1)
    assert lab.approvals.expire_overdue() == [asked.id]
    assert (lab.approvals.get(asked.id).status, lab.approvals.last_decided_at()) == ("expired", None)
    assert lab.approvals.request(promotion(), Actor.BRAIN).id == 2


def test_an_overdue_request_cannot_be_approved_though_nothing_has_expired_it(lab, skill_file, propose, clock):
    proposal, before = propose(), skill_file.read_text()
    clock.advance(hours=72)
    with pytest.raises(ConflictError, match="has expired"):
        lab.approvals.decide(proposal.id, APPROVE, Actor.UI)
    assert skill_file.read_text() == before


def test_asking_again_replaces_an_overdue_request(lab, clock):
    lab.approvals.request(promotion(), Actor.BRAIN)
    clock.advance(hours=80)
    lab.approvals.request(promotion(), Actor.BRAIN)
    assert [each.status for each in lab.approvals.listing.rows()] == ["pending_approval", "expired"]


def test_a_withdrawn_request_says_why_to_a_late_operator(lab):
    asked = lab.approvals.request(promotion(), Actor.BRAIN)
    assert lab.approvals.withdraw("S00001", "archived by hand") == 1
    with pytest.raises(ConflictError, match=r"was withdrawn \(archived by hand\)"):
        lab.approvals.decide(asked.id, APPROVE, Actor.UI)


def test_real_money_is_listed_first_and_lists_filter(lab, propose):
    propose()
    lab.approvals.request(promotion(), Actor.BRAIN)
    lab.approvals.request(promotion("S00002", "live_graduated"), Actor.BRAIN)

    def ids(text=""):
        return [each.id for each in lab.approvals.pending.rows(Query(text))]

    assert ids() == [3, 2, 1]
    assert (ids("is:live"), ids("type:skill"), ids("middle band"), ids("-to:paper age<1h")) == ([3], [1], [1], [3, 1])
