"""The Memory pane: the note above its history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.geometry import Size

from forven_tui.core.permissions import Action, actor_text
from forven_tui.core.times import age_text
from forven_tui.memory.drafts import MemoryDraft
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.pane import Pane
from forven_tui.ui.panes.memory.editing import Editing
from forven_tui.ui.panes.memory.history import History
from forven_tui.ui.panes.memory.note_panel import NotePanel
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import BLANK, Block, Line, Text, lay_out
from forven_tui.ui.widgets.panel import Panel
from forven_tui.ui.widgets.text_view import TextView

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

#: The history's rows: a glimpse on a small screen, and what it needs for a list with its diff.
_GLIMPSE, _FULL = 7, 18
_LEAST_NOTE_ROWS = 8
_CLASH_LINES = 3


class MemoryPane(Pane):
    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__(lab, shell)
        self.editing = Editing(lab, shell, self._update)
        self.note = NotePanel(self.editing)
        self.history = History(lab, shell)
        self.history.has_keys = False
        self._their_change = TextView()
        self._clash = Panel(self._their_change)
        self._clash.highlight(focused=True, style="warning")
        self._arranged: object = None

    def compose(self) -> ComposeResult:
        yield from (self.note, self._clash, self.history)

    def fit(self, size: Size) -> None:
        super().fit(size)
        self._update()

    def reload(self) -> None:
        self.editing.reload()
        self.history.reload()

    def show(self, target: Jump) -> None:
        self.reload()

    def leave(self) -> None:
        self.note.stop_typing()
        self.history.leave()

    def on_click(self, event: events.Click) -> None:
        if event.widget is not None and self.history.typing() is None:
            self._give_keys(to_history=self.history in event.widget.ancestors)

    def move(self, meaning: str) -> bool:
        if meaning == "region":
            self._give_keys(to_history=not self.history.has_keys)
            return True
        return self.history.move(meaning) if self.history.has_keys else self.note.body.move(meaning)

    async def prepare(self, meaning: str) -> None:
        await self.shell.until(lambda: self.editing.loaded or self.editing.read_error is not None)
        await self.history.prepare(meaning)

    def commands(self) -> Sequence[Command]:
        editing = self.editing
        unread = None if editing.loaded else "The memory has not been read yet."
        no_draft = None if editing.draft else "There is no unsaved draft."
        discard = partial(editing.replace, None, "Discarded the draft.")
        own = [
            Command("save", "save", self._save, no_draft or self._why_not_save(), hinted=not no_draft),
            Command("edit", "edit", self._start_typing, unread),
            Command("editor", "$EDITOR", self._edit_outside, unread),
        ]
        if self.history.has_keys:
            back = Command("back", "back to the note", partial(self._give_keys, to_history=False))
            theirs = self.history.commands()
            back = replace(back, hinted=all(command.key != "back" for command in theirs))
            return [*theirs[:1], back, *theirs[1:], *(replace(command, hinted=False) for command in own)]
        copy = partial(self.shell.copy, editing.text, "the note")
        return [
            *own,
            Command("remove", "discard draft", discard, no_draft, hinted=not no_draft),
            Command("region", "history", partial(self._give_keys, to_history=True)),
            Command("copy", "copy the note", copy, unread, hinted=no_draft is not None),
            Command("", "show the note as plain text", partial(self.shell.show_plainly, editing.text), unread),
            Command("", "show the agents' whole context", self._show_context),
        ]

    def typing(self) -> Sequence[Text] | None:
        if not self.note.is_typing:
            return self.history.typing()
        then = f" stop typing (then {self.shell.keymap.label('save')} saves)"
        return [
            Line(("tab", "key"), then, click=self.note.stop_typing),
            Line(("ctrl+s", "key"), " save", click=partial(self.typed, "ctrl+s")),
            Line(("ctrl+z", "key"), " undo"),
            Line(("ctrl+y", "key"), " redo"),
        ]

    def typed(self, key: str) -> bool:
        if not self.note.is_typing:
            return self.history.typed(key)
        if key == "ctrl+s":
            self.shell.attempt(next(command for command in self.commands() if command.key == "save"))
        elif key in ("tab", "shift+tab", "escape"):
            self.note.stop_typing()
        else:
            return False
        return True

    def help(self) -> Sequence[Block]:
        return [
            "Agents read this note first. What you type is a draft, kept on disk until you save or discard it. Over "
            "the cap nothing is cut, and nothing is saved. If the note changes meanwhile, saving offers a merge.",
            BLANK,
            *self.history.help(),
        ]

    def unsaved(self) -> str | None:
        if self.editing.draft is None:
            return None
        fate = "could not be written to disk, and will be lost" if self.editing.disk_error else "will be here next time"
        return f"The memory has an unsaved draft. It {fate}."

    def save_draft(self) -> None:
        self.editing.write_now()

    def _why_not_save(self) -> str | None:
        if over := self.editing.over:
            return f"The draft is {over:,} over the cap of {self.editing.note.cap}. Nothing was saved or cut."
        unavailable = self.lab.why_not(Action.SAVE_MEMORY)
        return unavailable and f"{unavailable} Your draft is kept."

    def _save(self) -> None:
        from forven_tui.ui.panes.memory.saving import ask_to_save

        self.note.stop_typing()
        self._give_keys(to_history=False)
        ask_to_save(self.editing)

    def _start_typing(self) -> None:
        self._give_keys(to_history=False)
        self.shell.hold(self.note.start_typing())

    def _edit_outside(self) -> None:
        editing = self.editing
        before, base = editing.text, editing.base
        text = self.shell.edit_text(before, "memory.md", keep=lambda text: editing.write_now(MemoryDraft(text, base)))
        self._give_keys(to_history=False)
        if text == before:
            self.shell.say("The text is unchanged.", style="muted")
        elif text is not None:
            editing.replace(
                MemoryDraft(text, base), f"That is your draft now: {self.shell.keymap.label('save')} saves it."
            )

    def _show_context(self) -> None:
        from forven_tui.ui.dialogs import Notice

        def show(text: str) -> None:
            self.shell.ask(Notice("What agents read now", [text], width=110))

        self.shell.read_first(lambda: self.lab.context.build().text, show)

    def _give_keys(self, *, to_history: bool) -> None:
        if to_history != self.history.has_keys:
            self.note.stop_typing()
            self.history.has_keys = to_history
            self.history.zoomed = self.history.detail_has_keys = False
            if to_history:  # There the same key restores a version.
                self.shell.undo = None
            self._update()

    def _update(self) -> None:
        self.note.update()
        self.note.highlight(not self.history.has_keys)
        self._arrange(self._describe_clash())
        self.shell.restate()

    def _describe_clash(self) -> int:
        """Return the rows that it takes."""
        editing, note = self.editing, self.editing.note
        if not editing.clash:
            return 0
        when = age_text(note.updated_at, self.lab.clock())
        author = actor_text(note.updated_by) or "someone else"
        self._clash.label((f"! Changed by {author} {when}, after you began", "warning"))
        self._clash.label_below(("Your draft is safe. Saving offers: merge, keep mine, keep theirs", "muted"))
        lines = lay_out([diff_between(editing.base, note.body, context=0)], max(2, self.room.width - 4))
        if len(lines) > _CLASH_LINES:
            lines[_CLASH_LINES - 1 :] = [Line((f"and {len(lines) - _CLASH_LINES + 1} more lines", "muted"))]
        self._their_change.show(lines)
        return len(lines) + 2

    def _arrange(self, clash_rows: int) -> None:
        width, height = self.room
        if self._arranged == (wanted := (self.room, clash_rows, self.history.has_keys)):
            return
        self._arranged = wanted
        if height >= 2 * _FULL:
            history_rows = height // 2
        elif self.history.has_keys:
            history_rows = height
        else:
            history_rows = max(_GLIMPSE, height // 3) * (height - clash_rows - _GLIMPSE >= _LEAST_NOTE_ROWS)
        self.note.display = history_rows < height
        self._clash.display, self._clash.styles.height = self.note.display and clash_rows > 0, clash_rows
        self.history.display = history_rows > 0
        self.history.fit(Size(width, history_rows))
