"""What each consolidation did."""

from peewee import AutoField, TextField

from forven_tui.core.models import Table


class ConsolidationRun(Table):
    id = AutoField()
    created_at = TextField()
    created_by = TextField()
    done = TextField()

    class Meta:
        table_name = "consolidations"
