"""Lessons in our own database, with their full-text search."""

from datetime import datetime
from functools import partial

from peewee import SQL, fn

from forven_tui.core.conditions import Field, Node, among, contains
from forven_tui.core.database import Tuple
from forven_tui.core.filters import Kind, Vocabulary
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso, iso_or_none, parse_time
from forven_tui.core.values import dump_json, load_json
from forven_tui.lessons.models import BrainLesson
from forven_tui.lessons.models import BrainLessonVersion as Version
from forven_tui.lessons.rules import Lesson, LessonContent, search_words, situation_key

_COLUMNS: tuple[Node, ...] = (
    BrainLesson.id,
    BrainLesson.situation_pattern,
    BrainLesson.lesson_text,
    BrainLesson.confidence,
    BrainLesson.evidence_decisions_json,
    BrainLesson.created_at,
    BrainLesson.created_by,
    BrainLesson.updated_at,
    BrainLesson.updated_by,
    BrainLesson.last_validated_at,
    BrainLesson.deleted_at,
    BrainLesson.revision,
)
_MATCHING_IDS = (
    "(SELECT rowid FROM brain_lessons_fts WHERE words MATCH ?"
    " UNION SELECT rowid FROM brain_lessons_stems WHERE words MATCH ?)"
)
_EVIDENCE_COUNT = fn.json_array_length(BrainLesson.evidence_decisions_json)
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
            build=_lessons,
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
        self.listing = listing(select=partial(_select, BrainLesson.deleted_at.is_null()))
        self.deleted = listing(select=partial(_select, BrainLesson.deleted_at.is_null(False)))

    def get(self, lesson_id: int) -> Lesson | None:
        row = self._db.one(_select(BrainLesson.id == lesson_id))
        return _lesson(row) if row else None

    def about(self, situation_pattern: str) -> list[Lesson]:
        """Every lesson about this situation, deleted or not, oldest first."""
        same = BrainLesson.situation_key == situation_key(situation_pattern)
        return _lessons(self._db.rows(_select(same).order_by(BrainLesson.id)))

    def search(self, terms: list[str], limit: int | None) -> list[Lesson]:
        """Lessons that mention every term. One query a term, so that any number of them will do."""
        found: set[int] | None = None
        for term in terms:
            ids = {row[0] for row in self._db.rows(BrainLesson.select(BrainLesson.id).where(_mentions(term)))}
            found = ids if found is None else found & ids
            if not found:
                break
        wanted = among(BrainLesson.id, found or ()) & BrainLesson.deleted_at.is_null()
        select = _select(wanted).order_by(*(step.value.desc() for step in _STRONGEST))
        return _lessons(self._db.rows(select))[:limit]

    def insert(self, transaction: Transaction, content: LessonContent, author: str) -> int:
        now = iso(transaction.now)
        made = {"created_at": now, "created_by": author, "updated_at": now, "updated_by": author, "revision": 1}
        return transaction.db.insert(BrainLesson.insert(**_stated(content), **_derived(content), **made))

    def update(
        self, transaction: Transaction, lesson: Lesson, content: LessonContent, author: str, **times: datetime | None
    ) -> None:
        changed = {"updated_at": iso(transaction.now), "updated_by": author, "revision": lesson.revision + 1}
        moments = {column: iso_or_none(moment) for column, moment in times.items()}
        update = BrainLesson.update(**_stated(content), **_derived(content), **changed, **moments)
        transaction.db.run(update.where(BrainLesson.id == lesson.id))

    def keep_version(self, transaction: Transaction, lesson: Lesson) -> None:
        state = {"lesson_id": lesson.id, "revision": lesson.revision, "deleted_at": iso_or_none(lesson.deleted_at)}
        transaction.db.run(Version.insert(**state, **_stated(lesson.content)))

    def first_version(self, lesson_id: int) -> LessonContent | None:
        """What it said before anybody edited it. None if nobody has."""
        revision = self._db.scalar(Version.select(fn.min(Version.revision)).where(Version.lesson_id == lesson_id))
        kept = self.version(lesson_id, revision or 0)
        return kept[0] if kept else None

    def version(self, lesson_id: int, revision: int) -> tuple[LessonContent, bool] | None:
        """What a lesson said at a kept revision, and whether it was deleted."""
        stated = (Version.situation_pattern, Version.lesson_text, Version.confidence, Version.evidence_decisions_json)
        wanted = (Version.lesson_id == lesson_id) & (Version.revision == revision)
        row = self._db.one(Version.select(*stated, Version.deleted_at).where(wanted))
        if row is None:
            return None
        pattern, text, confidence, decisions, deleted_at = row
        return LessonContent(pattern, text, confidence, _decisions(decisions)), deleted_at is not None


def _select(condition: Node) -> Node:
    return BrainLesson.select(*_COLUMNS).where(condition)


def _mentions(term: str) -> Node:
    """A term is a phrase whose last word may be half typed. Only letters and digits reach FTS5."""
    if words := search_words(term):
        return BrainLesson.id.in_(SQL(_MATCHING_IDS, [f'"{words}"*', f'"{words}"']))
    return contains(BrainLesson.situation_pattern, term) | contains(BrainLesson.lesson_text, term)


def _rests_on(decision: str) -> Node:
    listed = fn.json_each(BrainLesson.evidence_decisions_json)
    return fn.exists(
        BrainLesson.alias().select(SQL("1")).from_(listed).where(SQL("CAST(value AS TEXT) = ?", [decision]))
    )


def _stated(content: LessonContent) -> dict[str, object]:
    return {
        "situation_pattern": content.situation_pattern,
        "lesson_text": content.lesson_text,
        "confidence": content.confidence,
        "evidence_decisions_json": dump_json(content.evidence_decisions),
    }


def _derived(content: LessonContent) -> dict[str, object]:
    return {
        "situation_key": situation_key(content.situation_pattern),
        "words": search_words(f"{content.situation_pattern} {content.lesson_text}"),
    }


def _decisions(stored: str) -> tuple[int, ...]:
    return tuple(load_json(stored) or ())


def _lessons(rows: list[Tuple]) -> list[Lesson]:
    return [_lesson(row) for row in rows]


def _lesson(row: Tuple) -> Lesson:
    values = {column.name: value for column, value in zip(_COLUMNS, row, strict=True)}
    decisions = _decisions(values.pop("evidence_decisions_json"))
    values |= {name: parse_time(value) for name, value in values.items() if name.endswith("_at")}
    return Lesson(evidence_decisions=decisions, **values)
