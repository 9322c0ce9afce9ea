"""The stand-in's routes about a strategy's stage. Its gates are far fewer than Forven's, and its sentences its own."""

from collections import Counter
from datetime import datetime

from tests.forven.fake_state import OPEN, FakeState, RefusalError, invalid
from tests.forven.small_home import insert

# The active stages, with their labels and what follows each.
STAGES = {
    "quick_screen": ("Quick screen", "gauntlet"),
    "gauntlet": ("Gauntlet", "paper"),
    "paper": ("Paper trading", "live_graduated"),
    "live_graduated": ("Live (graduated)", None),
}
ACTIONS = {
    "promote": "Promote it",
    "review_approval": "Review the pending approval",
    "run_backtest": "Run a backtest",
    "run_validation_suite": "Run the validation suite",
    "wait": "Let it keep trading",
}
NO_WALK_FORWARD = "Gauntlet missing required verdict tests: walk_forward"


def explain_pipeline(state: FakeState) -> dict:
    rows = [
        dict(row)
        for stage in STAGES
        for row in state.db.execute("SELECT * FROM strategies WHERE stage = ? ORDER BY id", [stage]).fetchall()
    ]
    strategies = [_explain(state, row) for row in rows]
    counts = {f"by_{key}": Counter(each[key] for each in strategies) for key in ("stage", "status")}
    about = {"pipeline_preset": "default", "stages": list(STAGES), "counts": counts, "truncated": False}
    return {"ok": True, "generated_at": state.now.isoformat(), **about, "strategies": strategies, "errors": []}


def explain_strategy(state: FakeState, strategy_id: str) -> dict:
    strategy = _explain(state, _strategy(state, strategy_id))
    return {"ok": True, "generated_at": state.now.isoformat(), "strategy": strategy}


def paper_live_readiness(state: FakeState, strategy_id: str) -> dict:
    steps = _paper_steps(state, _strategy(state, strategy_id))
    return {"ready": all(step["status"] != "failed" for step in steps), "steps": steps, "strategy_id": strategy_id}


def promote(state: FakeState, strategy_id: str, body: dict) -> dict:
    """Only the forced archive is on record, so only that is served."""
    if "to_status" not in body:
        raise invalid("missing", ["body", "to_status"], "Field required")
    before, when = _strategy(state, strategy_id)["stage"], state.now.isoformat()
    if body.get("from_status") not in (None, before):
        raise RefusalError(409, f"Strategy {strategy_id} is {before}")
    if body["to_status"] != "archived" or not body.get("force"):
        raise RefusalError(400, "The stand-in only forces an archive")
    stage = {"stage": "archived", "status": "archived", "stage_changed_at": when, "updated_at": when}
    state.update("strategies", strategy_id, **stage)
    event = {"strategy_id": strategy_id, "from_state": before, "to_state": "archived", "actor": "api"}
    details = {"motion": "failure", "force": True}
    insert(state.db, "strategy_events", reason=body.get("reason"), details_json=details, created_at=when, **event)
    return {"ok": True, "strategy_id": strategy_id, "from_status": before, "to_status": "archived", "updated_at": when}


def _strategy(state: FakeState, strategy_id: str) -> dict:
    if (row := state.row("SELECT * FROM strategies WHERE id = ?", strategy_id)) is None:
        raise RefusalError(404, f"Strategy {strategy_id} not found")
    return row


