"""The table of patterns that learning tracks."""

from peewee import BooleanField, Default, IntegerField, TextField

from forven_tui.core.models import BaseModel, PlainJsonField


class PatternRow(BaseModel):
    """A pattern that has been a hypothesis or a skill."""

    name = TextField(primary_key=True)
    claim = TextField()
    family = TextField()
    state = TextField()
    hypothesis_id = TextField(null=True)
    seen_run_id = IntegerField()
    #: While it misses evidence, being archived or unreadable: how its files looked then.
    stalled_files = TextField(column_name="behind", null=True)
    score = PlainJsonField(null=True)
    written = PlainJsonField()
    finding = PlainJsonField()
    #: Its runs may have been sorted into a family of another name.
    displaced = BooleanField(constraints=[Default(0)])

    class Meta:
        table_name = "patterns"


PatternRow.add_index(PatternRow.family, name="patterns_family")
PatternRow.add_index(PatternRow.name, where=PatternRow.stalled_files.is_null(False), name="patterns_behind")
