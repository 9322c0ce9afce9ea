"""The lessons in use, and those that were deleted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from forven_tui.core.errors import StoreError
from forven_tui.core.filters import MAX_TERMS
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.lessons.rules import Lesson
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble, join, link
from forven_tui.ui.figures import MISSING, gauge
from forven_tui.ui.layout import Block, labelled, table
from forven_tui.ui.lists import Column, Room, View

_LABELS = 12


class LessonsView(View[Lesson]):
    name, title, noun, opens = "lessons", "Lessons", "lesson", "decisions"
    share_above = 0.45

    def listing(self) -> Listing[Lesson]:
        return self.lab.lessons.listing

    def columns(self) -> Sequence[Column[Lesson]]:
        return [
            Column(">id", lambda lesson: (str(lesson.id), "$muted"), 2),
            Column("situation", lambda lesson: lesson.situation_pattern, 26, up_to=60, sort="situation"),
            Column("confidence", lambda lesson: gauge(lesson.confidence), 13, sort="confidence"),
            Column(">seen", lambda lesson: _count(lesson.evidence_decisions), 4, drop=1, sort="evidence"),
            Column("changed", lambda lesson: self.age(lesson.updated_at), 8, drop=2, sort="newest"),
        ]

    def heading(self, row: Lesson) -> Part:
        return f"Lesson {row.id}"

    def detail(self, row: Lesson, section: str, room: Room) -> Iterator[Block]:
        now = self.lab.clock()
        yield from ((row.situation_pattern, "bold"), row.lesson_text, BLANK)
        yield labelled(
            "Confidence", assemble(gauge(row.confidence), (f"  {self._standing(row)}", "$muted")), indent=_LABELS
        )
        deed = "deleted" if row.deleted_at else "changed"
        changed = f"{deed} {age_text(row.updated_at, now)} by {actor_text(row.updated_by)}"
        written = f"{age_text(row.created_at, now)} by {actor_text(row.created_by)}"
        yield labelled("Written", join("; ", (written, changed if row.revision > 1 else None)), indent=_LABELS)
        older = len(row.evidence_decisions) - len(_latest(row))
        yield labelled("Decisions", self._decisions(row), more=older, indent=_LABELS)

    def empty(self) -> list[Block]:
        source = "Forven keeps none, so these are your own." if self.lab.attached else "Each post-mortem writes one."
        return [
            ("No lessons yet.", "bold"),
            (f"{source} The most confident go into the agents' context.", "$muted"),
            BLANK,
            assemble("Press ", (self.shell.keymap.label("new"), "bold $accent"), " to add one."),
        ]

    def links(self, row: Lesson) -> Sequence[Jump]:
        return [_jump_to(_latest(row))] if row.evidence_decisions else []

    def row_commands(self, row: Lesson) -> Sequence[Command]:
        unchanged = None if row.revision > 1 else "This lesson has never been changed."
        return [
            Command("remove", "delete", partial(self.delete, row)),
            Command("", "undo this lesson's last change", partial(self.undo, row), unchanged),
        ]

    def help(self) -> Sequence[Block]:
        return [
            "The filter finds words in any form, half typed too, in the situation and the text. SEEN counts the "
            "brain's decisions behind a lesson."
        ]

    def undo(self, seen: Lesson) -> None:
        def undone(lesson: Lesson) -> None:
            state = "deleted again" if lesson.deleted_at else "back" if seen.deleted_at else "as it was before"
            self.shell.say(f"Lesson {lesson.id} is {state}.", undo=partial(self.undo, lesson))

        self.shell.write(partial(self.lab.lessons.undo, seen.id, Actor.UI, seen.revision), undone)

    def delete(self, seen: Lesson) -> None:
        def deleted(lesson: Lesson) -> None:
            self.shell.say(f"Deleted lesson {lesson.id}.", undo=partial(self.undo, lesson))

        self.shell.write(partial(self.lab.lessons.delete, seen.id, Actor.UI, seen.revision), deleted)

    def _standing(self, lesson: Lesson) -> str:
        offered = self.lab.lessons.strongest(self.lab.settings.context.lessons)
        return f"{'in' if any(each.id == lesson.id for each in offered) else 'not in'} the agents' context"

    def _decisions(self, lesson: Lesson) -> Block:
        if not (ids := _latest(lesson)):
            return ("none recorded", "$muted")
        try:
            known = {each.id: each for each in self.lab.brain.decisions.rows(Query(_jump_to(ids).filter or ""))}
        except StoreError as error:
            return assemble(", ".join(map(str, ids)), (f"  {error}", "$warning"))
        rows: list[Sequence[Part]] = []
        for each in reversed(ids):
            if (decision := known.get(each)) is None:
                rows.append((str(each), "", ("not in the brain's ledger", "$muted")))
            else:
                name = link(str(each), _jump_to([each]), "$primary")
                rows.append((name, self.age(decision.created_at), decision.summary))
        return table((">", "", ""), rows)


class DeletedView(LessonsView):
    name, noun = "deleted", "deleted lesson"

    def listing(self) -> Listing[Lesson]:
        return self.lab.lessons.deleted

    def empty(self) -> list[Block]:
        return [("No deleted lessons.", "bold"), ("A lesson that you delete waits here, to be brought back.", "$muted")]

    def row_commands(self, row: Lesson) -> Sequence[Command]:
        return [Command("undo", "restore", partial(self.undo, row))]


def _count(decisions: Sequence[int]) -> Part:
    return f"{len(decisions):,}" if decisions else MISSING


def _latest(lesson: Lesson) -> Sequence[int]:
    """As many of its decisions as one filter can name."""
    return lesson.evidence_decisions[-MAX_TERMS:]


def _jump_to(decisions: Sequence[int]) -> Jump:
    return Jump("pipeline", view="decisions", filter=f"id:{','.join(map(str, decisions))}")
