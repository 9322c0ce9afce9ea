"""The table that logs each consolidation."""

from peewee import TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel, IsoTimeField, JsonTextField


class ConsolidationRun(BaseModel):
    id = AutoIncrementField()
    created_at = IsoTimeField()
    created_by = TextField()
    done = JsonTextField()

    class Meta:
        table_name = "consolidations"
