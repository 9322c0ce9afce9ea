"""A form, and with `phrase` a typed confirmation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.ui.commands import Command
from forven_tui.ui.dialogs.dialog import Staleness
from forven_tui.ui.dialogs.fields import Field, FieldDialog
from forven_tui.ui.text import Block, Line, Text


class Form(FieldDialog[dict[str, str]]):
    """Answers with the text of each field, by name.

    `phrase` adds a first field, named "phrase", that must hold exactly that text. `save` runs on
    the queue of writes while the form stays open, so that a refusal loses nothing that was typed;
    a string it returns is shown in the status line.
    """

    def __init__(
        self,
        title: Text,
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
            typed = Field("phrase", f"Type {phrase} to confirm", check=partial(_exactly, phrase))
            fields = [typed, *fields]
        self._fields, self._submit_label, self._save = fields, submit, save
        self._saving = False
        self._warned_about: dict[str, str] | None = None
        self.set_fields(fields, start_typing=True)

    def commands(self) -> Sequence[Command]:
        return [
            Command("save", self._submit_label, self._submit, self.outdated),
            Command("back", "cancel", self.cancel),
        ]

    def hints(self) -> list[Text]:
        field = self.typing_in
        if self._saving:
            return [("Working…", "muted")]
        if field is None:
            return [*super().hints(), Line(("tab", "key"), " back to the fields")]
        submit, cancel = self.commands()
        last = field is self._fields[-1]
        key = "enter" if last and field.lines == 1 else "ctrl+s"
        onward = f" stop typing, then {self.shell.keymap.label('save')}" if last else " next field"
        return [
            self.shell.hint(submit, self.attempt, key),
            Line(("tab", "key"), onward) if key != "enter" else "",
            self.shell.hint(cancel, self.attempt, "esc"),
        ]

    def finish_typing(self) -> None:
        self.attempt(self.commands()[0])

    def reload(self) -> None:
        if not self._saving:  # The change may be this form's own.
            super().reload()

    def has_unsaved_text(self, values: dict[str, str]) -> bool:
        return any(f.lines > 1 and values[f.name] != f.value for f in self._fields)

    def cancel(self) -> None:
        values = self.values
        if self.has_unsaved_text(values) and not self._saving and values != self._warned_about:
            self._warned_about = values
            self.complain("Nothing is saved yet. Press esc again to discard what you wrote.")
        else:
            super().cancel()

    def _submit(self) -> None:
        values = self.values
        if self._saving or not all(self._accepts(f, values[f.name]) for f in self._fields):
            return
        if self._save is None:
            self.answer(values)
            return

        def saved(result: object) -> None:
            if isinstance(result, str):
                self.shell.say(result)
            self.answer(values)

        self._saving = True
        self.complain(None)
        self.shell.write(partial(self._save, values), saved, failed=self._refused)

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

    def _refused(self, error: LabError) -> None:
        self._saving = False
        if self.is_current:
            self.complain(str(error))
        else:
            self.shell.fail(error)


def _exactly(phrase: str, text: str) -> None:
    if text.strip() != phrase:
        raise InvalidInputError(f"Type {phrase} exactly, in capitals, or press esc.")
