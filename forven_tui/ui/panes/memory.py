"""The Memory pane: the note above its history."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.reactive import var

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Action, Actor, actor_text
from forven_tui.core.text import counted
from forven_tui.core.times import age_text
from forven_tui.memory.drafts import DraftSlot, MemoryDraft
from forven_tui.memory.rules import MemoryClashError, MemoryNote
from forven_tui.memory.wording import effect_of_saving, readers_text
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.dialogs import Choice, Notice, Option
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.layout import Block, heading, lay_out
from forven_tui.ui.pane import Pane
from forven_tui.ui.panes.memory_history import DIALOG_WIDTH, History, changed_since, confirmation
from forven_tui.ui.panes.memory_note import Editing, NotePanel
from forven_tui.ui.widgets.frame import Frame
from forven_tui.ui.widgets.text_view import TextView

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_CLASH_LINES = 3


class MemoryPane(Pane):
    DEFAULT_CSS = """
    MemoryPane {
        #clash { display: none; height: auto; padding: 0 1; border: round $warning; }
        &.-clashing #clash { display: block; }
        History { height: 34%; min-height: 7; }
    }
    """

    BINDINGS = [
        Binding("escape", "to_note", "back to the note", id="back"),
        Binding("w,ctrl+s", "save", "save", id="save"),
        Binding("e", "edit", "edit", id="edit"),
        Binding("E", "edit_outside", "$EDITOR", id="editor"),
        Binding("x", "discard", "discard draft", id="remove"),
        Binding("tab,shift+tab", "to_history", "history", id="region"),
        Binding("tab,shift+tab", "to_note", id="region"),
        Binding("c", "copy", "copy the note", id="copy"),
    ]
    MENU = {"show_plainly": "show the note as plain text", "show_context": "show the agents' whole context"}

    #: Whether the history has the keys. A small screen then gives it all the room.
    on_history = var(False, toggle_class="-on-history")

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.editing = Editing()
        self.note = NotePanel(self.editing, lab.clock, attached=lab.attached)
        self.history = History(lab)
        self._their_change = TextView()
        self._clash = Frame(self._their_change, id="clash")
        self._slot = DraftSlot(lab.drafts, "memory")
        self._on_disk: MemoryDraft | None = None
        self._has_been_read = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.note, self._clash, self.history)

    def offers(self, action: str) -> bool:
        if self.history.filter_field is not None or self.note.is_typing:
            return False
        return action in ("save", "edit", "edit_outside") or self.on_history == (action == "to_note")

    def why_not(self, action: str) -> str | None:
        editing = self.editing
        if action in ("edit", "edit_outside", "copy", "show_plainly") and not editing.loaded:
            return "The memory has not been read yet."
        if action in ("save", "discard") and editing.draft is None:
            return "There is no unsaved draft."
        if action == "save" and editing.over:
            return f"The draft is {editing.over:,} over the cap of {editing.note.cap}. Nothing was saved or cut."
        unavailable = self.lab.why_not(Action.SAVE_MEMORY) if action == "save" else None
        return unavailable and f"{unavailable} Your draft is kept."

    def hint(self, binding: Binding) -> str:
        idle = binding.action in ("save", "discard") and self.editing.draft is None
        return "" if idle or (self.on_history and binding.action != "to_note") else super().hint(binding)

    def help(self) -> Sequence[Block]:
        return [
            f"{readers_text(attached=self.lab.attached)} What you type is a draft, kept on disk until you save or "
            "discard it. Over the cap nothing is cut, and nothing is saved. If the note changes meanwhile, saving "
            "offers a merge.",
            BLANK,
            *self.history.help(),
        ]

    def unsaved(self) -> str | None:
        if self.editing.draft is None:
            return None
        fate = "could not be written to disk, and will be lost" if self.editing.disk_error else "will be here next time"
        return f"The memory has an unsaved draft. It {fate}."

    def save_draft(self) -> None:
        self._slot.flush()

    def enter(self) -> None:
        if self.on_history:
            self.history.enter()
        else:
            self.action_to_note()

    def leave(self) -> None:
        self.note.stop_typing()
        self.history.leave()

    def reload(self) -> None:
        self._read_note()
        self.history.reload()

    async def on_key(self) -> None:
        """The first keys wait, on their way to their bindings, for the note."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_been_read.wait(), self.app.timings.opening)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.screen.focused:
            self.on_history = self.history in event.widget.ancestors

    def watch_on_history(self, on_history: bool) -> None:
        if on_history:  # There the same key restores a version.
            self.app.undo = None

    def on_note_panel_typed(self) -> None:
        self._hold(self.editing.draft)

    def on_note_editor_save_wanted(self) -> None:
        if why_not := self.why_not("save"):
            self.notify(why_not, severity="warning")
        else:
            self.action_save()

    def action_to_note(self) -> None:
        self.on_history = self.history.panels.zoomed = self.history.panels.on_detail = False
        self.screen.set_focus(self.note.body, scroll_visible=False)

    def action_to_history(self) -> None:
        self.on_history = True
        self.history.enter()

    def action_edit(self) -> None:
        self.action_to_note()
        self.note.start_typing()

    def action_edit_outside(self) -> None:
        before, base = self.editing.text, self.editing.base

        def keep(text: str) -> None:
            self._slot.hold(MemoryDraft(text, base).as_json())
            self._slot.flush()

        text = self.app.edit_text(before, "memory.md", keep)
        self.action_to_note()
        if text == before:
            self.notify("The text is unchanged.")
        else:
            self._replace(MemoryDraft(text, base), f"That is your draft now: {self.app.keymap.label('save')} saves it.")

    def action_discard(self) -> None:
        self._replace(None, "Discarded the draft.")

    def action_copy(self) -> None:
        self.copy(self.editing.text, "the note")

    def action_show_plainly(self) -> None:
        self.app.show_plainly(self.editing.text)

    @work(exit_on_error=False)
    async def action_show_context(self) -> None:
        context = await self.app.read(lambda: self.lab.context.build().text)
        title = "What Forven's task agents are given now" if self.lab.attached else "What agents read now"
        self.app.push_screen(Notice(title, [context], width=110))

    @work(exit_on_error=False)
    async def action_save(self) -> None:
        self.note.stop_typing()
        self.action_to_note()
        self._take(seen := await self.app.read(self.lab.memory.note))
        if (draft := self.editing.draft) is None:
            self.notify("The note already says exactly that.")
        elif self.editing.clash:
            await self._settle_clash(draft, seen)
        else:
            await self._save(draft, seen)

    async def _save(self, draft: MemoryDraft, seen: MemoryNote, warning: str = "") -> None:
        if not await self.confirmed(confirmation(self.lab, "Save the memory?", seen, draft.text, "save", warning)):
            return
        self.notify_progress("Saving")
        try:
            note = await self.app.write(self.lab.memory.set, draft.text, Actor.UI, seen.revision)
        except MemoryClashError:
            clash = "The note changed just before your save, so nothing was saved. Save again to merge."
            self.notify(clash, severity="warning")
        except LabError as error:
            self.notify(f"{error} Your draft is kept.", severity="error")
        else:
            self.workers.cancel_group(self, "note")
            self.editing.note = note
            # Whatever was typed while the write took is a draft on top of it.
            self._hold(self.editing.draft and MemoryDraft(self.editing.draft.text, draft.text))
            self.notify(f"Saved. {effect_of_saving(attached=self.lab.attached)}")

    async def _settle_clash(self, draft: MemoryDraft, theirs: MemoryNote) -> None:
        author = actor_text(theirs.updated_by) or "someone else"
        options = [
            Option("merge", "merge", "both changes; you see the result first"),
            Option("keep mine", "mine", "their change is undone"),
            Option("keep theirs", "theirs", "your draft is discarded"),
        ]
        body: list[Block] = [
            heading("Theirs"),
            diff_between(draft.base, theirs.body, context=0),
            heading("Mine"),
            diff_between(draft.base, draft.text, context=0),
        ]
        title, stale = f"Changed by {author} after you began", partial(changed_since, self.lab, theirs)
        match await self.app.push_screen_wait(Choice(title, options, body, width=DIALOG_WIDTH, stale=stale)):
            case "merge":
                await self._merge(draft, theirs)
            case "mine":
                await self._save(draft, theirs, f"This undoes the change by {author}.")
            case "theirs":
                self._replace(None, "Discarded your draft.")

    async def _merge(self, draft: MemoryDraft, theirs: MemoryNote) -> None:
        merge = draft.merged_with(theirs)
        self._replace(MemoryDraft(merge.text, theirs.body), "Merged into your draft.")
        if self.editing.draft is None:
            self.notify("Their change already holds yours, so there is nothing to save.")
        elif over := self.editing.over:
            warning = f"Merged, and now {over:,} over the cap. Nothing was cut: shorten it, then save."
            self.notify(warning, severity="warning")
        else:
            warning = f"You both reworded {counted(merge.overlaps, 'place')}. Both wordings are kept, theirs first."
            await self._save(self.editing.draft, theirs, warning if merge.overlaps else "")

    @work(group="note", exclusive=True, exit_on_error=False)
    async def _read_note(self) -> None:
        editing = self.editing
        try:
            note = await self.app.read(self.lab.memory.note)
            left_behind = None if editing.loaded else await self.app.read(self._slot.left_behind)
        except LabError as error:
            editing.read_error = error
            self.post_message(self.ReadFailed())
            self._update()
        else:
            if left_behind is not None:
                self._slot.adopt(*left_behind)
                editing.draft = self._on_disk = MemoryDraft.from_json(left_behind[1])
            self._take(note)
            if left_behind is not None and editing.draft is not None:
                self.notify("This is a draft from an earlier session. It has not been saved.", severity="warning")
        self._has_been_read.set()

    def _take(self, note: MemoryNote) -> None:
        self.editing.note, self.editing.loaded, self.editing.read_error = note, True, None
        self._hold(self.editing.draft)

    def _replace(self, draft: MemoryDraft | None, remark: str) -> None:
        """Put another draft in place of this one, which the undo key brings back."""
        before = self.editing.draft
        self._hold(draft)
        if before is None:
            self.notify(remark)
        else:
            self.notify_with_undo(remark, partial(self._replace, before, "Your earlier draft is back."))

    def _hold(self, draft: MemoryDraft | None) -> None:
        """The draft is on disk from the first key."""
        draft = self.editing.draft = draft if draft is not None and draft.is_unsaved(self.editing.note) else None
        if draft != self._on_disk or self.editing.disk_error:
            self._on_disk = draft
            self._slot.hold(draft.as_json() if draft else None)
            self._flush()
        self._update()

    @work(group="drafts", exclusive=True, exit_on_error=False)
    async def _flush(self) -> None:
        before = self.editing.disk_error
        try:
            await self.app.read(self._slot.flush)
            self.editing.disk_error = None
        except LabError as error:
            self.editing.disk_error = error
            self.post_message(self.ReadFailed())
        if self.editing.disk_error is not before:
            self._update()

    def _update(self) -> None:
        editing, note = self.editing, self.editing.note
        self.note.update()
        self.set_class(editing.clash, "-clashing")
        if editing.clash:
            author, when = actor_text(note.updated_by) or "someone else", age_text(note.updated_at, self.lab.clock())
            self._clash.set_title((f"! Changed by {author} {when}, after you began", "bold $warning"))
            advice = "Your draft is safe. Saving offers: merge, keep mine, keep theirs"
            self._clash.border_subtitle = assemble((advice, "$muted"))
            self._their_change.show([partial(_first_lines, diff_between(editing.base, note.body, context=0))])
        self.refresh_bindings()


def _first_lines(change: Block, width: int) -> list[Content]:
    lines = lay_out([change], width)
    if len(lines) > _CLASH_LINES:
        lines[_CLASH_LINES - 1 :] = [assemble((f"and {len(lines) - _CLASH_LINES + 1} more lines", "$muted"))]
    return lines
