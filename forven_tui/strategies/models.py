"""The pipeline's tables. Fields under "ours" or "Forven's" exist in that database only."""

from peewee import AutoField, CompositeKey, Default, FloatField, ForeignKeyField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel, ForvenModel


class StrategyRow(BaseModel):
    id = TextField(primary_key=True)
    name = TextField()
    symbol = TextField(null=True)
    timeframe = TextField(null=True)
    stage = TextField()
    status_reason = TextField(null=True)
    created_at = TextField()
    stage_changed_at = TextField()
    updated_at = TextField()
    # Ours.
    name_key = TextField(unique=True)
    family = TextField()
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
    type = TextField(null=True)
    status = TextField(null=True)
    display_name = TextField(null=True)
    metrics = TextField(null=True)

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
    id = AutoField()
    #: No foreign key: imported trades may cite skills for a strategy outside the pipeline.
    strategy_id = TextField()
    skill_name = TextField()
    imported_from = TextField(null=True)

    class Meta:
        table_name = "strategy_citations"
        indexes = ((("strategy_id", "skill_name"), True),)


Citation.add_index(Citation.skill_name, Citation.strategy_id, name="strategy_citations_by_skill")


class StrategyRun(BaseModel):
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
    strategy_id = ForeignKeyField(StrategyRow, index=False, lazy_load=False)
    run_id = IntegerField()

    class Meta:
        table_name = "detached_runs"
        primary_key = CompositeKey("strategy_id", "run_id")
        without_rowid = True


class MonteCarloResult(BaseModel):
    key = TextField(primary_key=True)
    #: NULL if the run lists too few trades.
    drawdown = FloatField(null=True)

    class Meta:
        table_name = "monte_carlo_results"
        without_rowid = True


class StrategyEvent(BaseModel):
    id = AutoIncrementField()
    strategy_id = ForeignKeyField(StrategyRow, index=False, lazy_load=False)
    from_state = TextField(null=True)
    to_state = TextField()
    actor = TextField(null=True)
    reason = TextField(null=True)
    details_json = TextField(null=True)
    created_at = TextField()

    class Meta:
        table_name = "strategy_events"


StrategyEvent.add_index(StrategyEvent.strategy_id, StrategyEvent.id, name="strategy_events_by_strategy")


class DecisionRow(BaseModel):
    id = AutoIncrementField()
    cycle_id = TextField(null=True)
    situation_summary = TextField(null=True)
    decision_json = TextField(null=True)
    action_taken = TextField(null=True)
    outcome_observed = TextField(null=True)
    outcome_at = TextField(null=True)
    prompt_hash = TextField(null=True)
    created_at = TextField()
    # Ours.
    action = TextField()
    strategy_id = TextField(null=True)
    approval_id = IntegerField(null=True)

    class Meta:
        table_name = "brain_decisions"


DecisionRow.add_index(DecisionRow.strategy_id, DecisionRow.action, name="brain_decisions_by_strategy")
DecisionRow.add_index(
    DecisionRow.approval_id, where=DecisionRow.approval_id.is_null(False), name="brain_decisions_by_approval"
)


class TaskRow(BaseModel):
    id = AutoIncrementField()
    display_id = TextField(null=True)
    agent_id = TextField()
    type = TextField()
    title = TextField()
    description = TextField(null=True)
    strategy_id = TextField(null=True)
    status = TextField()
    assigned_by = TextField()
    input_data = TextField(null=True)
    output_data = TextField(null=True)
    error = TextField(null=True)
    cost_usd = FloatField(constraints=[Default(0)])
    input_tokens = IntegerField(constraints=[Default(0)])
    output_tokens = IntegerField(constraints=[Default(0)])
    total_tokens = IntegerField(constraints=[Default(0)])
    provider = TextField(null=True)
    model_id = TextField(null=True)
    brain_decision_id = IntegerField(null=True)
    created_at = TextField()
    started_at = TextField(null=True)
    completed_at = TextField(null=True)
    # Ours.
    clearance = TextField()
    for_evidence = IntegerField(constraints=[Default(0)])
    claimed_by = TextField(null=True)
    claim = IntegerField(constraints=[Default(0)])
    lease_expires_at = TextField(null=True)

    class Meta:
        table_name = "agent_tasks"


TaskRow.add_index(TaskRow.strategy_id, name="agent_tasks_by_strategy")
TaskRow.add_index(TaskRow.status, TaskRow.agent_id, TaskRow.id, name="agent_tasks_by_status")
TaskRow.add_index(TaskRow.brain_decision_id, name="agent_tasks_by_decision")
TaskRow.add_index(TaskRow.clearance, where=TaskRow.clearance == "waiting", name="agent_tasks_waiting")


class TaskCost(BaseModel):
    id = AutoField()
    task_id = ForeignKeyField(TaskRow, index=False, lazy_load=False)
    claim = IntegerField()
    cost_usd = FloatField()
    created_at = TextField()

    class Meta:
        table_name = "task_costs"
        indexes = ((("task_id", "claim"), True),)


TaskCost.add_index(TaskCost.created_at, name="task_costs_by_time")


class OwedOutcome(BaseModel):
    id = AutoField()
    skill_name = TextField()
    strategy_id = TextField()
    outcome = TextField()
    delta = FloatField()
    triggered_by = TextField()
    notes = TextField()

    class Meta:
        table_name = "owed_outcomes"
        indexes = ((("skill_name", "strategy_id", "triggered_by"), True),)


class ForvenBacktest(ForvenModel):
    result_id = TextField(primary_key=True)
    strategy_id = TextField()
    result_type = TextField()
    metrics_json = TextField()
    created_at = TextField()
    deleted_at = TextField(null=True)

    class Meta:
        table_name = "backtest_results"


class ForvenTrashedBacktest(ForvenModel):
    result_id = TextField(primary_key=True)

    class Meta:
        table_name = "backtest_result_trash"
