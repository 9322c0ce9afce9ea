"""Agents' tasks. Reads serve Forven's database too; writes only ours."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial

from peewee import SQL, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import ApprovalStatus, ApprovalType
from forven_tui.core.kv import read_object
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import PreparedQuery, among, deferred_column
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso
from forven_tui.core.values import as_float
from forven_tui.risk.state_file import FORVEN_SETTINGS
from forven_tui.tasks.models import ForvenSpend, TaskCost, TaskDataField, TaskRow
from forven_tui.tasks.rules import (
    CLEARED,
    OPEN_STATUSES,
    Clearance,
    EvidenceTask,
    NewTask,
    Spend,
    Task,
    TaskReport,
    TaskStatus,
    display_id,
)

#: Input and output can be large, so lists leave them out.
_LISTED = [field for field in TaskRow._meta.sorted_fields if not isinstance(field, TaskDataField)]
#: How long a task of Forven's is taken to wait at most. It keeps a query for one day off the rest of the table.
_LONGEST_WAIT = timedelta(days=7)
_LAST_ID = PreparedQuery(TaskRow.select(fn.max(TaskRow.id)))


class TaskStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    def get(self, task_id: int) -> Task | None:
        """With its input and output."""
        row = self._db.select(TaskRow).where(TaskRow.id == task_id).get_or_none()
        return _task(row) if row else None

    def count_by_status(self) -> dict[str, int]:
        if "status" not in self._db.columns(TaskRow):
            return {}
        return dict(
            TaskRow.select(TaskRow.status, fn.count(SQL("*"))).group_by(TaskRow.status).tuples().execute(self._db)
        )

    def cost_since(self, moment: datetime) -> float:
        """In a standalone lab."""
        return float(TaskCost.select(fn.total(TaskCost.cost_usd)).where(TaskCost.created_at >= moment).scalar(self._db))

    def forven_spend(self, midnight: datetime) -> Spend:
        """By Forven's ledger, or by its tasks where the ledger has nothing for the day."""
        ledger, tasks = self._ledger_of(midnight), self._tasks_paid_since(midnight)
        by_agent: dict[str, float] = defaultdict(float)
        for agent, cost, _ in ledger or tasks:
            if cost:
                by_agent[agent or "unknown"] += cost
        cap = as_float(read_object(self._db, FORVEN_SETTINGS).get("agent_daily_cost_cap_usd")) or 0.0
        return Spend(
            usd=round(sum(by_agent.values(), 0.0), 9),
            cap_usd=cap if cap > 0 else None,
            # One row of the ledger can mix priced and unpriced work, which only the tasks tell apart.
            unpriced_tokens=max(sum(tokens for _, cost, tokens in rows if not cost) for rows in (ledger, tasks)),
            by_agent=dict(sorted(by_agent.items(), key=lambda each: -each[1])),
        )

    def _ledger_of(self, day: datetime) -> list[tuple[str, float | None, int]]:
        if not {"day", "cost_usd"} <= self._db.columns(ForvenSpend):
            return []
        rows = self._db.select(ForvenSpend).where(ForvenSpend.day == day.date().isoformat())
        return [(row.agent_id, row.cost_usd, (row.input_tokens or 0) + (row.output_tokens or 0)) for row in rows]

    def _tasks_paid_since(self, moment: datetime) -> list[tuple[str, float | None, int]]:
        if "created_at" not in self._db.columns(TaskRow):
            return []
        paid_at = fn.julianday(fn.coalesce(self._db.optional(TaskRow.completed_at), TaskRow.created_at))
        rows = self._db.select(TaskRow.agent_id, TaskRow.cost_usd, TaskRow.total_tokens).where(
            TaskRow.created_at >= (moment - _LONGEST_WAIT).date().isoformat(), paid_at >= fn.julianday(iso(moment))
        )
        return [(row.agent_id, row.cost_usd, row.total_tokens or 0) for row in rows]

    def next_claimable(self, role: str, types: Sequence[str], now: datetime) -> int | None:
        """The oldest task that an agent of this role may start, counting those whose agent has vanished."""
        waiting = TaskRow.select(TaskRow.id).where(TaskRow.agent_id == role).order_by(TaskRow.id).limit(1)
        if types:
            waiting = waiting.where(among(TaskRow.type, types))
        fresh = waiting.where(TaskRow.status == TaskStatus.PENDING, TaskRow.clearance.in_(CLEARED))
        abandoned = waiting.where(TaskRow.status == TaskStatus.RUNNING, TaskRow.lease_expires_at <= now)
        return min(filter(None, (fresh.scalar(self._db), abandoned.scalar(self._db))), default=None)

    def waiting_unasked(self) -> list[Task]:
        """Those that need approval and have no open request for it, since theirs expired."""
        asked = ApprovalRow.select(ApprovalRow.target_id).where(
            ApprovalRow.status == ApprovalStatus.PENDING, ApprovalRow.approval_type == ApprovalType.TASK
        )
        # A literal, so that SQLite can tell that the partial index applies.
        waiting = (TaskRow.clearance == SQL("'waiting'")) & (TaskRow.status == TaskStatus.PENDING)
        unasked = self._db.select(*_LISTED).where(waiting, TaskRow.display_id.not_in(asked))
        return [_task(row) for row in unasked.order_by(TaskRow.id)]

    def for_evidence(self, strategy_ids: Iterable[str]) -> dict[str, list[EvidenceTask]]:
        query = TaskRow.select(TaskRow.strategy_id, TaskRow.id, TaskRow.type, TaskRow.status)
        tasks = defaultdict(list)
        for row in query.where(among(TaskRow.strategy_id, strategy_ids), TaskRow.for_evidence == 1).execute(self._db):
            tasks[row.strategy_id].append(EvidenceTask(row.id, row.type, row.status))
        return dict(tasks)

    @cached_property
    def listing(self) -> SqlListing[Task]:
        column = partial(deferred_column, self._db)
        status, clearance = column(TaskRow.status), column(TaskRow.clearance)
        return SqlListing(
            self._db,
            self._store.clock,
            lambda: self._db.select(*_LISTED),
            lambda rows: list(map(_task, rows)),
            TaskRow.id,
            orders={
                "newest": (Order(TaskRow.id, descending=True),),
                "status": (known_first(status), Order(TaskRow.id, descending=True)),
                "cost": (known_first(column(TaskRow.cost_usd), descending=True),),
            },
            search=[
                column(field)
                for field in (TaskRow.display_id, TaskRow.type, TaskRow.title, TaskRow.strategy_id, TaskRow.agent_id)
            ],
            fields={
                "status": Field(Kind.WORD, status),
                "type": Field(Kind.WORD, column(TaskRow.type)),
                "role": Field(Kind.TEXT, column(TaskRow.agent_id)),
                "strategy": Field(Kind.WORD, column(TaskRow.strategy_id)),
                "decision": Field(Kind.NUMBER, column(TaskRow.brain_decision_id)),
                "cost": Field(Kind.NUMBER, column(TaskRow.cost_usd)),
                "age": Field(Kind.AGE, column(TaskRow.created_at)),
            },
            flags={
                "open": status.in_(OPEN_STATUSES),
                "waiting": (status == "blocked") | ((status == "pending") & (clearance == "waiting")),
                "denied": (status == "pending") & (clearance == "denied"),
            },
        )


