"""A question answered with y or n, and a message that only needs reading."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from forven_tui.ui.commands import Command
from forven_tui.ui.dialogs.dialog import Dialog, Staleness
from forven_tui.ui.dialogs.fields import Field, FieldDialog
from forven_tui.ui.text import Block, Line, Text


class Confirm(FieldDialog[str]):
    """Answers with the note, or "" if there is none. `enter` never means yes.

    With `note` there is a field under that label. It has the keys at first if `note_first` or
    `note_required`; otherwise `tab` reaches it.
    """

    def __init__(
        self,
        title: Text,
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

    def commands(self) -> Sequence[Command]:
        return [
            Command("yes", self._yes, self._agree, self.outdated),
            Command("no", self._no, self.cancel),
        ]

    def hints(self) -> list[Text]:
        if self.typing_in is not None:
            then = " or ".join(self.shell.keymap.label(name) for name in ("yes", "no"))
            return [
                Line(("enter", "key"), f" done, then {then}", click=self.finish_typing),
                Line(("esc", "key"), " cancel", click=self.cancel),
            ]
        verb = "edit the" if self.values.get("note") else "write a"
        write = Line(("tab", "key"), f" {verb} note", click=lambda: self.focus_field(self._note))
        return [*super().hints(), write if self._note else ""]

    def _agree(self) -> None:
        note = self.values.get("note", "").strip()
        if self._note is not None and self._note.required and not note:
            self.focus_field(self._note)
            self.complain("Write a note first.")
        else:
            self.answer(note)


class Notice(Dialog[None]):
    def commands(self) -> Sequence[Command]:
        close = Command("back", "close", lambda: self.answer(None))
        return [close, *(replace(close, key=key, hinted=False) for key in ("zoom", "quit", "help"))]
