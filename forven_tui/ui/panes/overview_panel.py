"""One panel of the Overview: a note and a table, fitted to its room, with a cursor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message

from forven_tui.ui.content import BLANK, Part, assemble, cut, fit, join, spread
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, lay_out, table_row, total_width
from forven_tui.ui.widgets.frame import Frame
from forven_tui.ui.widgets.text_view import TextView

#: Of the cursor's mark, and of the space before the border.
_MARGINS = 3
#: From this height a table has its headings, even at the cost of a row.
_ROOMY = 6
_WIDE, _LEAST_SENTENCE = 50, 18


class Operate(NamedTuple):
    """One of `ui.operations.OPERATIONS`."""

    operation: str
    subject: str | None = None


class Row(NamedTuple):
    cells: Sequence[Part]
    leads_to: Jump | Operate


class Glance(NamedTuple):
    """A note above a table, whose last columns give way where room is short."""

    note: Sequence[Block] = ()
    #: Without any, a row is a sentence and some facts for its far end.
    headings: Sequence[str] = ()
    rows: Sequence[Row] = ()
    #: How many of the first columns are always shown.
    essential: int = 2
    foot: Sequence[Block] = ()
    #: Beside the title, and at its far end.
    total: int = 0
    remark: Part = ""
    #: No pane lists these rows, so the panel scrolls through them all.
    is_whole: bool = False


class Panel(Frame, can_focus=True):
    COMPONENT_CLASSES = {"panel--cursor"}
    DEFAULT_CSS = """
    Panel > TextView { height: 1fr; }
    Panel > .panel--cursor { background: $block-cursor-background; text-style: $block-cursor-text-style; }
    """

    @dataclass
    class Chosen(Message):
        panel: Panel

    def __init__(self, name: str, topic: str) -> None:
        self._text = TextView([self._lay_out])
        super().__init__(self._text, id=name)
        self._topic = self.border_title = topic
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
