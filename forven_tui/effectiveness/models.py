"""A cache of what the trades and citations add up to."""

from peewee import CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import BaseModel, IsoTimeField


class SkillRecordRow(BaseModel):
    skill = TextField()
    domain = TextField()
    status = TextField()
    applied = IntegerField()
    successes = IntegerField()
    wilson = FloatField()
    wilson_high = FloatField()
    consecutive_failures = IntegerField()
    proven_at = IsoTimeField(null=True)
    demoted_at = IsoTimeField(null=True)
    last_applied_at = IsoTimeField()
    weighted_rate = FloatField()
    #: As of `last_applied_at`, so that the passing of time changes no row.
    effective_samples = FloatField()
    strategies = IntegerField()
    other_strategies = IntegerField()
    busiest_strategy_trades = IntegerField()
    domain_rate = FloatField()
    citing_rate = FloatField(null=True)
    others_rate = FloatField(null=True)
    lift_margin = FloatField(null=True)
    verdict = TextField()

    class Meta:
        table_name = "skill_records"
        primary_key = CompositeKey("skill", "domain")
        without_rowid = True
