"""The note's changes, each with its diff."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from textual.content import Content

from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, actor_text
from forven_tui.memory.rules import EXCERPT_LENGTH, NOT_KEPT, MemoryChange
from forven_tui.ui.commands import Command
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.figures import MISSING, signed
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Column, ListPane, Room, View

_EXCERPT = f"Forven kept only the first {EXCERPT_LENGTH} characters of this version, and only those are shown."


class ChangesView(View[MemoryChange]):
    name, title, noun = "changes", "Changes", "change"
    share_beside = 0.5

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

    def row_commands(self, row: MemoryChange) -> Sequence[Command]:
        unavailable = self.lab.why_not(Action.SAVE_MEMORY)
        after = partial(self._restore, row.after, f"as change {row.id} left it")
        before = partial(self._restore, row.before, f"from before change {row.id}")
        return [
            Command("undo", "restore", after, unavailable if row.after_is_whole else NOT_KEPT),
            Command(
                "", "restore the text before this change", before, unavailable if row.before_is_whole else NOT_KEPT
            ),
        ]

    def _restore(self, text: str, which: str) -> None:
        from forven_tui.ui.panes.memory.saving import ask_to_restore

        ask_to_restore(self.lab, self.shell, text, which)


class History(ListPane):
    VIEWS = (ChangesView,)


def _growth(change: MemoryChange) -> Content:
    return signed(len(change.after) - len(change.before), 0) if change.is_whole else MISSING


def _gist(change: MemoryChange) -> Part:
    return change.gist or ("blank lines or order only" if change.is_whole else "beyond what Forven kept", "$muted")
