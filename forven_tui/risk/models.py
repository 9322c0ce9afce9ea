"""The kill switch's history."""

from peewee import AutoField, TextField

from forven_tui.core.models import BaseModel, IsoTimeField


class RiskEventRow(BaseModel):
    id = AutoField()
    created_at = IsoTimeField()
    actor = TextField()
    action = TextField()
    detail = TextField()

    class Meta:
        table_name = "risk_events"
