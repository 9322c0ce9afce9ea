"""The brain's memory and its history."""

from peewee import AutoField, Check, CompositeKey, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel, IsoTimeField, LenientTextField


class BrainMemory(BaseModel):
    """One row, with id 1."""

    id = AutoField(constraints=[Check("id = 1")])
    body = LenientTextField()
    updated_at = IsoTimeField(null=True)
    updated_by = LenientTextField(null=True)


class BrainMemoryHistory(BaseModel):
    id = AutoIncrementField()
    mutation_type = LenientTextField()
    before_excerpt = LenientTextField(null=True)
    after_excerpt = LenientTextField(null=True)
    mutated_at = IsoTimeField()
    mutated_by = LenientTextField(null=True)


class BrainMemoryText(BaseModel):
    """The whole text after a change. Always in our own database."""

    change_id = IntegerField()
    #: As the change spells it. It is part of the key because a restored forven.db gives its ids out again.
    mutated_at = TextField()
    body = TextField()

    class Meta:
        table_name = "brain_memory_texts"
        primary_key = CompositeKey("change_id", "mutated_at")
