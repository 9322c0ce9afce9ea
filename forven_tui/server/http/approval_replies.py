"""Approvals in the shapes that Forven's API gives them."""

from contextlib import suppress
from typing import Any

from forven_tui.approvals.rules import Approval, ApprovalStatus, ApprovalType, dethrone_denials, muted_until
from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.lab.lab import Lab
from forven_tui.server.http.task_replies import task_detail, task_summary
from forven_tui.tasks.rules import Task

#: Forven's keys for what a standalone lab does not have.
_ABSENT = dict.fromkeys(("classifier_at", "escalated_at", "escalated_to", "troubleshoot_task"))


def approval_row(lab: Lab, approval: Approval) -> dict[str, Any]:
    return _row(approval, _linked_task(lab, approval))


def approval_context(lab: Lab, approval: Approval) -> dict[str, Any]:
    task = _linked_task(lab, approval)
    is_under_way = task is not None and approval.status == ApprovalStatus.APPROVED
    return {
        "approval": _row(approval, task),
        "linked_task": task and task_summary(task),
        "linked_task_detail": task and task_detail(task),
        "troubleshoot_task": None,
        "troubleshoot_task_detail": None,
        "strategy_context": _strategy_context(lab, approval),
        "recommended_mode": "execution" if is_under_way else "diagnosis",
    }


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
