"""Trades under Forven's names, their balances and history, and our cache of the skill records computed from them."""

from peewee import AutoField, CompositeKey, Default, FloatField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel


class TradeRow(BaseModel):
    #: Text such as `E0001` in Forven's.
    id = AutoIncrementField()
    strategy_id = TextField()
    strategy = TextField()
    execution_type = TextField(constraints=[Default("'paper'")])
    asset = TextField(null=True)
    closed_at = TextField()
    pnl_usd = FloatField()
    pnl_pct = FloatField(null=True)
    created_at = TextField(null=True)
    # Only in Forven's.
    status = TextField()
    source = TextField(null=True)
    opened_at = TextField(null=True)
    net_pnl_pct = FloatField(null=True)
    signal_data = TextField(null=True)
    # Only in ours.
    domain = TextField(null=True)
    gain = FloatField(null=True)
    external_id = TextField(null=True)
    imported_from = TextField(null=True)
    imported_by = TextField(null=True)

    class Meta:
        table_name = "trades"
        forven_only = ("status", "source", "opened_at", "net_pnl_pct", "signal_data")


TradeRow.add_index(
    TradeRow.strategy_id,
    TradeRow.closed_at,
    TradeRow.id,
    TradeRow.execution_type,
    TradeRow.domain,
    TradeRow.pnl_usd,
    name="trades_by_strategy",
)
TradeRow.add_index(TradeRow.closed_at, name="trades_by_closing")
TradeRow.add_index(TradeRow.external_id, where=TradeRow.external_id.is_null(False), name="trades_by_external_id")
TradeRow.add_index(TradeRow.domain.collate("NOCASE"), where=TradeRow.domain.is_null(False), name="trades_by_domain")


class TradeBalanceRow(BaseModel):
    strategy_id = TextField()
    kind = TextField()
    amount = FloatField()

    class Meta:
        table_name = "trade_balances"
        primary_key = CompositeKey("strategy_id", "kind")
        without_rowid = True


class TradeChangeRow(BaseModel):
    id = AutoField()
    trade_id = IntegerField(null=True)
    strategy_id = TextField()
    strategy = TextField()
    change = TextField()
    was = TextField()
    now = TextField(null=True)
    source = TextField(null=True)
    changed_by = TextField()
    changed_at = TextField()

    class Meta:
        table_name = "trade_changes"


class TradeReadingRow(BaseModel):
    strategy_id = TextField()
    kind = TextField()
    source = TextField()
    named = TextField()
    trade_ids = TextField()

    class Meta:
        table_name = "trade_readings"
        primary_key = CompositeKey("strategy_id", "kind", "source")


TradeReadingRow.add_index(TradeReadingRow.source, name="trade_readings_by_source")


class SkillRecordRow(BaseModel):
    skill = TextField()
    domain = TextField()
    status = TextField()
    applied = IntegerField()
    successes = IntegerField()
    wilson = FloatField()
    wilson_high = FloatField()
    consecutive_failures = IntegerField()
    proven_at = TextField(null=True)
    demoted_at = TextField(null=True)
    last_applied_at = TextField()
    weighted_rate = FloatField()
    #: As of `last_applied_at`, so that the passing of time changes no row.
    effective_samples = FloatField()
    strategies = IntegerField()
    other_strategies = IntegerField()
    busiest_strategy_trades = IntegerField()
    domain_rate = FloatField()
    citing_rate = FloatField(null=True)
    others_rate = FloatField(null=True)
    lift_margin = FloatField(null=True)
    verdict = TextField()

    class Meta:
        table_name = "skill_records"
        primary_key = CompositeKey("skill", "domain")
        without_rowid = True


class TradeEdits(BaseModel):
    """One row, in which triggers count changes to stored trades, their balances and what they cite."""

    count = IntegerField()

    class Meta:
        table_name = "trade_edits"
        primary_key = False


class MisdatedTrade(BaseModel):
    """A trade stored with a placeholder date, or one that was still to come. It counts toward nothing."""

    id = IntegerField(primary_key=True)

    class Meta:
        table_name = "misdated_trades"
