"""A framed list, with its order, filter and count in the title."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from forven_tui.core.text import counted
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.table import RowTable
from forven_tui.ui.text import DOT, Line, Text, join, tab_row
from forven_tui.ui.widgets.panel import Panel


class ListPanel(Panel):
    DEFAULT_CSS = "ListPanel { padding: 1 1; } ListPanel.-open-below { padding: 1 1 0 1; }"

    def __init__(
        self, lists: Sequence[Rows[Any]], choose: Callable[[Rows[Any]], object], clicked: Callable[[int], object]
    ) -> None:
        self.rows = lists[0]
        self.table = RowTable(self.rows, clicked, self.update)
        super().__init__(self.table)
        self._lists, self._choose = lists, choose
        self._titled: object = None

    def use(self, rows: Rows[Any]) -> None:
        self.rows = rows
        self.table.use(rows)

    def update(self) -> None:
        rows = self.rows
        self.table.redraw()
        self.show_scroll(rows.above, rows.height, 0 if rows.offset is None else rows.count or 0)
        state = (
            rows,
            rows.query,
            rows.seeking,
            rows.count,
            rows.total,
            rows.beside_count,
            rows.following,
            rows.view.is_log and rows.above,
        )
        if state != self._titled:
            self._titled = state
            self.redraw()

    def corners(self, width: int) -> tuple[Line, Line]:
        """Where room is short what stands beside the count goes, then the default order, then the other views."""
        rows = self.rows
        tally = self._tally()
        forms = [
            (self._title(names=True, order=True), join(DOT, (rows.beside_count, tally))),
            (self._title(names=True, order=True), tally),
            (self._title(names=True, order=False), tally),
        ]
        shortest = (self._title(names=False, order=False), tally)
        return next((form for form in forms if form[0].width + form[1].width + 9 <= width), shortest)

    def _title(self, *, names: bool, order: bool) -> Line:
        view, query = self.rows.view, self.rows.query
        parts: list[Text] = [(view.title, "bold")]
        if len(self._lists) > 1:
            shown = [rows for rows in self._lists if names or rows is self.rows]
            tabs = [(rows.view.name.capitalize(), partial(self._choose, rows)) for rows in shown]
            same_title = view.title.casefold() in (rows.view.name for rows in self._lists)
            parts = [*([] if same_title else parts), tab_row(tabs, shown.index(self.rows))]
        sorts = view.listing().sorts
        if query.reverse or (query.sort or sorts[0]) != sorts[0] or (order and len(sorts) > 1):
            parts.append(("·", "faint") if len(self._lists) > 1 else "")
            parts.append((f"by {query.sort or sorts[0]}{', reversed' if query.reverse else ''}", "muted"))
        return join(" ", [*parts, (f"/{query.filter}", "tag") if query.filter else None])

    def _tally(self) -> Line:
        rows = self.rows
        if rows.count is None or rows.seeking:
            return Line(("" if rows.error else "reading…", "muted"))
        if not rows.query.filter:
            tally = counted(rows.count, rows.view.noun, rows.view.nouns)
        else:
            tally = f"{rows.count:,} match" if rows.total is None else f"{rows.count:,} of {rows.total:,} match"
        newest_first = rows.view.is_log and rows.query.sort is None and not rows.query.reverse
        newer = (f"↑ {rows.above:,} newer", "muted") if newest_first and rows.above else None
        return join(DOT, [("following", "good bold") if rows.following else newer, (tally, "muted")])
