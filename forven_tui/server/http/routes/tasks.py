"""Tasks: agents claim them and report back."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from forven_tui.server.http.parameters import Caller, Operator, Page, RecordId, StrictBody, TheLab
from forven_tui.server.http.replies import Json, page_of
from forven_tui.tasks.rules import AgentRole, TaskReport

router = APIRouter(prefix="/api/tasks", tags=["tasks"])

_Claim = Annotated[RecordId | None, Field(description="The task's `claim`, as it was when you claimed it.")]


class NewTask(StrictBody):
    type: str = Field(examples=["research"])
    title: str
    description: str = ""
    role: AgentRole | None = None
    strategy: str | None = None


class Claimant(StrictBody):
    role: AgentRole
    agent: str = Field("", description="A name for the operator to see.")
    types: list[str] = Field([], max_length=50, description="Claim only these types.")


class Renewal(StrictBody):
    claim: _Claim = None


class Report(StrictBody):
    claim: _Claim = None
    output: str = ""
    error: str = Field("", description="Any text marks the task as failed.")
    cost_usd: float = 0
    provider: str | None = None
    model_id: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


@router.get("")
def list_tasks(lab: TheLab, page: Page) -> Json:
    """A page of tasks, newest first."""
    return page_of(lab.tasks.listing, *page)


@router.post("", status_code=201)
def add_task(lab: TheLab, caller: Caller, new: NewTask) -> Json:
    """An agent may ask only for a type that waits for approval."""
    return Json(lab.tasks.add(actor=caller, **new.model_dump()), 201)


@router.post("/claim")
def claim_task(lab: TheLab, claimant: Claimant) -> Json:
    """`{task}`: the role's oldest that may start, or null. At the daily cost cap, the reply is 429."""
    return Json({"task": lab.tasks.claim(**claimant.model_dump())})


@router.get("/{task}")
def get_task(lab: TheLab, task: str) -> Json:
    """By number or as `T00039`, with its input and output."""
    return Json(lab.tasks.get(task))


@router.post("/{task}/renew")
def renew_task(lab: TheLab, task: str, renewal: Renewal) -> Json:
    """Keep a long task from being claimed by another."""
    return Json(lab.tasks.renew(task, renewal.claim))


@router.post("/{task}/finish")
def finish_task(lab: TheLab, caller: Caller, task: str, report: Report) -> Json:
    return Json(lab.tasks.finish(task, TaskReport(**report.model_dump()), caller))


@router.post("/{task}/resubmit")
def resubmit_task(lab: TheLab, operator: Operator, task: str) -> Json:
    return Json(lab.tasks.resubmit(task, operator))


@router.post("/{task}/cancel")
def cancel_task(lab: TheLab, operator: Operator, task: str) -> Json:
    return Json(lab.tasks.cancel(task, operator))
