"""Drawing the visible rows of a list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic

from textual import events

from forven_tui.core.listing import Entry, Key, Row
from forven_tui.ui.lists.columns import Column, row_line, share_width
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.window import Absence
from forven_tui.ui.text import Block, Bullet, Line, centred
from forven_tui.ui.widgets.canvas import Canvas

_GUTTER = 3
_WHEEL_ROWS = 3
_MESSAGE_WIDTH = 64


class RowTable(Canvas, Generic[Row]):
    DEFAULT_CSS = "RowTable { height: 1fr; }"

    def __init__(self, rows: Rows[Row], clicked: Callable[[int], object], refitted: Callable[[], object]) -> None:
        super().__init__()
        self.has_keys = True
        self._clicked, self._refitted = clicked, refitted
        self.use(rows)

    def use(self, rows: Rows[Row]) -> None:
        self._rows = rows
        self._columns: Sequence[Column[Row]] = rows.view.columns()
        self._widest = [0] * len(self._columns)
        self._widths: tuple[int, ...] = ()
        self._drawn_under: tuple[object, ...] = ()
        self.forget_cells()

    def forget_cells(self) -> None:
        """A cell may depend on more than its row, such as the time."""
        self._cells: dict[Key, tuple[Row, list[Line]]] = {}
        self._drawn: dict[tuple[Key, str, str], Line] = {}

    def draw(self, width: int, height: int) -> Sequence[Line]:
        rows = self._rows
        if not rows.entries:
            return centred(self._why_empty(), width, height, _MESSAGE_WIDTH)
        trouble = self._trouble(width)
        if (room := height - 1 - len(trouble)) != rows.height and room > 0:
            rows.fit(room)
            self._refitted()
        visible = rows.entries[rows.top : rows.top + rows.height]
        if len(self._cells) > 4 * height:
            self.forget_cells()
        for entry in visible:
            self._make_cells(entry)
        if (self._widest, width, rows.query) != self._drawn_under:
            self._widths = share_width(self._columns, self._widest, width - _GUTTER - 1)
            self._drawn_under, self._drawn = (self._widest, width, rows.query), {}
            self._heading_line = self._headings()
        lines = [self._line(entry, index == rows.cursor, width) for index, entry in enumerate(visible, rows.top)]
        return [*trouble, self._heading_line, *lines]

    def on_click(self, event: events.Click) -> None:
        rows = self._rows
        index = rows.top + event.y - (self.outer_size.height - rows.height)
        if rows.top <= index < len(rows.entries) and rows.settled:
            rows.step(index - rows.cursor)
            self._clicked(event.chain)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._rows.step(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._rows.step(-_WHEEL_ROWS)

    def _make_cells(self, entry: Entry[Row]) -> None:
        known = self._cells.get(entry.key)
        if known is not None and (known[0] is entry.row or known[0] == entry.row):
            return
        cells = [Line.of(column.cell(entry.row)) for column in self._columns]
        self._cells[entry.key] = entry.row, cells
        if known is not None:
            self._drawn = {}
        self._widest = [max(widest, cell.width) for widest, cell in zip(self._widest, cells, strict=True)]

    def _line(self, entry: Entry[Row], selected: bool, width: int) -> Line:
        rows = self._rows
        sign = ">" if selected else "•" if entry.key in rows.fresh else " "
        style = ("cursor" if self.has_keys else "cursor-away") if selected else ""
        if selected and rows.absence is Absence.GONE:
            return Line((">", "key"), "  ", self._gone(entry, width - _GUTTER), style=style)
        if (entry.key, sign, style) not in self._drawn:
            body = row_line(self._columns, self._cells[entry.key][1], self._widths)
            mark = Line.of(rows.view.mark(entry.row)).fit(1)
            line = Line((sign, "key" if selected else "warning"), mark, " ", body).fit(width)
            self._drawn[entry.key, sign, style] = Line(line, style=style) if style else line
        return self._drawn[entry.key, sign, style]

    def _gone(self, entry: Entry[Row], width: int) -> Line:
        """Whole cells give way to the word, since part of a number is a wrong number."""
        word, widths = Line(("gone ", "warning bold")), list(self._widths)
        for last in reversed(range(len(widths))):
            body = Line((row_line(self._columns, self._cells[entry.key][1], widths).plain.rstrip(), "muted"))
            if body.width + word.width < width:
                break
            widths[last] = 0
        return body.beside(word, width)

    def _headings(self) -> Line:
        rows = self._rows
        order = rows.query.sort or rows.view.listing().sorts[0]
        cells = [
            Line(
                (column.heading.lstrip(">").upper(), "heading" if column.sort == order else "label"),
                click=partial(self._sort_by, column.sort, order) if column.sort else None,
            )
            for column in self._columns
        ]
        return Line(" " * _GUTTER, row_line(self._columns, cells, self._widths))

    def _sort_by(self, order: str, current: str) -> None:
        query = self._rows.query
        self._rows.ask(query._replace(sort=order, reverse=order == current and not query.reverse))

    def _trouble(self, width: int) -> list[Line]:
        rows = self._rows
        if rows.error is None or rows.read_at is None:
            return []
        text = f"Showing {rows.read_at:%H:%M} UTC data. {rows.error}"
        return Bullet((" !", "error bold"), (text, "error"), limit=2).lines(width)

    def _why_empty(self) -> list[Block]:
        rows, keymap = self._rows, self._rows.view.shell.keymap
        if rows.error is not None:
            return [("This list cannot be read.", "error bold"), str(rows.error), ("Trying again by itself.", "muted")]
        if rows.read_at is None or not rows.settled:
            return []
        if rows.query.filter:
            of = "Nothing matches" if rows.total is None else f"0 of {rows.total:,} match"
            return [Line(f"{of} ", (rows.query.filter, "tag"), ". ", (keymap.label("back"), "key"), " clears it.")]
        return rows.why_empty
