"""The Overview pane: a panel for each part of the lab, and a cursor whose row leads to its record."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Action
from forven_tui.ui.content import BLANK, assemble, cut, fit, join, spread
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, labelled, lay_out, table_row, total_width
from forven_tui.ui.operations import OPERATIONS
from forven_tui.ui.pane import Pane
from forven_tui.ui.panes.glances import PANELS, Glance, Glances, Operate, Row
from forven_tui.ui.widgets.frame import Frame
from forven_tui.ui.widgets.text_view import MOVES, TextView

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

#: Of the cursor's mark, and of the space before the border.
_MARGINS = 3
#: From this height a table has its headings, even at the cost of a row.
_ROOMY = 6
_CREATED = ("import_files", "register", "new_skill", "new_hypothesis", "new_task")
#: The panels in each row of a wide screen, and the lines that a row has besides theirs.
_WIDE_ROWS, _AROUND = (slice(0, 2), slice(2, 3), slice(3, 5), slice(5, 7)), 6
_WIDE, _LEAST_SENTENCE = 50, 18


class Panel(Frame, can_focus=True):
    COMPONENT_CLASSES = {"panel--cursor"}
    DEFAULT_CSS = """
    Panel > TextView { height: 1fr; }
    Panel > .panel--cursor { background: $block-cursor-background; text-style: $block-cursor-text-style; }
    """

    @dataclass
    class Chosen(Message):
        panel: Panel

    def __init__(self, name: str) -> None:
        self._text = TextView([self._lay_out])
        super().__init__(self._text, id=name)
        self.home = PANELS[name].home
        self._topic = self.border_title = PANELS[name].title
        self.glance = Glance(note=[("Reading…", "$muted")])
        self.cursor = self._top = self._first_line = 0
        self._room = 1

    @property
    def row(self) -> Row | None:
        return self.glance.rows[self.cursor] if self.glance.rows else None

    @property
    def reach(self) -> int:
        """How many rows the cursor can be on."""
        return len(self.glance.rows) if self.glance.is_whole else min(len(self.glance.rows), self._room)

    @property
    def lines_wanted(self) -> int:
        return len(self.glance.rows) + len(lay_out([*self.glance.note, *self.glance.foot], max(self.size.width, _WIDE)))

    def show(self, glance: Glance) -> None:
        """The cursor stays on its record, wherever that has moved."""
        leads = [row.leads_to for row in glance.rows]
        kept = self.row and self.row.leads_to
        self.glance = glance
        self.move_to(leads.index(kept) if self.cursor and kept in leads else self.cursor)

    def move_to(self, row: int) -> None:
        self.cursor = max(0, min(row, len(self.glance.rows) - 1))
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def watch_has_focus(self, focused: bool) -> None:
        super().watch_has_focus(focused)
        self._draw()

    def on_click(self, event: events.Click) -> None:
        row = self._top + event.screen_y - self.content_region.y - self._first_line
        if 0 <= row < self.reach:
            self.move_to(row)
        if event.chain == 2:
            self.post_message(self.Chosen(self))

    def _draw(self) -> None:
        self._text.show([self._lay_out])  # Called when there is a size: the first paint comes before any `Resize`.
        if self.size:
            name = (f" {self._topic} ", "$selected") if self.has_focus else (self._topic, "bold")
            title = join(" ", [name, (f"{self.glance.total:,}" if self.glance.total else "", "$muted")])
            beneath = self.reach - self._top - self._room
            self.set_title(title, (f"{beneath:,} more ↓", "$warning") if beneath > 0 else self.glance.remark)

    def _lay_out(self, width: int) -> list[Content]:
        glance, inner, height = self.glance, max(1, width - _MARGINS), self.size.height
        note, foot = lay_out(glance.note, inner), lay_out(glance.foot, inner)
        titles, *rows = _lines(glance, inner)
        if not rows:
            above, foot = note[:height], foot * (height >= _ROOMY)
        elif height >= _ROOMY or (titles and height > len(note) + bool(note) + len(rows) + 2 * len(foot)):
            above = [*note, *[BLANK] * bool(note), *[titles] * bool(titles)]
        else:
            above, foot = note[:1], []
        self._first_line, self._room = len(above), max(1, height - len(above) - len(foot))
        self.cursor = max(0, min(self.cursor, self.reach - 1))
        self._top = max(min(self._top, self.cursor, len(rows) - self._room), self.cursor - self._room + 1, 0)
        shown = [self._marked(rows[at], at) for at in range(len(rows))[self._top : self._top + self._room]]
        gap = [BLANK] * (height - len(above) - len(shown) - len(foot))
        return [*(line.pad_left(2) for line in above), *shown, *gap, *(line.pad_left(2) for line in foot)]

    def _marked(self, line: Content, row: int) -> Content:
        if not self.has_focus or row != self.cursor:
            return line.pad_left(2)
        line = fit(assemble(("> ", "bold $accent"), line), self.size.width)
        style = self.get_visual_style("panel--cursor")
        # Reverse video would turn each colour into a block.
        is_reversed = self.get_component_styles("panel--cursor").text_style.reverse
        return line.without_spans.stylize("reverse") if is_reversed else line.stylize_before(style)


def _lines(glance: Glance, width: int) -> list[Content]:
    """The headings and the rows. Past the essential columns, one is shown only if a name keeps half the width."""
    if not (glance.headings and glance.rows):
        return [BLANK, *(_sentence(row, width) for row in glance.rows)]
    filled = [at for at in range(len(glance.headings)) if any(row.cells[at] for row in glance.rows)]
    figures = [glance.headings[at].startswith(">") for at in filled]
    titles = [(title.lstrip(">").upper(), "$muted") for title in glance.headings]
    cells = [[assemble(row[at]) for at in filled] for row in (titles, *(row.cells for row in glance.rows))]
    widths = [max(cell.cell_length for cell in column) for column in zip(*cells, strict=True)]
    widths[0] = min(widths[0], max(width // 2, _LEAST_SENTENCE - 2))
    while len(widths) > glance.essential and total_width([*widths[:-1], min(widths[-1], _LEAST_SENTENCE)]) > width:
        widths.pop()
    widths[0] += max(0, min(max(row[0].cell_length for row in cells) - widths[0], width - total_width(widths)))
    widest = len(widths) - 1 if len(widths) > glance.essential else widths.index(max(widths))
    widths[widest] -= max(0, min(total_width(widths) - width, widths[widest] - 1))
    return [cut(table_row(row, widths, figures), width) for row in cells]


def _sentence(row: Row, width: int) -> Content:
    sentence, facts = map(assemble, row.cells)
    return spread(sentence, facts, width) if facts and width > _WIDE else cut(sentence, width)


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
        self.panels = [Panel(name) for name in PANELS]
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
        target = row.leads_to if row else Jump(self.panel.home)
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
        is_first, self._is_stale = not self._has_read.is_set(), False
        glances, self._most = Glances(self.lab, self.app.keymap, is_hurried=is_first), self.app.size.height // 3
        panels = {
            name: panel
            for name, panel in zip(PANELS, self.panels, strict=True)
            if not (is_first and PANELS[name].comes_later)
        }
        try:
            read = await self.app.read(lambda: [self._glance(getattr(glances, name)) for name in panels])
            for panel, glance in zip(panels.values(), read, strict=True):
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
