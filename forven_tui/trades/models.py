"""Trades under Forven's names, their balances and history, and our cache of the skill records computed from them."""

from peewee import AutoField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import Table


class TradeRow(Table):
    #: Text such as `E0001` in Forven's.
    id = AutoField()
    strategy_id = TextField(null=True)
    strategy = TextField()
    execution_type = TextField()
    asset = TextField(null=True)
    closed_at = TextField(null=True)
    pnl_usd = FloatField(null=True)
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


class TradeBalanceRow(Table):
    strategy_id = TextField()
    kind = TextField()
    amount = FloatField()

    class Meta:
        table_name = "trade_balances"
        primary_key = CompositeKey("strategy_id", "kind")


class TradeChangeRow(Table):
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


class TradeReadingRow(Table):
    strategy_id = TextField()
    kind = TextField()
    source = TextField()
    named = TextField()
    trade_ids = TextField()

    class Meta:
        table_name = "trade_readings"
        primary_key = CompositeKey("strategy_id", "kind", "source")


class SkillRecordRow(Table):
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
