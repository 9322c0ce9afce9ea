"""The note and the operator's draft of it, which is on disk from the first key."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.memory.drafts import Draft, DraftSlot, MemoryDraft
from forven_tui.memory.rules import MemoryNote
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Editing:
    def __init__(self, lab: Lab, shell: Shell, changed: Callable[[], object]) -> None:
        self.lab, self.shell = lab, shell
        #: The note as last read; empty until `loaded`.
        self.note = MemoryNote()
        self.loaded = False
        #: None unless there is something to save.
        self.draft: MemoryDraft | None = None
        self.read_error: LabError | None = None
        self.disk_error: LabError | None = None
        self._slot = DraftSlot(lab.drafts, "memory")
        self._changed = changed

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

    def reload(self) -> None:
        if self.loaded:
            self.shell.read(self, self.lab.memory.note, self.take, failed=self._unreadable)
        else:
            self.shell.read(self, self._read_with_draft, self._open, failed=self._unreadable)

    def take(self, note: MemoryNote) -> None:
        self.note, self.loaded, self.read_error = note, True, None
        self.hold(self.draft)

    def hold(self, draft: MemoryDraft | None) -> None:
        draft = draft if draft is not None and draft.is_unsaved(self.note) else None
        if draft != self.draft or self.disk_error:
            self.draft = draft
            self._slot.hold(draft.as_json() if draft else None)
            self.shell.read((self, "disk"), self._slot.flush, self._flushed, failed=self._flushed, lane="drafts")
        self._changed()

    def replace(self, draft: MemoryDraft | None, remark: str) -> None:
        """Put another draft in place of this one, which the undo key brings back."""
        before = self.draft
        self.hold(draft)
        self.shell.say(remark, undo=partial(self.replace, before, "Your earlier draft is back.") if before else None)

    def saved(self, note: MemoryNote, text: str) -> None:
        """`text` is stored. Whatever was typed while that took is a draft on top of it."""
        self.shell.jobs.cancel(self)
        self.note = note
        self.hold(self.draft and MemoryDraft(self.draft.text, text))

    def write_now(self, draft: MemoryDraft | None = None) -> None:
        """The process is ending. Safe on any thread."""
        if draft is not None:
            self._slot.hold(draft.as_json())
        self._slot.flush()

    def _read_with_draft(self) -> tuple[MemoryNote, tuple[str, Draft] | None]:
        return self.lab.memory.note(), self._slot.left_behind()

    def _open(self, found: tuple[MemoryNote, tuple[str, Draft] | None]) -> None:
        note, left_behind = found
        if left_behind is not None:
            self._slot.adopt(*left_behind)
            self.draft = MemoryDraft.from_json(left_behind[1])
        self.take(note)
        if self.draft is not None:
            self.shell.warn("This is a draft from an earlier session. It has not been saved.")

    def _unreadable(self, error: LabError) -> None:
        self.read_error = error
        self.shell.retry_soon()
        self._changed()

    def _flushed(self, error: LabError | None) -> None:
        before, self.disk_error = self.disk_error, error
        if error is not None:
            self.shell.retry_soon()
        if error is not before:
            self._changed()
