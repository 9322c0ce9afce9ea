"""The Lessons pane: the lessons in use, those that were deleted, and the form that writes one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.binding import Binding

from forven_tui.core.errors import ConflictError, StoreError
from forven_tui.core.listing import MAX_TERMS, Listing, Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.lessons.rules import DEFAULT_CONFIDENCE, Lesson, LessonContent, parse_confidence, parse_decisions
from forven_tui.memory.drafts import Draft, DraftSlot
from forven_tui.ui.content import BLANK, Part, assemble, join, link
from forven_tui.ui.dialogs import Field
from forven_tui.ui.dialogs.drafted_form import DraftedForm, Values
from forven_tui.ui.figures import MISSING, gauge
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, labelled, table
from forven_tui.ui.lists import Column, ListPane, Room, View

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_BLANK = LessonContent("", "", DEFAULT_CONFIDENCE)
_LABELS = 12


class LessonsView(View[Lesson]):
    name, title, noun, opens = "lessons", "Lessons", "lesson", "decisions"
    row_actions = dict.fromkeys(("edit", "delete", "undo_change"))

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
        forvens = "Forven keeps none, so these are your own. Its agents are not given them."
        ours = "Each post-mortem writes one. The most confident go into the agents' context."
        return [
            ("No lessons yet.", "bold"),
            (forvens if self.lab.attached else ours, "$muted"),
            BLANK,
            assemble("Press ", (self.keymap.label("new"), "bold $accent"), " to add one."),
        ]

    def links(self, row: Lesson) -> Sequence[Jump]:
        return [_jump_to(_latest(row))] if row.evidence_decisions else []

    def help(self) -> Sequence[Block]:
        return [
            "The filter finds words in any form, half typed too, in the situation and the text. SEEN counts the "
            "brain's decisions behind a lesson."
        ]

    def _standing(self, lesson: Lesson) -> str:
        if self.lab.attached:
            return "not given to Forven's agents"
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
    row_actions = {"restore": None}

    def listing(self) -> Listing[Lesson]:
        return self.lab.lessons.deleted

    def empty(self) -> list[Block]:
        return [("No deleted lessons.", "bold"), ("A lesson that you delete waits here, to be brought back.", "$muted")]


class LessonForm(DraftedForm):
    """It saves only the fields that were changed, so that a post-mortem's evidence from meanwhile stays."""

    def __init__(self, lab: Lab, lesson: Lesson | None, slot: DraftSlot, recovered: Draft) -> None:
        self._lab, self._lesson = lab, lesson
        start = self._base = _values(lesson.content if lesson else _BLANK)
        #: The lesson as it was stored, once it is.
        self.saved: Lesson | None = None
        fields = [
            Field("situation", "Situation", start["situation"], "When does it apply?", required=True),
            Field("lesson", "Lesson", start["lesson"], "What to do, or not do", required=True, lines=4),
            Field("decisions", "Decisions behind it", start["decisions"], "Optional: 12, 15", check=parse_decisions),
            Field("confidence", "Confidence, from 0 to 1", start["confidence"], check=parse_confidence),
        ]
        super().__init__(f"Edit lesson {lesson.id}" if lesson else "New lesson", fields, slot, recovered, self._store)

    def _store(self, values: Values) -> None:
        lessons = self._lab.lessons
        if self._lesson is None:
            self.saved = lessons.add(_content(values), Actor.UI)
            return
        current, mine = lessons.get(self._lesson.id), self.changes(values)
        theirs = _values(current.content)
        for name, text in mine.items():
            if theirs[name] not in (self._base[name], text):
                self._base[name] = theirs[name]
                raise ConflictError(
                    f'Meanwhile the {name} was changed by {actor_text(current.updated_by)} to "{theirs[name][:120]}". '
                    "Save again to replace that."
                )
        self.saved = lessons.edit(current.id, _content(theirs | mine), Actor.UI, current.revision)


