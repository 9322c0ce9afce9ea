"""One list's state: its query, the rows at hand, and a cursor that stays on its record."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Generic

from textual.worker import Worker

from forven_tui.core.errors import LabError
from forven_tui.core.listing import Entry, Key, Place, Query, Row
from forven_tui.ui.content import Part
from forven_tui.ui.layout import Block
from forven_tui.ui.lists.view import View
from forven_tui.ui.lists.window import Absence, Window, read_again, read_around, read_end
from forven_tui.ui.pane import Pane


class Rows(Generic[Row]):
    def __init__(self, view: View[Row], pane: Pane, changed: Callable[[], object]) -> None:
        """Its readings are workers of `pane`."""
        self.view = view
        self.query = Query()
        #: How many rows are in view.
        self.height = pane.app.size.height // 2
        self.entries: list[Entry[Row]] = []
        self.cursor = self.top = 0
        self.absence: Absence | None = None
        self.following = False
        #: The rows that the last reading found changed or new.
        self.fresh: frozenset[Key] = frozenset()
        #: The first entry's place in the whole list, and its length with and without the filter; None until counted.
        self.offset: int | None = None
        self.count: int | None = None
        self.total: int | None = None
        self.beside_count: Part = ""
        self.why_empty: list[Block] = []
        #: How many readings have ended, well or not.
        self.readings = 0
        self.read_at: datetime | None = None
        self.error: LabError | None = None
        self._reading: Worker[None] | None = None
        self._counting: Worker[None] | None = None
        self._pane, self._changed = pane, changed
        self._more_before = self._more_after = False
        #: Whether the rows at hand are about to give way to another part of the list.
        self.seeking = False
        #: Steps that were asked for beyond the rows at hand.
        self._owed = 0
        self._moved = self._stale = self._count_stale = False

    @property
    def selected(self) -> Entry[Row] | None:
        return self.entries[self.cursor] if self.entries else None

    @property
    def is_reading(self) -> bool:
        return self._reading is not None

    @property
    def settled(self) -> bool:
        """Whether the cursor is where the keys so far have sent it."""
        return not self.seeking and not self._owed

    def step(self, rows: int, *, page: bool = False) -> None:
        self.following, self._moved = False, True
        if self.seeking or self._owed:
            self._owed += rows
        else:
            self._step(rows, page=page)
        self._changed()

    def go_to_end(self, *, last: bool) -> None:
        self.following, self._moved = False, True
        if self.settled and not (self._more_after if last else self._more_before):
            self.step(len(self.entries) if last else -len(self.entries))
        else:
            # Only what will be in view: the rows beyond it are read ahead once these are shown.
            self._seek(partial(read_end, self.view.listing(), self.query, self.height, last=last))

    def follow(self) -> None:
        following = not self.following
        if following:
            self.ask(self.query._replace(sort=None, reverse=False))
        self.following = following
        self._changed()

    def ask(self, query: Query, key: Key | None = None, *, missing: Callable[[], object] | None = None) -> None:
        """Show another filter or order, from the row with `key` if it is there and else from the top."""
        listing, reach = self.view.listing(), self._reach

        def read() -> Window[Row]:
            found = None if key is None else listing.locate(query, key)
            return read_around(listing, query, reach, found) if found else read_end(listing, query, reach)

        def check() -> None:
            if missing is not None and (self.selected is None or self.selected.key != key):
                missing()

        if query.filter != self.query.filter:
            self.count = None
        self.query, self.following, self._moved = query, False, key is not None
        self._seek(read, check)

    def reload(self) -> None:
        """A reading under way is left to finish, so that steady changes cannot starve a slow one."""
        if self.is_reading:
            self._stale = True
        elif self.read_at is None:
            self.ask(self.query)
        else:
            self._read_again(changed=True)

    def pause(self) -> None:
        """The list is out of sight, so a long scan must not keep the next one waiting."""
        self._pane.workers.cancel_group(self._pane, "rows")
        self._reading = None
        self._stop_counting()
        self._give_up()

    def fit(self, height: int) -> None:
        if height != self.height and height > 0:
            self.height = height
            self._scroll_to(self.top)
            self._read_ahead()

    @property
    def above(self) -> int:
        """How many rows lie above those in view."""
        return (self.offset or 0) + self.top

    def forget_changes(self, keys: frozenset[Key]) -> None:
        self.fresh -= keys
        self._changed()

    @property
    def _is_indexing(self) -> bool:
        """Whether the lab is still being read for the first time since it was opened."""
        status = self._pane.app.status
        return status.watching == "starting" and status.progress is not None

    @property
    def _reach(self) -> int:
        return 2 * self.height + 10

    def _step(self, rows: int, *, page: bool = False) -> None:
        wanted = self.cursor + rows
        reached = max(0, min(wanted, len(self.entries) - 1))
        self._owed = wanted - reached if (self._more_after if rows > 0 else self._more_before) else 0
        if self.absence is not None and reached != self.cursor:
            del self.entries[self.cursor]
            self.absence, reached = None, reached - (reached > self.cursor)
        self.cursor = reached
        top = self.top + rows if page else self.top
        if not top <= reached < top + self.height:
            top = reached - self.height // 2  # By half a page: a scroll repaints every row.
        self._scroll_to(top)
        self._read_ahead()

    def _scroll_to(self, top: int) -> None:
        top = max(self.cursor - self.height + 1, min(top, self.cursor))
        self.top = max(0, min(top, len(self.entries) - self.height))

    def _read_ahead(self) -> None:
        near_start = self._more_before and self.cursor <= self.height
        near_end = self._more_after and len(self.entries) - self.cursor <= self.height + 1
        if (near_start or near_end) and not self.is_reading:
            self._read_again(changed=False)

    def _seek(self, read: Callable[[], Window[Row]], then: Callable[[], object] = lambda: None) -> None:
        def arrived(window: Window[Row]) -> None:
            self.seeking, self.fresh, self.offset = False, frozenset(), None
            self._take(window, window.anchor, self.height // 2, recount=True)
            then()

        self.seeking, self._owed, self._stale = True, 0, False
        self._stop_counting()
        self._read(read, arrived)
        self._changed()

    def _read_again(self, *, changed: bool) -> None:
        seen, listing = self.selected, self.view.listing()
        # While a new index fills, the first row is not yet a record that anyone chose.
        if seen is None or self.following or (not self._moved and self._is_indexing):
            self._read(partial(read_end, listing, self.query, self._reach), partial(self._renew, None, changed))
        else:
            self._read(partial(read_again, listing, self.query, self._reach, seen), partial(self._renew, seen, changed))

    def _read(self, read: Callable[[], Window[Row]], done: Callable[[Window[Row]], object]) -> None:
        filtered = bool(self.query.filter)

        def work() -> tuple[Window[Row], list[Block]]:
            window = read()
            return window, [] if window.entries or filtered else list(self.view.empty())

        async def reading() -> None:
            try:
                window, self.why_empty = await self._pane.app.read(work)
            except LabError as error:
                self._reading = None
                self._failed(error)
            else:
                self._reading = None
                done(window)

        self._reading = self._pane.run_worker(reading, group="rows", exclusive=True, exit_on_error=False)

    def _renew(self, seen: Entry[Row] | None, changed: bool, window: Window[Row]) -> None:
        now, cursor = self.selected, window.anchor
        if now is not None and (self._moved and not self.following if seen is None else now.key != seen.key):
            # The cursor has moved since the reading began.
            entries = [e for i, e in enumerate(window.entries) if window.absence is None or i != window.anchor]
            keys = [entry.key for entry in entries]
            if now.key not in keys:
                self._read_again(changed=changed)
                return
            cursor = keys.index(now.key)
            window = Window(tuple(entries), cursor, window.more_before, window.more_after)
        if changed and self.entries and not self._is_indexing:
            before = {entry.key: entry.row for entry in self.entries}
            near = window.entries[max(0, cursor - self.height) : cursor + self.height]
            self.fresh |= {entry.key for entry in near if before.get(entry.key) != entry.row}
        if self.offset is not None:
            self.offset = max(0, self.offset + self.cursor - cursor)
        # With the head of the list in view, a new first row should be seen rather than pushed out above.
        head_in_view = self.top == 0 and not self._more_before and cursor < self.height
        self._take(window, cursor, cursor if head_in_view else self.cursor - self.top, recount=changed)

    def _take(self, window: Window[Row], cursor: int, screen_line: int, *, recount: bool) -> None:
        self.entries, self.cursor, self.absence = list(window.entries), cursor, window.absence
        self._more_before, self._more_after = window.more_before, window.more_after
        self.read_at, self.error = self.view.lab.clock(), None
        self.readings += 1
        if not window.more_before:
            self.offset = 0
        if not window.more_before and not window.more_after:
            self.count = len(self.entries) - (window.absence is not None)
        self._scroll_to(cursor - screen_line)
        if recount:
            self._recount()
        self._step(self._owed)
        if self._stale:
            self._stale = False
            self.reload()
        self._changed()

    def _give_up(self) -> None:
        if self.seeking:
            # The rows at hand belong to another query, so they cannot stand in.
            self.entries, self.cursor, self.top, self.absence, self.read_at = [], 0, 0, None, None
        self.seeking, self._owed, self._stale = False, 0, False

    def _failed(self, error: LabError) -> None:
        self._give_up()
        self.error = error
        self.readings += 1
        self._pane.post_message(Pane.ReadFailed())
        self._changed()

    def _recount(self) -> None:
        if self._counting is not None:
            self._count_stale = True
            return
        listing, query = self.view.listing(), self.query
        first = self.entries[0] if self.entries else None
        place: Place | None = first.place if first and self._more_before else None
        known = None if self._more_before or self._more_after else self.count

        def count() -> tuple[int, int, int, Part]:
            matching = listing.count(query) if known is None else known
            offset = 0 if place is None else listing.position(query, place)
            return matching, listing.count() if query.filter else matching, offset, self.view.beside_count()

        async def counting() -> None:
            try:
                self.count, self.total, offset, self.beside_count = await self._pane.app.read(count)
            except LabError:
                self._counting = None
                self._pane.post_message(Pane.ReadFailed())
                return
            self._counting = None
            if first is not None and self.entries and self.entries[0].key == first.key:
                self.offset = offset
            if self._count_stale or (self.offset is None and self.entries):
                self._recount()
            self._changed()

        self._count_stale = False
        self._counting = self._pane.run_worker(counting, group="count", exit_on_error=False)

    def _stop_counting(self) -> None:
        self._pane.workers.cancel_group(self._pane, "count")
        self._counting = None
