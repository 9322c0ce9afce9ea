"""Queueing and closing tasks, for the brain and for the operator alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.approvals.rules import Approval, ApprovalType
from forven_tui.core.permissions import Actor
from forven_tui.core.times import iso
from forven_tui.core.values import dump_json, load_object
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.decisions.store import settle_decision
from forven_tui.tasks.rules import Clearance, NewTask, Task, TaskStatus, task_request, task_type
from forven_tui.tasks.writer import insert_task, update_task

if TYPE_CHECKING:
    from forven_tui.core.store import Transaction
    from forven_tui.lab.lab import Lab


def needs_approval(lab: Lab, kind: str, actor: Actor) -> bool:
    return not actor.is_operator and kind in map(task_type, lab.settings.brain.approval_required_task_types)


def queue_task(lab: Lab, tx: Transaction, task: NewTask, actor: Actor, decision_id: int | None = None) -> int:
    gated = needs_approval(lab, task.type, actor)
    task_id = insert_task(tx, task, actor, Clearance.WAITING if gated else Clearance.NOT_NEEDED, decision_id)
    if gated:
        ask_for_clearance(lab, lab.tasks.get(task_id), actor)
    return task_id


def ask_for_clearance(lab: Lab, task: Task, actor: Actor) -> Approval | None:
    earlier = lab.approvals.about("task", task.display_id)
    return lab.approvals.request(task_request(task, earlier[0].id if earlier else 0), actor)


def close_task(lab: Lab, tx: Transaction, task: Task, status: TaskStatus, output: str, error: str = "") -> None:
    """Output that is a JSON object is kept as one; any other text goes under `text`."""
    update_task(
        tx,
        task.id,
        status=status.value,
        output_data=dump_json(load_object(output) or {"text": output}) if output else None,
        error=error or None,
        completed_at=iso(tx.now),
        lease_expires_at=None,
    )
    if task.clearance is Clearance.WAITING:
        lab.approvals.withdraw(task.display_id, f"{task.display_id} is {status}.", ApprovalType.TASK)
    if status is not TaskStatus.CANCELLED:
        settle_decision(tx, task.decision_id, SUCCESS if status is TaskStatus.DONE else FAILURE)
