"""Dialogs that can be typed into: a question with a note, a form, and a typed confirmation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Label

from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.ui.content import Part, assemble
from forven_tui.ui.dialogs.dialog import Dialog, Staleness
from forven_tui.ui.layout import Block
from forven_tui.ui.widgets.line_field import LineField
from forven_tui.ui.widgets.path_field import PathField
from forven_tui.ui.widgets.pick_field import PickField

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
    #: Makes `tab` complete a path. Pass the text to `typed_path`, off the UI thread.
    path: Literal["file", "folder"] | None = None
    #: Makes it hold one of these: `value`, or else the first.
    options: tuple[str, ...] = ()


class FieldDialog(Dialog[T]):
    """`tab` goes through the fields and then to the body, where letters are keys again."""

    DEFAULT_CSS = "FieldDialog Label { margin-top: 1; }"

    def set_fields(self, fields: Sequence[Field], *, start_typing: bool) -> None:
        self._inputs = {field: _input_for(field) for field in fields}
        self._start_typing = start_typing

    @property
    def values(self) -> dict[str, str]:
        return {
            field.name: widget.value if isinstance(widget, LineField | PickField) else widget.text
            for field, widget in self._inputs.items()
        }

    @property
    def typing_in(self) -> Field | None:
        return next((field for field, widget in self._inputs.items() if widget is self.focused), None)

    def compose_controls(self) -> ComposeResult:
        for field, widget in self._inputs.items():
            yield Label(assemble((field.label, "$muted")))
            yield widget
            if isinstance(widget, PathField):
                yield widget.names

    def on_mount(self) -> None:
        self.focus_field(next(iter(self._inputs), None) if self._start_typing else None)

    def on_descendant_focus(self) -> None:
        self.show_answers()

    def on_input_submitted(self) -> None:
        self.action_leave_field()

    def action_leave_field(self) -> None:
        if self.typing_in and self.is_last(self.typing_in):
            self.action_finish_typing()
        else:
            self.focus_next()

    def is_last(self, field: Field) -> bool:
        """Fixed values that follow a path are only its options, so a path and `enter` are enough."""
        fields = [*self._inputs]
        return all(field.path and later.options for later in fields[fields.index(field) + 1 :])

    def action_move(self, by: int) -> None:
        fields = [*self._inputs]
        if self.typing_in and 0 <= (at := fields.index(self.typing_in) + by) < len(fields):
            self.focus_field(fields[at])

    def action_finish_typing(self) -> None:
        """`enter` was pressed in the last field."""
        self.focus_field(None)

    def focus_field(self, field: Field | None) -> None:
        self.set_focus(self.body if field is None else self._inputs[field], scroll_visible=False)
        self.show_answers()


class Confirm(FieldDialog[str]):
    """Answers with the note, or "" if there is none. `enter` never means yes.

    With `note` there is a field under that label. It has the keys at first if `note_first` or
    `note_required`; otherwise `tab` reaches it.
    """

    BINDINGS = [Binding("y", "yes", "Yes", id="yes"), Binding("n", "no", "No", id="no")]

    def __init__(
        self,
        title: Part,
        body: Iterable[Block],
        *,
        yes: str = "yes",
        no: str = "cancel",
        note: str | None = None,
        note_text: str = "",
        note_first: bool = False,
        note_required: bool = False,
        danger: bool = False,
        width: int = 76,
        stale: Staleness | None = None,
    ) -> None:
        super().__init__(title, body, danger=danger, width=width, stale=stale)
        self._yes, self._no = yes, no
        self._note = None if note is None else Field("note", note, note_text, required=note_required)
        self.set_fields([self._note] if self._note else [], start_typing=note_first or note_required)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("yes", "no") or self.typing_in is None

    def hints(self) -> list[Part]:
        yes, no = self.app.keymap.label("yes"), self.app.keymap.label("no")
        if self.typing_in is not None:
            return [
                self.hint("enter", f"done, then {yes} or {no}", "finish_typing"),
                self.hint("esc", "cancel", "cancel"),
            ]
        verb = "edit the" if self.values.get("note") else "write a"
        write = self.hint("tab", f"{verb} note", "write_note") if self._note else ""
        return [self.hint(yes, self._yes, "yes", answers=True), self.hint(no, self._no, "no"), write]

    def action_write_note(self) -> None:
        self.focus_field(self._note)

    def action_yes(self) -> None:
        note = self.values.get("note", "").strip()
        if self._note is not None and self._note.required and not note:
            self.focus_field(self._note)
            self.complain("Write a note first.")
        else:
            self.answer(note)

    def action_no(self) -> None:
        self.action_cancel()


class Form(FieldDialog[dict[str, str]]):
    """Answers with the text of each field, by name.

    `phrase` adds a first field, named "phrase", that must hold exactly that text. `save` runs on
    the queue of writes while the form stays open, so that a refusal loses nothing that was typed;
    a string it returns is shown in the status line.
    """

    BINDINGS = [Binding("w,ctrl+s", "submit", "Save", id="save")]

    def __init__(
        self,
        title: Part,
        fields: Sequence[Field] = (),
        body: Iterable[Block] = (),
        *,
        submit: str = "save",
        phrase: str | None = None,
        save: Callable[[dict[str, str]], object] | None = None,
        width: int = 76,
        stale: Staleness | None = None,
    ) -> None:
        super().__init__(title, body, danger=phrase is not None, width=width, stale=stale)
        if phrase is not None:
            fields = [Field("phrase", f"Type {phrase} to confirm", check=partial(_exactly, phrase)), *fields]
        self._fields, self._submit_label, self._save = fields, submit, save
        #: From the moment that `save` is queued, unless it is refused.
        self.saving = False
        self._stored: dict[str, str] | None = None
        self._warned_about: dict[str, str] | None = None
        self.set_fields(fields, start_typing=True)

    def hints(self) -> list[Part]:
        field, label = self.typing_in, self.app.keymap.label
        submit = partial(self.hint, label=self._submit_label, action="submit", answers=True)
        if self.saving:
            return [("Working…", "$muted")]
        if field is None:
            onward = assemble(("tab", "bold $accent"), " back to the fields")
            return [submit(label("save")), self.hint(label("back"), "cancel", "cancel"), onward]
        cancel, last = self.hint("esc", "cancel", "cancel"), field is self._fields[-1]
        own: list[Part] = [assemble(("←/→", "bold $accent"), " choose")] if field.options else []
        if field.path:
            own = [
                assemble(("tab", "bold $accent"), " complete"),
                "" if last else self.hint("↓", "next field", "move(1)"),
            ]
        if self.is_last(field) and field.lines == 1:
            return [submit("enter"), *own, cancel]
        onward = assemble(("tab", "bold $accent"), f" stop typing, then {label('save')}" if last else " next field")
        return [submit("ctrl+s"), *own, "" if field.path else onward, cancel]

    def has_unsaved_text(self, values: dict[str, str]) -> bool:
        return any(field.lines > 1 and values[field.name] != field.value for field in self._fields)

    def reload(self) -> None:
        if not self.saving:  # The change may be this form's own.
            super().reload()

    def key_ctrl_s(self, event: events.Key) -> None:
        """In a field it submits whatever the key map says, as that may name only a letter."""
        if self.typing_in is not None:
            event.stop()
            self.action_submit()

    def action_finish_typing(self) -> None:
        self.action_submit()

    def action_cancel(self) -> None:
        values = self.values
        if self.has_unsaved_text(values) and not self.saving and values != self._warned_about:
            self._warned_about = values
            self.complain("Nothing is saved yet. Press esc again to discard what you wrote.")
        else:
            super().action_cancel()

    def action_submit(self) -> None:
        values = self.values
        if self.saving or self.outdated or not all(self._accepts(field, values[field.name]) for field in self._fields):
            return
        if self._save is None:
            self.answer(values)
            return
        self.saving = True
        self.workers.cancel_group(self, "stale")
        self.complain(None)
        # The app's worker, since the form's would end with it and leave a refusal unsaid.
        self.app.run_worker(self._write(self._save, values))

    def on_screen_resume(self) -> None:
        if self._stored is not None:  # Another dialog was on top when the write ended.
            self.answer(self._stored)

    async def _write(self, save: Callable[[dict[str, str]], object], values: dict[str, str]) -> None:
        app = self.app
        try:
            result = await app.write(save, values)
        except LabError as error:
            self.saving = False
            if self in app.screen_stack:
                self.complain(str(error))
            else:
                app.notify(str(error), severity="error")
            return
        if isinstance(result, str):
            app.notify(result)
        self._stored = values
        self.answer(values)

    def _accepts(self, field: Field, text: str) -> bool:
        try:
            if field.required and not text.strip():
                raise InvalidInputError(f"{field.label} is needed.")
            if field.check is not None:
                field.check(text)
        except LabError as error:
            self.focus_field(field)
            self.complain(str(error))
            return False
        return True


def _input_for(field: Field) -> LineField | PickField | TextField:
    if field.options:
        return PickField(field.options, field.value)
    if field.path:
        return PathField(field.value, field.placeholder, only_folders=field.path == "folder")
    if field.lines == 1:
        return LineField(field.value, field.placeholder)
    from forven_tui.ui.widgets.text_field import TextField

    editor = TextField(field.value, field.placeholder)
    editor.styles.height = field.lines
    editor.move_cursor(editor.document.end)
    return editor


def _exactly(phrase: str, text: str) -> None:
    if text.strip() != phrase:
        raise InvalidInputError(f"Type {phrase} exactly, in capitals, or press esc.")
