"""The note, to read or to type in, under its meter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.permissions import actor_text
from forven_tui.core.times import age_text
from forven_tui.memory.drafts import MemoryDraft
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.figures import bar
from forven_tui.ui.layout import Block
from forven_tui.ui.panes.memory.editing import Editing
from forven_tui.ui.widgets.panel import Panel
from forven_tui.ui.widgets.text_view import TextView

if TYPE_CHECKING:
    from textual.widgets import TextArea

_NEARLY_FULL = 0.9


class NotePanel(Panel):
    DEFAULT_CSS = """
    NotePanel { padding: 1 1; }
    NotePanel > TextView { margin: 0 1; }
    NotePanel > TextField { height: 1fr; }
    """

    def __init__(self, editing: Editing) -> None:
        self.body = TextView()
        super().__init__(self.body)
        self.is_typing = False
        self._editing = editing
        self._editor: TextArea | None = None
        #: What the editor was last given, and what it made of that: it knows only one kind of line break.
        self._given = MemoryDraft("", "")
        self._as_held = ""

    async def start_typing(self) -> None:
        if self._editor is None:
            from forven_tui.ui.widgets.text_field import TextField

            self._editor = TextField()
            self._give(self._editor)
            self._editor.history.clear()
            await self.mount(self._editor)
            self._editor.move_cursor(self._editor.document.end)
        self._set_typing(True)
        self.screen.set_focus(self._editor, scroll_visible=False)
        self.call_after_refresh(self._editor.scroll_cursor_visible)

    def stop_typing(self) -> None:
        if self.is_typing:
            self.screen.set_focus(None)
            self._set_typing(False)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        if (text := event.text_area.text) != self._as_held:
            self._given, self._as_held = MemoryDraft(text, self._given.base), text
            self._editing.hold(self._given)

    def update(self) -> None:
        editing = self._editing
        # A key that the editor has not yet reported must not be written over.
        if self._editor is not None and self._editor.text == self._as_held:
            self._give(self._editor)
        if not self.is_typing:
            self.body.show(self._blocks(), keep_place=True)
        state = ", ".join(filter(None, ("editing" * self.is_typing, "unsaved draft" * (editing.draft is not None))))
        title = assemble("Brain memory", (f"  {state}" if state else "", "$warning" if editing.draft else "$primary"))
        self.label(title, self._meter() if editing.loaded else "")
        self.label_below(self._provenance())

    def _give(self, editor: TextArea) -> None:
        wanted = MemoryDraft(self._editing.text, self._editing.base)
        if wanted.text != self._given.text:
            cursor = editor.cursor_location
            editor.replace(wanted.text, (0, 0), editor.document.end)
            editor.move_cursor(editor.clamp_visitable(cursor))
        self._given, self._as_held = wanted, editor.text

    def _set_typing(self, typing: bool) -> None:
        self.is_typing, self.body.display = typing, not typing
        if self._editor is not None:
            self._editor.display = typing
        if typing:
            self.show_scroll(0, 0, 0)
        self.update()
        self._editing.shell.restate()

    def _blocks(self) -> list[Block]:
        editing = self._editing
        if not editing.loaded:
            return (
                [("The memory cannot be read.", "bold $error"), str(editing.read_error)] if editing.read_error else []
            )
        if editing.over:
            fits, _, torn = editing.text[: editing.note.cap].rpartition("\n")
            excess, *rest = editing.text[editing.note.cap :].split("\n")
            return [
                f"{fits}\n" if fits else None,
                assemble(torn, (excess, "$error")),
                *((line, "$error") for line in rest),
            ]
        if editing.text or editing.draft:
            return [editing.text]
        return [
            ("The memory is empty.", "bold"),
            ("Agents read this note before anything else: the current focus, dead ends, standing orders.", "$muted"),
            BLANK,
            assemble("Press ", (editing.shell.keymap.label("edit"), "bold $accent"), " to write it."),
        ]

    def _meter(self) -> Content:
        used, cap, over = len(self._editing.text), self._editing.note.cap, self._editing.over
        style = "$error" if over else "$warning" if used >= cap * _NEARLY_FULL else "$primary"
        excess = (f"  {over} over", "bold $error") if over else ""
        return assemble(bar(used / cap, 10, style), f" {used}", (f" / {cap}", "$muted"), excess)

    def _provenance(self) -> Part:
        editing, note = self._editing, self._editing.note
        if editing.disk_error:
            return (f"Draft not on disk: {editing.disk_error}", "$error")
        if editing.read_error and editing.loaded:
            return (f"May be out of date: {editing.read_error}", "$error")
        if note.updated_by is None:
            return ""
        return (
            f"last saved by {actor_text(note.updated_by)}, {age_text(note.updated_at, editing.lab.clock())}",
            "$muted",
        )
