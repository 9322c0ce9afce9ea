"""Skill history and outcomes under Forven's names, and our index of the files."""

from peewee import BooleanField, Check, Default, FloatField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import (
    BaseModel,
    IsoTimeField,
    JsonTextField,
    LenientFloatField,
    LenientIntegerField,
    LenientTextField,
)


class SkillHistory(BaseModel):
    id = AutoIncrementField()
    skill_name = LenientTextField()
    version = LenientIntegerField()
    parent_version = LenientIntegerField(null=True)
    body_diff = LenientTextField()
    change_summary = LenientTextField()
    evidence_task_id = LenientTextField(null=True)
    created_by = LenientTextField()
    created_at = IsoTimeField()
    # Forven has neither of these. `content` is the whole file.
    confidence = LenientFloatField(null=True)
    content = LenientTextField(null=True)

    class Meta:
        table_name = "quant_skills_history"
        indexes = ((("skill_name", "version"), True),)


class OutcomeEvent(BaseModel):
    id = AutoIncrementField()
    skill_name = LenientTextField()
    strategy_id = LenientTextField()
    outcome = LenientTextField(constraints=[Check("outcome IN ('positive', 'negative', 'neutral')")])
    confidence_delta = LenientFloatField()
    confidence_before = LenientFloatField()
    confidence_after = LenientFloatField()
    evidence_task_id = LenientTextField(null=True)
    triggered_by = LenientTextField()
    notes = LenientTextField(null=True)
    created_at = IsoTimeField()
    # Ours.
    taken_back = BooleanField(constraints=[Default(0)])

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
    """A cache of what each SKILL.md says."""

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
    #: The change summary, both lists and further metadata.
    rest = JsonTextField()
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


class SkillStanding(BaseModel):
    """A cache of each skill's record in trades, for the list of skills."""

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
