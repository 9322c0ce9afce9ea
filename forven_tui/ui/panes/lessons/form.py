"""Writing or editing a lesson. What is typed is on disk until it is saved or given up."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from forven_tui.core.errors import ConflictError
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.values import as_text
from forven_tui.lessons.rules import DEFAULT_CONFIDENCE, Lesson, LessonContent, parse_confidence, parse_decisions
from forven_tui.memory.drafts import Draft, DraftSlot
from forven_tui.ui.dialogs import Field, Form

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

Values = dict[str, str]

_BLANK = LessonContent("", "", DEFAULT_CONFIDENCE)


class LessonForm(Form):
    """Saves only the fields that were changed, so that a post-mortem's evidence from meanwhile stays."""

    def __init__(
        self, lab: Lab, lesson: Lesson | None, slot: DraftSlot, recovered: Draft, saved: Callable[[Lesson], object]
    ) -> None:
        self._lab, self._lesson, self._slot, self._saved = lab, lesson, slot, saved
        self._base = _values(lesson.content if lesson else _BLANK)
        self._result: Lesson | None = None
        start = {name: as_text(recovered.get(name, value)) for name, value in self._base.items()}
        fields = [
            Field("situation", "Situation", start["situation"], "When does it apply?", required=True),
            Field("lesson", "Lesson", start["lesson"], "What to do, or not do", required=True, lines=4),
            Field("decisions", "Decisions behind it", start["decisions"], "Optional: 12, 15", check=parse_decisions),
            Field("confidence", "Confidence, from 0 to 1", start["confidence"], check=parse_confidence),
        ]
        title = f"Edit lesson {lesson.id}" if lesson else "New lesson"
        super().__init__(title + " (unsaved draft from earlier)" * bool(recovered), fields, save=self._store)
        # The editor knows one kind of line break, and that must not pass for an edit.
        self._untouched = {name: text for name, text in self.values.items() if name not in recovered}

    def on_input_changed(self) -> None:
        self._keep(self._changes(self.values) or None)

    def on_text_area_changed(self) -> None:
        self.on_input_changed()

    def answer(self, value: Values) -> None:
        self._keep(None)
        super().answer(value)
        if self._result is not None:
            self._saved(self._result)

    def has_unsaved_text(self, values: Values) -> bool:
        return bool(self._changes(values).keys() & {"situation", "lesson"})

    def cancel(self) -> None:
        super().cancel()
        if not self.is_current and not self._saving:
            self._keep(None)

    def _changes(self, values: Mapping[str, str]) -> Values:
        return {name: text for name, text in values.items() if text != self._untouched.get(name)}

    def _keep(self, draft: Draft | None) -> None:
        self._slot.hold(draft)
        self.shell.read((self._slot, "disk"), self._slot.flush, lambda _: None, lane="drafts")

    def _store(self, values: Values) -> None:
        lessons = self._lab.lessons
        if self._lesson is None:
            self._result = lessons.add(_content(values), Actor.UI)
            return
        current, mine = lessons.get(self._lesson.id), self._changes(values)
        theirs = _values(current.content)
        for name, text in mine.items():
            if theirs[name] not in (self._base[name], text):
                self._base[name] = theirs[name]
                raise ConflictError(
                    f'Meanwhile the {name} was changed by {actor_text(current.updated_by)} to "{theirs[name][:120]}". '
                    "Save again to replace that."
                )
        self._result = lessons.edit(current.id, _content(theirs | mine), Actor.UI, current.revision)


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
