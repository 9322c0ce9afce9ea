"""The brain's memory and its history."""

from peewee import AutoField, Check, CompositeKey, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel


class BrainMemory(BaseModel):
    """One row, with id 1."""

    id = AutoField(constraints=[Check("id = 1")])
    body = TextField()
    updated_at = TextField(null=True)
    updated_by = TextField(null=True)


class BrainMemoryHistory(BaseModel):
    id = AutoIncrementField()
    mutation_type = TextField()
    before_excerpt = TextField(null=True)
    after_excerpt = TextField(null=True)
    mutated_at = TextField()
    mutated_by = TextField(null=True)


class BrainMemoryText(BaseModel):
    """The whole text after a change. Always in our own database."""

    change_id = IntegerField()
    mutated_at = TextField()
    body = TextField()

    class Meta:
        table_name = "brain_memory_texts"
        primary_key = CompositeKey("change_id", "mutated_at")