class LessonsPane(ListPane):
    VIEWS = (LessonsView, DeletedView)

    BINDINGS = [
        Binding("/", "filter", "search", id="filter"),
        Binding("+", "new", "new", id="new"),
        Binding("e", "edit", "edit", id="edit"),
        Binding("x", "delete", "delete", id="remove"),
        Binding("u", "restore", "restore", id="undo"),
    ]
    MENU = {"undo_change": "undo this lesson's last change"}

    _slot: DraftSlot | None = None

    def why_not(self, action: str) -> str | None:
        unchanged = action == "undo_change" and self.selected and self.selected.revision == 1
        return super().why_not(action) or ("This lesson has never been changed." if unchanged else None)

    def hint(self, binding: Binding) -> str:
        return "" if binding.action == "zoom" else super().hint(binding)  # At 80 columns it would push out the search.

    def reload(self) -> None:
        if isinstance(self.rows.view, DeletedView):  # There the same key restores the selected lesson.
            self.app.undo = None
        super().reload()

    def save_draft(self) -> None:
        if self._slot is not None:
            self._slot.flush()

    def action_new(self) -> None:
        self._write(None)

    def action_edit(self) -> None:
        self._write(self.selected)

    def action_delete(self) -> None:
        self._delete(self.selected)

    def action_restore(self) -> None:
        self._undo(self.selected)

    def action_undo_change(self) -> None:
        self._undo(self.selected)

    @work(exit_on_error=False)
    async def _write(self, seen: Lesson | None) -> None:
        if self._slot is not None:  # Or the form that has just closed might pass for one that was cut off.
            await self.app.read(self._slot.flush)
        slot = self._slot = DraftSlot(self.lab.drafts, f"lesson-{seen.id if seen else 'new'}")
        before = await self.app.read(self.lab.lessons.get, seen.id) if seen else None
        form = LessonForm(self.lab, before, slot, await LessonForm.recover(self.app, slot))
        await self.app.push_screen_wait(form)
        await self.app.read(slot.flush)  # The form's own worker has ended with it.
        if (lesson := form.saved) is None:
            return
        if before is None:
            self.show(Jump("lessons", key=lesson.id))
            self.notify_with_undo(f"Added lesson {lesson.id}.", partial(self._delete, lesson))
        elif lesson.content == before.content:
            self.notify("Nothing changed.")
        else:
            self.notify_with_undo(f"Saved lesson {lesson.id}.", partial(self._undo, lesson))

    @work(exit_on_error=False)
    async def _delete(self, seen: Lesson) -> None:
        lesson = await self.app.write(self.lab.lessons.delete, seen.id, Actor.UI, seen.revision)
        self.notify_with_undo(f"Deleted lesson {lesson.id}.", partial(self._undo, lesson))

    @work(exit_on_error=False)
    async def _undo(self, seen: Lesson) -> None:
        lesson = await self.app.write(self.lab.lessons.undo, seen.id, Actor.UI, seen.revision)
        state = "deleted again" if lesson.deleted_at else "back" if seen.deleted_at else "as it was before"
        self.notify_with_undo(f"Lesson {lesson.id} is {state}.", partial(self._undo, lesson))


def _count(decisions: Sequence[int]) -> Part:
    return f"{len(decisions):,}" if decisions else MISSING


def _latest(lesson: Lesson) -> Sequence[int]:
    """As many of its decisions as one filter can name."""
    return lesson.evidence_decisions[-MAX_TERMS:]


def _jump_to(decisions: Sequence[int]) -> Jump:
    return Jump("pipeline", view="decisions", filter=f"id:{','.join(map(str, decisions))}")


def _values(content: LessonContent) -> Values:
    return {
        "situation": content.situation_pattern,
        "lesson": content.lesson_text,
        "decisions": ", ".join(map(str, content.evidence_decisions)),
        "confidence": str(content.confidence),
    }


def _content(values: Values) -> LessonContent:
    confidence, decisions = parse_confidence(values["confidence"]), parse_decisions(values["decisions"])
    return LessonContent(values["situation"], values["lesson"], confidence, decisions)
