"""The questions asked before the note is changed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.text import counted
from forven_tui.memory.drafts import MemoryDraft
from forven_tui.memory.rules import MemoryClashError, MemoryNote
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.dialogs import Choice, Confirm, Option
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.layout import Block, heading
from forven_tui.ui.panes.memory.editing import Editing
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_WIDTH = 100


def ask_to_save(editing: Editing) -> None:
    def ask(note: MemoryNote) -> None:
        editing.take(note)
        if editing.draft is None:
            editing.shell.say("The note already says exactly that.")
        elif editing.clash:
            _ask_about_clash(editing, editing.draft, note)
        else:
            _confirm_save(editing, editing.draft, note)

    editing.shell.read_first(editing.lab.memory.note, ask)


def ask_to_restore(lab: Lab, shell: Shell, text: str, which: str) -> None:
    def restore(seen: MemoryNote) -> str:
        lab.memory.set(text, Actor.UI, seen.revision)
        return f"Restored the text {which}."

    def ask(seen: MemoryNote) -> None:
        if text == seen.body:
            shell.warn("The note says exactly that now.")
            return
        dialog = _confirmation(lab, f"Restore the text {which}?", seen, text, "restore")
        shell.ask(dialog, lambda _: shell.write(partial(restore, seen), doing="Restoring"))

    shell.read_first(lab.memory.note, ask)


def _confirm_save(editing: Editing, draft: MemoryDraft, seen: MemoryNote, warning: str = "") -> None:
    lab, shell = editing.lab, editing.shell

    def saved(note: MemoryNote) -> None:
        editing.saved(note, draft.text)
        shell.say("Saved. Agents read it from their next task.")

    def failed(error: LabError) -> None:
        if isinstance(error, MemoryClashError):
            shell.warn("The note changed just before your save, so nothing was saved. Save again to merge.")
        else:
            shell.fail(LabError(f"{error} Your draft is kept."))

    save = partial(lab.memory.set, draft.text, Actor.UI, seen.revision)
    dialog = _confirmation(lab, "Save the memory?", seen, draft.text, "save", warning)
    shell.ask(dialog, lambda _: shell.write(save, saved, failed=failed, doing="Saving"))


def _ask_about_clash(editing: Editing, draft: MemoryDraft, theirs: MemoryNote) -> None:
    author = actor_text(theirs.updated_by) or "someone else"
    mine = partial(_confirm_save, editing, draft, theirs, f"This undoes the change by {author}.")
    options: list[Option[Callable[[], None]]] = [
        Option("merge", partial(_merge, editing, draft, theirs), "both changes; you see the result first"),
        Option("keep mine", mine, "their change is undone"),
        Option("keep theirs", partial(editing.replace, None, "Discarded your draft."), "your draft is discarded"),
    ]
    body: list[Block] = [
        heading("Theirs"),
        diff_between(draft.base, theirs.body, context=0),
        heading("Mine"),
        diff_between(draft.base, draft.text, context=0),
    ]
    title = f"Changed by {author} after you began"
    stale = partial(_changed_since, editing.lab, theirs)
    editing.shell.ask(Choice(title, options, body, width=_WIDTH, stale=stale), lambda chosen: chosen())


def _merge(editing: Editing, draft: MemoryDraft, theirs: MemoryNote) -> None:
    merge = draft.merged_with(theirs)
    editing.replace(MemoryDraft(merge.text, theirs.body), "Merged into your draft.")
    if editing.draft is None:
        editing.shell.say("Their change already holds yours, so there is nothing to save.")
    elif editing.over:
        editing.shell.warn(f"Merged, and now {editing.over:,} over the cap. Nothing was cut: shorten it, then save.")
    else:
        warning = f"You both reworded {counted(merge.overlaps, 'place')}. Both wordings are kept, theirs first."
        _confirm_save(editing, editing.draft, theirs, warning if merge.overlaps else "")


def _confirmation(lab: Lab, title: str, seen: MemoryNote, text: str, yes: str, warning: str = "") -> Confirm:
    size = f"{seen.char_count} → {len(text)} of {seen.cap} characters."
    body: list[Block] = [
        assemble((warning, "$warning")) if warning else None,
        assemble((f"{size} Agents read it from their next task.", "$muted")),
        BLANK,
        diff_between(seen.body, text, context=1),
    ]
    return Confirm(title, body, yes=yes, width=_WIDTH, stale=partial(_changed_since, lab, seen))


def _changed_since(lab: Lab, seen: MemoryNote) -> str | None:
    now = lab.memory.note()
    if (now.revision, now.body) == (seen.revision, seen.body):
        return None
    return (
        f"The note has just been changed by {actor_text(now.updated_by) or 'someone else'}. Close this and try again."
    )
