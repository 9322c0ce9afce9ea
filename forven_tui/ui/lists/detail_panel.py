"""The detail of a list's current row, in sections."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from textual.geometry import Size

from forven_tui.core.errors import LabError
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.view import Room
from forven_tui.ui.lists.window import Absence
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import Block, Line, alert, lay_out, tab_row
from forven_tui.ui.widgets.panel import Panel
from forven_tui.ui.widgets.text_view import TextView


class ReadPanel(Panel):
    """A frame around blocks that are read, and laid out, on a reader thread."""

    def __init__(self, shell: Shell) -> None:
        self.body = TextView()
        super().__init__(self.body)
        self.room = Room(76, 12, zoomed=False)
        self._shell = shell

    def read(self, blocks: Callable[[], Iterable[Block]], done: Callable[[], bool] = lambda: True) -> None:
        """`done` runs when they have come, and says whether to keep the scrolled place."""
        width = self.room.width

        def work() -> tuple[list[Block], list[Line]]:
            made = list(blocks())
            return made, lay_out(made, width)

        def show(result: tuple[list[Block], list[Line]]) -> None:
            self.body.show(result[0], keep_place=done(), laid_out=(width, result[1]))

        def failed(error: LabError) -> None:
            self.body.show([alert(str(error), "error")], keep_place=done())

        self._shell.read(self, work, show, failed=failed)


class DetailPanel(ReadPanel):
    """Its title changes together with its text, so that one record's figures never stand under another's name."""

    def __init__(self, shell: Shell, rows: Rows[Any]) -> None:
        super().__init__(shell)
        self.rows = rows
        self._chosen: dict[Rows[Any], str] = {}
        self._asked: tuple[object, ...] = ()
        self._shown: tuple[object, ...] = ()
        self._stale = self._tabs_inside = False
        self._heading = Line()
        self._tabs: tuple[Sequence[str], str] = ((), "")

    @property
    def sections(self) -> Sequence[str]:
        entry = self.rows.selected
        return () if entry is None else self.rows.view.sections(entry.row)

    @property
    def section(self) -> str:
        sections, chosen = self.sections, self._chosen.get(self.rows, "").casefold()
        return next((name for name in sections if name.casefold() == chosen), sections[0] if sections else "")

    def settle_in(self, size: Size, *, beside: bool, zoomed: bool) -> None:
        """Beside the list there is height to spare and no width, so the sections get a line of their own."""
        self._tabs_inside = beside and len(self.sections) > 1
        above = 3 if self._tabs_inside else 1
        self.styles.padding = (above, 2, 1, 2)
        self.room = Room(size.width - 4, size.height - 1 - above, zoomed)

    def choose(self, section: str) -> None:
        self._chosen[self.rows] = section
        self.update()

    def turn(self, step: int) -> None:
        if sections := self.sections:
            self.choose(sections[(sections.index(self.section) + step) % len(sections)])

    def reload(self) -> None:
        if self._shell.jobs.pending(self):
            self._stale = True
        else:
            self._asked = ()
            self.update()

    def update(self) -> None:
        """Read the detail if the row, the section or the room is not the one last asked for."""
        rows, entry, section = self.rows, self.rows.selected, self.section
        asked = (rows, entry and entry.key, section, entry and entry.row, self.room, rows.absence)
        if asked == self._asked:
            return
        self._asked, self._stale = asked, False
        if entry is None:
            self._shell.jobs.cancel(self)
            self._heading, self._tabs, self._shown = Line(), ((), ""), ()
            self.body.show([])
            self.redraw()
            return
        absence = (f"  {rows.absence}", "warning bold") if rows.absence else ""
        heading = Line(Line(rows.view.heading(entry.row), style="bold"), absence)
        entitle = partial(self._entitle, asked[:3], heading, (self.sections, section))
        if rows.absence is not Absence.GONE or rows.view.reads_gone_rows:
            self.read(partial(rows.view.detail, entry.row, section, self.room), entitle)
            return
        self._shell.jobs.cancel(self)
        if not entitle():
            self.body.show([(f"This {rows.view.noun} is no longer in the list.", "muted")])

    def corners(self, width: int) -> tuple[Line, Line]:
        return self._heading, Line() if self._tabs_inside else self._tab_row(width - min(self._heading.width, 24) - 9)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        lines = list(super().draw(width, height))
        if self._tabs_inside and height > 2:
            lines[1] = self.inside(self._tab_row(width - 4), width)
        return lines

    def _tab_row(self, room: int) -> Line:
        names, current = self._tabs
        if len(names) < 2:
            return Line()
        index = names.index(current)
        tabs = tab_row([(name, partial(self.choose, name)) for name in names], index)
        if tabs.width <= room:
            return tabs
        return Line(tab_row([(current, partial(self.turn, 1))], 0), (f" {index + 1}/{len(names)}", "muted"))

    def _entitle(self, subject: tuple[object, ...], heading: Line, tabs: tuple[Sequence[str], str]) -> bool:
        same, self._shown = subject == self._shown, subject
        if (heading.spans, tabs) != (self._heading.spans, self._tabs):
            self._heading, self._tabs = heading, tabs
            self.redraw()
        if self._stale:
            self.reload()
        return same
