"""Reading tasks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property, partial

from peewee import SQL, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import ApprovalStatus, ApprovalType
from forven_tui.core.conditions import Field, among, deferred_column
from forven_tui.core.database import Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing, known_first
from forven_tui.core.store import Store
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_float, as_int, as_text, load_json
from forven_tui.strategies.models import TaskCost
from forven_tui.strategies.models import TaskRow as Row
from forven_tui.tasks.rules import CLEARED, OPEN_STATUSES, Clearance, EvidenceTask, Task, TaskStatus, display_id

_COLUMNS = (
    *(Row.id, Row.display_id, Row.type, Row.status, Row.agent_id, Row.title, Row.description, Row.strategy_id),
    *(Row.assigned_by, Row.clearance, Row.error, Row.cost_usd, Row.provider, Row.model_id, Row.brain_decision_id),
    *(Row.claimed_by, Row.claim, Row.lease_expires_at, Row.created_at, Row.started_at, Row.completed_at),
)
_DATA = (Row.input_data, Row.output_data)


class TaskStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    def get(self, task_id: int) -> Task | None:
        """With its input and output."""
        found = self._db.one(self._db.select(*_COLUMNS, *_DATA).where(Row.id == task_id))
        return _task(found) if found else None

    def count_by_status(self) -> dict[str, int]:
        if "status" not in self._db.columns(Row):
            return {}
        counts = self._db.rows(Row.select(Row.status, fn.count(SQL("*"))).group_by(Row.status))
        return {as_text(status): count for status, count in counts}

    def cost_since(self, moment: datetime) -> float:
        if not self._store.attached:
            return float(
                self._db.scalar(TaskCost.select(fn.total(TaskCost.cost_usd)).where(TaskCost.created_at >= iso(moment)))
            )
        if not {"cost_usd", "created_at"} <= self._db.columns(Row):
            return 0.0
        paid_at = fn.julianday(fn.coalesce(self._db.optional(Row.completed_at), Row.created_at))
        return float(self._db.scalar(Row.select(fn.total(Row.cost_usd)).where(paid_at >= fn.julianday(iso(moment)))))

    def next_claimable(self, role: str, types: Sequence[str], now: datetime) -> int | None:
        """The oldest task that an agent of this role may start, counting those whose agent has vanished."""
        waiting = Row.select(Row.id).where(Row.agent_id == role).order_by(Row.id).limit(1)
        if types:
            waiting = waiting.where(among(Row.type, types))
        fresh = waiting.where(Row.status == TaskStatus.PENDING, Row.clearance.in_(CLEARED))
        abandoned = waiting.where(Row.status == TaskStatus.RUNNING, Row.lease_expires_at <= iso(now))
        return min(filter(None, map(self._db.scalar, (fresh, abandoned))), default=None)

    def waiting_unasked(self) -> list[Task]:
        """Those that need approval and have no open request for it, since theirs expired."""
        asked = ApprovalRow.select(ApprovalRow.target_id).where(
            ApprovalRow.status == ApprovalStatus.PENDING, ApprovalRow.approval_type == ApprovalType.TASK
        )
        waiting = (SQL("clearance = 'waiting'"), Row.status == TaskStatus.PENDING, Row.display_id.not_in(asked))
        return [_task(values) for values in self._db.rows(self._db.select(*_COLUMNS).where(*waiting).order_by(Row.id))]

    def for_evidence(self, strategy_ids: Iterable[str]) -> dict[str, list[EvidenceTask]]:
        query = Row.select(Row.strategy_id, Row.id, Row.type, Row.status)
        tasks = defaultdict(list)
        for strategy_id, *task in self._db.rows(
            query.where(among(Row.strategy_id, strategy_ids), Row.for_evidence == 1)
        ):
            tasks[strategy_id].append(EvidenceTask(*task))
        return dict(tasks)

    @cached_property
    def listing(self) -> SqlListing[Task]:
        column = partial(deferred_column, self._db)
        status, clearance = column(Row.status), column(Row.clearance)
        return SqlListing(
            self._db,
            self._store.clock,
            lambda: self._db.select(*_COLUMNS),
            lambda found: [_task(values) for values in found],
            Row.id,
            orders={
                "newest": (Order(Row.id, descending=True),),
                "status": (known_first(status), Order(Row.id, descending=True)),
                "cost": (known_first(column(Row.cost_usd), descending=True),),
            },
            search=[column(field) for field in (Row.display_id, Row.type, Row.title, Row.strategy_id, Row.agent_id)],
            fields={
                "status": Field(Kind.WORD, status),
                "type": Field(Kind.WORD, column(Row.type)),
                "role": Field(Kind.TEXT, column(Row.agent_id)),
                "strategy": Field(Kind.WORD, column(Row.strategy_id)),
                "decision": Field(Kind.NUMBER, column(Row.brain_decision_id)),
                "cost": Field(Kind.NUMBER, column(Row.cost_usd)),
                "age": Field(Kind.AGE, column(Row.created_at)),
            },
            flags={
                "open": status.in_(OPEN_STATUSES),
                "waiting": (status == "blocked") | ((status == "pending") & (clearance == "waiting")),
                "denied": (status == "pending") & (clearance == "denied"),
            },
            raw=True,
        )


def _task(values: Tuple) -> Task:
    row = dict(zip((field.name for field in (*_COLUMNS, *_DATA)), values, strict=False))
    return Task(
        id=row["id"],
        display_id=as_text(row["display_id"]) or display_id(row["id"]),
        role=as_text(row["agent_id"]),
        clearance=Clearance(row["clearance"] or Clearance.NOT_NEEDED),
        input=_data(row.get("input_data")),
        output=_data(row.get("output_data")),
        cost_usd=as_float(row["cost_usd"]) or 0.0,
        decision_id=as_int(row["brain_decision_id"]),
        claim=row["claim"] or 0,
        type=as_text(row["type"]),
        status=as_text(row["status"]),
        title=as_text(row["title"]),
        description=as_text(row["description"]),
        assigned_by=as_text(row["assigned_by"]),
        error=as_text(row["error"]),
        strategy_id=as_text(row["strategy_id"]) or None,
        provider=as_text(row["provider"]) or None,
        model_id=as_text(row["model_id"]) or None,
        claimed_by=row["claimed_by"],
        lease_expires_at=parse_time(row["lease_expires_at"]),
        created_at=parse_time(row["created_at"]),
        started_at=parse_time(row["started_at"]),
        completed_at=parse_time(row["completed_at"]),
    )


def _data(stored: object) -> dict[str, object]:
    value = load_json(stored)
    return value if isinstance(value, dict) else {"raw": as_text(stored)} if stored else {}
