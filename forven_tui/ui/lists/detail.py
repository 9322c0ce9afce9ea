"""Reading the detail of the row under the cursor, and the aside."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from textual import getters, work
from textual.content import Content
from textual.worker import Worker

from forven_tui.core.errors import LabError
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import assemble
from forven_tui.ui.layout import Block, alert, lay_out
from forven_tui.ui.lists.panels import DetailPanel, ListAndDetail
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.window import Absence

_DETAIL_PATIENCE_SECONDS = 1 / 30
_SECTION_PATIENCE_SECONDS = 0.06


class ReadingPanels(ListAndDetail):
    """The panels, which read what they show beside the list whenever its row, its section or its room changes."""

    app = getters.app(ForvenApp)

    def __init__(self, lists: Sequence[Rows[Any]]) -> None:
        super().__init__(lists)
        self._chosen: dict[Rows[Any], str] = {}
        self._asked: tuple[object, ...] = ()
        self._shown: tuple[object, ...] = ()
        self._is_reading = self._is_stale = False
        self._aside_asked: object = None
        self._list_due: asyncio.TimerHandle | None = None

    @property
    def rows(self) -> Rows[Any]:
        return self.list_panel.rows

    @property
    def sections(self) -> Sequence[str]:
        entry = self.rows.selected
        return () if entry is None else self.rows.view.sections(entry.row)

    @property
    def section(self) -> str:
        sections, chosen = self.sections, self._chosen.get(self.rows, "").casefold()
        return next((name for name in sections if name.casefold() == chosen), sections[0] if sections else "")

    def turn_to(self, section: str) -> None:
        self._chosen[self.rows] = section
        self.update()

    def on_detail_panel_section_chosen(self, message: DetailPanel.SectionChosen) -> None:
        self.turn_to(message.section)

    def on_room_changed(self) -> None:
        self.update()

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        self.app.on_worker_state_changed(event)

    def forget(self) -> None:
        """The lab has changed. A reading under way is left to finish, so that steady changes cannot starve it."""
        self.table.forget_cells()
        self._aside_asked, self._is_stale = None, self._is_reading
        if not self._is_reading:
            self._asked = ()

    def update(self) -> None:
        super().update()
        was_at_rest = not self._is_reading and self._shown[:1] == (self.rows,)
        if self.rows.settled and self.rows.readings:
            self._update_detail()
            if (room := self.aside.room) and (self.rows, room) != self._aside_asked:
                self._aside_asked = self.rows, room
                self._read_aside(partial(self.rows.view.aside, room), room.width)
        if was_at_rest and self._is_reading:
            # A detail that comes at once is painted with the cursor: one update of the screen, not two.
            loop = asyncio.get_running_loop()  # `set_timer` would start a task at every key.
            self._list_due = loop.call_later(_DETAIL_PATIENCE_SECONDS, self.call_later, self.list_panel.update)
        else:
            self._update_list()

    def _update_list(self) -> None:
        if self._list_due is not None:
            self._list_due.cancel()
            self._list_due = None
        self.list_panel.update()

    def _update_detail(self) -> None:
        rows, entry, sections, section = self.rows, self.rows.selected, self.sections, self.section
        room = self.detail.room(sections, zoomed=self.zoomed)
        asked = (rows, entry and entry.key, section, entry and entry.row, room, rows.absence)
        if asked == self._asked:
            return
        self._asked, self._is_reading, self._is_stale = asked, False, False
        self.workers.cancel_group(self, "detail")
        if entry is None:
            self._shown = ()
            self.detail.show()
            return
        heading = assemble(rows.view.heading(entry.row), (f"  {rows.absence}" if rows.absence else "", "$warning"))
        show = partial(self.detail.show, heading, sections, section)
        if rows.absence is not Absence.GONE or rows.view.reads_gone_rows:
            self._is_reading = True
            self._read_detail(partial(rows.view.detail, entry.row, section, room), room.width, asked[:3], show)
        elif asked[:3] == self._shown:
            show(None)
        else:
            self._shown = asked[:3]
            show([(f"This {rows.view.noun} is no longer in the list.", "$muted")])

    @work(group="detail", description="detail", exit_on_error=False)
    async def _read_detail(
        self, read: Callable[[], Iterable[Block]], width: int, subject: tuple[object, ...], show: Callable[..., None]
    ) -> None:
        def admit_delay() -> None:
            if self._is_reading and self._asked[:3] == subject:
                show([("Reading…", "$muted")])

        # Else nothing would answer the key for a section.
        if subject != self._shown and subject[:2] == self._shown[:2]:
            asyncio.get_running_loop().call_later(_SECTION_PATIENCE_SECONDS, self.call_later, admit_delay)
        blocks, lines = await self._lay_out(read, width)
        show(blocks, laid_out=(width, lines), keep_place=subject == self._shown)
        self._shown, self._is_reading = subject, False
        self._update_list()
        if self._is_stale:
            self._asked = ()
            self.update()

    @work(group="aside", exclusive=True, description="aside", exit_on_error=False)
    async def _read_aside(self, read: Callable[[], Iterable[Block]], width: int) -> None:
        blocks, lines = await self._lay_out(read, width)
        self.aside.body.show(blocks, (width, lines))

    async def _lay_out(self, read: Callable[[], Iterable[Block]], width: int) -> tuple[list[Block], list[Content]]:
        def laid_out(blocks: Iterable[Block]) -> tuple[list[Block], list[Content]]:
            return (made := list(blocks)), lay_out(made, width)

        try:
            return await self.app.read(lambda: laid_out(read()))
        except LabError as error:
            return laid_out([alert(str(error), "$error")])
