"""Dialogs that can be typed into."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from textual.widget import Widget

from forven_tui.ui.dialogs.dialog import Dialog
from forven_tui.ui.text import BLANK, Line
from forven_tui.ui.widgets.line_field import LineField
from forven_tui.ui.widgets.text_view import TextView

if TYPE_CHECKING:
    from forven_tui.ui.widgets.text_field import TextField

T = TypeVar("T")


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    placeholder: str = ""
    required: bool = False
    #: Raises a `LabError` if the text will not do. It runs on the UI thread, so no I/O.
    check: Callable[[str], object] | None = None
    #: More than one makes `enter` start a new line.
    lines: int = 1


class FieldDialog(Dialog[T]):
    """`tab` goes through the fields and then to the answers, where letters are keys again."""

    def set_fields(self, fields: Sequence[Field], *, start_typing: bool) -> None:
        self._inputs = {field: _input_for(field) for field in fields}
        self._start_typing = start_typing

    @property
    def values(self) -> dict[str, str]:
        return {
            field.name: widget.value if isinstance(widget, LineField) else widget.text
            for field, widget in self._inputs.items()
        }

    @property
    def typing_in(self) -> Field | None:
        return next((f for f, widget in self._inputs.items() if widget is self.focused), None)

    def finish_typing(self) -> None:
        """`enter` was pressed in the last field."""
        self.focus_field(None)

    def fields(self) -> Iterable[Widget]:
        for field, widget in self._inputs.items():
            label = TextView([BLANK, Line((field.label, "label"))])
            label.styles.height, widget.styles.height = 2, field.lines
            yield label
            yield widget

    def fields_height(self) -> int:
        return sum(2 + field.lines for field in self._inputs)

    def on_mount(self) -> None:
        if self._start_typing and self._inputs:
            self.focus_field(next(iter(self._inputs)))

    def on_descendant_focus(self) -> None:
        self.arrange_parts()

    def focus_field(self, field: Field | None) -> None:
        self.set_focus(None if field is None else self._inputs[field], scroll_visible=False)
        self.arrange_parts()

    async def press(self, key: str) -> bool:
        field, stops = self.typing_in, [*self._inputs, None]
        if key in ("tab", "shift+tab"):
            step = 1 if key == "tab" else -1
            self.focus_field(stops[(stops.index(field) + step) % len(stops)])
        elif field is None or key in ("escape", "ctrl+c", "ctrl+s", "pageup", "pagedown"):
            return await super().press(key)
        elif field.lines > 1:
            return False
        elif key in ("up", "down"):
            self.body.move(key)
        elif key == "enter" and field is stops[-2]:
            self.finish_typing()
        elif key == "enter":
            self.focus_field(stops[stops.index(field) + 1])
        else:
            return False
        return True


def _input_for(field: Field) -> LineField | TextField:
    if field.lines == 1:
        return LineField(field.value, field.placeholder)
    from forven_tui.ui.widgets.text_field import TextField

    editor = TextField(field.value, field.placeholder)
    editor.move_cursor(editor.document.end)
    return editor
