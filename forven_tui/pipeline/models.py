"""What the brain is about to end, and what it has ended."""

from peewee import FloatField, ForeignKeyField, IntegerField, TextField

from forven_tui.core.models import BaseModel
from forven_tui.strategies.models import StrategyRow


class PendingEndRow(BaseModel):
    """A strategy that an automatic cycle will end, unless its evidence changes first."""

    strategy_id = ForeignKeyField(StrategyRow, primary_key=True, index=False, lazy_load=False)
    #: A digest of the evidence that fails, and when it became so.
    evidence = TextField()
    since = TextField()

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
    #: JSON: the runs that were attached, and the skills that it cited.
    run_ids = TextField()
    skills = TextField()

    class Meta:
        table_name = "deaths"


DeathRow.add_index(DeathRow.strategy_id, name="deaths_by_strategy")
