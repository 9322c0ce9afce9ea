"""A small invented home in Forven's layout, with one open approval of every type."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import yaml

# Ids of the open approvals.
DETHRONE, TASK, TO_PAPER, SKILL_UPDATE, TO_LIVE, ROUTINE, UNFAMILIAR = range(3, 10)
MEMORY = "Favour slow trend systems.\nLeave scalping alone."

SCHEMA = """
CREATE TABLE schema_version (version INTEGER PRIMARY KEY);
INSERT INTO schema_version VALUES (3), (28);
CREATE TABLE kv (key TEXT PRIMARY KEY, value JSON, updated_at TEXT);
CREATE TABLE approvals (id INTEGER PRIMARY KEY AUTOINCREMENT, approval_type TEXT, target_type TEXT,
  target_id TEXT, requested_status TEXT, status TEXT, actor TEXT, reason TEXT, payload TEXT,
  feedback TEXT, decision TEXT, error TEXT, owner TEXT DEFAULT 'ceo', created_at TEXT,
  updated_at TEXT, decided_at TEXT, expires_at TEXT, classifier_recommendation TEXT,
  classifier_reasoning TEXT, classifier_model TEXT, classifier_at TEXT,
  auto_approved INTEGER DEFAULT 0, escalated_at TEXT, escalated_to TEXT);
CREATE TABLE quant_skills_history (id INTEGER PRIMARY KEY, skill_name TEXT, version INTEGER,
  parent_version INTEGER, body_diff TEXT NOT NULL, change_summary TEXT, evidence_task_id TEXT,
  created_by TEXT, created_at TEXT, UNIQUE (skill_name, version));
CREATE TABLE skill_outcome_events (id INTEGER PRIMARY KEY, skill_name TEXT, strategy_id TEXT,
  outcome TEXT, confidence_delta REAL, confidence_before REAL, confidence_after REAL,
  evidence_task_id TEXT, triggered_by TEXT, notes TEXT, created_at TEXT,
  UNIQUE (skill_name, strategy_id, triggered_by));
CREATE TABLE brain_memory (id INTEGER PRIMARY KEY, body TEXT, updated_at TEXT, updated_by TEXT);
CREATE TABLE brain_memory_history (id INTEGER PRIMARY KEY, mutation_type TEXT,
  before_excerpt TEXT, after_excerpt TEXT, mutated_at TEXT, mutated_by TEXT);
CREATE TABLE brain_decisions (id INTEGER PRIMARY KEY, cycle_id TEXT, situation_summary TEXT,
  decision_json TEXT, action_taken TEXT, outcome_observed TEXT, outcome_at TEXT, prompt_hash TEXT,
  created_at TEXT);
CREATE TABLE strategies (id TEXT PRIMARY KEY, display_id TEXT, name TEXT, display_name TEXT,
  type TEXT, runtime_type TEXT, symbol TEXT, timeframe TEXT, params TEXT, metrics TEXT,
  stage TEXT, status TEXT, stage_changed_at TEXT, owner TEXT, status_reason TEXT, notes TEXT,
  demotion_count INTEGER DEFAULT 0, origin_task_id TEXT, created_at TEXT, updated_at TEXT);
CREATE TABLE strategy_events (id INTEGER PRIMARY KEY, strategy_id TEXT, from_state TEXT,
  to_state TEXT, actor TEXT, reason TEXT, owner_from TEXT, owner_to TEXT, idempotency_key TEXT,
  details_json TEXT, created_at TEXT);
CREATE TABLE agent_tasks (id INTEGER PRIMARY KEY, display_id TEXT, agent_id TEXT, type TEXT,
  title TEXT, description TEXT, strategy_id TEXT, status TEXT, assigned_by TEXT, input_data TEXT,
  output_data TEXT, error TEXT, cost_usd REAL DEFAULT 0, input_tokens INTEGER,
  output_tokens INTEGER, total_tokens INTEGER, provider TEXT, model_id TEXT,
  brain_decision_id INTEGER, created_at TEXT, started_at TEXT, completed_at TEXT);
CREATE TABLE trades (id TEXT PRIMARY KEY, strategy TEXT, strategy_id TEXT, asset TEXT,
  direction TEXT, regime TEXT, status TEXT, execution_type TEXT, source TEXT, pnl REAL,
  pnl_usd REAL, pnl_pct REAL, net_pnl_pct REAL, entry_price REAL, exit_price REAL, size REAL,
  leverage REAL, signal_data TEXT, opened_at TEXT, closed_at TEXT, created_at TEXT);
CREATE TABLE agent_spend_daily (day TEXT, agent_id TEXT, tasks INTEGER DEFAULT 0, cost_usd REAL DEFAULT 0,
  input_tokens INTEGER DEFAULT 0, output_tokens INTEGER DEFAULT 0, PRIMARY KEY (day, agent_id));
CREATE TABLE backtest_results (result_id TEXT PRIMARY KEY, strategy_id TEXT, result_type TEXT,
  symbol TEXT, timeframe TEXT, start_date TEXT, end_date TEXT, metrics_json TEXT,
  config_json TEXT, created_at TEXT, deleted_at TEXT);
