"""Typing a filter, with the list following each key."""

from __future__ import annotations

from typing import Any

from textual.binding import Binding
from textual.message import Message
from textual.widgets import Input

from forven_tui.core.listing import MAX_FILTER_LENGTH, FilterError, parse_filter
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.widgets.line_field import LineField


class FilterField(LineField):
    """A half-typed term leaves the last good result on screen, and says what it lacks."""

    HELP = 'a,b either  -word not  "a phrase"'

    BINDINGS = [
        Binding("enter,tab,shift+tab", "keep", "keep"),
        Binding("escape", "cancel", "cancel"),
        Binding("up", "step(-1)", "row", key_display="↑↓"),
        Binding("down", "step(1)", show=False),
    ]

    class Finished(Message):
        """The filter was kept or given up."""

    def __init__(self, rows: Rows[Any]) -> None:
        start = rows.query.filter
        self._vocabulary = rows.view.listing().vocabulary
        super().__init__(start and f"{start} ", ", ".join(filter(None, ("Filter by words", self._vocabulary.hint))))
        self.max_length = MAX_FILTER_LENGTH
        self._rows, self._start = rows, start
        self._started_on = rows.selected and rows.selected.key

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.screen.focused is self:
            self._apply()

    def action_keep(self) -> None:
        if self._apply():
            self.post_message(self.Finished())

    def action_cancel(self) -> None:
        if self._rows.query.filter != self._start:
            self._rows.ask(self._rows.query._replace(filter=self._start), self._started_on)
        self.post_message(self.Finished())

    def action_step(self, rows: int) -> None:
        self._rows.step(rows)

    def _apply(self) -> bool:
        """False, with the reason shown, if what is typed is not a filter."""
        text, rows = self.value.strip(), self._rows
        if problem := self._problem(text):
            self.notify(problem, severity="warning")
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
