"""The brain's memory: reading, changing and restoring it, in both modes."""

from collections.abc import Callable
from contextlib import suppress

from forven_tui.core.errors import NotFoundError, StoreError, UnavailableError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Store
from forven_tui.memory import rules
from forven_tui.memory.rules import MemoryChange, MemoryClashError, MemoryNote, Mutation
from forven_tui.memory.store import MemoryStore

_KEEPING_PATIENCE_SECONDS = 1
#: How often an add or a remove is worked out anew when Forven's brain writes at the same moment.
_RETRIES = 3


class Memory:
    """Each write returns the note as it then is. One that changes nothing is not logged."""

    def __init__(self, store: Store, cap: int, save: Callable[[str, MemoryNote, Actor, Mutation], None]) -> None:
        self._store = store
        self._save = save
        self._rows = MemoryStore(store, cap)
        #: The history, newest first.
        self.listing: Listing[MemoryChange] = self._rows.listing

    def note(self) -> MemoryNote:
        """The note now. Forven forgets all but the start of old versions, so each one seen is kept."""
        note, stamp = self._rows.read()
        # A full disk or a busy database must not stop anyone from reading.
        with suppress(StoreError):
            if note.body and self._rows.whole_text(stamp) != note.body:
                with self._store.write(_KEEPING_PATIENCE_SECONDS) as transaction:
                    self._rows.keep(transaction, stamp, note.body)
        return note

    def tick(self) -> None:
        """Keep the versions that Forven's brain writes while nobody is looking at the note."""
        with suppress(StoreError):
            self.note()

    def fence_hash(self) -> str:
        return rules.fence_hash(self.note().body)

    def history(self, limit: int | None = None, query: Query | None = None) -> list[MemoryChange]:
        self.note()
        return list(self.listing.rows(query or Query(), limit))

    def change(self, change_id: int) -> MemoryChange:
        self.note()
        if entry := self.listing.locate(Query(), change_id):
            return entry.row
        raise NotFoundError(f"The memory has no change {change_id}. `forven-tui memory history` lists them.")

    def set(self, text: str, actor: Actor, revision: int | None = None) -> MemoryNote:
        """Replace the note. With a `revision`, only if the note is still at it."""
        body = rules.clean_text(text)
        return self._apply(lambda _: body, actor, Mutation.REPLACE, revision)

    def add(self, text: str, actor: Actor) -> MemoryNote:
        line = rules.clean_text(text)
        return self._apply_to_latest(lambda body: rules.with_line(body, line), actor, Mutation.ADD)

    def remove(self, text: str, actor: Actor) -> MemoryNote:
        unwanted = rules.clean_text(text)
        return self._apply_to_latest(lambda body: rules.without_first(body, unwanted), actor, Mutation.REMOVE)

    def restore(self, change_id: int, actor: Actor, revision: int | None = None, *, before: bool = False) -> MemoryNote:
        """Bring back the text as a change left it, or as it was `before` that change."""
        change = self.change(change_id)
        if not (change.before_is_whole if before else change.after_is_whole):
            raise UnavailableError(rules.NOT_KEPT)
        return self.set(change.before if before else change.after, actor, revision)

    def write_here(self, body: str, seen: MemoryNote, actor: Actor, mutation: Mutation) -> None:
        """The standalone writer behind `Actions.save_memory`."""
        with self._store.write() as transaction:
            current = self.note()
            if (current.revision, current.body) != (seen.revision, seen.body):
                raise MemoryClashError(current)
            rules.check_fits(body, current)
            self._rows.write(transaction, current.body, body, actor.value, mutation)

    def _apply_to_latest(self, edit: Callable[[str], str], actor: Actor, mutation: Mutation) -> MemoryNote:
        for _ in range(_RETRIES):
            with suppress(MemoryClashError):
                return self._apply(edit, actor, mutation)
        return self._apply(edit, actor, mutation)

    def _apply(
        self, edit: Callable[[str], str], actor: Actor, mutation: Mutation, revision: int | None = None
    ) -> MemoryNote:
        # Kept before the transaction, which a request that fails after taking effect would roll back.
        self.note()
        # Our own database's lock makes our processes take turns in both modes; Forven's API has none.
        with self._store.write():
            seen = self.note()
            body = edit(seen.body)
            if body == seen.body:
                return seen
            if revision not in (None, seen.revision):
                raise MemoryClashError(seen)
            rules.check_fits(body, seen)
            self._save(body, seen, actor, mutation)
            return self.note()
