"""A cache of what the hypothesis files say."""

from peewee import FloatField, IntegerField, TextField

from forven_tui.core.models import BaseModel, IsoTimeField


class IndexedHypothesis(BaseModel):
    id = TextField(primary_key=True)
    signature = TextField()
    digest = TextField()
    pattern = TextField()
    count = IntegerField()
    against = IntegerField()
    strength = FloatField(null=True)
    years = FloatField(null=True)
    last_seen = IsoTimeField(null=True)
    problem = TextField(null=True)
    #: The file as JSON text.
    content = TextField()
    words = TextField()

    class Meta:
        table_name = "hypothesis_index"


IndexedHypothesis.add_index(IndexedHypothesis.pattern, name="hypotheses_by_pattern")
