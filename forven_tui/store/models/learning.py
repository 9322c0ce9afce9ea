"""What learning and consolidation remember."""

from peewee import AutoField, BooleanField, CompositeKey, IntegerField, TextField

from forven_tui.store.models.base import Table


class RunVerdict(Table):
    run_id = IntegerField(primary_key=True)
    family = TextField()
    decision = TextField(null=True)
    counted = BooleanField()
    reason = TextField()

    class Meta:
        table_name = "run_decisions"


class FollowedPattern(Table):
    name = TextField(primary_key=True)
    claim = TextField()
    family = TextField()
    state = TextField()
    hypothesis_id = TextField(null=True)
    seen_run_id = IntegerField()
    behind = TextField(null=True)
    score = TextField(null=True)
    written = TextField()
    ballot = TextField()

    class Meta:
        table_name = "patterns"


class PatternRun(Table):
    pattern = TextField()
    run_id = IntegerField()
    side = TextField()

    class Meta:
        table_name = "pattern_runs"
        primary_key = CompositeKey("pattern", "run_id")


class ConsolidationRun(Table):
    id = AutoField()
    created_at = TextField()
    created_by = TextField()
    done = TextField()

    class Meta:
        table_name = "consolidations"
