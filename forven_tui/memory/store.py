"""Reading the memory from either database, and writing it in ours."""

from typing import Any

from peewee import JOIN, fn

from forven_tui.core.database import Database
from forven_tui.core.listing import Kind
from forven_tui.core.paging import Field, Order, SqlListing
from forven_tui.core.queries import Node, PreparedQuery, param
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso
from forven_tui.core.values import as_text
from forven_tui.memory.models import BrainMemory, BrainMemoryText
from forven_tui.memory.models import BrainMemoryHistory as History
from forven_tui.memory.rules import EXCERPT_LENGTH, MemoryChange, MemoryNote, Mutation

#: A change's id and its time as stored, which together name the text that it left.
Stamp = tuple[int, str]

_BEFORE_ANY_CHANGE: Stamp = (0, "")
_LAST_CHANGE = PreparedQuery(History.select(History.id, History.mutated_at).order_by(History.id.desc()).limit(1))
_WHOLE_TEXT = PreparedQuery(
    BrainMemoryText.select(BrainMemoryText.body).where(
        BrainMemoryText.change_id == param("change"), BrainMemoryText.mutated_at == param("at")
    )
)


def _note(database: Database) -> PreparedQuery:
    """A missing `body` is an error: it must not pass for an empty memory."""
    stored = database.select(BrainMemory.updated_at, BrainMemory.updated_by).select_extend(BrainMemory.body)
    return PreparedQuery(stored.where(BrainMemory.id == 1))


class MemoryStore:
    def __init__(self, store: Store, cap: int) -> None:
        self._store = store
        self._source = store.source
        self._cap = cap
        self.listing = SqlListing(
            store.source,
            store.clock,
            self._select_changes,
            lambda rows: list(map(self._change, rows)),
            History.id,
            {"newest": [Order(History.id, descending=True)]},
            search=(History.before_excerpt, History.after_excerpt),
            fields={
                "by": Field(Kind.WORD, History.mutated_by),
                "type": Field(Kind.WORD, History.mutation_type),
                "age": Field(Kind.AGE, History.mutated_at),
            },
        )

    def read(self) -> tuple[MemoryNote, Stamp]:
        source = self._source
        with source.snapshot():
            rows = list(source.for_schema(_note).converted(source))
            last = _LAST_CHANGE.execute(source).fetchall() if source.has(History) else []
        row = rows[0] if rows else BrainMemory(body="")
        stamp = _stamp(*last[0]) if last else _BEFORE_ANY_CHANGE
        note = MemoryNote(
            body=row.body,
            revision=stamp[0],
            updated_at=row.updated_at,
            updated_by=row.updated_by or None,
            cap=self._cap,
        )
        return note, stamp

    def whole_text(self, stamp: Stamp) -> str | None:
        kept = _WHOLE_TEXT.converted(self._store.own, change=stamp[0], at=stamp[1])
        return next((row.body for row in kept), None)

    def keep(self, transaction: Transaction, stamp: Stamp, body: str) -> None:
        text = BrainMemoryText.insert(change_id=stamp[0], mutated_at=stamp[1], body=body)
        text.on_conflict_replace().execute(transaction.db)

    def write(self, transaction: Transaction, before: str, after: str, author: str, mutation: Mutation) -> None:
        database, now = transaction.db, transaction.now
        BrainMemory.insert(id=1, body=after, updated_at=now, updated_by=author).on_conflict_replace().execute(database)
        change_id = History.insert(
            mutation_type=mutation.value,
            before_excerpt=before[:EXCERPT_LENGTH],
            after_excerpt=after[:EXCERPT_LENGTH],
            mutated_at=now,
            mutated_by=author,
        ).execute(database)
        self.keep(transaction, (change_id, iso(now)), after)

    def _select_changes(self) -> Node:
        previous, earlier, optional = History.alias(), History.alias(), self._source.optional
        previous_id = earlier.select(fn.max(earlier.id)).where(earlier.id < History.id)
        # A stamp needs the time as it is spelled, and a missing excerpt is not an empty one.
        as_stored = {
            "at": History.mutated_at,
            "previous_id": previous.id,
            "previous_at": previous.mutated_at,
            "before": optional(History.before_excerpt),
            "after": optional(History.after_excerpt),
        }
        return (
            self._source.select(History.id, History.mutation_type, History.mutated_at, History.mutated_by)
            .select_extend(*(column.alias(name).coerce(False) for name, column in as_stored.items()))
            .join(previous, JOIN.LEFT_OUTER, on=previous.id == previous_id)
            .dicts()
        )

    def _change(self, row: dict[str, Any]) -> MemoryChange:
        before, before_is_whole = self._best_text(_stamp(row["previous_id"], row["previous_at"]), row["before"])
        after, after_is_whole = self._best_text(_stamp(row["id"], row["at"]), row["after"])
        return MemoryChange(
            id=row["id"],
            mutation_type=row["mutation_type"],
            mutated_at=row["mutated_at"],
            mutated_by=row["mutated_by"] or None,
            before=before,
            after=after,
            before_is_whole=before_is_whole,
            after_is_whole=after_is_whole,
        )

    def _best_text(self, stamp: Stamp, stored_excerpt: object) -> tuple[str, bool]:
        """The text, and whether it is whole. An excerpt short of the limit was not cut."""
        excerpt = as_text(stored_excerpt)
        if stored_excerpt is not None and len(excerpt) < EXCERPT_LENGTH:
            return excerpt, True
        kept = self.whole_text(stamp)
        return (kept, True) if kept and kept.startswith(excerpt) else (excerpt, False)


def _stamp(change_id: int | None, mutated_at: object) -> Stamp:
    return _BEFORE_ANY_CHANGE if change_id is None else (change_id, as_text(mutated_at))
