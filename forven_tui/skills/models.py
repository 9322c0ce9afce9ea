"""Skill history and outcomes under Forven's names, and our index of the files."""

from peewee import BooleanField, Check, Default, FloatField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel


class SkillHistory(BaseModel):
    id = AutoIncrementField()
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
        indexes = ((("skill_name", "version"), True),)


class OutcomeEvent(BaseModel):
    id = AutoIncrementField()
    skill_name = TextField()
    strategy_id = TextField()
    outcome = TextField(constraints=[Check("outcome IN ('positive', 'negative', 'neutral')")])
    confidence_delta = FloatField()
    confidence_before = FloatField()
    confidence_after = FloatField()
    evidence_task_id = TextField(null=True)
    triggered_by = TextField()
    notes = TextField(null=True)
    created_at = TextField()
    # Ours.
    taken_back = IntegerField(constraints=[Default(0)])

    class Meta:
        table_name = "skill_outcome_events"
        indexes = ((("skill_name", "strategy_id", "triggered_by"), True),)


OutcomeEvent.add_index(
    OutcomeEvent.skill_name,
    OutcomeEvent.created_at.desc(),
    OutcomeEvent.id.desc(),
    OutcomeEvent.confidence_delta,
    name="outcomes_by_skill",
)
OutcomeEvent.add_index(OutcomeEvent.strategy_id, OutcomeEvent.created_at.desc(), name="outcomes_by_strategy")
OutcomeEvent.add_index(OutcomeEvent.outcome, OutcomeEvent.created_at.desc(), name="outcomes_by_kind")


class IndexedSkill(BaseModel):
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
        indexes = ((("archived", "name"), True),)


IndexedSkill.add_index(IndexedSkill.archived, IndexedSkill.rank, IndexedSkill.name, name="skills_by_rank")
IndexedSkill.add_index(
    IndexedSkill.archived,
    IndexedSkill.regime.collate("NOCASE"),
    IndexedSkill.rank,
    IndexedSkill.name,
    name="skills_by_regime",
)


class IndexedHypothesis(BaseModel):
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


IndexedHypothesis.add_index(IndexedHypothesis.pattern, name="hypotheses_by_pattern")


class SkillStanding(BaseModel):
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
        without_rowid = True
