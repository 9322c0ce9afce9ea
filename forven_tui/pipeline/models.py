"""What the brain is about to end, what it has ended and owes, and its cache of resamplings."""

from peewee import AutoField, FloatField, ForeignKeyField, IntegerField, TextField

from forven_tui.core.models import BaseModel, IsoTimeField, PlainJsonField
from forven_tui.strategies.models import StrategyRow


class PendingEndRow(BaseModel):
    """A strategy that an automatic cycle will end, unless its evidence changes first."""

    strategy_id = ForeignKeyField(StrategyRow, primary_key=True, index=False, lazy_load=False)
    #: A digest of the evidence that fails, and when it became so.
    evidence = TextField()
    since = IsoTimeField()

    class Meta:
        table_name = "pending_ends"
        without_rowid = True


PendingEndRow.add_index(PendingEndRow.since, name="pending_ends_by_time")


class DeathRow(BaseModel):
    """Each death at a gate, until it is taken back."""

    decision_id = IntegerField(primary_key=True)
    strategy_id = ForeignKeyField(StrategyRow, index=False, lazy_load=False)
    stage = TextField()
    gate = TextField()
    value = FloatField(null=True)
    summary = TextField()
    post_mortem_id = IntegerField()
    #: The runs that were attached, and the skills that it cited.
    run_ids = PlainJsonField()
    skills = PlainJsonField()

    class Meta:
        table_name = "deaths"


DeathRow.add_index(DeathRow.strategy_id, name="deaths_by_strategy")


class OwedOutcome(BaseModel):
    """An outcome that waits for its skill's file to be readable, or restored from the archive."""

    id = AutoField()
    skill_name = TextField()
    strategy_id = TextField()
    outcome = TextField()
    delta = FloatField()
    triggered_by = TextField()
    notes = TextField()

    class Meta:
        table_name = "owed_outcomes"
        indexes = ((("skill_name", "strategy_id", "triggered_by"), True),)


class MonteCarloResult(BaseModel):
    key = TextField(primary_key=True)
    #: NULL if the run lists too few trades.
    drawdown = FloatField(null=True)

    class Meta:
        table_name = "monte_carlo_results"
        without_rowid = True
