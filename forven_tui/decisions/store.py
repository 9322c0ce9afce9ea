"""The brain's ledger."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from peewee import fn

from forven_tui.approvals.rules import ApprovalStatus
from forven_tui.core.conditions import Field, Node, among, contains, deferred_column, equals
from forven_tui.core.database import Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_object, as_text, dump_json, load_json, load_object
from forven_tui.decisions.records import FAILURE, BrainDecision, Move
from forven_tui.strategies.models import DecisionRow as Row
from forven_tui.strategies.models import TaskRow

_WRITTEN = (
    *(Row.cycle_id, Row.situation_summary, Row.decision_json, Row.action_taken, Row.prompt_hash, Row.created_at),
    *(Row.action, Row.strategy_id, Row.approval_id),
)
_COLUMNS = (Row.id, *_WRITTEN, Row.outcome_observed, Row.outcome_at)


def record_decision(tx: Transaction, decision: BrainDecision) -> BrainDecision:
    """Store it in Forven's shape, and return it with its id."""
    actions = [{"action": decision.action, "strategy_id": decision.strategy_id}]
    stated = dump_json({"summary": decision.summary, "observations": decision.reasons, "actions": actions})
    taken = dump_json([actions[0] | {"status": "ok"}])
    values = (decision.cycle_id, decision.situation, stated, taken, decision.prompt_hash, iso(tx.now))
    tx.db.insert_many(_WRITTEN, [(*values, decision.action, decision.strategy_id, decision.approval_id)])
    number = tx.db.scalar("SELECT last_insert_rowid()")
    return replace(decision, id=number, created_at=tx.now, decision_json=stated, action_taken=taken)


def settle_decision(tx: Transaction, decision_id: int | None, outcome: str) -> None:
    _settle(tx, "id = ?", (decision_id,), outcome)


def settle_request(tx: Transaction, approval_id: int, outcome: str) -> None:
    _settle(tx, "approval_id = ?", (approval_id,), outcome)


def settle_promotions(tx: Transaction, strategy_id: str, outcome: str) -> None:
    _settle(tx, "strategy_id = ? AND action IN (?, ?)", (strategy_id, Move.PROMOTE, Move.REQUEST_PROMOTION), outcome)


def reopen_promotions(tx: Transaction, strategy_id: str) -> None:
    """Those that failed by a death that is taken back. One that the operator refused stays a failure."""
    tx.db.run(
        "UPDATE brain_decisions SET outcome_observed = NULL, outcome_at = NULL "
        "WHERE strategy_id = ? AND action IN (?, ?) AND outcome_observed = ? "
        "AND NOT EXISTS (SELECT 1 FROM approvals WHERE approvals.id = approval_id AND status IN (?, ?))",
        (strategy_id, Move.PROMOTE, Move.REQUEST_PROMOTION, FAILURE, ApprovalStatus.DENIED, ApprovalStatus.REVISED),
    )


def overturn_end(tx: Transaction, strategy_id: str) -> None:
    _settle(tx, "strategy_id = ? AND action IN (?, ?)", (strategy_id, Move.REJECT, Move.ARCHIVE), FAILURE)


def _settle(tx: Transaction, condition: str, values: Sequence[object], outcome: str) -> None:
    """The first outcome sticks."""
    tx.db.run(
        "UPDATE brain_decisions SET outcome_observed = ?, outcome_at = ? "
        f"WHERE outcome_observed IS NULL AND {condition}",
        (outcome, iso(tx.now), *values),
    )


class DecisionStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    def get(self, decision_id: int) -> BrainDecision | None:
        found = self._db.rows(self._db.select(*_COLUMNS).where(Row.id == decision_id))
        return self._build(found)[0] if found else None

    def latest_time(self) -> object:
        if not self._db.has(Row):
            return None
        return self._db.scalar(Row.select(self._db.optional(Row.created_at)).order_by(Row.id.desc()).limit(1))

    @cached_property
    def listing(self) -> SqlListing[BrainDecision]:
        column = partial(deferred_column, self._db)
        attached, outcome = self._store.attached, column(Row.outcome_observed)
        return SqlListing(
            self._db,
            self._store.clock,
            lambda: self._db.select(*_COLUMNS),
            self._build,
            Row.id,
            orders={"newest": (Order(Row.id, descending=True),)},
            search=[column(field) for field in (Row.situation_summary, Row.decision_json, Row.action_taken)],
            fields={
                "id": Field(Kind.NUMBER, Row.id),
                "strategy": Field(Kind.WORD, match=self._about),
                "action": Field(
                    Kind.WORD,
                    match=lambda text: (
                        contains(column(Row.action_taken), text) if attached else equals(Row.action, text)
                    ),
                ),
                "outcome": Field(Kind.WORD, outcome),
                "cycle": Field(Kind.WORD, column(Row.cycle_id)),
                "age": Field(Kind.AGE, column(Row.created_at)),
            },
            flags={"unsettled": fn.coalesce(outcome, "") == ""},
            raw=True,
        )

    def _about(self, strategy_id: str) -> Node:
        if not self._store.attached:
            return Row.strategy_id == strategy_id.upper()
        if not self._links_tasks():
            return Row.id.in_([])
        return Row.id.in_(TaskRow.select(TaskRow.brain_decision_id).where(equals(TaskRow.strategy_id, strategy_id)))

    def _links_tasks(self) -> bool:
        return {"brain_decision_id", "strategy_id"} <= self._db.columns(TaskRow)

    def _build(self, found: Sequence[Tuple]) -> list[BrainDecision]:
        linked: dict[int, str] = {}
        if self._store.attached and self._links_tasks():
            # Forven's decisions reach a strategy only through the tasks that they assigned.
            tasks = TaskRow.select(TaskRow.brain_decision_id, TaskRow.strategy_id).where(TaskRow.strategy_id != "")
            linked = dict(self._db.rows(tasks.where(among(TaskRow.brain_decision_id, (each[0] for each in found)))))
        return [_decision(values, linked.get(values[0])) for values in found]


def _decision(values: Tuple, linked_strategy: str | None) -> BrainDecision:
    number, cycle, situation, stated, taken, fence, at, action, strategy_id, approval_id, outcome, settled_at = values
    content, done = load_object(stated), load_json(taken)
    calls = _items(done) or _items(as_object(done).get("tool_calls"))
    first = as_object(calls[0]) if calls else {}
    reasons = _items(content.get("observations")) or [as_object(call).get("summary") for call in calls]
    return BrainDecision(
        id=number,
        cycle_id=as_text(cycle),
        situation=as_text(situation),
        action=as_text(action or first.get("action") or first.get("tool")),
        summary=as_text(content.get("summary") or as_object(done).get("response") or situation),
        reasons=tuple(as_text(reason) for reason in reasons if reason),
        strategy_id=as_text(strategy_id or linked_strategy) or None,
        approval_id=approval_id,
        outcome=as_text(outcome) or None,
        outcome_at=parse_time(settled_at),
        prompt_hash=as_text(fence) or None,
        created_at=parse_time(at),
        decision_json=as_text(stated),
        action_taken=as_text(taken),
    )


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []
