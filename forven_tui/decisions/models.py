"""The brain's decisions, in Forven's shape."""

from peewee import IntegerField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel, IsoTimeField, LenientTextField


class DecisionRow(BaseModel):
    id = AutoIncrementField()
    cycle_id = LenientTextField(null=True)
    situation_summary = LenientTextField(null=True)
    #: These two are JSON, read as text because Forven may cut them short.
    decision_json = LenientTextField(null=True)
    action_taken = LenientTextField(null=True)
    outcome_observed = LenientTextField(null=True)
    outcome_at = IsoTimeField(null=True)
    prompt_hash = LenientTextField(null=True)
    created_at = IsoTimeField()
    # Ours.
    action = LenientTextField()
    strategy_id = LenientTextField(null=True)
    approval_id = IntegerField(null=True)

    class Meta:
        table_name = "brain_decisions"


DecisionRow.add_index(DecisionRow.strategy_id, DecisionRow.action, name="brain_decisions_by_strategy")
DecisionRow.add_index(
    DecisionRow.approval_id, where=DecisionRow.approval_id.is_null(False), name="brain_decisions_by_approval"
)
