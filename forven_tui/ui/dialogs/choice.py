"""Choosing one of several options, from a short list or by typing part of its name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from textual import events
from textual.widget import Widget
from textual.widgets import Input

from forven_tui.ui.commands import Command
from forven_tui.ui.dialogs.dialog import Dialog, Staleness
from forven_tui.ui.text import BLANK, Block, Line, Text
from forven_tui.ui.widgets.canvas import Canvas
from forven_tui.ui.widgets.line_field import LineField

T = TypeVar("T")

_MOST_ROWS = 14
_STEPS = {"down": 1, "up": -1, "page_down": _MOST_ROWS, "page_up": -_MOST_ROWS}
_STEPS_WHILE_TYPING = {"down": 1, "tab": 1, "ctrl+n": 1, "up": -1, "shift+tab": -1, "ctrl+p": -1}


@dataclass(frozen=True)
class Option(Generic[T]):
    label: str
    value: T
    #: Shown at the right: what it does, or its key.
    note: Text = ""
    why_not: str | None = None


class _Options(Canvas, Generic[T]):
    def __init__(self, options: Sequence[Option[T]], pick: Callable[[Option[T]], None]) -> None:
        super().__init__()
        self.options, self.cursor = options, 0
        self._pick, self._top = pick, 0

    def step(self, rows: int) -> None:
        self.cursor = max(0, min(self.cursor + rows, len(self.options) - 1))
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if not self.options:
            return [BLANK, Line(("Nothing matches.", "muted"))]
        self._top = min(self.cursor, max(self._top, self.cursor - height + 2))
        lines = [BLANK]
        for index, option in list(enumerate(self.options))[self._top : self._top + height]:
            here = index == self.cursor
            label = Line(("> " if here else "  ", "key"), (option.label, "muted" if option.why_not else ""))
            note = Line(option.note, " ", style="muted").cut(max(8, width - label.width - 2))
            click = partial(self._pick, option)
            lines.append(Line(label.beside(note, width), style="cursor" if here else "", click=click))
        return lines

    def on_mouse_scroll_down(self, _event: events.MouseScrollDown) -> None:
        self.step(1)

    def on_mouse_scroll_up(self, _event: events.MouseScrollUp) -> None:
        self.step(-1)


class Choice(Dialog[T]):
    """Answers with the chosen option's value. With `search`, typing narrows the options."""

    def __init__(
        self,
        title: Text,
        options: Sequence[Option[T]],
        body: Iterable[Block] = (),
        *,
        search: bool = False,
        width: int = 76,
        stale: Staleness | None = None,
    ) -> None:
        super().__init__(title, body, width=width, stale=stale)
        self._all = options
        self._list = _Options(options, self._pick)
        self._search = LineField(placeholder="Type to search") if search else None

    def fields(self) -> Iterable[Widget]:
        if self._search is not None:
            self._search.styles.margin = (1, 0, 0, 0)
            yield self._search
        yield self._list

    def fields_height(self) -> int:
        above = 0 if self._search is None else 2
        rows = 1 + max(1, min(len(self._all), _MOST_ROWS, self.app.size.height - above - 8))
        self._list.styles.height = rows
        return above + rows

    def on_mount(self) -> None:
        self.set_focus(self._search)

    def commands(self) -> Sequence[Command]:
        return [
            Command("zoom", "choose", self._pick_current, self.outdated),
            Command("back", "cancel", self.cancel),
        ]

    async def press(self, key: str) -> bool:
        if self._search is None:
            step = _STEPS.get(self.shell.keymap.meaning(key) or "")
        else:
            step = _STEPS_WHILE_TYPING.get(key)
        if step is not None:
            self._list.step(step)
            self.complain(None)
        elif key == "enter":
            self._pick_current()
        elif self._search is None or key in ("escape", "ctrl+c"):
            return await super().press(key)
        else:
            return False
        return True

    def on_input_changed(self, event: Input.Changed) -> None:
        typed = event.value.casefold().strip()
        found = [o for o in self._all if all(w in o.label.casefold() for w in typed.split())]
        self._list.options = sorted(found, key=lambda o: not o.label.casefold().startswith(typed))
        self._list.step(-len(self._all))
        self.complain(None)

    def _pick_current(self) -> None:
        if self._list.options:
            self._pick(self._list.options[self._list.cursor])

    def _pick(self, option: Option[T]) -> None:
        if reason := self.outdated or option.why_not:
            self.complain(reason)
        else:
            self.answer(option.value)
