"""The Memory pane's note: the operator's draft of it, and the frame to read it or type in."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING

from textual import getters
from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import actor_text
from forven_tui.core.times import age_text
from forven_tui.memory.drafts import MemoryDraft
from forven_tui.memory.rules import MemoryNote
from forven_tui.memory.wording import readers_text
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.figures import bar
from forven_tui.ui.layout import Block
from forven_tui.ui.widgets.frame import Frame
from forven_tui.ui.widgets.text_field import TextField
from forven_tui.ui.widgets.text_view import TextScroll

if TYPE_CHECKING:
    from textual.widgets import TextArea

_NEARLY_FULL = 0.9


class Editing:
    """The note as last read, and the draft on top of it."""

    def __init__(self) -> None:
        #: Empty until `loaded`.
        self.note = MemoryNote()
        self.loaded = False
        #: None unless there is something to save.
        self.draft: MemoryDraft | None = None
        self.read_error: LabError | None = None
        self.disk_error: LabError | None = None

    @property
    def text(self) -> str:
        return self.note.body if self.draft is None else self.draft.text

    @property
    def base(self) -> str:
        """What an edit of `text` started from."""
        return self.note.body if self.draft is None else self.draft.base

    @property
    def over(self) -> int:
        return max(0, len(self.text) - self.note.cap)

    @property
    def clash(self) -> bool:
        return self.draft is not None and self.draft.clashes_with(self.note)


class NoteEditor(TextField):
    HELP = "ctrl+z undo  ctrl+y redo"

    BINDINGS = [
        Binding("tab,shift+tab,escape", "finish", "stop typing"),
        Binding("ctrl+s", "save", "save"),  # Whatever the key map says, as it may name only a letter.
    ]

    class Finished(Message):
        """The operator has stopped typing."""

    class SaveWanted(Message):
        pass

    def action_finish(self) -> None:
        self.post_message(self.Finished())

    def action_save(self) -> None:
        self.post_message(self.SaveWanted())


class NotePanel(Frame):
    DEFAULT_CSS = "NotePanel > NoteEditor { height: 1fr; display: none; }"

    app = getters.app(ForvenApp)

    class Typed(Message):
        """The draft has changed."""

    def __init__(self, editing: Editing, clock: Callable[[], datetime], *, attached: bool) -> None:
        self.body, self.editor = TextScroll(), NoteEditor()
        super().__init__(self.body, self.editor)
        self.is_typing = False
        self._editing, self._clock, self._attached = editing, clock, attached
        #: What the editor was last given, and what it made of that: it knows only one kind of line break.
        self._given = MemoryDraft("", "")
        self._as_held = ""
        self._typed_before = False
        self._subtitle = BLANK

    def start_typing(self) -> None:
        self._set_typing(True)
        if not self._typed_before:
            self._typed_before = True
            self.editor.history.clear()
            self.editor.move_cursor(self.editor.document.end)
        self.screen.set_focus(self.editor, scroll_visible=False)
        self.call_after_refresh(self.editor.scroll_cursor_visible)

    def stop_typing(self) -> None:
        if self.screen.focused is self.editor:
            self.screen.set_focus(self.body, scroll_visible=False)
        if self.is_typing:
            self._set_typing(False)

    def on_note_editor_finished(self) -> None:
        self.stop_typing()

    def on_descendant_blur(self) -> None:
        if self.screen.focused is not self.editor:
            self.stop_typing()

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        if (text := event.text_area.text) != self._as_held:
            self._given, self._as_held = MemoryDraft(text, self._given.base), text
            self._editing.draft = self._given
            self.post_message(self.Typed())

    def update(self) -> None:
        editing = self._editing
        # A key that the editor has not yet reported must not be written over.
        if self.editor.text == self._as_held:
            self._give(self.editor)
        if not self.is_typing:
            self.body.show(self._blocks(), keep_place=True)
        state = ", ".join(filter(None, ("editing" * self.is_typing, "unsaved draft" * (editing.draft is not None))))
        title = assemble("Brain memory", (f"  {state}" if state else "", "$warning" if editing.draft else "$primary"))
        self.set_title(title.stylize_before("bold"), self._meter() if editing.loaded else "")
        if not (provenance := assemble(self._provenance())).is_same(self._subtitle):  # Setting it repaints the frame.
            self.border_subtitle = self._subtitle = provenance

    def _give(self, editor: TextArea) -> None:
        wanted = MemoryDraft(self._editing.text, self._editing.base)
        if wanted.text != self._given.text:
            cursor = editor.cursor_location
            editor.replace(wanted.text, (0, 0), editor.document.end)
            editor.move_cursor(editor.clamp_visitable(cursor))
        self._given, self._as_held = wanted, editor.text

    def _set_typing(self, typing: bool) -> None:
        self.is_typing, self.editor.display, self.body.display = typing, typing, not typing
        self.update()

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
        purpose = "Agents read this note before anything else: the current focus, dead ends, standing orders."
        return [
            ("The memory is empty.", "bold"),
            (readers_text(attached=True) if self._attached else purpose, "$muted"),
            BLANK,
            assemble("Press ", (self.app.keymap.label("edit"), "bold $accent"), " to write it."),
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
            f"last saved by {actor_text(note.updated_by)}, {age_text(note.updated_at, self._clock())}",
            "$muted",
        )
