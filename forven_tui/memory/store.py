"""Reading the memory from either database, and writing it in ours."""

from peewee import JOIN, fn

from forven_tui.core.conditions import Field, Node
from forven_tui.core.database import Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_text
from forven_tui.memory.models import BrainMemory, BrainMemoryText
from forven_tui.memory.models import BrainMemoryHistory as History
from forven_tui.memory.rules import EXCERPT_LENGTH, MemoryChange, MemoryNote, Mutation

#: A change's id and its time as stored, which together name the text that it left.
Stamp = tuple[int, str]

_BEFORE_ANY_CHANGE: Stamp = (0, "")


class MemoryStore:
    def __init__(self, store: Store, cap: int) -> None:
        self._store = store
        self._source = store.source
        self._cap = cap
        self.listing = SqlListing(
            store.source,
            store.clock,
            self._select_changes,
            self._changes,
            History.id,
            {"newest": [Order(History.id, descending=True)]},
            search=(History.before_excerpt, History.after_excerpt),
            fields={
                "by": Field(Kind.WORD, History.mutated_by),
                "type": Field(Kind.WORD, History.mutation_type),
                "age": Field(Kind.AGE, History.mutated_at),
            },
            raw=True,
        )

    def read(self) -> tuple[MemoryNote, Stamp]:
        source = self._source
        source.require(BrainMemory)
        columns = map(source.optional, (BrainMemory.updated_at, BrainMemory.updated_by))
        latest = History.select(History.id, History.mutated_at).order_by(History.id.desc()).limit(1)
        with source.snapshot():
            row = source.one(BrainMemory.select(BrainMemory.body, *columns).where(BrainMemory.id == 1))
            stamp = _stamp(*((source.has(History) and source.one(latest)) or (None, None)))
        body, updated_at, updated_by = row or ("", None, None)
        note = MemoryNote(
            body=as_text(body),
            revision=stamp[0],
            updated_at=parse_time(updated_at),
            updated_by=as_text(updated_by) or None,
            cap=self._cap,
        )
        return note, stamp

    def whole_text(self, stamp: Stamp) -> str | None:
        kept = (BrainMemoryText.change_id == stamp[0]) & (BrainMemoryText.mutated_at == stamp[1])
        text: str | None = self._store.own.scalar(BrainMemoryText.select(BrainMemoryText.body).where(kept))
        return text

    def keep(self, transaction: Transaction, stamp: Stamp, body: str) -> None:
        transaction.db.run(
            BrainMemoryText.insert(change_id=stamp[0], mutated_at=stamp[1], body=body).on_conflict_replace()
        )

    def write(self, transaction: Transaction, before: str, after: str, author: str, mutation: Mutation) -> None:
        now = iso(transaction.now)
        transaction.db.run(
            BrainMemory.insert(id=1, body=after, updated_at=now, updated_by=author).on_conflict_replace()
        )
        change = History.insert(
            mutation_type=mutation.value,
            before_excerpt=before[:EXCERPT_LENGTH],
            after_excerpt=after[:EXCERPT_LENGTH],
            mutated_at=now,
            mutated_by=author,
        )
        self.keep(transaction, (transaction.db.insert(change), now), after)

    def _select_changes(self) -> Node:
        self._source.require(History)
        previous, earlier = History.alias(), History.alias()
        previous_id = earlier.select(fn.max(earlier.id)).where(earlier.id < History.id)
        described = (History.mutation_type, History.mutated_by, History.before_excerpt, History.after_excerpt)
        return History.select(
            History.id, History.mutated_at, previous.id, previous.mutated_at, *map(self._source.optional, described)
        ).join(previous, JOIN.LEFT_OUTER, on=previous.id == previous_id)

    def _changes(self, rows: list[Tuple]) -> list[MemoryChange]:
        return [self._change(*row) for row in rows]

    def _change(self, change_id: int, at: object, previous_id: int | None, *rest: object) -> MemoryChange:
        previous_at, mutation, author, before_excerpt, after_excerpt = rest
        before, before_is_whole = self._best_text(_stamp(previous_id, previous_at), before_excerpt)
        after, after_is_whole = self._best_text(_stamp(change_id, at), after_excerpt)
        return MemoryChange(
            id=change_id,
            mutation_type=as_text(mutation),
            mutated_at=parse_time(at),
            mutated_by=as_text(author) or None,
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
