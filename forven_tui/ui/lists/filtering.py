"""Typing a filter, with the list following each key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from textual.widgets import Input

from forven_tui.core.filters import MAX_FILTER_LENGTH, FilterError, parse_filter
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.text import Line, Text
from forven_tui.ui.widgets.line_field import LineField


class FilterField(LineField):
    """A half-typed term leaves the last good result on screen, and says what it lacks."""

    def __init__(self, rows: Rows[Any]) -> None:
        start = rows.query.filter
        self._vocabulary = rows.view.listing().vocabulary
        super().__init__(start and f"{start} ", ", ".join(filter(None, ("Filter by words", self._vocabulary.hint))))
        self.max_length = MAX_FILTER_LENGTH
        self._rows, self._start = rows, start
        self._started_on = rows.selected and rows.selected.key

    def hints(self) -> Sequence[Text]:
        return [
            Line(("enter", "key"), " keep"),
            Line(("esc", "key"), " cancel"),
            Line(("↑↓", "key"), " row"),
            Line(('a,b either  -word not  "a phrase"', "muted")),
        ]

    def accept(self) -> bool:
        """Apply what is typed; false, with the reason shown, if it is not a filter."""
        text, rows = self.value.strip(), self._rows
        if problem := self._problem(text):
            rows.view.shell.warn(problem)
            # On its way to "conf>" the term was the word "conf", which is not the result worth keeping.
            text = text.rpartition(" ")[0].strip()
        if text != rows.query.filter and not self._problem(text):
            rows.ask(rows.query._replace(filter=text))
        return not problem

    def _problem(self, text: str) -> str | None:
        try:
            parse_filter(text, self._vocabulary)
        except FilterError as error:
            return str(error)
        return None

    def revert(self) -> None:
        if self._rows.query.filter != self._start:
            self._rows.ask(self._rows.query._replace(filter=self._start), self._started_on)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.has_focus:
            self.accept()