def _explain(state: FakeState, row: dict) -> dict:
    stage = row["stage"]
    label, following = STAGES.get(stage, (stage, None))
    sql = "SELECT id, approval_type, requested_status, reason, created_at AS at FROM approvals WHERE target_id = ?"
    approval = state.row(f"{sql} AND status IN (?, ?, ?) ORDER BY id DESC", row["id"], *OPEN)
    sql = "SELECT 1 FROM backtest_results WHERE strategy_id = ? AND result_type = 'walk_forward'"
    tested = state.row(sql, row["id"]) is not None
    steps = _paper_steps(state, row) if stage == "paper" else []
    blockers = []
    if stage == "quick_screen" and not row["metrics"]:
        blockers.append(_blocker("No backtest metrics", "no_metrics_error", "quick_screen_gate", "run_backtest"))
    if stage in ("gauntlet", "paper") and not tested:
        blockers.append(_blocker(NO_WALK_FORWARD, "artifacts_pending", "gauntlet_gate", "run_validation_suite"))
    # The stand-in's approve does not read the paper record, so a promotion that was asked for is not held by it.
    if not (approval and approval["approval_type"] == "strategy_promotion_approval"):
        blockers += [
            _blocker(step["detail"], "insufficient_paper_evidence", "paper_live_readiness", "wait")
            | {"step": step["name"], "extra": step["extra"]}
            for step in steps
            if step["status"] == "failed"
        ]
    if following is None:
        status, action = "live" if stage in STAGES else stage, None
    elif approval:
        status, action = "awaiting_operator", _action("review_approval")
    else:
        status, action = ("waiting_evidence", blockers[0]["action"]) if blockers else ("ready", _action("promote"))
    gauntlet = {"workflow_status": "not_started", "current_step": None, "required_tests": ["walk_forward"]}
    gauntlet |= {"missing_required": [] if tested else ["walk_forward"], "tests_passed": int(tested), "tests_total": 5}
    gauntlet |= {"composite_robustness_score": 56.3, "min_robustness_score": 30.0}
    return {key: row[key] for key in ("id", "display_id", "name", "symbol", "timeframe", "type", "stage")} | {
        "stage_label": label,
        "stage_changed_at": row["stage_changed_at"],
        "days_in_stage": round(_days_in_stage(state, row), 1),
        "demotion_count": row["demotion_count"],
        "status": status,
        "promotable": following and not blockers,
        "gate_reason": following and (blockers[0]["reason"] if blockers else "All gates passed"),
        "blockers": blockers,
        "next_action": action,
        "next_transition": {"to_stage": following, "label": f"To {following}", "trigger": "Its gates pass"},
        "evidence": {},
        "readiness_steps": steps,
        "gauntlet": gauntlet if stage == "gauntlet" else None,
        "pending_approval": approval,
        "last_rejection": None,
        "rejections_in_stage": 0,
    }


def _action(key: str) -> dict:
    return {"key": key, "label": ACTIONS[key]}


def _blocker(reason: str, code: str, source: str, action: str) -> dict:
    return {"reason": reason, "code": code, "kind": "evidence", "source": source, "action": _action(action)}


def _days_in_stage(state: FakeState, row: dict) -> float:
    since = row["stage_changed_at"]
    return (state.now - datetime.fromisoformat(since)).total_seconds() / 86400 if since else 0


def _paper_steps(state: FakeState, row: dict) -> list[dict]:
    returns = state.db.execute(
        "SELECT coalesce(net_pnl_pct, pnl_pct) FROM trades WHERE strategy_id = ? AND status = 'CLOSED' "
        "AND execution_type LIKE 'paper%' AND pnl_pct IS NOT NULL AND closed_at >= ? ORDER BY closed_at",
        [row["id"], row["stage_changed_at"]],
    ).fetchall()
    equity = peak = 1.0
    fall = 0.0
    for (gain,) in returns:
        equity *= 1 + gain
        peak = max(peak, equity)
        fall = max(fall, 1 - equity / peak)
    measured = [
        ("paper_duration", int(_days_in_stage(state, row)), 14, "gte", "days"),
        ("paper_trades", len(returns), 10, "gte", "trades"),
        ("paper_return", round((equity - 1) * 100, 4), 0.0, "gt", "%"),
        ("paper_drawdown", round(fall * 100, 4), 15.0, "lt", "%"),
    ]
    steps = []
    for name, current, threshold, direction, unit in measured:
        passed = {"gte": current >= threshold, "gt": current > threshold, "lt": current < threshold}[direction]
        detail = f"{name.replace('_', ' ').capitalize()}: {current:g} against {threshold:g} {unit}"
        extra = {"current": current, "threshold": threshold, "direction": direction, "unit": unit}
        status = "passed" if passed else "failed"
        steps.append({"name": name, "status": status, "detail": detail, "actionable": None, "extra": extra})
    skipped = ("optimization", "params_applied", "confirmation_backtest")
    return steps + [
        {"name": name, "status": "skipped", "detail": "Not required", "actionable": None} for name in skipped
    ]


ROUTES = [
    ("GET", "/api/lifecycle/pipeline/explain", explain_pipeline, False),
    ("GET", "/api/lifecycle/strategies/([^/]+)/explain", explain_strategy, False),
    ("GET", "/api/lifecycle/strategies/([^/]+)/paper-live-readiness", paper_live_readiness, False),
    ("POST", "/api/strategies/([^/]+)/promote", promote, True),
]
