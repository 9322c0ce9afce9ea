"""Lessons: searched, added, edited and deleted in both modes, since they are our own data."""

from dataclasses import replace

from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.store import Store
from forven_tui.lessons.rules import Lesson, LessonContent, search_terms
from forven_tui.lessons.store import LessonStore


class Lessons:
    """Each write returns the lesson as it then is, and is refused if it names a `revision` that has passed."""

    def __init__(self, store: Store, step: float) -> None:
        self._store = store
        #: How much of the way to full confidence each confirming decision takes a lesson.
        self._step = step
        self._rows = LessonStore(store)
        self.listing: Listing[Lesson] = self._rows.listing
        self.deleted: Listing[Lesson] = self._rows.deleted

    def get(self, lesson_id: int, *, even_if_deleted: bool = False) -> Lesson:
        lesson = self._rows.get(lesson_id)
        if lesson is None:
            raise NotFoundError(f"There is no lesson {lesson_id}. `forven-tui lessons list` shows their ids.")
        if lesson.deleted_at and not even_if_deleted:
            raise NotFoundError(
                f"Lesson {lesson_id} was deleted. `forven-tui lessons undo {lesson_id}` brings it back."
            )
        return lesson

    def search(self, words: str, limit: int | None = None) -> list[Lesson]:
        """The lessons that mention all the words, most confident first. Any text is fine: none of it is syntax."""
        return self._rows.search(search_terms(words), limit)

    def strongest(self, count: int) -> list[Lesson]:
        return list(self.listing.rows(Query(), count))

    def add(self, content: LessonContent, actor: Actor) -> Lesson:
        content = content.checked()
        with self._store.write() as transaction:
            return self.get(self._rows.insert(transaction, content, actor.value))

    def edit(self, lesson_id: int, content: LessonContent, actor: Actor, revision: int | None = None) -> Lesson:
        content = content.checked()
        with self._store.write():
            return self._change(self.get(lesson_id), revision, content, actor, deleted=False)

    def delete(self, lesson_id: int, actor: Actor, revision: int | None = None) -> Lesson:
        with self._store.write():
            lesson = self.get(lesson_id)
            return self._change(lesson, revision, lesson.content, actor, deleted=True)

    def undo(self, lesson_id: int, actor: Actor, revision: int | None = None) -> Lesson:
        """Take back the last edit or deletion. That is a change too, so undoing again redoes it."""
        with self._store.write():
            lesson = self.get(lesson_id, even_if_deleted=True)
            earlier = self._rows.version(lesson_id, lesson.revision - 1)
            if earlier is None:
                raise ConflictError(f"The last change to lesson {lesson_id} was no edit or deletion: nothing to undo.")
            return self._change(lesson, revision, earlier[0], actor, deleted=earlier[1])

    def write_or_strengthen(self, content: LessonContent, actor: Actor, *, times: int = 1) -> Lesson:
        """For post-mortems: strengthen the lesson about the same situation, or else write it.

        Decisions count once, so repeating a call changes nothing and brings no deleted lesson back.
        """
        content = content.checked()
        evidence = set(content.evidence_decisions)
        with self._store.write() as transaction:
            known = self._rows.about(content.situation_pattern)
            for lesson in known:
                if evidence and evidence.issubset(lesson.evidence_decisions):
                    return lesson
            match = next((lesson for lesson in known if not lesson.deleted_at), None)
            if match is None:
                return self.add(content, actor)
            step = 1 - (1 - self._step) ** times
            stronger = match.content.strengthened(content.evidence_decisions, step)
            self._rows.update(transaction, match, stronger, actor.value, last_validated_at=transaction.now)
            return self.get(match.id)

    def take_back(self, lesson_id: int, decision_id: int, text: str | None) -> Lesson:
        """Undo what one decision did in `write_or_strengthen`. `text` is what the next one would have written."""
        with self._store.write() as transaction:
            lesson, unedited = self.get(lesson_id), self._rows.first_version(lesson_id)
            made_it = lesson.created_by == Actor.BRAIN and (unedited or lesson).evidence_decisions[:1] == (decision_id,)
            # An edited lesson stands on its editor's word in place of the decision that made it.
            content = lesson.content.without(decision_id, 0 if made_it and unedited else self._step)
            if made_it and not unedited:
                if not content.evidence_decisions:
                    return self.delete(lesson_id, Actor.BRAIN)
                content = replace(content, lesson_text=text or content.lesson_text)
            self._rows.update(transaction, lesson, content, Actor.BRAIN.value)
            return self.get(lesson_id)

    def _change(
        self, lesson: Lesson, revision: int | None, content: LessonContent, actor: Actor, *, deleted: bool
    ) -> Lesson:
        if (content, deleted) == (lesson.content, lesson.deleted_at is not None):
            return lesson
        if revision not in (None, lesson.revision):
            raise ConflictError(
                f"Lesson {lesson.id} was changed by {actor_text(lesson.updated_by)} after you read it. "
                "Nothing was saved: look at it again first."
            )
        with self._store.write() as transaction:
            self._rows.keep_version(transaction, lesson)
            self._rows.update(
                transaction, lesson, content, actor.value, deleted_at=transaction.now if deleted else None
            )
        return self.get(lesson.id, even_if_deleted=True)
