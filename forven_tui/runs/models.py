"""Backtest runs, and what learning made of each."""

import json

from peewee import (
    SQL,
    AutoField,
    BlobField,
    BooleanField,
    CompositeKey,
    Default,
    FloatField,
    IntegerField,
    TextField,
    fn,
)

from forven_tui.core.models import BaseModel, IsoTimeField, JsonTextField, PlainJsonField

_encode_params = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


class ParamsField(PlainJsonField):
    """A run's settings with their keys sorted, so that equal settings are equal text."""

    def db_value(self, value: object) -> str:
        return _encode_params(value) if value else "{}"


class RunRow(BaseModel):
    id = AutoField()
    tool = TextField()
    strategy = TextField(null=True)
    name_hint = TextField(null=True)
    family = TextField(null=True)
    asset = TextField(null=True)
    timeframe = TextField(null=True)
    regime = TextField(null=True)
    start = IsoTimeField(column_name="start_at", null=True)
    end = IsoTimeField(column_name="end_at", null=True)
    params = ParamsField(constraints=[Default("'{}'")])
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
    effective_sharpe = FloatField(null=True, constraints=[SQL("GENERATED ALWAYS AS (coalesce(daily_sharpe, sharpe))")])
    #: See `rules.anchor`.
    anchor = FloatField(null=True)
    #: What the files state where the user's labels stand over them.
    file_labels = JsonTextField(constraints=[Default("'{}'")])
    source = TextField()
    recorded_at = IsoTimeField()
    fingerprint = TextField()
    revision = IntegerField()
    note = TextField(constraints=[Default("''")])
    excluded = BooleanField(constraints=[Default(0)])
    has_trade_returns = BooleanField(constraints=[Default(0)])
    has_equity = BooleanField(constraints=[Default(0)])
    #: Stored by an earlier reader, and not read again since.
    outdated = BooleanField(constraints=[Default(0)])

    class Meta:
        table_name = "runs"


RunRow.add_index(RunRow.revision, name="runs_by_revision")
RunRow.add_index(RunRow.trades, RunRow.anchor, where=RunRow.anchor.is_null(False), name="runs_by_anchor")
RunRow.add_index(RunRow.trades, RunRow.best_trade, where=RunRow.best_trade.is_null(False), name="runs_by_best_trade")
RunRow.add_index(RunRow.trades, RunRow.sharpe, where=RunRow.outdated, name="runs_outdated")
RunRow.add_index(RunRow.source, where=fn.coalesce(RunRow.strategy, RunRow.name_hint).is_null(), name="runs_nameless")


class SeriesRow(BaseModel):
    """A run's long parts, as `series.pack_series` packs them."""

    run_id = IntegerField(primary_key=True)
    trade_returns = BlobField()
    equity = BlobField()
    equity_times = BlobField()
    daily_returns = BlobField(constraints=[Default("x''")])
    trades = BlobField(constraints=[Default("x''")])

    class Meta:
        table_name = "run_series"


class ForvenRunRow(BaseModel):
    """Each of Forven's results that was seen. A backtest is also a run, which outlives Forven's row."""

    result_id = TextField()
    #: As Forven spells it.
    created_at = TextField()
    #: Its rowid there, until it is erased.
    place = IntegerField(null=True)
    trashed = BooleanField()
    strategy_id = TextField()
    run_id = IntegerField(null=True, unique=True)
    whole_start = IsoTimeField(null=True)
    in_sample_sharpe = FloatField(null=True)
    in_sample_trades = IntegerField(null=True)
    leverage = FloatField(null=True)
    #: How many tries at Forven's API its trades and curves have used up.
    asked = IntegerField(constraints=[Default(0)])

    class Meta:
        table_name = "forven_results"
        primary_key = CompositeKey("result_id", "created_at")
        without_rowid = True


class RunDecisionRow(BaseModel):
    """The family that a run was sorted into, and what learning decided about it once it was judged."""

    run_id = IntegerField(primary_key=True)
    family = TextField()
    #: Its strategy's name, as `name_key` spells it.
    name = TextField(constraints=[Default("''")])
    decision = TextField(null=True)
    counted = BooleanField(constraints=[Default(0)])
    reason = TextField(constraints=[Default("''")])

    class Meta:
        table_name = "run_decisions"


RunDecisionRow.add_index(RunDecisionRow.family, name="run_decisions_family")
RunDecisionRow.add_index(RunDecisionRow.name, RunDecisionRow.family, name="run_decisions_name")


class PatternRun(BaseModel):
    """A run that counts for or against a pattern."""

    pattern = TextField()
    run_id = IntegerField()
    side = TextField()

    class Meta:
        table_name = "pattern_runs"
        primary_key = CompositeKey("pattern", "run_id")
        without_rowid = True


PatternRun.add_index(PatternRun.run_id, name="pattern_runs_run")


class RunForm(BaseModel):
    """The fingerprint of every form in which a run has arrived, and the digests of the cells that it was read from."""

    fingerprint = TextField(primary_key=True)
    run_id = IntegerField()

    class Meta:
        table_name = "run_forms"
        without_rowid = True


class RunFile(BaseModel):
    """What each file held when it was last read, so that an unchanged one is not read again."""

    path = BlobField(unique=True)
    signature = TextField()
    #: Why it is not a result, or else what the user should check.
    remark = TextField()
    #: JSON without spaces: each run's id, its figures as this file states them, and how its columns were read.
    runs = TextField()

    class Meta:
        table_name = "run_files"
        primary_key = False
