"""Turns the small home's last request into one of Forven's rarer types, with the tables that they are about."""

import json

from tests.forven.small_home import UNFAMILIAR

IDEA = "HYP-7f3a"
CHAMPIONS = {
    "container_payloads": [{"regime": "TREND_UP"}],
    "champion_changes": [
        {"regime": "TREND_UP", "old_champion_strategy_id": "S00003", "new_champion_strategy_id": "S00001"},
        {"regime": "HIGH_VOL", "old_champion_strategy_id": None, "new_champion_strategy_id": "S00002"},
    ],
}


def ask(forven, kind, target_type, target, payload):
    change = "UPDATE approvals SET approval_type = ?, target_type = ?, target_id = ?, payload = ? WHERE id = ?"
    forven.sql(change, kind, target_type, target, json.dumps(payload), UNFAMILIAR)
    return UNFAMILIAR


def ask_to_archive_an_idea(forven, target_type="crucible"):
    idea = {"id": IDEA, "display_id": "H00007", "title": "Funding squeezes [/USDT]", "status": "proven"}
    idea |= {"market_thesis": "Crowded shorts unwind.", "mechanism": "Buy when funding is deeply negative."}
    idea |= {"target_assets": '["BTC", "ETH"]', "target_timeframes": '["4h"]'}
    idea |= {"manager_state": "active", "protection_status": "contested"}
    forven.sql(f"CREATE TABLE hypotheses ({', '.join(idea)})")
    forven.sql(f"INSERT INTO hypotheses VALUES ({', '.join('?' * len(idea))})", *idea.values())
    forven.sql("ALTER TABLE strategies ADD hypothesis_id")
    forven.sql("UPDATE strategies SET hypothesis_id = ? WHERE id IN ('S00003', 'S00004')", IDEA)
    payload = {"current_protection_status": "protected", "new_evidence": {"failed": 2}, "recommended_action": "archive"}
    return ask(forven, "crucible_dethrone", target_type, IDEA, payload)


def keep_routines(forven, *names):
    forven.sql(
        "CREATE TABLE IF NOT EXISTS brain_routines "
        "(id INTEGER PRIMARY KEY, name UNIQUE, prompt, cron_expr, tools_context, created_at)"
    )
    for name in names:
        forven.sql("INSERT INTO brain_routines (name, created_at) VALUES (?, '2026-01-01T00:00:00+00:00')", name)


def lose_walk_forward(forven):
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'walk_forward'")
