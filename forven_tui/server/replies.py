"""Replies as strict JSON, the lab's errors as statuses, and tasks as Forven's replies embed them."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from forven_tui.approvals.rules import NotAppliedError
from forven_tui.core.errors import ConflictError, ForbiddenError, LabError, NotFoundError, UnavailableError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.values import dump_json
from forven_tui.memory.rules import BrainMemoryTooLargeError
from forven_tui.tasks.rules import CapReachedError, Task

Row = TypeVar("Row")

_LONGEST_ECHO = 200
#: The first match counts. Whatever matches none is a bad request.
_STATUSES = (
    (NotAppliedError, 400),
    (ForbiddenError, 403),
    (NotFoundError, 404),
    (ConflictError, 409),
    (CapReachedError, 429),
    (UnavailableError, 503),
)

_TASK_FIELDS = (
    *("id", "display_id", "type", "title", "description", "status", "strategy_id"),
    *("provider", "model_id", "cost_usd", "created_at", "started_at", "completed_at"),
)


class Json(JSONResponse):
    """Takes the domain's records as they are."""

    def render(self, content: Any) -> bytes:
        return dump_json(content).encode()


def page_of(
    listing: Listing[Row], query: Query, limit: int, offset: int, shape: Callable[[Row], object] = lambda row: row
) -> Json:
    items = [shape(row) for row in listing.page(query, limit=limit, offset=offset).rows]
    return Json({"items": items, "count": len(items), "total": listing.count(query), "limit": limit, "offset": offset})


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(LabError)
    async def refused(_: Request, error: LabError) -> Json:
        is_gone = isinstance(error, NotAppliedError) and isinstance(error.__cause__, NotFoundError)
        status = 404 if is_gone else next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)
        return Json({"detail": str(error)}, status)

    @app.exception_handler(BrainMemoryTooLargeError)
    async def over_the_cap(_: Request, error: BrainMemoryTooLargeError) -> Json:
        lengths = {"current_len": error.current_len, "attempted_len": error.attempted_len, "cap": error.cap}
        return Json({"detail": {"error": "memory_cap_exceeded", **lengths}}, 422)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Json:
        return Json({"detail": [_fault(fault) for fault in error.errors()[:20]]}, 422)


def _fault(fault: Mapping[str, Any]) -> dict[str, Any]:
    """FastAPI's own reply echoes any input, and fails on a NaN or on half a surrogate pair."""
    sent = fault.get("input")
    advice = ". Send it with Content-Type: application/json" if isinstance(sent, bytes) else ""
    is_small = not sent or (not isinstance(sent, dict | list) and len(str(sent)) <= _LONGEST_ECHO)
    context = {name: value for name, value in fault.get("ctx", {}).items() if not isinstance(value, Exception)}
    told = {"type": fault["type"], "loc": fault["loc"], "msg": fault["msg"] + advice}
    return told | {"input": sent if is_small else None} | ({"ctx": context} if context else {})


def task_summary(task: Task) -> dict[str, Any]:
    shared = {name: getattr(task, name) for name in _TASK_FIELDS}
    return shared | {"agent_id": task.role, "priority": 0, "error": task.error or None}


def task_detail(task: Task) -> dict[str, Any]:
    """Agents run outside the lab, so it has none of their transcripts."""
    data = {"input_data": task.input, "output_data": task.output or None}
    origin = {"assigned_by": task.assigned_by, "brain_decision_id": task.decision_id}
    return {"task": task_summary(task) | data | origin, "audit_log": [], "tool_calls": [], "transcript": []}
