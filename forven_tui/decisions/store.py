"""The brain's decisions. Reads serve Forven's database too; writes only ours."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial

from peewee import SQL, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import ApprovalStatus
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing
from forven_tui.core.queries import Node, among, contains, deferred_column, equals
from forven_tui.core.store import Store, Transaction
from forven_tui.core.values import as_object, as_text, dump_json, load_json, load_object
from forven_tui.decisions.models import DecisionRow
from forven_tui.decisions.records import FAILURE, BrainDecision, Move
from forven_tui.strategies.models import ForvenTask

_IS_PROMOTION = DecisionRow.action.in_((Move.PROMOTE, Move.REQUEST_PROMOTION))


def record_decision(tx: Transaction, decision: BrainDecision) -> BrainDecision:
    """Store it in Forven's shape, and return it with its id."""
    actions = [{"action": decision.action, "strategy_id": decision.strategy_id}]
    stated = dump_json({"summary": decision.summary, "observations": decision.reasons, "actions": actions})
    taken = dump_json([actions[0] | {"status": "ok"}])
    number = DecisionRow.insert(
        cycle_id=decision.cycle_id,
        situation_summary=decision.situation,
        decision_json=stated,
        action_taken=taken,
        prompt_hash=decision.prompt_hash,
        created_at=tx.now,
        action=decision.action,
        strategy_id=decision.strategy_id,
        approval_id=decision.approval_id,
    ).execute(tx.db)
    return replace(decision, id=number, created_at=tx.now, decision_json=stated, action_taken=taken)


def settle_decision(tx: Transaction, decision_id: int | None, outcome: str) -> None:
    _settle(tx, outcome, DecisionRow.id == decision_id)


def settle_request(tx: Transaction, approval_id: int, outcome: str) -> None:
    _settle(tx, outcome, DecisionRow.approval_id == approval_id)


def settle_promotions(tx: Transaction, strategy_id: str, outcome: str) -> None:
    _settle(tx, outcome, DecisionRow.strategy_id == strategy_id, _IS_PROMOTION)


def reopen_promotions(tx: Transaction, strategy_id: str) -> None:
    """Those that failed by a death that is taken back. One that the operator refused stays a failure."""
    refusal = ApprovalRow.select(SQL("1")).where(
        ApprovalRow.id == DecisionRow.approval_id,
        ApprovalRow.status.in_((ApprovalStatus.DENIED, ApprovalStatus.REVISED)),
    )
    DecisionRow.update(outcome_observed=None, outcome_at=None).where(
        DecisionRow.strategy_id == strategy_id,
        _IS_PROMOTION,
        DecisionRow.outcome_observed == FAILURE,
        ~fn.EXISTS(refusal),
    ).execute(tx.db)


def overturn_end(tx: Transaction, strategy_id: str) -> None:
    _settle(tx, FAILURE, DecisionRow.strategy_id == strategy_id, DecisionRow.action.in_((Move.REJECT, Move.ARCHIVE)))


def _settle(tx: Transaction, outcome: str, *conditions: Node) -> None:
    """The first outcome sticks."""
    update = DecisionRow.update(outcome_observed=outcome, outcome_at=tx.now)
    update.where(DecisionRow.outcome_observed.is_null(), *conditions).execute(tx.db)


class DecisionStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    def get(self, decision_id: int) -> BrainDecision | None:
        row = self._db.select(DecisionRow).where(DecisionRow.id == decision_id).get_or_none()
        return self._build([row])[0] if row else None

    def latest_time(self) -> datetime | None:
        return (
            self._db.select(DecisionRow.created_at).order_by(DecisionRow.id.desc()).limit(1).scalar()
            if self._db.has(DecisionRow)
            else None
        )

    @cached_property
    def listing(self) -> SqlListing[BrainDecision]:
        column = partial(deferred_column, self._db)
        attached, outcome = self._store.attached, column(DecisionRow.outcome_observed)
        return SqlListing(
            self._db,
            self._store.clock,
            lambda: self._db.select(DecisionRow),
            self._build,
            DecisionRow.id,
            orders={"newest": (Order(DecisionRow.id, descending=True),)},
            search=[
                column(field)
                for field in (DecisionRow.situation_summary, DecisionRow.decision_json, DecisionRow.action_taken)
            ],
            fields={
                "id": Field(Kind.NUMBER, DecisionRow.id),
                "strategy": Field(Kind.WORD, match=self._about),
                "action": Field(
                    Kind.WORD,
                    match=lambda text: (
                        contains(column(DecisionRow.action_taken), text)
                        if attached
                        else equals(DecisionRow.action, text)
                    ),
                ),
                "outcome": Field(Kind.WORD, outcome),
                "cycle": Field(Kind.WORD, column(DecisionRow.cycle_id)),
                "age": Field(Kind.AGE, column(DecisionRow.created_at)),
            },
            flags={"unsettled": fn.coalesce(outcome, "") == ""},
        )

    def _about(self, strategy_id: str) -> Node:
        if not self._store.attached:
            return DecisionRow.strategy_id == strategy_id.upper()
        if not self._links_tasks():
            return DecisionRow.id.in_([])
        return DecisionRow.id.in_(
            ForvenTask.select(ForvenTask.brain_decision_id).where(equals(ForvenTask.strategy_id, strategy_id))
        )

    def _links_tasks(self) -> bool:
        return {"brain_decision_id", "strategy_id"} <= self._db.columns(ForvenTask)

    def _build(self, rows: Sequence[DecisionRow]) -> list[BrainDecision]:
        linked: dict[int, str] = {}
        if self._store.attached and self._links_tasks():
            # Forven's decisions reach a strategy only through the tasks that they assigned.
            tasks = ForvenTask.select(ForvenTask.brain_decision_id, ForvenTask.strategy_id).where(
                ForvenTask.strategy_id != "", among(ForvenTask.brain_decision_id, (row.id for row in rows))
            )
            linked = dict(tasks.tuples().execute(self._db))
        return [_decision(row, linked.get(row.id)) for row in rows]


def _decision(row: DecisionRow, linked_strategy: str | None) -> BrainDecision:
    content, done = load_object(row.decision_json), load_json(row.action_taken)
    calls = _items(done) or _items(as_object(done).get("tool_calls"))
    first = as_object(calls[0]) if calls else {}
    reasons = _items(content.get("observations")) or [as_object(call).get("summary") for call in calls]
    return to_record(
        BrainDecision,
        row,
        situation=row.situation_summary,
        action=as_text(row.action or first.get("action") or first.get("tool")),
        summary=as_text(content.get("summary") or as_object(done).get("response") or row.situation_summary),
        reasons=tuple(as_text(reason) for reason in reasons if reason),
        strategy_id=row.strategy_id or linked_strategy or None,
        outcome=row.outcome_observed or None,
        prompt_hash=row.prompt_hash or None,
    )


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []
