"""The kill switch's history, and Forven's trades as positions."""

from peewee import AutoField, TextField

from forven_tui.core.models import BaseModel, ForvenModel, IsoTimeField, LenientFloatField, LenientTextField


class RiskEventRow(BaseModel):
    id = AutoField()
    created_at = IsoTimeField()
    actor = TextField()
    action = TextField()
    detail = TextField()

    class Meta:
        table_name = "risk_events"


class ForvenPosition(ForvenModel):
    id = LenientTextField(primary_key=True)
    status = LenientTextField()
    execution_type = LenientTextField()
    source = LenientTextField()
    strategy_id = LenientTextField()
    strategy = LenientTextField()
    asset = LenientTextField()
    direction = LenientTextField()
    size = LenientFloatField()
    entry_price = LenientFloatField()
    leverage = LenientFloatField()
    opened_at = IsoTimeField()

    class Meta:
        table_name = "trades"
