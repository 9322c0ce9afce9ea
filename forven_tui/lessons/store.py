"""Lessons in our own database, with their full-text search."""

from datetime import datetime
from functools import partial

from peewee import SQL, Select, fn

from forven_tui.core.listing import Kind, Vocabulary
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing
from forven_tui.core.queries import Node, among, at_most, contains
from forven_tui.core.store import Store, Transaction
from forven_tui.lessons.models import BrainLesson, LessonStems, LessonWords
from forven_tui.lessons.models import BrainLessonVersion as Version
from forven_tui.lessons.rules import Lesson, LessonContent, search_words, situation_key

_EVIDENCE_COUNT = fn.json_array_length(BrainLesson.evidence_decisions)
_STRONGEST = (Order(BrainLesson.confidence, descending=True), Order(BrainLesson.id, descending=True))


class _ProseListing(SqlListing[Lesson]):
    @property
    def vocabulary(self) -> Vocabulary:
        return super().vocabulary._replace(prose=True)


class LessonStore:
    def __init__(self, store: Store) -> None:
        self._db = store.own
        listing = partial(
            _ProseListing,
            store.own,
            store.clock,
            build=lambda rows: list(map(_lesson, rows)),
            key=BrainLesson.id,
            orders={
                "confidence": _STRONGEST,
                "newest": [Order(BrainLesson.updated_at, descending=True)],
                "evidence": [Order(_EVIDENCE_COUNT, descending=True)],
                "situation": [Order(BrainLesson.situation_key)],
            },
            search=_mentions,
            fields={
                "conf": Field(Kind.NUMBER, BrainLesson.confidence),
                "id": Field(Kind.NUMBER, BrainLesson.id),
                "by": Field(Kind.WORD, BrainLesson.created_by),
                "age": Field(Kind.AGE, BrainLesson.updated_at),
                "evidence": Field(Kind.NUMBER, _EVIDENCE_COUNT),
                "decision": Field(Kind.WORD, match=_rests_on),
            },
        )
        self.listing = listing(select=lambda: BrainLesson.select().where(BrainLesson.deleted_at.is_null()))
        self.deleted = listing(select=lambda: BrainLesson.select().where(BrainLesson.deleted_at.is_null(False)))

    def get(self, lesson_id: int) -> Lesson | None:
        row = BrainLesson.select().where(BrainLesson.id == lesson_id).get_or_none(self._db)
        return _lesson(row) if row else None

    def about(self, situation_pattern: str) -> list[Lesson]:
        """Every lesson about this situation, deleted or not, oldest first."""
        query = BrainLesson.select().where(BrainLesson.situation_key == situation_key(situation_pattern))
        return [_lesson(row) for row in query.order_by(BrainLesson.id).execute(self._db)]

    def search(self, terms: list[str], limit: int | None) -> list[Lesson]:
        """Lessons that mention every term. One query a term, so that any number of them will do."""
        found: set[int] | None = None
        for term in terms:
            ids = set(BrainLesson.select(BrainLesson.id).where(_mentions(term)).scalars(self._db))
            found = ids if found is None else found & ids
            if not found:
                break
        query = BrainLesson.select().where(among(BrainLesson.id, found or ()), BrainLesson.deleted_at.is_null())
        strongest = query.order_by(BrainLesson.confidence.desc(), BrainLesson.id.desc())
        return [_lesson(row) for row in strongest.limit(at_most(limit)).execute(self._db)]

    def insert(self, transaction: Transaction, content: LessonContent, author: str) -> int:
        now = transaction.now
        made = {"created_at": now, "created_by": author, "updated_at": now, "updated_by": author, "revision": 1}
        return int(BrainLesson.insert(**_stated(content), **_derived(content), **made).execute(transaction.db))

    def update(
        self, transaction: Transaction, lesson: Lesson, content: LessonContent, author: str, **times: datetime | None
    ) -> None:
        changed = {"updated_at": transaction.now, "updated_by": author, "revision": lesson.revision + 1}
        update = BrainLesson.update(**_stated(content), **_derived(content), **changed, **times)
        update.where(BrainLesson.id == lesson.id).execute(transaction.db)

    def keep_version(self, transaction: Transaction, lesson: Lesson) -> None:
        Version.insert(
            lesson_id=lesson.id, revision=lesson.revision, deleted_at=lesson.deleted_at, **_stated(lesson.content)
        ).execute(transaction.db)

    def first_version(self, lesson_id: int) -> LessonContent | None:
        """What it said before anybody edited it. None if nobody has."""
        row = Version.select().where(Version.lesson_id == lesson_id).order_by(Version.revision).get_or_none(self._db)
        return _content(row) if row else None

    def version(self, lesson_id: int, revision: int) -> tuple[LessonContent, bool] | None:
        """What a lesson said at a kept revision, and whether it was deleted."""
        query = Version.select().where(Version.lesson_id == lesson_id, Version.revision == revision)
        row = query.get_or_none(self._db)
        return (_content(row), row.deleted_at is not None) if row else None


def _mentions(term: str) -> Node:
    """A term is a phrase whose last word may be half typed. Only letters and digits reach FTS5."""
    if words := search_words(term):
        spelled = LessonWords.select(LessonWords.rowid).where(LessonWords.match(f'"{words}"*'))
        stemmed = LessonStems.select(LessonStems.rowid).where(LessonStems.match(f'"{words}"'))
        return BrainLesson.id.in_(spelled | stemmed)
    return contains(BrainLesson.situation_pattern, term) | contains(BrainLesson.lesson_text, term)


def _rests_on(decision: str) -> Node:
    listed = Select([fn.json_each(BrainLesson.evidence_decisions)], [SQL("1")])
    return fn.exists(listed.where(SQL("value").cast("TEXT") == decision))


def _stated(content: LessonContent) -> dict[str, object]:
    return {
        "situation_pattern": content.situation_pattern,
        "lesson_text": content.lesson_text,
        "confidence": content.confidence,
        "evidence_decisions": content.evidence_decisions,
    }


def _derived(content: LessonContent) -> dict[str, object]:
    return {
        "situation_key": situation_key(content.situation_pattern),
        "words": search_words(f"{content.situation_pattern} {content.lesson_text}"),
    }


def _content(row: Version) -> LessonContent:
    return LessonContent(row.situation_pattern, row.lesson_text, row.confidence, tuple(row.evidence_decisions or ()))


def _lesson(row: BrainLesson) -> Lesson:
    return to_record(Lesson, row, evidence_decisions=tuple(row.evidence_decisions or ()))
