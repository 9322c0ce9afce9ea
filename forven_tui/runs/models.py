"""Backtest runs, and what learning made of each."""

from peewee import AutoField, BlobField, BooleanField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import Table


class RunRow(Table):
    id = AutoField()
    tool = TextField()
    strategy = TextField(null=True)
    name_hint = TextField(null=True)
    family = TextField(null=True)
    asset = TextField(null=True)
    timeframe = TextField(null=True)
    regime = TextField(null=True)
    start = TextField(column_name="start_at", null=True)
    end = TextField(column_name="end_at", null=True)
    params = TextField()
    trades = IntegerField(null=True)
    sharpe = FloatField(null=True)
    daily_sharpe = FloatField(null=True)
    max_drawdown = FloatField(null=True)
    win_rate = FloatField(null=True)
    total_return = FloatField(null=True)
    market_return = FloatField(null=True)
    exposure = FloatField(null=True)
    best_trade = FloatField(null=True)
    worst_trade = FloatField(null=True)
    net_exposure = FloatField(null=True)
    profit_factor = FloatField(null=True)
    sortino = FloatField(null=True)
    daily_sortino = FloatField(null=True)
    annual_return = FloatField(null=True)
    balance = FloatField(null=True)
    smoothing = FloatField(null=True)
    #: Computed by SQLite: the daily Sharpe ratio, else the stated one.
    effective_sharpe = FloatField(null=True)
    anchor = FloatField(null=True)
    file_labels = TextField()
    source = TextField()
    recorded_at = TextField()
    fingerprint = TextField()
    revision = IntegerField()
    note = TextField()
    excluded = BooleanField()
    has_trade_returns = BooleanField()
    has_equity = BooleanField()
    #: Stored by an earlier reader, and not read again since.
    outdated = BooleanField()

    class Meta:
        table_name = "runs"


class SeriesRow(Table):
    run_id = IntegerField(primary_key=True)
    trade_returns = BlobField()

    class Meta:
        table_name = "run_series"


class RunDecisionRow(Table):
    run_id = IntegerField(primary_key=True)
    family = TextField()
    #: Its strategy's name, as `name_key` spells it.
    name = TextField()
    decision = TextField(null=True)
    counted = BooleanField()
    reason = TextField()

    class Meta:
        table_name = "run_decisions"


class PatternRun(Table):
    pattern = TextField()
    run_id = IntegerField()
    side = TextField()

    class Meta:
        table_name = "pattern_runs"
        primary_key = CompositeKey("pattern", "run_id")
