"""The brain's memory and its history."""

from peewee import AutoField, CompositeKey, IntegerField, TextField

from forven_tui.core.models import Table


class BrainMemory(Table):
    """One row, with id 1."""

    id = AutoField()
    body = TextField()
    updated_at = TextField(null=True)
    updated_by = TextField(null=True)


class BrainMemoryHistory(Table):
    id = AutoField()
    mutation_type = TextField()
    before_excerpt = TextField(null=True)
    after_excerpt = TextField(null=True)
    mutated_at = TextField()
    mutated_by = TextField(null=True)


class BrainMemoryText(Table):
    """The whole text after a change. Always in our own database."""

    change_id = IntegerField()
    mutated_at = TextField()
    body = TextField()

    class Meta:
        table_name = "brain_memory_texts"
        primary_key = CompositeKey("change_id", "mutated_at")
