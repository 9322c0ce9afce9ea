"""The note's changes, each with its diff."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.binding import Binding
from textual.content import Content

from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, actor_text
from forven_tui.memory.rules import EXCERPT_LENGTH, NOT_KEPT, MemoryChange, MemoryNote
from forven_tui.memory.wording import effect_of_saving
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.dialogs import Confirm
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.figures import MISSING, signed
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Column, ListPane, Room, View

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_EXCERPT = f"Forven kept only the first {EXCERPT_LENGTH} characters of this version, and only those are shown."
DIALOG_WIDTH = 100
_LEAST_FOR_A_DIFF = 18


class ChangesView(View[MemoryChange]):
    name, title, noun = "changes", "Changes", "change"
    row_actions = dict.fromkeys(("restore", "restore_before"), Action.SAVE_MEMORY)

    def listing(self) -> Listing[MemoryChange]:
        return self.lab.memory.listing

    def columns(self) -> Sequence[Column[MemoryChange]]:
        return [
            Column("when", lambda change: self.age(change.mutated_at), 8),
            Column("by", lambda change: actor_text(change.mutated_by) or MISSING, 10),
            Column("kind", lambda change: (change.mutation_type, "$secondary"), 7, drop=1),
            Column(">chars", _growth, 5, drop=2),
            Column("text", _gist, 22, up_to=200),
        ]

    def heading(self, row: MemoryChange) -> Part:
        return assemble(f"Change {row.id}", (f" by {actor_text(row.mutated_by)}" if row.mutated_by else "", "$muted"))

    def sections(self, row: MemoryChange) -> Sequence[str]:
        return ("Diff", "Text", "Since")

    def detail(self, row: MemoryChange, section: str, room: Room) -> Iterator[Block]:
        if not (row.is_whole if section == "Diff" else row.after_is_whole):
            yield from ((_EXCERPT, "$warning"), BLANK)
        if section == "Diff":
            before, after = row.comparable()
            if before != after or row.is_whole:
                yield diff_between(before, after, side_by_side=room.zoomed)
            elif row.gist:
                yield from (("This change lies beyond them. It left the note ending in:", "$muted"), row.gist)
            else:
                yield ("This change lies beyond them.", "$muted")
        elif section == "Text":
            yield row.after or ("The note was left empty.", "$muted")
        elif row.after_is_whole:
            yield ("From the text as this change left it, to the note as it is now:", "$muted")
            yield diff_between(row.after, self.lab.memory.note().body, side_by_side=room.zoomed)
        else:
            yield ("So it cannot be compared with the note as it is now.", "$muted")

    def empty(self) -> list[Block]:
        return [("No changes yet. Each one will be kept here, to compare or restore.", "$muted")]


class History(ListPane):
    """The lower part of the Memory pane."""

    VIEWS = (ChangesView,)

    BINDINGS = [Binding("u", "restore", "restore", id="undo")]
    MENU = {"restore_before": "restore the text before this change"}

    def offers(self, action: str) -> bool:
        return action != "switch_region" and super().offers(action)  # That key leads back to the note.

    def why_not(self, action: str) -> str | None:
        match action, self.selected:
            case ("restore", MemoryChange(after_is_whole=False)) | (
                "restore_before",
                MemoryChange(before_is_whole=False),
            ):
                return NOT_KEPT
        return super().why_not(action)

    def on_resize(self) -> None:
        self.panels.cramped = self.size.height < _LEAST_FOR_A_DIFF

    def action_restore(self) -> None:
        self._restore(self.selected.after, f"as change {self.selected.id} left it")

    def action_restore_before(self) -> None:
        self._restore(self.selected.before, f"from before change {self.selected.id}")

    @work(exit_on_error=False)
    async def _restore(self, text: str, which: str) -> None:
        seen = await self.app.read(self.lab.memory.note)
        if text == seen.body:
            self.notify("The note says exactly that now.", severity="warning")
        elif await self.confirmed(confirmation(self.lab, f"Restore the text {which}?", seen, text, "restore")):
            self.notify_progress("Restoring")
            await self.app.write(self.lab.memory.set, text, Actor.UI, seen.revision)
            self.notify(f"Restored the text {which}.")


def confirmation(lab: Lab, title: str, seen: MemoryNote, text: str, yes: str, warning: str = "") -> Confirm:
    size = f"{seen.char_count} → {len(text)} of {seen.cap} characters."
    body: list[Block] = [
        assemble((warning, "$warning")) if warning else None,
        assemble((f"{size} {effect_of_saving(attached=lab.attached)}", "$muted")),
        BLANK,
        diff_between(seen.body, text, context=1),
    ]
    return Confirm(title, body, yes=yes, width=DIALOG_WIDTH, stale=partial(changed_since, lab, seen))


def changed_since(lab: Lab, seen: MemoryNote) -> str | None:
    now = lab.memory.note()
    if (now.revision, now.body) == (seen.revision, seen.body):
        return None
    return (
        f"The note has just been changed by {actor_text(now.updated_by) or 'someone else'}. Close this and try again."
    )


def _growth(change: MemoryChange) -> Content:
    return signed(len(change.after) - len(change.before), 0) if change.is_whole else MISSING


def _gist(change: MemoryChange) -> Part:
    return change.gist or ("blank lines or order only" if change.is_whole else "beyond what Forven kept", "$muted")
