"""The pipeline's tables. Fields under "ours" or "Forven's" exist in that database only."""

from peewee import AutoField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import Table


class StrategyRow(Table):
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
    name_key = TextField()
    family = TextField()
    module = TextField(null=True)
    module_by = TextField(null=True)
    failed_gate = TextField(null=True)
    ceiling_usd = FloatField(null=True)
    blocking_gate = TextField(null=True)
    blocker = TextField()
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


class Citation(Table):
    id = AutoField()
    strategy_id = TextField()
    skill_name = TextField()
    imported_from = TextField(null=True)

    class Meta:
        table_name = "strategy_citations"


class StrategyRun(Table):
    strategy_id = TextField()
    run_id = IntegerField()
    role = TextField()
    attached_by = TextField(null=True)

    class Meta:
        table_name = "strategy_runs"
        primary_key = CompositeKey("strategy_id", "run_id", "role")


class DetachedRun(Table):
    strategy_id = TextField()
    run_id = IntegerField()

    class Meta:
        table_name = "detached_runs"
        primary_key = CompositeKey("strategy_id", "run_id")


class MonteCarloResult(Table):
    key = TextField(primary_key=True)
    #: NULL if the run lists too few trades.
    drawdown = FloatField(null=True)

    class Meta:
        table_name = "monte_carlo_results"


class StrategyEvent(Table):
    id = AutoField()
    strategy_id = TextField()
    from_state = TextField(null=True)
    to_state = TextField()
    actor = TextField(null=True)
    reason = TextField(null=True)
    details_json = TextField(null=True)
    created_at = TextField()

    class Meta:
        table_name = "strategy_events"


class DecisionRow(Table):
    id = AutoField()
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


class TaskRow(Table):
    id = AutoField()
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
    cost_usd = FloatField()
    input_tokens = IntegerField()
    output_tokens = IntegerField()
    total_tokens = IntegerField()
    provider = TextField(null=True)
    model_id = TextField(null=True)
    brain_decision_id = IntegerField(null=True)
    created_at = TextField()
    started_at = TextField(null=True)
    completed_at = TextField(null=True)
    # Ours.
    clearance = TextField()
    for_evidence = IntegerField()
    claimed_by = TextField(null=True)
    claim = IntegerField()
    lease_expires_at = TextField(null=True)

    class Meta:
        table_name = "agent_tasks"


class TaskCost(Table):
    id = AutoField()
    task_id = IntegerField()
    claim = IntegerField()
    cost_usd = FloatField()
    created_at = TextField()

    class Meta:
        table_name = "task_costs"


class OwedOutcome(Table):
    id = AutoField()
    skill_name = TextField()
    strategy_id = TextField()
    outcome = TextField()
    delta = FloatField()
    triggered_by = TextField()
    notes = TextField()

    class Meta:
        table_name = "owed_outcomes"


class ForvenBacktest(Table):
    result_id = TextField(primary_key=True)
    strategy_id = TextField()
    result_type = TextField()
    metrics_json = TextField()
    created_at = TextField()
    deleted_at = TextField(null=True)

    class Meta:
        table_name = "backtest_results"


class ForvenTrashedBacktest(Table):
    result_id = TextField(primary_key=True)

    class Meta:
        table_name = "backtest_result_trash"
