"""The Lessons pane."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from forven_tui.lessons.rules import Lesson
from forven_tui.memory.drafts import Draft, DraftSlot
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.lists import ListPane
from forven_tui.ui.panes.lessons.views import DeletedView, LessonsView


class LessonsPane(ListPane):
    VIEWS = (LessonsView, DeletedView)

    _slot: DraftSlot | None = None

    def commands(self) -> Sequence[Command]:
        rest = [replace(each, label="search") if each.key == "filter" else each for each in super().commands()]
        lesson: Lesson | None = self.selected
        edit = [Command("edit", "edit", partial(self._write, lesson))] if lesson and not lesson.deleted_at else []
        first = [each for each in rest if each.key in ("back", "filter")]
        return [*first, Command("new", "new", partial(self._write, None)), *edit, *(c for c in rest if c not in first)]

    def reload(self) -> None:
        if isinstance(self.rows.view, DeletedView):  # There the same key restores the selected lesson.
            self.shell.undo = None
        super().reload()

    def save_draft(self) -> None:
        if self._slot is not None:
            self._slot.flush()

    def _write(self, seen: Lesson | None) -> None:
        from forven_tui.ui.panes.lessons.form import LessonForm

        earlier, slot = self._slot, DraftSlot(self.lab.drafts, f"lesson-{seen.id if seen else 'new'}")

        def read() -> tuple[Lesson | None, tuple[str, Draft] | None]:
            if earlier is not None:  # Or the form that has just closed might pass for one that was cut off.
                earlier.flush()
            return seen and self.lab.lessons.get(seen.id), slot.left_behind()

        def open_form(found: tuple[Lesson | None, tuple[str, Draft] | None]) -> None:
            lesson, left_behind = found
            self._slot = slot
            if left_behind is not None:
                slot.adopt(*left_behind)
            recovered = left_behind[1] if left_behind else {}
            self.shell.ask(LessonForm(self.lab, lesson, slot, recovered, partial(self._saved, lesson)))

        self.shell.read_first(read, open_form)

    def _saved(self, before: Lesson | None, lesson: Lesson) -> None:
        view = LessonsView(self.lab, self.shell)
        if before is None:
            self.show(Jump("lessons", key=lesson.id))
            self.shell.say(f"Added lesson {lesson.id}.", undo=partial(view.delete, lesson))
        elif lesson.content == before.content:
            self.shell.say("Nothing changed.", style="muted")
        else:
            self.shell.say(f"Saved lesson {lesson.id}.", undo=partial(view.undo, lesson))
