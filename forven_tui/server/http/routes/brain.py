"""Forven's routes for the brain's decisions and overview, and ours for its status and cycle."""

from typing import Any

from fastapi import APIRouter

from forven_tui.core.listing import Query
from forven_tui.core.text import counted
from forven_tui.core.values import load_json
from forven_tui.decisions.records import BrainDecision
from forven_tui.server.http.parameters import Caller, Id, Limit, Offset, TheLab, Word, exactly
from forven_tui.server.http.replies import Json, page_of
from forven_tui.server.http.task_replies import task_summary

router = APIRouter(prefix="/api", tags=["brain"])

_RECENT = 20


@router.get("/brain/decisions")
def list_decisions(
    lab: TheLab,
    cycle_id: Word = None,
    action_type: Word = None,
    strategy_id: Word = None,
    outcome: Word = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """A page of decisions, newest first."""
    query = exactly(cycle=cycle_id, action=action_type, strategy=strategy_id, outcome=outcome)
    return page_of(lab.brain.decisions, query, limit, offset, _row)


@router.get("/brain/decisions/{decision_id}")
def get_decision(lab: TheLab, decision_id: Id) -> Json:
    """With the tasks that it assigned, in `linked_tasks`."""
    decision = lab.brain.decision(decision_id)
    tasks = lab.tasks.listing.rows(Query(f"decision={decision.id}", reverse=True))
    return Json(_row(decision) | {"linked_tasks": [task_summary(task) for task in tasks]})


@router.get("/brain/overview")
def get_overview(lab: TheLab) -> Json:
    """`{memory, stats, attention, activity, active_tasks, recent_tasks}`. The activity is the latest decisions."""
    status, tasks = lab.brain.status(), lab.tasks.listing
    activity = [_activity(each) for each in lab.brain.decisions.rows(Query(), _RECENT)]
    recent = [task_summary(task) for task in tasks.rows(Query(), _RECENT)]
    attention = []
    if status.risk.kill_switch_active:
        title, detail = "The kill switch is tripped", "Entries and promotions are refused until the operator resets it."
        attention.append({"kind": "kill_switch", "severity": "critical", "title": title, "detail": detail})
    if status.pending_approvals:
        title, detail = f"{counted(status.pending_approvals, 'approval')} waiting", "Only the operator can decide."
        attention.append({"kind": "approvals", "severity": "warning", "title": title, "detail": detail})
    stats = {
        "activity_count": len(activity),
        "active_tasks": tasks.count(Query("is:open")),
        "recent_tasks": len(recent),
        "failed_tasks": status.tasks.get("failed", 0),
        "blocked_tasks": tasks.count(Query("is:waiting")),
        "pending_approvals": status.pending_approvals,
        "decisions": lab.brain.decisions.count(),
        "recalls": 0,
    }
    return Json(
        {
            "memory": lab.memory.note(),
            "stats": stats,
            "attention": attention,
            "activity": activity,
            "active_tasks": [task_summary(task) for task in tasks.rows(Query("is:open"), _RECENT)],
            "recent_tasks": recent,
            "repeated_failures": [],
        }
    )


@router.get("/brain/status")
def get_brain_status(lab: TheLab) -> Json:
    """As `forven-tui brain status --json`."""
    return Json(lab.brain.status())


@router.post("/brain/cycle")
def run_cycle(lab: TheLab, caller: Caller) -> Json:
    """Run a cycle now, and return its decisions. In `manual` autonomy, only the operator may."""
    return Json(lab.brain.run(actor=caller))


@router.get("/diversity")
def get_diversity(lab: TheLab) -> Json:
    """Saturated and dead families, as `forven-tui diversity --json`."""
    return Json(lab.diversity.report())


def _row(decision: BrainDecision) -> dict[str, Any]:
    return {
        "id": decision.id,
        "cycle_id": decision.cycle_id,
        "situation_summary": decision.situation,
        "decision_json": decision.decision_json,
        "decision": load_json(decision.decision_json),
        "action_taken": decision.action_taken,
        "outcome_observed": decision.outcome,
        "outcome_at": decision.outcome_at,
        "prompt_hash": decision.prompt_hash,
        "created_at": decision.created_at,
        "strategy_id": decision.strategy_id,
        "approval_id": decision.approval_id,
    }


def _activity(decision: BrainDecision) -> dict[str, Any]:
    told = {"level": "info", "source": "brain", "message": decision.summary, "data": None}
    return {"id": decision.id, **told, "created_at": decision.created_at}
