"""A pane of one or more lists, each with the detail of its current row."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding

from forven_tui.core.listing import Key, Kind
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.ui.content import BLANK
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, flow, labelled, lay_out
from forven_tui.ui.lists.detail import ReadingPanels
from forven_tui.ui.lists.panels import ListPanel
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.view import Room, View
from forven_tui.ui.lists.window import Absence
from forven_tui.ui.operations import OPERATIONS
from forven_tui.ui.pane import Pane

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.ui.lists.filter_field import FilterField

_COPIED_ROOM = Room(100, 1000, zoomed=True)
_FILTER_EXAMPLES = {Kind.WORD: ":word", Kind.TEXT: ":text", Kind.NUMBER: ">=N", Kind.AGE: "<30d"}
#: Keys that need some row, and beside the "Act" group those that need the very row which the cursor is sent to.
_NEED_ANY_ROW = ("next_section", "previous_section", "zoom", "region")
_NEED_THE_ROW = ("open", "copy", "copy_detail")


class ListPane(Pane):
    """Subclasses name their `VIEWS`, the first of which is shown first, and bind the views' `row_actions`."""

    VIEWS: ClassVar[Sequence[type[View[Any]]]]

    BINDINGS = [
        Binding("escape", "leave_detail", "back", id="back"),
        Binding("escape", "clear_filter", "clear filter", id="back"),
        Binding("+", "create", "new", id="new"),
        Binding("f", "follow", "follow", id="follow"),
        Binding("f", "stop_following", "stop following", id="follow"),
        Binding("o", "open", "open", id="open"),
        Binding("enter", "zoom", "zoom", id="zoom"),
        Binding("enter", "unzoom", "unzoom", id="zoom", show=False),
        Binding("l,right", "turn(1)", "section", id="next_section", tooltip="next section"),
        Binding("h,left", "turn(-1)", id="previous_section"),
        Binding("tab,shift+tab", "switch_region", id="region"),
        Binding("t", "next_view", "view", id="view"),
        Binding("/", "filter", "filter", id="filter"),
        Binding("s", "sort", "sort", id="sort", tooltip="sort by the next order"),
        Binding("S", "reverse", "reverse the order", id="reverse", show=False),
        Binding("c", "copy_id", "copy id", id="copy", show=False),
        Binding("C", "copy_detail", "copy the detail", id="copy_detail"),
    ]

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.lists = [Rows(view(lab, self.app.keymap), self, self._rows_changed) for view in self.views()]
        self.panels = ReadingPanels(self.lists)
        self.filter_field: FilterField | None = None
        self._row_actions = {action for view in self.VIEWS for action in view.row_actions}
        self._settled = asyncio.Event()
        self._outdated_at: int | None = None
        self._fading: frozenset[Key] = frozenset()
        self._hinted: tuple[object, object] = None, None

    @property
    def rows(self) -> Rows[Any]:
        return self.panels.rows

    @property
    def selected(self) -> Any:
        """The row under the cursor, or None."""
        return self.rows.selected and self.rows.selected.row

    def views(self) -> Sequence[type[View[Any]]]:
        """Those that this lab has."""
        return self.VIEWS

    def compose(self) -> ComposeResult:
        yield self.panels

    def offers(self, action: str) -> bool:
        rows, panels = self.rows, self.panels
        if self.filter_field is not None:
            return False
        if action in self._row_actions:
            return action in rows.view.row_actions and bool(rows.entries)
        match action:
            case "leave_detail":
                return panels.on_detail
            case "clear_filter":
                return bool(rows.query.filter) and not self.was_jumped_to
            case "follow" | "stop_following":
                return rows.view.is_log and rows.following == (action == "stop_following")
            case "zoom" | "unzoom":
                return bool(rows.entries) and panels.zoomed == (action == "unzoom")
            case "open":
                return bool(rows.entries and rows.view.opens)
            case "create":
                return bool(rows.view.creates)
            case "turn":
                return len(panels.sections) > 1
            case "next_view":
                return len(self.lists) > 1
            case "copy_id" | "copy_detail" | "show_plainly" | "export":
                return bool(rows.entries)
        return True

    def why_not(self, action: str) -> str | None:
        view = self.rows.view
        if action == "sort" and len(view.listing().sorts) == 1:
            return "This list has one order, which can be reversed."
        if action in view.row_actions and self.rows.absence is Absence.GONE:
            return f"This {view.noun} is no longer in the list."
        write = OPERATIONS[view.creates].needs if action == "create" and view.creates else view.row_actions.get(action)
        return write and self.lab.why_not(write)

    def subject_of(self, action: str) -> object:
        if action == "create":
            return self.selected and self.rows.view.new_subject(self.selected)
        return self.rows.selected and self.rows.selected.key if action in self._row_actions else None

    def hint(self, binding: Binding) -> str:
        listed = not self.panels.zoomed and bool(self.rows.entries or self.rows.query.filter)
        match binding.action:
            case "open":
                return self.rows.view.opens
            case "create":
                return OPERATIONS[self.rows.view.creates].hint if self.rows.view.creates else ""
            case "next_view":
                return "" if self.panels.zoomed else self._next_rows.view.name
            case "filter" | "sort":
                return binding.description if listed and not self.why_not(binding.action) else ""
            case "copy_detail":
                return binding.description if self.panels.zoomed else ""
        return super().hint(binding)

    def menu(self) -> Iterator[tuple[str, str]]:
        yield from super().menu()
        if self.offers("export"):
            yield from (("show_plainly", "show the detail as plain text"), ("export", "export the list to CSV"))
        if self.offers("sort") and not self.why_not("sort"):
            yield from ((f"sort({order!r})", f"sort by {order}") for order in self.rows.view.listing().sorts)

    def help(self) -> Sequence[Block]:
        own, listing = self.rows.view.help(), self.rows.view.listing()
        terms = [f"{name}{_FILTER_EXAMPLES[kind]}" for name, kind in listing.vocabulary.fields.items()]
        terms += [f"is:{flag}" for flag in listing.vocabulary.flags]
        rules = 'Every term must match. A comma gives alternatives, a minus negates, and "quotes" keep a phrase whole.'
        return [
            *own,
            BLANK if own else None,
            labelled("Orders", ", ".join(listing.sorts)),
            labelled("Filter", flow("  ", [(term, "$secondary") for term in terms]), rules),
        ]

    def enter(self) -> None:
        if self.panels.on_detail and self.rows.entries:
            self.panels.focus_detail(zoom=self.panels.zoomed)
        else:
            self.panels.focus_list()

    def leave(self) -> None:
        self.on_filter_field_finished()
        self.rows.pause()

    def reload(self) -> None:
        self._outdated_at = self.rows.readings
        self.rows.view.forget()
        self.rows.reload()

    async def until_read(self, patience: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while not self.rows.settled:
                    self._settled.clear()
                    await self._settled.wait()
        return self.rows.settled

    def show(self, target: Jump) -> None:
        rows = next((rows for rows in self.lists if rows.view.name == target.view), self.lists[0])
        self.panels.focus_list()
        self._go(target, [rows, *(other for other in self.lists if other is not rows and not target.view)], rows)
        self._outdated_at = rows.readings

    def here(self) -> Jump:
        key = self.rows.selected and self.rows.selected.key
        return Jump("", key, self.rows.query.filter, self.rows.view.name, self.panels.section)

    async def on_key(self, event: events.Key) -> None:
        """A key that acts on a row waits, on its way to its binding, until the cursor has got there."""
        key = self.app.keymap.meaning(event.key, event.character)
        if key is None or self.rows.settled or self.filter_field is not None:
            return
        if key.name == "menu" or (key.name in _NEED_ANY_ROW and not self.rows.entries):
            await self.until_read(self.app.timings.settling)
        elif (key.group == "Act" or key.name in _NEED_THE_ROW) and not await self.until_read(self.app.timings.settling):
            event.stop()
            self.notify(
                "The list is still being read, so nothing was done. Try again when it is there.", severity="error"
            )

    def on_list_panel_view_chosen(self, message: ListPanel.ViewChosen) -> None:
        self._use(message.rows)

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self.filter_field:
            self.on_filter_field_finished()

    def on_filter_field_finished(self) -> None:
        field, self.filter_field = self.filter_field, None
        if field is not None:
            if self.screen.focused is field:
                self.panels.focus_list()
            field.remove()
            self.refresh_bindings()

    def action_create(self) -> None:
        view = self.rows.view
        self.post_message(self.Operated(view.creates, view.new_subject(self.selected) if self.selected else None))

    def action_leave_detail(self) -> None:
        self.panels.focus_list()

    def action_switch_region(self) -> None:
        if self.panels.on_detail:
            self.panels.focus_list()
        else:
            self.panels.focus_detail()

    def action_zoom(self) -> None:
        self.panels.focus_detail(zoom=True)
        self.refresh_bindings()

    def action_unzoom(self) -> None:
        self.panels.focus_list()

    def action_turn(self, step: int) -> None:
        sections = self.panels.sections
        self.panels.turn_to(sections[(sections.index(self.panels.section) + step) % len(sections)])

    def action_next_view(self) -> None:
        self._use(self._next_rows)

    def action_follow(self) -> None:
        self.rows.follow()

    def action_stop_following(self) -> None:
        self.rows.follow()

    async def action_filter(self) -> None:
        from forven_tui.ui.lists.filter_field import FilterField

        self.panels.focus_list()
        field = self.filter_field = FilterField(self.rows)
        await self.panels.list_panel.mount(field, before=0)
        self.screen.set_focus(field, scroll_visible=False)
        field.cursor_position = len(field.value)

    def action_clear_filter(self) -> None:
        self.rows.ask(self.rows.query._replace(filter=""), self.rows.selected and self.rows.selected.key)

    def action_sort(self, order: str | None = None) -> None:
        query, sorts = self.rows.query, self.rows.view.listing().sorts
        order = order or sorts[(sorts.index(query.sort or sorts[0]) + 1) % len(sorts)]
        self.rows.ask(query._replace(sort=None if order == sorts[0] else order, reverse=False))

    def action_reverse(self) -> None:
        self.rows.ask(self.rows.query._replace(reverse=not self.rows.query.reverse))

    def action_copy_id(self) -> None:
        if entry := self.rows.selected:
            identifier = self.rows.view.identifier(entry.row, entry.key)
            self.copy(identifier, identifier)

    @work(exit_on_error=False)
    async def action_copy_detail(self) -> None:
        self.copy(await self._plain_detail(), "the detail")

    @work(exit_on_error=False)
    async def action_show_plainly(self) -> None:
        self.app.show_plainly(await self._plain_detail())

    @work(exit_on_error=False)
    async def action_open(self) -> None:
        from forven_tui.ui.dialogs import Choice, Option

        view = self.rows.view
        links = await self.app.read(view.links, self.selected)
        options = [Option(link.label or link.pane, link, link.pane.title()) for link in links]
        if not links:
            self.notify(f"This {view.noun} leads to no {view.opens}.", severity="warning")
        elif link := await self.app.push_screen_wait(Choice("Open", options, width=64)) if links[1:] else links[0]:
            self.post_message(self.Jumped(link))

    def action_export(self) -> None:
        from forven_tui.ui.dialogs import Field, Form

        view, query = self.rows.view, self.rows.query

        def export(typed: dict[str, str]) -> str:
            count, path = self.lab.save_csv(view.listing().rows(query), typed["path"])
            return f"Wrote {counted(count, view.noun, view.nouns)} to {short_path(path)}."

        which = f"the {view.plural} that match {query.filter}" if query.filter else f"all {view.plural}"
        name = f"{view.plural.replace(' ', '-')}-{self.lab.clock():%Y%m%d-%H%M%S}.csv"
        body = [f"Writes {which}, in the list's order, to a new file on the machine that runs the dashboard."]
        field = Field("path", "File", name, required=True)
        self.app.push_screen(Form("Export to CSV", [field], body, submit="export", save=export))

    @property
    def _next_rows(self) -> Rows[Any]:
        return self.lists[(self.lists.index(self.rows) + 1) % len(self.lists)]

    async def _plain_detail(self) -> str:
        view, row, section = self.rows.view, self.selected, self.panels.section

        def read() -> str:
            lines = lay_out([view.heading(row), *view.detail(row, section, _COPIED_ROOM)], _COPIED_ROOM.width)
            return "\n".join(line.plain.rstrip() for line in lines)

        return await self.app.read(read)

    def _go(self, target: Jump, candidates: Sequence[Rows[Any]], first: Rows[Any]) -> None:
        """Look for the target's row in each view in turn."""
        rows, *others = candidates
        key = target.key if isinstance(target.key, str | int) else None

        def missing() -> None:
            if others:
                self._go(target, others, first)
            elif target.pane:
                self._use(first)
                self.notify(f"{key} is not among the {first.view.plural}.", severity="warning")

        self._use(rows, reload=False)
        rows.ask(rows.query._replace(filter=target.filter or ""), key, missing=None if key is None else missing)
        if target.section:
            self.panels.turn_to(target.section)

    def _use(self, rows: Rows[Any], *, reload: bool = True) -> None:
        if rows is not self.rows:
            self.leave()
            self.app.undo = None
            self.panels.use(rows)
            self.panels.focus_list()
            if reload:
                self.reload()
                self._rows_changed()

    def _rows_changed(self) -> None:
        rows = self.rows
        if rows.settled:
            self._settled.set()
            if self._outdated_at not in (None, rows.readings):
                # The detail is read again only now, when it is known whether its row is still there.
                self._outdated_at = rows.readings if rows.is_reading else None
                self.panels.forget()
        self.panels.update()
        if unmarked := rows.fresh - self._fading:
            self.set_timer(self.app.timings.fresh, partial(rows.forget_changes, unmarked))
        self._fading = rows.fresh
        self._refresh_hints()

    def _refresh_hints(self) -> None:
        """Not for a move of the cursor to a row that offers the same, as most do."""
        rows, (last_key, last_offers) = self.rows, self._hinted
        key = rows.selected and rows.selected.key
        actions = [self.check_action(action, ()) for action in ("turn", "follow", "zoom", *rows.view.row_actions)]
        self._hinted = key, (offers := (rows, rows.query, self.app.status, actions))
        if key == last_key or offers != last_offers:
            self.refresh_bindings()
