"""Changing tasks in a standalone lab."""

from peewee import fn

from forven_tui.core.conditions import bound
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso
from forven_tui.core.values import dump_json
from forven_tui.strategies.models import TaskCost
from forven_tui.strategies.models import TaskRow as Row
from forven_tui.tasks.rules import Clearance, NewTask, TaskReport, TaskStatus, display_id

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


def forget_evidence_tasks(tx: Transaction, strategy_id: str) -> list[int]:
    """After a move, what the new stage lacks may be asked for afresh. Returns those that nobody has started."""
    asked = (Row.strategy_id == strategy_id) & Row.for_evidence
    unstarted = tx.db.rows(Row.select(Row.id).where(asked, Row.status == TaskStatus.PENDING).order_by(Row.id))
    tx.db.run(Row.update(for_evidence=False).where(asked))
    return [task_id for (task_id,) in unstarted]


def book_cost(tx: Transaction, task_id: int, claim: int, report: TaskReport) -> None:
    """Add what one claim cost to the task and to the day, once however often it is reported."""
    cost = TaskCost.insert(task_id=task_id, claim=claim, cost_usd=report.cost_usd, created_at=iso(tx.now))
    if tx.db.run(cost.on_conflict_ignore()):
        update_task(
            tx,
            task_id,
            cost_usd=fn.round(Row.cost_usd + bound(report.cost_usd), 9),
            input_tokens=Row.input_tokens + report.input_tokens,
            output_tokens=Row.output_tokens + report.output_tokens,
            total_tokens=Row.total_tokens + report.input_tokens + report.output_tokens,
        )
