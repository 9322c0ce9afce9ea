"""Forven's `/api/approvals`, in the shapes that Forven gives them."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from forven_tui.approvals.rules import (
    Approval,
    ApprovalStatus,
    ApprovalType,
    Decision,
    Verdict,
    dethrone_denials,
    muted_until,
)
from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.core.listing import Query as ListQuery
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import Lab
from forven_tui.server.parameters import Body, Id, Offset, Operator, RecordId, TheLab, Word, exact_filter
from forven_tui.server.replies import Json, task_detail, task_summary
from forven_tui.tasks.rules import Task

router = APIRouter(prefix="/api/approvals", tags=["approvals"])

_MOST = 500
_ASKED_HERE = (ApprovalType.SKILL_UPDATE, ApprovalType.DETHRONE, ApprovalType.PROMOTION, ApprovalType.TASK)

#: Forven's keys for what a standalone lab does not have.
_ABSENT = dict.fromkeys(("classifier_at", "escalated_at", "escalated_to", "troubleshoot_task"))


class Answer(Body):
    feedback: str | None = Field(None, description="The operator's note.")
    reason: str | None = Field(None, description="The note, if there is no `feedback`.")
    confirm: str | None = Field(None, max_length=32, description="`GO LIVE`, to go live.")
    live_notional_ceiling_usd: float | None = Field(None, gt=0, strict=True)
    revision: str | None = Field(None, description="The revision that you read. If it has passed, the reply is 409.")


class Selection(Body):
    approval_ids: list[RecordId] = Field(max_length=_MOST)


@router.get("")
def list_approvals(
    lab: TheLab,
    status: Word = None,
    approval_type: Word = None,
    target_type: Word = None,
    target_id: Word = None,
    owner: Word = None,
    limit: Annotated[int, Query(description=f"More than {_MOST} gives {_MOST}.")] = 100,
    offset: Offset = 0,
) -> Json:
    """A bare array, newest first. Those that wait have the status `pending_approval`."""
    if status and status.lower() not in tuple(ApprovalStatus):
        return Json([])
    query = exact_filter(status=status, type=approval_type, target_type=target_type, target=target_id, owner=owner)
    page = lab.approvals.listing.page(query, limit=max(1, min(limit, _MOST)), offset=offset)
    return Json([_row(approval, _linked_task(lab, approval)) for approval in page.rows])


@router.get("/modes")
def get_approval_modes(lab: TheLab) -> Json:
    """Which types wait for the operator, and for how long. They are changed in the settings file."""
    return Json(
        {
            "modes": {ApprovalType.PROMOTION: "off"} if lab.settings.brain.auto_approve_promotions else {},
            "default_mode": "manual",
            "deadlines_hours": {},
            "default_deadline_hours": lab.settings.approvals.expire_after_hours,
            "escalation_owner": "",
            "valid_modes": ["manual", "off"],
            "off_allowlist": [ApprovalType.PROMOTION],
            "known_categories": _ASKED_HERE,
        }
    )


@router.post("/bulk-approve")
def bulk_approve(lab: TheLab, _: Operator, selection: Selection) -> Json:
    """Forven approves only what its classifier has cleared. This lab has no classifier, so it skips them all."""
    known = {number: lab.approvals.listing.locate(ListQuery(), number) for number in selection.approval_ids}
    skipped, missing = [each for each in known if known[each]], [each for each in known if not known[each]]
    return Json({"approved": [], "skipped": skipped, "missing": missing})


@router.get("/{approval_id}/context")
def get_approval_context(lab: TheLab, approval_id: Id) -> Json:
    """`{approval, linked_task, strategy_context}`."""
    approval = lab.approvals.get(approval_id)
    task = _linked_task(lab, approval)
    is_under_way = task is not None and approval.status == ApprovalStatus.APPROVED
    return Json(
        {
            "approval": _row(approval, task),
            "linked_task": task and task_summary(task),
            "linked_task_detail": task and task_detail(task),
            "troubleshoot_task": None,
            "troubleshoot_task_detail": None,
            "strategy_context": _strategy_context(lab, approval),
            "recommended_mode": "execution" if is_under_way else "diagnosis",
        }
    )


@router.post("/{approval_id}/approve")
def approve(lab: TheLab, operator: Operator, approval_id: Id, answer: Answer) -> Json:
    """Decide and apply, in one transaction. If it cannot be applied, the reply is 400 and it stays pending."""
    return _decide(lab, approval_id, Verdict.APPROVE, answer, operator)


@router.post("/{approval_id}/deny")
def deny(lab: TheLab, operator: Operator, approval_id: Id, answer: Answer) -> Json:
    return _decide(lab, approval_id, Verdict.DENY, answer, operator)


@router.post("/{approval_id}/revise")
def send_back(lab: TheLab, operator: Operator, approval_id: Id, answer: Answer) -> Json:
    """The note, which is required, becomes a task."""
    return _decide(lab, approval_id, Verdict.REVISE, answer, operator)


@router.post("/{approval_id}/user-complete")
def complete_by_hand(lab: TheLab, operator: Operator, approval_id: Id, answer: Answer) -> Json:
    """Close a task's approval, and the task, because the operator did the work."""
    return _decide(lab, approval_id, Verdict.COMPLETE, answer, operator)


@router.post("/{approval_id}/handoff", include_in_schema=False)
@router.post("/{approval_id}/troubleshoot", include_in_schema=False)
def refuse_to_delegate(lab: TheLab, approval_id: Id) -> Json:
    lab.approvals.get(approval_id)
    raise InvalidInputError("An approval stays with the operator. To give an agent work, use /revise with a note.")


def _decide(lab: Lab, approval_id: int, verdict: Verdict, answer: Answer, operator: Actor) -> Json:
    note = answer.feedback or answer.reason or ""
    decision = Decision(verdict, note, answer.confirm, answer.live_notional_ceiling_usd)
    result = lab.approvals.decide(approval_id, decision, operator, answer.revision)
    return Json({"ok": True, "approval_id": approval_id, **result.as_json()})


def _row(approval: Approval, task: Task | None) -> dict[str, Any]:
    about_task = {"linked_task": task and task_summary(task), "can_watch_execution": task is not None}
    as_in_forven = {"auto_approved": int(approval.auto_approved), "can_troubleshoot": False}
    return approval.as_json() | _ABSENT | about_task | as_in_forven


def _linked_task(lab: Lab, approval: Approval) -> Task | None:
    with suppress(NotFoundError, InvalidInputError):
        if approval.target_type == "task" and approval.target_id:
            return lab.tasks.get(approval.target_id)
    return None


def _strategy_context(lab: Lab, approval: Approval) -> dict[str, Any] | None:
    strategy = lab.strategies.find(approval.target_id or "") if approval.target_type == "strategy" else None
    if strategy is None:
        return None
    requests = lab.approvals.about("strategy", strategy.id)
    dethrones = [each for each in requests if each.approval_type == ApprovalType.DETHRONE]
    history = {word: sum(each.status == word for each in dethrones) for word in ("approved", "denied", "expired")}
    last_denied_at = next((each.decided_at for each in dethrones if each.status == ApprovalStatus.DENIED), None)
    denials = dethrone_denials(requests)
    until = muted_until(denials)
    return {
        "strategy": strategy.as_json() | {"display_id": strategy.id, "display_name": None},
        "dethrone_history": {
            "pending": sum(each.is_open for each in dethrones),
            **history,
            "last_denied_at": last_denied_at,
        },
        "cooldown": {"active": until is not None and lab.clock() < until, "until": until, "deny_count": len(denials)},
    }