def _task(row: TaskRow) -> Task:
    return to_record(
        Task,
        row,
        display_id=row.display_id or display_id(row.id),
        role=row.agent_id,
        clearance=Clearance(row.clearance or Clearance.NOT_NEEDED),
        input=row.input_data or {},
        output=row.output_data or {},
        cost_usd=row.cost_usd or 0.0,
        decision_id=row.brain_decision_id,
        claim=row.claim or 0,
        strategy_id=row.strategy_id or None,
        provider=row.provider or None,
        model_id=row.model_id or None,
    )


def next_task_id(tx: Transaction) -> int:
    """Tasks are never deleted, so it was never used."""
    return int(_LAST_ID.scalar(tx.db) or 0) + 1


def insert_task(tx: Transaction, task: NewTask, actor: str, clearance: Clearance, decision_id: int | None) -> int:
    task_id = next_task_id(tx)
    TaskRow.insert(
        id=task_id,
        display_id=display_id(task_id),
        agent_id=task.role,
        type=task.type,
        title=task.title,
        description=task.description,
        strategy_id=task.strategy_id,
        input_data=task.input,
        brain_decision_id=decision_id,
        for_evidence=task.for_evidence,
        status=TaskStatus.PENDING,
        assigned_by=actor,
        clearance=clearance,
        created_at=tx.now,
    ).execute(tx.db)
    return task_id


def update_task(tx: Transaction, task_id: int, **columns: object) -> None:
    TaskRow.update(**columns).where(TaskRow.id == task_id).execute(tx.db)


def forget_evidence_tasks(tx: Transaction, strategy_id: str) -> list[int]:
    """After a move, what the new stage lacks may be asked for afresh. Returns those that nobody has started."""
    asked = (TaskRow.strategy_id == strategy_id) & TaskRow.for_evidence
    unstarted = list(
        TaskRow.select(TaskRow.id)
        .where(asked, TaskRow.status == TaskStatus.PENDING)
        .order_by(TaskRow.id)
        .scalars(tx.db)
    )
    TaskRow.update(for_evidence=False).where(asked).execute(tx.db)
    return unstarted


def book_cost(tx: Transaction, task_id: int, claim: int, report: TaskReport) -> None:
    """Add what one claim cost to the task and to the day, once however often it is reported."""
    cost = TaskCost.insert(task_id=task_id, claim=claim, cost_usd=report.cost_usd, created_at=tx.now)
    if cost.on_conflict_ignore().as_rowcount().execute(tx.db):
        update_task(
            tx,
            task_id,
            cost_usd=fn.round(TaskRow.cost_usd + report.cost_usd, 9),
            input_tokens=TaskRow.input_tokens + report.input_tokens,
            output_tokens=TaskRow.output_tokens + report.output_tokens,
            total_tokens=TaskRow.total_tokens + report.input_tokens + report.output_tokens,
        )
