"""Lessons, which are in our own database in both modes."""

from peewee import AutoField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import Table


class BrainLesson(Table):
    id = AutoField()
    situation_pattern = TextField()
    lesson_text = TextField()
    confidence = FloatField()
    evidence_decisions_json = TextField()
    created_at = TextField()
    created_by = TextField()
    updated_at = TextField()
    updated_by = TextField()
    last_validated_at = TextField(null=True)
    deleted_at = TextField(null=True)
    revision = IntegerField()
    situation_key = TextField()
    words = TextField()

    class Meta:
        table_name = "brain_lessons"


class BrainLessonVersion(Table):
    lesson_id = IntegerField()
    revision = IntegerField()
    situation_pattern = TextField()
    lesson_text = TextField()
    confidence = FloatField()
    evidence_decisions_json = TextField()
    deleted_at = TextField(null=True)

    class Meta:
        table_name = "brain_lesson_versions"
        primary_key = CompositeKey("lesson_id", "revision")
