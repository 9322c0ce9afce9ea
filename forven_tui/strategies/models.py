"""Strategies, with their citations, attached runs and events. Some fields are only ours, and some only Forven's."""

from peewee import AutoField, CompositeKey, Default, FloatField, ForeignKeyField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import (
    BaseModel,
    ForvenModel,
    IsoTimeField,
    JsonTextField,
    LenientFloatField,
    LenientIntegerField,
    LenientTextField,
    PlainJsonField,
)


class StrategyRow(BaseModel):
    id = LenientTextField(primary_key=True)
    name = LenientTextField()
    symbol = LenientTextField(null=True)
    timeframe = LenientTextField(null=True)
    stage = LenientTextField()
    status_reason = LenientTextField(null=True)
    created_at = IsoTimeField()
    stage_changed_at = IsoTimeField()
    updated_at = IsoTimeField()
    # Ours.
    name_key = TextField(unique=True)
    family = LenientTextField()
    module = TextField(null=True)
    module_by = TextField(null=True)
    failed_gate = TextField(null=True)
    ceiling_usd = FloatField(null=True)
    blocking_gate = TextField(null=True)
    blocker = TextField(constraints=[Default("''")])
    sharpe = FloatField(null=True)
    max_drawdown = FloatField(null=True)
    trades = IntegerField(null=True)
    robustness = FloatField(null=True)
    revision = IntegerField()
    # Forven's.
    type = LenientTextField(null=True)
    status = LenientTextField(null=True)
    display_name = LenientTextField(null=True)
    metrics = JsonTextField(null=True)

    class Meta:
        table_name = "strategies"
        forven_only = ("type", "status", "display_name", "metrics")


StrategyRow.add_index(StrategyRow.stage, StrategyRow.id, name="strategies_by_stage")
StrategyRow.add_index(StrategyRow.revision, name="strategies_by_revision")
StrategyRow.add_index(StrategyRow.created_at, name="strategies_by_creation")
StrategyRow.add_index(
    StrategyRow.failed_gate, where=StrategyRow.failed_gate.is_null(False), name="strategies_by_failure"
)


class Citation(BaseModel):
    """A skill that a strategy rests on."""

    id = AutoField()
    #: No foreign key: imported trades may cite skills for a strategy outside the pipeline.
    strategy_id = TextField()
    skill_name = TextField()
    #: The files of trades that cited it. NULL if it was cited outright.
    imported_from = PlainJsonField(null=True)

    class Meta:
        table_name = "strategy_citations"
        indexes = ((("strategy_id", "skill_name"), True),)


Citation.add_index(Citation.skill_name, Citation.strategy_id, name="strategy_citations_by_skill")


class StrategyRun(BaseModel):
    """A run that is attached to a strategy as evidence."""

    strategy_id = ForeignKeyField(StrategyRow, index=False, lazy_load=False)
    run_id = IntegerField()
    role = TextField()
    attached_by = TextField(null=True)

    class Meta:
        table_name = "strategy_runs"
        primary_key = CompositeKey("strategy_id", "run_id", "role")
        without_rowid = True


StrategyRun.add_index(StrategyRun.run_id, name="strategy_runs_by_run")


class DetachedRun(BaseModel):
    """A run that was attached once, or offered and passed over. It still counts among the strategy's trials."""

    strategy_id = ForeignKeyField(StrategyRow, index=False, lazy_load=False)
    run_id = IntegerField()

    class Meta:
        table_name = "detached_runs"
        primary_key = CompositeKey("strategy_id", "run_id")
        without_rowid = True


class StrategyEvent(BaseModel):
    id = AutoIncrementField()
    strategy_id = ForeignKeyField(StrategyRow, index=False, lazy_load=False)
    from_state = LenientTextField(null=True)
    to_state = LenientTextField()
    actor = LenientTextField(null=True)
    reason = LenientTextField(null=True)
    details = JsonTextField(column_name="details_json", null=True)
    created_at = IsoTimeField()

    class Meta:
        table_name = "strategy_events"


StrategyEvent.add_index(StrategyEvent.strategy_id, StrategyEvent.id, name="strategy_events_by_strategy")


class ForvenTask(ForvenModel):
    """The part of Forven's tasks that holds what a strategy cites, and which decision it came from."""

    id = AutoField()
    strategy_id = LenientTextField(null=True)
    brain_decision_id = LenientIntegerField(null=True)
    output = JsonTextField(column_name="output_data", null=True)
    created_at = IsoTimeField(null=True)

    class Meta:
        table_name = "agent_tasks"


class ForvenBacktest(ForvenModel):
    result_id = LenientTextField(primary_key=True)
    strategy_id = LenientTextField()
    result_type = LenientTextField()
    symbol = LenientTextField()
    timeframe = LenientTextField()
    start_date = LenientTextField()
    metrics_json = JsonTextField()
    config_json = JsonTextField()
    created_at = LenientTextField()
    deleted_at = LenientTextField(null=True)

    class Meta:
        table_name = "backtest_results"


class ForvenRejection(ForvenModel):
    id = AutoField()
    strategy_id = LenientTextField()
    reason_code = LenientTextField()
    reason_text = LenientTextField(null=True)
    created_at = IsoTimeField()

    class Meta:
        table_name = "gate_rejections"


class ForvenProbation(ForvenModel):
    """Only in later builds."""

    strategy_id = LenientTextField(primary_key=True)
    state = LenientTextField()
    size_pct = LenientFloatField(null=True)
    size_locked = LenientIntegerField(null=True)
    entered_at = IsoTimeField(null=True)
    status_reason = LenientTextField(null=True)

    class Meta:
        table_name = "strategy_probation"


class ForvenTrade(ForvenModel):
    """The part of Forven's trades that tells when a strategy has opened or closed one."""

    id = LenientTextField(primary_key=True)
    strategy_id = LenientTextField(null=True)
    status = LenientTextField()

    class Meta:
        table_name = "trades"


class ForvenTrashedBacktest(ForvenModel):
    result_id = LenientTextField(primary_key=True)

    class Meta:
        table_name = "backtest_result_trash"