"""

SKILLS = [  # name, confidence, samples, regime
    ("regime-trend-up-channel", 0.74, 12, "TREND_UP"),
    ("indicator-slow-macd", 0.58, 6, None),
    ("failure-fast-rsi", 0.21, 25, None),
]
HYPOTHESES = [  # id, pattern, count, age in days
    ("h-001", "params-wide-channel", 1, 120),
    ("h-002", "failure-thin-breakout", 2, 10),
    ("h-003", "indicator-slow-macd", 1, 3),  # promoting it would overwrite a skill
]
STRATEGIES = [  # id, type, stage, cited skills, paper returns
    ("S00001", "donchian", "paper", [SKILLS[0][0], SKILLS[1][0]], [0.006, 0.004, -0.003] * 4),
    ("S00002", "macd", "gauntlet", [SKILLS[1][0]], []),
    ("S00003", "bollinger", "paper", [], [-0.01, 0.004, -0.008] * 2),
    ("S00004", "rsi", "rejected", [SKILLS[2][0]], []),
]


def insert(db: sqlite3.Connection, table: str, /, **row: object) -> None:
    values = [
        value.isoformat()
        if isinstance(value, datetime)
        else json.dumps(value)
        if isinstance(value, dict | list)
        else value
        for value in row.values()
    ]
    marks = ", ".join("?" * len(row))
    db.execute(f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", values)


def write_skill_file(folder: Path, header: dict, works: list[str], fails: list[str]) -> None:
    """Write a SKILL.md laid out as Forven lays it out."""
    sections = [("What Works", works), ("What Doesn't Work", fails)]
    body = "".join(f"\n## {title}\n" + "".join(f"- {line}\n" for line in lines) for title, lines in sections if lines)
    folder.mkdir(parents=True, exist_ok=True)
    text = f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n{body}"
    (folder / "SKILL.md").write_text(text, encoding="utf-8")


def build_forven_home(home: Path, now: datetime) -> Path:
    """Fill `home` as it would be at `now`, and return it."""
    write_skill_files(home / "quant-skills", now)
    with closing(sqlite3.connect(home / "forven.db")) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(f"BEGIN; {SCHEMA}")
        day_ago = (now - timedelta(days=1)).replace(microsecond=0)
        insert(db, "brain_memory", id=1, body=MEMORY, updated_at=day_ago, updated_by="brain")
        insert(db, "kv", key="risk_state", value={"kill_switch_active": False})
        insert(db, "kv", key="brain:cache_observation", value={"hits": 3, "misses": 1})
        insert(
            db,
            "brain_decisions",
            cycle_id="B0001",
            situation_summary="Review the pipeline",
            action_taken={"response": "Asked for a channel candidate on ETH."},
            created_at=day_ago,
        )
        for strategy in STRATEGIES:
            _add_strategy(db, now, *strategy)
        _add_approvals(db, now)
        db.commit()
    return home


def write_skill_files(skills: Path, now: datetime) -> None:
    for name, confidence, samples, regime in SKILLS:
        facts = {"type": name.split("-")[0], "confidence": str(confidence)}
        facts |= {"sample_size": str(samples), "last_validated": str(now.date())}
        header = {"name": name, "description": f"What we know of {name}.", "version": 1}
        header["metadata"] = {"forven": facts | ({"regime": regime} if regime else {})}
        write_skill_file(skills / name, header, ["Four-hour bars"], ["Five-minute bars"])
    (skills / "_hypotheses").mkdir()
    for number, pattern, count, age in HYPOTHESES:
        content = {
            "id": number,
            "pattern": pattern,
            "observation": f"Seen: {pattern}.",
            "backtest_ids": [f"S0010{n}" for n in range(count)],
            "created_at": (now - timedelta(days=age)).isoformat(),
            "count": count,
        }
        (skills / "_hypotheses" / f"{number}.json").write_text(json.dumps(content))


def _add_strategy(db, now, strategy, kind, stage, cited, returns) -> None:
    created, moved = now - timedelta(days=40), now - timedelta(days=30)
    tested = {"sharpe": 1.2, "total_trades": 44, "win_rate": 0.55, "profit_factor": 1.6}
    tested |= {"max_drawdown_pct": 0.08, "total_return_pct": 0.11}
    metrics = tested | {"in_sample": tested | {"sharpe": 1.5}, "out_of_sample": tested}
    market = {"symbol": "ETH/USDT", "timeframe": "4h"}
    names = {"id": strategy, "display_id": strategy, "name": f"ETH-{kind.upper()}-{strategy}"}
    state = {"stage": stage, "status": stage, "stage_changed_at": moved, "updated_at": moved}
    insert(db, "strategies", type=kind, metrics=metrics, created_at=created, **names, **market, **state)
    own = {"strategy_id": strategy, "created_at": moved}
    move = {"from_state": "quick_screen", "to_state": stage, "actor": "brain"}
    insert(db, "strategy_events", reason="Gates checked", **move, **own)
    for result_type, content in (("backtest", metrics), ("walk_forward", {"verdict": "PASS"})):
        result = {"result_id": f"{result_type}-{strategy}", "result_type": result_type}
        insert(db, "backtest_results", metrics_json=content, **result, **market, **own)
    task = {"display_id": f"T{strategy[1:]}", "agent_id": "strategy-developer"}
    task |= {"type": "develop_candidate", "title": f"Develop a {kind} candidate"}
    insert(db, "agent_tasks", status="reviewed", output_data={"cited_skills": cited}, **task, **own)
    for number, gain in enumerate(returns, 1):
        # The last trade of twelve closes after the approvals were requested.
        closed = now - timedelta(days=2 * (12 - number), hours=1)
        trade = {"id": f"E{strategy[-1]}{number:03}", "strategy": strategy, "asset": "ETH"}
        trade |= {"status": "CLOSED", "execution_type": "paper", "source": "paper"}
        trade |= {"pnl": gain * 1e4, "pnl_usd": gain * 1e4, "pnl_pct": gain, "net_pnl_pct": gain}
        trade |= {"opened_at": closed - timedelta(hours=8), "closed_at": closed}
        insert(db, "trades", signal_data={"pnl_is_equity_fraction": True}, **trade, **own)


def _add_approvals(db: sqlite3.Connection, now: datetime) -> None:
    def ask(kind, target_type, target, wanted, hours_ago, payload, **more):
        asked = now - timedelta(hours=hours_ago)
        row = {"approval_type": kind, "target_type": target_type, "target_id": target}
        row |= {"requested_status": wanted, "status": "pending_approval", "actor": "brain"}
        row |= {"reason": payload.get("trigger_reason") or payload.get("rationale")}
        row |= {"created_at": asked, "updated_at": asked, "expires_at": asked + timedelta(hours=72)}
        if "decision" in more:
            row |= {"status": more["decision"], "actor": "operator"}
            row |= {"decided_at": asked + timedelta(hours=2)}
        insert(db, "approvals", payload=payload, **(row | more))

    def move(kind, strategy, before, after, hours_ago, why, forward=None, **more):
        backtest = {"sharpe": 1.2, "total_return": 0.11, "max_drawdown": 0.08, "trades": 44}
        family = next(row[1] for row in STRATEGIES if row[0] == strategy)
        snapshot = {"name": f"ETH-{family.upper()}-{strategy}", "backtest": backtest}
        payload = {"strategy_id": strategy, "current_stage": before, "trigger_actor": "brain"}
        payload |= {"recommended_target_stage": after, "trigger_reason": why}
        payload["strategy_snapshot"] = snapshot | ({"forward": forward} if forward else {})
        ask(kind, "strategy", strategy, after, hours_ago, payload, **more)

    promote, dethrone = "strategy_promotion_approval", "strategy_dethrone_recommendation"
    move(promote, "S00001", "gauntlet", "paper", 724, "Gauntlet passed", decision="approved")
    refusal = {"decision": "denied", "feedback": "Give it a full month."}
    move(promote, "S00001", "paper", "live_graduated", 240, "Paper record is good", **refusal)
    move(dethrone, "S00003", "paper", "archived", 30, "Losing on paper")
    task = {"display_id": "T00005", "agent_id": "full-stack-engineer", "type": "code_fix"}
    task |= {"title": "Mend the session clock", "description": "It resets an hour late."}
    insert(db, "agent_tasks", id=5, status="blocked", created_at=now - timedelta(hours=26), **task)
    about = {"task_id": 5, "task_display_id": "T00005", "agent_id": task["agent_id"]}
    about |= {"task_type": "code_fix", "strategy_id": None}
    ask("task_approval", "task", "T00005", "pending", 26, about, reason=task["title"])
    classifier = {"classifier_recommendation": "escalate", "classifier_reasoning": "Few trades."}
    move(promote, "S00002", "gauntlet", "paper", 20, "Gauntlet passed", **classifier)
    proposal = {"skill_name": SKILLS[0][0], "current_version": 1, "proposed_by": "brain"}
    proposal |= {"proposed_description": "Channel breaks pay while the trend is up."}
    proposal |= {"add_what_works": ["A trailing exit"], "add_what_doesnt_work": ["Adding to losers"]}
    proposal |= {"metadata_updates": {}, "rationale": "Both survivors trail.", "evidence_decisions": [1]}
    ask("skill_update_proposal", "quant_skill", SKILLS[0][0], None, 10, proposal)
    forward = {"window_days": 14, "closed_trades": 6, "wins": 4, "realized_pnl_pct_sum": 0.014}
    move(promote, "S00001", "paper", "live_graduated", 5, "Paper record is good", forward)
    routine = {"name": "friday-review", "prompt": "List the week's losers.", "proposed_by": "brain"}
    routine |= {"cron_expr": "0 17 * * 5", "tools_context": "scheduled", "rationale": "Saves time."}
    ask("routine_create", "brain_routine", "friday-review", None, 2, routine)
    ask("rebalance", "crucible", "C007", None, 1, {"note": "[/USDT] close[i]", "rank": 3})
