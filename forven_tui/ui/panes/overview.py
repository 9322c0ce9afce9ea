"""The Overview pane: a panel for each part of the lab, and a cursor whose row leads to its record."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Action
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, labelled
from forven_tui.ui.operations import OPERATIONS
from forven_tui.ui.pane import Pane
from forven_tui.ui.panes.glances import Glances
from forven_tui.ui.panes.needs import Needs
from forven_tui.ui.panes.overview_panel import Glance, Operate, Panel
from forven_tui.ui.widgets.text_view import MOVES

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_CREATED = ("import_files", "register", "new_skill", "new_hypothesis", "new_task")
#: The panels in each row of a wide screen, and the lines that a row has besides theirs.
_WIDE_ROWS, _AROUND = (slice(0, 2), slice(2, 3), slice(3, 5), slice(5, 7)), 6


class _Topic(NamedTuple):
    title: str
    #: The pane that the panel leads to.
    home: str
    #: It needs the verdicts, whose code takes too long to load for the first paint.
    comes_later: bool = False


#: Each but the first is read by the method of `Glances` that has its name.
_PANELS = {
    "needs": _Topic("Needs you", "approvals"),
    "trading": _Topic("Paper and live", "pipeline", comes_later=True),
    "verdicts": _Topic("Review", "review", comes_later=True),
    "best_skills": _Topic("Skills", "skills"),
    "nearest_hypotheses": _Topic("Hypotheses", "hypotheses"),
    "latest_outcomes": _Topic("Outcomes", "outcomes"),
    "note": _Topic("Memory", "memory"),
}


class OverviewPane(Pane):
    BINDINGS = [
        *MOVES,
        Binding("enter", "open", "open", id="zoom"),
        Binding("o", "open", "open", id="open", show=False),
        Binding("l,right", "turn(1)", "panel", id="next_section", tooltip="next panel"),
        Binding("h,left", "turn(-1)", id="previous_section"),
        Binding("tab,shift+tab", "turn(1)", id="region"),
        Binding("+", "create", "new", id="new"),
    ]

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.panels = [Panel(name, topic.title) for name, topic in _PANELS.items()]
        self.panel = self.panels[0].add_class("-current")
        self._is_reading = self._is_stale = False
        self._has_read = asyncio.Event()
        #: The most rows that a panel was last read for.
        self._most = 0
        self._shares: str | None = None

    @property
    def hints_import(self) -> bool:
        return True

    def compose(self) -> ComposeResult:
        yield from self.panels

    def why_not(self, action: str) -> str | None:
        return self.lab.why_not(Action.CHANGE) if action == "create" else None

    def enter(self) -> None:
        self.screen.set_focus(self.panel, scroll_visible=False)

    def reload(self) -> None:
        """A reading under way is left to finish, so that steady changes cannot starve it."""
        self._is_stale = True
        if not self._is_reading:
            self._is_reading = True
            self._read()

    async def until_read(self, patience: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_read.wait(), patience)
        return self._has_read.is_set()

    def help(self) -> Sequence[Block]:
        return [
            labelled("Needs you", "Brakes and real money first. A row marked · is only a suggestion.", indent=11),
            labelled("Trading", "Closed trades: the return where the balance is known, else the profit.", indent=11),
            labelled("No stage", "Its trades were imported, but it is not registered.", indent=11),
            labelled("BELOW", "Its trades fall short of its backtest by more than chance.", indent=11),
        ]

    def on_resize(self) -> None:
        if self.app.size.height // 3 > self._most:
            self.reload()
        elif not self._is_reading:
            self._share_height()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Panel) and event.widget.has_focus:
            self._go(event.widget)

    def on_panel_chosen(self, message: Panel.Chosen) -> None:
        self._go(message.panel)
        self.action_open()

    def key_shift_tab(self, event: events.Key) -> None:
        """It shares a binding with tab, since other panes have only two regions."""
        if (key := self.app.keymap.meaning(event.key)) and key.name == "region":
            event.stop()
            self.action_turn(-1)

    def action_turn(self, step: int) -> None:
        self._go(self.panels[(self.panels.index(self.panel) + step) % len(self.panels)])

    def action_step(self, rows: int) -> None:
        """Past a panel's end, into the one above or beneath."""
        panel, here = self.panel, self.panel.region
        if 0 <= panel.cursor + rows < panel.reach:
            panel.move_to(panel.cursor + rows)
            return
        onward = self.panels[self.panels.index(panel) :: rows][1:]
        in_column = (each for each in onward if not each.display or each.region.x <= here.x < each.region.right)
        if beyond := next(in_column, None):
            self._go(beyond)

    def action_page(self, direction: int) -> None:
        self.action_turn(direction)

    def action_go_to_end(self, last: bool) -> None:
        self._go(self.panels[-last])
        self.panel.move_to(0)

    def action_open(self) -> None:
        row = self.panel.row
        target = row.leads_to if row else Jump(_PANELS[self.panel.id or ""].home)
        self.post_message(self.Operated(*target) if isinstance(target, Operate) else self.Jumped(target))

    @work(exit_on_error=False)
    async def action_create(self) -> None:
        from forven_tui.ui.dialogs import Choice, Option

        options = [Option(OPERATIONS[name].title.capitalize(), name) for name in _CREATED]
        if name := await self.app.push_screen_wait(Choice("New", options, width=64)):
            self.post_message(self.Operated(name))

    def _go(self, panel: Panel) -> None:
        if panel is not self.panel:
            self.panel.remove_class("-current")
            self.panel = panel.add_class("-current")
            self.enter()

    def _share_height(self) -> None:
        """On a large screen, panels with little to say leave their room to the others."""
        wanted = [min(panel.lines_wanted, self._most) + _AROUND for panel in self.panels]
        is_large = self.screen.has_class("-tall") and not {"-tiny", "-narrow"} & self.screen.classes
        shares = " ".join(f"{max(wanted[row])}fr" for row in _WIDE_ROWS) if is_large else None
        if shares != self._shares:
            self.styles.grid_rows = self._shares = shares

    @work(group="overview", exit_on_error=False)
    async def _read(self) -> None:
        is_first, self._is_stale, self._most = not self._has_read.is_set(), False, self.app.size.height // 3
        glances = Glances(self.lab, self.app.keymap)
        reads = {self.panels[0]: Needs(self.lab, glances, is_hurried=is_first).glance}
        for panel, (name, topic) in zip(self.panels[1:], [*_PANELS.items()][1:], strict=True):
            if not (is_first and topic.comes_later):
                reads[panel] = getattr(glances, name)
        try:
            for panel, glance in await self.app.read(lambda: [(each, self._glance(reads[each])) for each in reads]):
                panel.show(glance)
        finally:
            self._has_read.set()
            self._is_reading = False
        if not is_first:
            self._share_height()
        if is_first or self._is_stale:
            self.call_after_refresh(self.reload)

    def _glance(self, read: Callable[[int], Glance]) -> Glance:
        try:
            return read(self._most)
        except LabError as error:
            self.post_message(self.ReadFailed())
            return Glance(note=[alert(str(error), "$error")])
