"""What learning remembers."""

from peewee import BooleanField, Default, IntegerField, TextField

from forven_tui.core.models import BaseModel


class PatternRow(BaseModel):
    name = TextField(primary_key=True)
    claim = TextField()
    family = TextField()
    state = TextField()
    hypothesis_id = TextField(null=True)
    seen_run_id = IntegerField()
    #: While it misses evidence, being archived or unreadable: how its files looked then.
    behind = TextField(null=True)
    score = TextField(null=True)
    written = TextField()
    finding = TextField()
    #: Its runs may have been sorted into a family of another name.
    displaced = BooleanField(constraints=[Default(0)])

    class Meta:
        table_name = "patterns"


PatternRow.add_index(PatternRow.family, name="patterns_family")
PatternRow.add_index(PatternRow.name, where=PatternRow.behind.is_null(False), name="patterns_behind")
