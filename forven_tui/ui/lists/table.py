"""The visible rows of a list, drawn with Textual's Line API."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Generic

from textual import events, getters
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from forven_tui.core.listing import Entry, Key, Row
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import BLANK, assemble, clickable, fit, spread
from forven_tui.ui.layout import Block, bullet, lay_out, table_row
from forven_tui.ui.lists.columns import Column, share_width
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.window import Absence
from forven_tui.ui.widgets.text_view import MOVES

#: Before the first column: the cursor, the view's mark and a space. After the last: the scroll mark.
_GUTTER, _MARGIN = 3, 1
_WHEEL_ROWS = 3
_MESSAGE_WIDTH = 64


class RowList(Widget, Generic[Row], can_focus=True):
    """`Rows` holds only the rows near the cursor, so this scrolls them itself, where a `DataTable` would need all."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"row-list--cursor"}
    DEFAULT_CSS = """
    RowList { height: 1fr; }
    RowList > .row-list--cursor {
        background: $block-cursor-blurred-background; text-style: $block-cursor-blurred-text-style;
    }
    RowList:focus > .row-list--cursor {
        background: $block-cursor-background; text-style: $block-cursor-text-style;
    }
    """
    BINDINGS = MOVES

    app = getters.app(ForvenApp)

    class Opened(Message):
        """The row under the cursor was clicked twice."""

    def __init__(self, rows: Rows[Row]) -> None:
        super().__init__()
        self.auto_links = False
        self._lines: list[Content] = []
        self._cursor_y: int | None = None
        self._written_for = Size()
        self.use(rows)

    def use(self, rows: Rows[Row]) -> None:
        self._rows = rows
        self._columns: Sequence[Column[Row]] = rows.view.columns()
        self._figures = [column.is_figure for column in self._columns]
        self._widest = [0] * len(self._columns)
        self._widths: tuple[int, ...] = ()
        self._drawn_under: object = None
        self.forget_cells()

    def forget_cells(self) -> None:
        """A cell may depend on more than its row, such as the time."""
        self._cells: dict[Key, tuple[Row, list[Content]]] = {}
        self._drawn: dict[tuple[Key, str, bool], Content] = {}

    def update(self) -> None:
        """Repaint the lines that have changed."""
        width, height = self.size
        if not (width and height):
            return
        before, cursor_before = self._lines, self._cursor_y
        self._write_lines()
        pairs = enumerate(zip_longest(before, self._lines, fillvalue=BLANK))
        moved = {cursor_before} ^ {self._cursor_y}
        if changed := [Region(0, y, width, 1) for y, (old, new) in pairs if y in moved or not new.is_same(old)]:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        if self._written_for != self.size:  # The first paint at a size comes before its `Resize` event.
            self._write_lines()
        line = self._lines[y] if y < len(self._lines) else BLANK
        style = self.visual_style
        if y == self._cursor_y:
            style = self.get_visual_style("row-list--cursor")
            if self.get_component_styles("row-list--cursor").text_style.reverse:
                # Reversed colours would turn the row into patches.
                line, style = line.without_spans, style + Style(reverse=True)
        width = self.size.width
        return Strip(fit(line, width).render_segments(style), width)

    def action_step(self, rows: int) -> None:
        self._rows.step(rows)

    def action_page(self, direction: int) -> None:
        self._rows.step(direction * max(1, self._rows.height - 1), page=True)

    def action_go_to_end(self, last: bool) -> None:
        self._rows.go_to_end(last=last)

    def action_sort(self, order: str) -> None:
        query = self._rows.query
        self._rows.ask(query._replace(sort=order, reverse=order == self._order and not query.reverse))

    def on_resize(self) -> None:
        self.update()

    def on_click(self, event: events.Click) -> None:
        rows = self._rows
        index = rows.top + event.y - (self.size.height - rows.height)
        if rows.top <= index < len(rows.entries) and rows.settled:
            rows.step(index - rows.cursor)
            if event.chain > 1:
                self.post_message(self.Opened())

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._rows.step(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._rows.step(-_WHEEL_ROWS)

    @property
    def _order(self) -> str:
        return self._rows.query.sort or self._rows.view.listing().sorts[0]

    def _write_lines(self) -> None:
        width, height = self._written_for = self.size
        self._cursor_y = None
        try:
            self._lines = self._table(width, height) if self._rows.entries else self._message(width, height)
        except Exception as fault:  # A fault in one view's cells must not end the app.
            self._lines = lay_out([(str(self.app.explained(fault)), "$error")], width)

    def _table(self, width: int, height: int) -> list[Content]:
        rows, trouble, room = self._rows, self._trouble(width), width - _GUTTER - _MARGIN
        rows.fit(height - 1 - len(trouble))
        visible = rows.entries[rows.top : rows.top + rows.height]
        if len(self._cells) > 4 * height:
            self.forget_cells()
        for entry in visible:
            self._make_cells(entry)
        if (self._widest, width, rows.query) != self._drawn_under:
            self._widths = share_width(self._columns, self._widest, room)
            self._drawn_under, self._drawn = (self._widest, width, rows.query), {}
            self._heading_line = self._headings()
        self._cursor_y = len(trouble) + 1 + rows.cursor - rows.top
        thumb = self._thumb()
        lines = [self._line(entry, rows.top + y == rows.cursor, y in thumb, room) for y, entry in enumerate(visible)]
        return [*trouble, self._heading_line, *lines]

    def _make_cells(self, entry: Entry[Row]) -> None:
        known = self._cells.get(entry.key)
        if known is not None and (known[0] is entry.row or known[0] == entry.row):
            return
        cells = [assemble(column.cell(entry.row)) for column in self._columns]
        self._cells[entry.key] = entry.row, cells
        if known is not None:
            self._drawn = {}
        self._widest = [max(widest, cell.cell_length) for widest, cell in zip(self._widest, cells, strict=True)]

    def _thumb(self) -> range:
        """The lines whose scroll mark shows which part of the list is in view."""
        rows = self._rows
        if rows.offset is None or not rows.count or rows.count <= rows.height:
            return range(0)
        start = min(rows.above * rows.height // rows.count, rows.height - 1)
        return range(start, max(start + 1, (rows.above + rows.height) * rows.height // rows.count))

    def _line(self, entry: Entry[Row], selected: bool, in_thumb: bool, room: int) -> Content:
        rows = self._rows
        sign = (">", "bold $accent") if selected else ("•", "$warning") if entry.key in rows.fresh else (" ", "")
        if selected and rows.absence is Absence.GONE:
            return assemble(sign, "  ", self._gone(entry, room))
        if (key := (entry.key, sign[0], in_thumb)) not in self._drawn:
            body = fit(table_row(self._cells[entry.key][1], self._widths, self._figures), room)
            self._drawn[key] = assemble(sign, fit(rows.view.mark(entry.row), 1), " ", body, ("┃" * in_thumb, "$faint"))
        return self._drawn[key]

    def _gone(self, entry: Entry[Row], width: int) -> Content:
        """Whole cells give way to the word, since part of a number is a wrong number."""
        word, body = assemble(("gone", "bold $warning")), BLANK
        for kept in range(len(self._widths), 0, -1):
            body = table_row(self._cells[entry.key][1], self._widths[:kept], self._figures).rstrip()
            if body.cell_length + word.cell_length < width:
                break
        return spread((body.plain, "$muted"), word, width)

    def _headings(self) -> Content:
        def title(column: Column[Row]) -> Content:
            text = column.heading.lstrip(">").upper(), "bold $primary" if column.sort == self._order else "$muted"
            return clickable(text, "sort", column.sort) if column.sort else assemble(text)

        return table_row(map(title, self._columns), self._widths, self._figures).pad_left(_GUTTER)

    def _trouble(self, width: int) -> list[Content]:
        rows = self._rows
        if rows.error is None or rows.read_at is None:
            return []
        text = f"Showing {rows.read_at:%H:%M} UTC data. {rows.error}"
        return bullet((" !", "bold $error"), (text, "$error"), limit=2)(width)

    def _message(self, width: int, height: int) -> list[Content]:
        """Why there are no rows, a little above the middle."""
        lines = lay_out(self._why_empty(), min(width - 2, _MESSAGE_WIDTH))
        margin = max(0, width - max((line.cell_length for line in lines), default=0)) // 2
        return [BLANK] * ((height - len(lines)) * 2 // 5) + [line.pad_left(margin) for line in lines]

    def _why_empty(self) -> list[Block]:
        rows = self._rows
        if rows.error is not None:
            retrying = ("Trying again by itself.", "$muted")
            return [("This list cannot be read.", "bold $error"), str(rows.error), retrying]
        if rows.read_at is None or not rows.settled:
            return []
        if rows.query.filter:
            of = "Nothing matches" if rows.total is None else f"0 of {rows.total:,} match"
            back = (self.app.keymap.label("back"), "bold $accent")
            return [assemble(f"{of} ", (rows.query.filter, "$secondary"), ". ", back, " clears it.")]
        return rows.why_empty
