"""Verdicts as last worked out: a cache of what the runs and trades give."""

from peewee import FloatField, IntegerField, TextField

from forven_tui.core.models import BaseModel, PlainJsonField


class ReviewRow(BaseModel):
    #: `strategy`, as `name_key` spells it.
    name = TextField(primary_key=True)
    strategy = TextField()
    family = TextField()
    verdict = TextField()
    forward = TextField(null=True)
    rank = FloatField()
    runs = IntegerField()
    trials = IntegerField()
    years = FloatField()
    sharpe = FloatField(null=True)
    max_drawdown = FloatField(null=True)
    luck = FloatField(null=True)
    expected_sharpe = FloatField(null=True)
    #: The whole `Review`. The other columns repeat what lists sort and filter by.
    record = PlainJsonField()

    class Meta:
        table_name = "reviews"


ReviewRow.add_index(ReviewRow.rank, ReviewRow.name, name="reviews_by_rank")
ReviewRow.add_index(ReviewRow.family, name="reviews_by_family")
ReviewRow.add_index(ReviewRow.verdict, ReviewRow.family, ReviewRow.runs, name="reviews_by_verdict")
ReviewRow.add_index(ReviewRow.rank, ReviewRow.name, where=ReviewRow.forward.is_null(False), name="reviews_traded")
