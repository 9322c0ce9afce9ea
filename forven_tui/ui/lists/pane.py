"""A pane of one or more lists, each with the detail of its current row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.geometry import Size

from forven_tui.core.errors import UnavailableError
from forven_tui.core.listing import Key
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.lists.arrangement import Arrangement, arrange
from forven_tui.ui.lists.detail_panel import DetailPanel, ReadPanel
from forven_tui.ui.lists.list_commands import list_commands, list_help
from forven_tui.ui.lists.list_panel import ListPanel
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.view import Room, View
from forven_tui.ui.lists.window import Absence
from forven_tui.ui.pane import Pane
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import Block, Text

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.ui.lists.filtering import FilterField

_NEED_ANY_ROW = frozenset({"next_section", "zoom", "menu"})
_NEED_NO_ROW = frozenset({"filter", "sort", "reverse", "reload", "view", "back", "help", "quit", "follow"})


class ListPane(Pane):
    """Subclasses name their `VIEWS`, the first of which is shown first."""

    VIEWS: ClassVar[Sequence[type[View[Any]]]]

    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__(lab, shell)
        self.lists = [Rows(view(lab, shell), self.app.size.height // 2, self._update) for view in self.VIEWS]
        self.rows = self.lists[0]
        self.zoomed = self.detail_has_keys = False
        #: False while it is part of a larger pane whose keys are elsewhere.
        self.has_keys = True
        self.list_panel = ListPanel(self.lists, self._use, self._row_clicked)
        self.detail = DetailPanel(shell, self.rows)
        self._aside = ReadPanel(shell) if any(view.aside_title for view in self.VIEWS) else None
        self._arrangement: Arrangement | None = None
        self._outdated_at: int | None = None
        self._filter: FilterField | None = None
        self._fading: frozenset[Key] = frozenset()

    @property
    def selected(self) -> Any:
        """The row under the cursor, or None."""
        return self.rows.selected and self.rows.selected.row

    def compose(self) -> ComposeResult:
        yield from filter(None, (self.list_panel, self.detail, self._aside))

    def fit(self, size: Size) -> None:
        super().fit(size)
        self._update()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.detail.body and self._filter is None:
            self._give_keys(to_detail=True)

    def reload(self) -> None:
        self._outdated_at = self.rows.readings
        self.rows.reload()

    def leave(self) -> None:
        self._stop_filtering()
        self.rows.pause()

    def show(self, target: Jump) -> None:
        rows = next((rows for rows in self.lists if rows.view.name == target.view), self.lists[0])
        self.zoomed = self.detail_has_keys = False
        self._go(target, [rows, *(other for other in self.lists if other is not rows and not target.view)], rows)
        self._outdated_at = rows.readings

    def here(self) -> Jump:
        key = self.rows.selected and self.rows.selected.key
        return Jump("", key, self.rows.query.filter, self.rows.view.name, self.detail.section)

    def move(self, meaning: str) -> bool:
        page = max(1, self.rows.height - 1)
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        if meaning == "previous_section":
            self.detail.turn(-1)
        elif meaning == "region":
            self._give_keys(to_detail=not self.detail_has_keys)
        elif self.detail_has_keys:
            return self.detail.body.move(meaning)
        elif meaning in steps:
            self.rows.step(steps[meaning], page=meaning.startswith("page"))
        elif meaning in ("first", "last"):
            self.rows.go_to_end(last=meaning == "last")
        else:
            return False
        return True

    async def prepare(self, meaning: str) -> None:
        if meaning in _NEED_NO_ROW or (meaning in _NEED_ANY_ROW and self.rows.entries):
            return
        await self.shell.until(lambda: self.rows.settled, self.app.timings.settling)
        if not self.rows.settled and meaning not in _NEED_ANY_ROW:
            raise UnavailableError("The list is still being read, so nothing was done. Try again when it is there.")

    def commands(self) -> Sequence[Command]:
        rows, view = self.rows, self.rows.view
        own = () if rows.selected is None else view.row_commands(rows.selected.row)
        if rows.absence is Absence.GONE:
            own = [replace(command, why_not=f"This {view.noun} is no longer in the list.") for command in own]
        return [*self._way_back(), *own, *view.commands(), *list_commands(self)]

    def help(self) -> Sequence[Block]:
        return list_help(self.rows.view)

    def typing(self) -> Sequence[Text] | None:
        return None if self._filter is None else self._filter.hints()

    def typed(self, key: str) -> bool:
        if self._filter is None:
            return False
        if key in ("up", "down"):
            self.move(key)
        elif key == "escape":
            self._filter.revert()
            self._stop_filtering()
        elif key not in ("enter", "tab", "shift+tab"):
            return False
        elif self._filter.accept():
            self._stop_filtering()
        return True

    def start_filtering(self) -> None:
        from forven_tui.ui.lists.filtering import FilterField

        async def mount(field: FilterField) -> None:
            await self.list_panel.mount(field, before=0)
            self.screen.set_focus(field, scroll_visible=False)
            field.cursor_position = len(field.value)

        if self._filter is None:
            self._give_keys(to_detail=False)
            self._filter = FilterField(self.rows)
            self.shell.hold(mount(self._filter))

    def toggle_zoom(self) -> None:
        self.zoomed = self.detail_has_keys = not self.zoomed
        self._update()

    def next_view(self) -> Rows[Any]:
        return self.lists[(self.lists.index(self.rows) + 1) % len(self.lists)]

    def show_next_view(self) -> None:
        self._use(self.next_view())

    def _way_back(self) -> Iterator[Command]:
        rows = self.rows
        if self.detail_has_keys:
            yield Command("back", "back", partial(self._give_keys, to_detail=False))
        elif rows.query.filter and self.shell.origin is None:
            key = rows.selected and rows.selected.key
            yield Command("back", "clear filter", partial(rows.ask, rows.query._replace(filter=""), key))

    def _go(self, target: Jump, candidates: Sequence[Rows[Any]], first: Rows[Any]) -> None:
        """Look for the target's row in each view in turn."""
        rows, *others = candidates
        key = target.key if isinstance(target.key, str | int) else None

        def missing() -> None:
            if others:
                self._go(target, others, first)
            elif target.pane:
                self._use(first)
                self.shell.warn(f"{key} is not among the {first.view.plural}.")

        rows.ask(rows.query._replace(filter=target.filter or ""), key, missing=None if key is None else missing)
        self._use(rows, reload=False)
        if target.section:
            self.detail.choose(target.section)

    def _use(self, rows: Rows[Any], *, reload: bool = True) -> None:
        if rows is not self.rows:
            self.leave()
            self.shell.undo = None
            self.rows = self.detail.rows = rows
            self.zoomed = self.detail_has_keys = False
            self.list_panel.use(rows)
            if reload:
                self.reload()
        self._update()

    def _row_clicked(self, times: int) -> None:
        if self._filter is None:
            self.zoomed = self.detail_has_keys = times > 1
            self._update()

    def _give_keys(self, *, to_detail: bool) -> None:
        self.detail_has_keys = to_detail
        self.zoomed = self.zoomed and to_detail
        self._update()

    def _stop_filtering(self) -> None:
        if self._filter is not None:
            field, self._filter = self._filter, None
            self.screen.set_focus(None)
            self.shell.hold(field.remove())

    def _update(self) -> None:
        rows = self.rows
        if not rows.entries:
            self.zoomed = self.detail_has_keys = False
        self._arrange()
        self.list_panel.table.has_keys = self.has_keys and not self.detail_has_keys
        self.list_panel.highlight(self.list_panel.table.has_keys)
        self.detail.highlight(self.detail_has_keys)
        self.list_panel.update()
        if rows.settled and self._outdated_at not in (None, rows.readings):
            # The detail is read again only now, when it is known whether its row is still there.
            self._outdated_at = rows.readings if rows.is_reading else None
            self.list_panel.table.forget_cells()
            self.detail.reload()
            self._read_aside()
        if rows.settled:
            self.detail.update()
        if unmarked := rows.fresh - self._fading:
            self.set_timer(self.app.timings.fresh, partial(rows.forget_changes, unmarked))
        self._fading = rows.fresh
        self.shell.restate()

    def _arrange(self) -> None:
        rows = self.rows
        alone = not rows.entries and not rows.query.filter and (rows.read_at is not None or rows.error is not None)
        wanted = arrange(self.room, rows.view, alone=alone, zoomed=self.zoomed, on_detail=self.detail_has_keys)
        if wanted.detail:
            self.detail.settle_in(wanted.detail.size, beside=wanted.detail.x > 0, zoomed=self.zoomed)
        if wanted == self._arrangement:
            return
        self._arrangement = wanted
        self.list_panel.place(wanted.rows, open_below=wanted.stacked)
        self.detail.place(wanted.detail, joined_above=wanted.stacked)
        if self._aside is not None:
            self._aside.place(wanted.aside)
            self._read_aside()

    def _read_aside(self) -> None:
        if self._aside is not None and self._arrangement is not None and (region := self._arrangement.aside):
            self._aside.room = Room(region.width - 4, region.height - 2, zoomed=False)
            self._aside.label(self.rows.view.aside_title)
            self._aside.read(partial(self.rows.view.aside, self._aside.room))
