"""Reading the approvals queue in either database, and changing ours."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from peewee import SQL, Case, fn

from forven_tui.approvals.models import ApprovalRow as Row
from forven_tui.approvals.models import ForvenIdea, ForvenIdeaStrategy, ForvenRoutine
from forven_tui.approvals.records import Idea, Routine
from forven_tui.approvals.rules import (
    OPEN_STATUSES,
    WITHDRAWN,
    Approval,
    ApprovalRequest,
    ApprovalStatus,
    ApprovalType,
    PastRequest,
    approval_from,
)
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import Node, contains, equals
from forven_tui.core.stages import STAGE_SPELLINGS, Stage
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso
from forven_tui.core.values import as_text, dump_json

_OPEN: Node = Row.status.in_(OPEN_STATUSES)
_LIVE = [name for name, stage in STAGE_SPELLINGS.items() if stage is Stage.LIVE]
_GOES_LIVE: Node = (Row.approval_type == ApprovalType.PROMOTION) & fn.lower(Row.requested_status).in_(_LIVE)
_MOVES: Node = Row.approval_type.in_([ApprovalType.PROMOTION, ApprovalType.DETHRONE])
_LEAVES_LIVE: Node = _MOVES & Case(
    None, [(fn.json_valid(Row.payload), fn.lower(fn.json_extract(Row.payload, "$.current_stage")))]
).in_(_LIVE)
#: Highest first, as `wording.stakes_of` names them. Any other type comes last.
_STAKES: list[Node] = [
    _GOES_LIVE | _LEAVES_LIVE,
    _MOVES,
    Row.approval_type.in_([ApprovalType.TASK, ApprovalType.ROUTINE]),
    Row.approval_type == ApprovalType.IDEA_DETHRONE,
    Row.approval_type == ApprovalType.SKILL_UPDATE,
]
_STATUS_WORDS = {"pending": _OPEN, "sent-back": Row.status == ApprovalStatus.REVISED}
_NEWEST = [Order(Row.id, descending=True)]
_MOST_STRATEGIES = 200


class ApprovalStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    def listing(self, *, is_open: bool | None = None) -> SqlListing[Approval]:
        """Open approvals put real money first; the others come newest first."""
        orders: dict[str, Sequence[Order]] = {}
        if is_open:
            ranks = [(test, SQL(str(rank))) for rank, test in enumerate(_STAKES)]
            orders["stakes"] = [Order(Case(None, ranks, SQL(str(len(ranks)))))]
            orders["oldest"] = [Order(Row.id)]
        elif is_open is False:
            orders["decided"] = [known_first(fn.julianday(Row.decided_at), descending=True)]
        orders |= {"newest": _NEWEST, "type": [known_first(Row.approval_type)]}
        orders["subject"] = [known_first(Row.target_id)]
        scope = {None: SQL("1"), True: _OPEN, False: ~_OPEN}[is_open]
        return SqlListing(
            self._db,
            self._store.clock,
            lambda: self._db.select(Row).where(scope).dicts(),
            lambda rows: list(map(approval_from, rows)),
            Row.id,
            orders,
            search=(Row.target_id, Row.reason, Row.approval_type, Row.requested_status, Row.feedback, Row.payload),
            fields={
                "id": Field(Kind.NUMBER, Row.id),
                "type": Field(Kind.TEXT, Row.approval_type),
                "status": Field(Kind.WORD, match=lambda word: _STATUS_WORDS.get(word, equals(Row.status, word))),
                "target": Field(Kind.TEXT, Row.target_id),
                "target_type": Field(Kind.WORD, Row.target_type),
                "to": Field(Kind.WORD, match=lambda word: contains(Row.requested_status, word)),
                "actor": Field(Kind.WORD, Row.actor),
                "owner": Field(Kind.WORD, Row.owner),
                "age": Field(Kind.AGE, Row.created_at),
            },
            flags={"open": _OPEN, "live": _GOES_LIVE, "overdue": lambda: self._overdue(self._store.clock())},
        )

    def get(self, approval_id: int) -> Approval | None:
        return next(iter(self._read(Row.id == approval_id, 1)), None)

    def about(self, target_type: str, target_id: str | None, limit: int = 200) -> list[Approval]:
        """Newest first."""
        return self._read((Row.target_type == target_type) & (Row.target_id == target_id), limit)

    def open_count(self) -> int:
        return int(self._db.select(Row.id).where(_OPEN).count())

    def last_decided_at(self) -> datetime | None:
        decided = self._db.select(Row.decided_at).where(~_OPEN, Row.status != ApprovalStatus.EXPIRED)
        row = decided.order_by(fn.julianday(Row.decided_at).desc()).get_or_none()
        return row.decided_at if row else None

    def overdue(self, now: datetime) -> list[int]:
        return list(Row.select(Row.id).where(self._overdue(now)).scalars(self._db))

    def standings(self, like: ApprovalRequest) -> list[PastRequest]:
        """Our own requests that asked the same, oldest first."""
        select = Row.select(Row.id, Row.status, Row.evidence_key).where(
            Row.target_type == like.target_type,
            Row.target_id == like.target_id,
            Row.approval_type == like.approval_type,
            Row.requested_status == like.requested_status,
        )
        return list(select.order_by(Row.id).objects(PastRequest).execute(self._db))

    def idea(self, idea_id: str | None) -> Idea | None:
        db = self._db
        if not db.has(ForvenIdea):
            return None
        if (row := db.select(ForvenIdea).where(db.optional(ForvenIdea.id) == idea_id).first()) is None:
            return None
        lists = (each for each in (row.target_assets, row.target_timeframes) if isinstance(each, list))
        markets = tuple(as_text(market) for each in lists for market in each)
        return to_record(Idea, row, markets=markets, strategies=self._built_on(row.id))

    @property
    def lists_routines(self) -> bool:
        return "name" in self._db.columns(ForvenRoutine)

    def routine(self, name: str) -> Routine | None:
        row = self._db.select(ForvenRoutine).where(ForvenRoutine.name == name).first() if self.lists_routines else None
        return to_record(Routine, row) if row else None

    def _built_on(self, idea_id: str) -> tuple[str, ...]:
        link = ForvenIdeaStrategy
        if "hypothesis_id" not in self._db.columns(link):
            return ()
        newest = link.select(link.id).where(link.hypothesis_id == idea_id).order_by(link.id.desc())
        return tuple(newest.limit(_MOST_STRATEGIES).scalars(self._db))

    def _overdue(self, now: datetime) -> Node:
        return _OPEN & (fn.julianday(self._db.optional(Row.expires_at)) <= fn.julianday(iso(now)))

    def _read(self, condition: Node, limit: int) -> list[Approval]:
        newest = self._db.select(Row).where(condition).order_by(Row.id.desc())
        return [approval_from(row) for row in newest.limit(limit).dicts()]


def add_approval(transaction: Transaction, request: ApprovalRequest, actor: str, expires_at: datetime | None) -> int:
    now = transaction.now
    row = Row.insert(
        approval_type=request.approval_type,
        target_type=request.target_type,
        target_id=request.target_id,
        requested_status=request.requested_status,
        status=ApprovalStatus.PENDING,
        actor=actor,
        requested_by=actor,
        reason=request.reason,
        payload=dump_json(request.payload),
        evidence_key=request.evidence_key,
        created_at=now,
        updated_at=now,
        expires_at=expires_at,
    )
    return int(row.execute(transaction.db))


def close_approval(transaction: Transaction, approval_id: int, status: ApprovalStatus, **columns: Any) -> None:
    _update(transaction, approval_id, status=status, updated_at=transaction.now, decided_at=transaction.now, **columns)


def withdraw_approvals(transaction: Transaction, target_id: str, why: str, approval_type: str | None) -> int:
    # Naming the target types lets the index on (target_type, target_id) serve.
    about = Row.target_type.in_(("strategy", "task", "quant_skill")) & (Row.target_id == target_id)
    if approval_type is not None:
        about &= Row.approval_type == approval_type
    rows = Row.select(Row.id, Row.status).where(about).execute(transaction.db)
    still_open = [row.id for row in rows if row.status in OPEN_STATUSES]
    for number in still_open:
        close_approval(transaction, number, ApprovalStatus.EXPIRED, decision=WITHDRAWN, feedback=why)
    return len(still_open)


def amend_payload(transaction: Transaction, approval_id: int, payload: object) -> None:
    _update(transaction, approval_id, payload=dump_json(payload), updated_at=transaction.now)


def set_evidence_key(transaction: Transaction, approval_id: int, key: str) -> None:
    _update(transaction, approval_id, evidence_key=key)


def record_error(transaction: Transaction, approval_id: int, error: str) -> None:
    _update(transaction, approval_id, error=error, updated_at=transaction.now)


def _update(transaction: Transaction, approval_id: int, **columns: Any) -> None:
    Row.update(**columns).where(Row.id == approval_id).execute(transaction.db)
