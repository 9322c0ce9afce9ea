"""Changing tasks in a standalone lab."""

from peewee import fn

from forven_tui.domain.pipeline.tasks import Clearance, NewTask, TaskReport, TaskStatus, display_id
from forven_tui.domain.times import iso
from forven_tui.domain.values import dump_json
from forven_tui.store.models.pipeline import TaskCost
from forven_tui.store.models.pipeline import TaskRow as Row
from forven_tui.store.store import Transaction

_NEW = (
    *(Row.id, Row.display_id, Row.agent_id, Row.type, Row.title, Row.description, Row.strategy_id, Row.input_data),
    *(Row.brain_decision_id, Row.for_evidence, Row.status, Row.assigned_by, Row.clearance, Row.created_at),
)


def next_task_id(tx: Transaction) -> int:
    """Tasks are never deleted, so it was never used."""
    return int(tx.db.scalar("SELECT coalesce(max(id), 0) + 1 FROM agent_tasks"))


def insert_task(tx: Transaction, task: NewTask, actor: str, clearance: Clearance, decision_id: int | None) -> int:
    task_id = next_task_id(tx)
    identity = (task_id, display_id(task_id), task.role, task.type)
    content = (task.title, task.description, task.strategy_id, dump_json(task.input))
    state = (decision_id, task.for_evidence, TaskStatus.PENDING, actor, clearance, iso(tx.now))
    tx.db.insert_many(_NEW, [(*identity, *content, *state)])
    return task_id


def update_task(tx: Transaction, task_id: int, **columns: object) -> None:
    tx.db.run(Row.update(**columns).where(Row.id == task_id))


def forget_evidence_tasks(tx: Transaction, strategy_id: str) -> None:
    """After a move, whatever is missing in the new stage may be asked for afresh."""
    tx.db.run("UPDATE agent_tasks SET for_evidence = 0 WHERE strategy_id = ? AND for_evidence", (strategy_id,))


def book_cost(tx: Transaction, task_id: int, report: TaskReport) -> None:
    """Add what one attempt cost to the task, and to the day."""
    if report.cost_usd:
        tx.db.run(TaskCost.insert(task_id=task_id, cost_usd=report.cost_usd, created_at=iso(tx.now)))
    update_task(
        tx,
        task_id,
        cost_usd=fn.round(Row.cost_usd + report.cost_usd, 9),
        input_tokens=Row.input_tokens + report.input_tokens,
        output_tokens=Row.output_tokens + report.output_tokens,
        total_tokens=Row.total_tokens + report.input_tokens + report.output_tokens,
    )
