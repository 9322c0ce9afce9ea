"""What each consolidation did."""

from peewee import TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel


class ConsolidationRun(BaseModel):
    id = AutoIncrementField()
    created_at = TextField()
    created_by = TextField()
    done = TextField()

    class Meta:
        table_name = "consolidations"
