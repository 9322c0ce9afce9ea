"""Lessons, which are in our own database in both modes."""

from peewee import Check, CompositeKey, FloatField, ForeignKeyField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField, FTS5Model, RowIDField, SearchField

from forven_tui.core.models import BaseModel, IsoTimeField, JsonTextField


class BrainLesson(BaseModel):
    id = AutoIncrementField()
    situation_pattern = TextField()
    lesson_text = TextField()
    confidence = FloatField(constraints=[Check("confidence BETWEEN 0 AND 1")])
    evidence_decisions = JsonTextField(column_name="evidence_decisions_json")
    created_at = IsoTimeField()
    created_by = TextField()
    updated_at = IsoTimeField()
    updated_by = TextField()
    last_validated_at = IsoTimeField(null=True)
    deleted_at = IsoTimeField(null=True)
    revision = IntegerField()
    situation_key = TextField()
    #: Both texts, split into words the way that searches are.
    words = TextField()

    class Meta:
        table_name = "brain_lessons"


BrainLesson.add_index(BrainLesson.confidence, BrainLesson.id, name="brain_lessons_by_confidence")
BrainLesson.add_index(BrainLesson.situation_key, name="brain_lessons_by_situation")


class BrainLessonVersion(BaseModel):
    """What a lesson said before an edit or a deletion."""

    lesson_id = ForeignKeyField(BrainLesson, index=False, lazy_load=False)
    revision = IntegerField()
    situation_pattern = TextField()
    lesson_text = TextField()
    confidence = FloatField()
    evidence_decisions = JsonTextField(column_name="evidence_decisions_json")
    deleted_at = IsoTimeField(null=True)

    class Meta:
        table_name = "brain_lesson_versions"
        primary_key = CompositeKey("lesson_id", "revision")


class LessonWords(FTS5Model):  # type: ignore[misc]
    """The words as spelled, so that the half-typed "losi" finds "losing". Triggers keep it current."""

    rowid = RowIDField()
    words = SearchField()

    class Meta:
        table_name = "brain_lessons_fts"
        options = {"content": BrainLesson, "content_rowid": "id", "tokenize": "unicode61 remove_diacritics 2"}


class LessonStems(FTS5Model):  # type: ignore[misc]
    """Their stems, so that "losing" finds "loses"."""

    rowid = RowIDField()
    words = SearchField()

    class Meta:
        table_name = "brain_lessons_stems"
        options = {"content": BrainLesson, "content_rowid": "id", "tokenize": "porter unicode61 remove_diacritics 2"}
