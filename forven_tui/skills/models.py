"""Skill history and outcomes under Forven's names, and our index of the files."""

from peewee import AutoField, BooleanField, FloatField, IntegerField, TextField

from forven_tui.core.models import Table


class SkillHistory(Table):
    id = AutoField()
    skill_name = TextField()
    version = IntegerField()
    parent_version = IntegerField(null=True)
    body_diff = TextField()
    change_summary = TextField()
    evidence_task_id = TextField(null=True)
    created_by = TextField()
    created_at = TextField()
    # Forven has neither of these.
    confidence = FloatField(null=True)
    content = TextField(null=True)

    class Meta:
        table_name = "quant_skills_history"


class OutcomeEvent(Table):
    id = AutoField()
    skill_name = TextField()
    strategy_id = TextField()
    outcome = TextField()
    confidence_delta = FloatField()
    confidence_before = FloatField()
    confidence_after = FloatField()
    evidence_task_id = TextField(null=True)
    triggered_by = TextField()
    notes = TextField(null=True)
    created_at = TextField()
    # Ours.
    taken_back = IntegerField()

    class Meta:
        table_name = "skill_outcome_events"


class IndexedSkill(Table):
    #: Under `quant-skills/`: `name` or `_archived/name`.
    folder = TextField(primary_key=True)
    name = TextField()
    archived = BooleanField()
    #: The file's `stat` when it was read.
    signature = TextField()
    digest = TextField()
    #: Confidence negated, so that ranking is one ascending index; unreadable files come last.
    rank = FloatField()
    type = TextField(null=True)
    regime = TextField(null=True)
    confidence = FloatField(null=True)
    sample_size = IntegerField(null=True)
    version = IntegerField(null=True)
    description = TextField()
    last_validated = TextField(null=True)
    periods = IntegerField(null=True)
    contested = BooleanField()
    problem = TextField(null=True)
    warning = TextField(null=True)
    #: Whether Forven's own reader finds the skill.
    forven_sees = BooleanField()
    #: JSON: the change summary, both lists and further metadata.
    rest = TextField()
    #: All its words, case-folded.
    words = TextField()

    class Meta:
        table_name = "skill_index"


class IndexedHypothesis(Table):
    id = TextField(primary_key=True)
    signature = TextField()
    digest = TextField()
    pattern = TextField()
    count = IntegerField()
    against = IntegerField()
    strength = FloatField(null=True)
    years = FloatField(null=True)
    last_seen = TextField(null=True)
    problem = TextField(null=True)
    #: The file as JSON text.
    content = TextField()
    words = TextField()

    class Meta:
        table_name = "hypothesis_index"


class SkillStanding(Table):
    skill = TextField(primary_key=True)
    applied = IntegerField()
    successes = IntegerField()
    wilson = FloatField()
    proven = BooleanField()
    failing = BooleanField()
    helps = BooleanField()
    hurts = BooleanField()

    class Meta:
        table_name = "skill_standing"
