"""Putting a served home into a state of trading, as Forven would."""

import json

TRIPPED = {"kill_switch_active": True, "kill_switch_triggered_at": "2026-12-25T06:00:00+00:00"}
HALTED_TODAY = {"daily_loss_halt": True, "daily_loss_halt_date": "2026-12-25"}


def store(forven, key, value):
    forven.sql("INSERT OR REPLACE INTO kv (key, value) VALUES (?, ?)", key, json.dumps(value))


def set_regime(forven, regime, asset="BTC"):
    store(forven, f"regime:{asset}", {"regime": regime, "cached_at": forven.clock().timestamp()})


def open_trade(forven, trade, execution_type, *, size=0.5, price=3000.0, source=None, direction="long"):
    forven.sql(
        "INSERT INTO trades (id, strategy, asset, direction, status, execution_type, source, size, entry_price, "
        "leverage, opened_at) VALUES (?, 'S00001', 'ETH', ?, 'OPEN', ?, ?, ?, ?, 1, '2026-12-25T02:00:00+00:00')",
        *(trade, direction, execution_type, source, size, price),
    )


def spend(forven, agent, usd, tokens=1000, day="2026-12-25"):
    columns = "day, agent_id, cost_usd, input_tokens"
    forven.sql(f"INSERT INTO agent_spend_daily ({columns}) VALUES (?, ?, ?, ?)", day, agent, usd, tokens)
