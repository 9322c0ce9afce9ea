"""Tasks as Forven's replies embed them."""

from typing import Any

from forven_tui.tasks.rules import Task

_SHARED = (
    *("id", "display_id", "type", "title", "description", "status", "strategy_id"),
    *("provider", "model_id", "cost_usd", "created_at", "started_at", "completed_at"),
)


def task_summary(task: Task) -> dict[str, Any]:
    shared = {name: getattr(task, name) for name in _SHARED}
    return shared | {"agent_id": task.role, "priority": 0, "error": task.error or None}


def task_detail(task: Task) -> dict[str, Any]:
    """Agents run outside the lab, so it has none of their transcripts."""
    data = {"input_data": task.input, "output_data": task.output or None}
    origin = {"assigned_by": task.assigned_by, "brain_decision_id": task.decision_id}
    return {"task": task_summary(task) | data | origin, "audit_log": [], "tool_calls": [], "transcript": []}
