"""`/api/strategies`, and `/api/tasks`, which agents claim and report on."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from forven_tui.core.stages import parse_stage
from forven_tui.server.operations import strategy_status, with_warnings
from forven_tui.server.parameters import Caller, IsOwner, Operator, Page, RecordId, StrictBody, TheLab
from forven_tui.server.replies import Json, page_of
from forven_tui.tasks.rules import AgentRole, TaskReport

strategies_router = APIRouter(prefix="/api/strategies", tags=["strategies"])

tasks_router = APIRouter(prefix="/api/tasks", tags=["tasks"])

_Claim = Annotated[RecordId | None, Field(description="The task's `claim`, as it was when you claimed it.")]


class NewStrategy(StrictBody):
    name: str
    cited_skills: list[str] = Field([])
    family: str | None = None
    module: str | None = Field(None, description="Its Python file, on the lab's machine.")
    symbol: str | None = None
    timeframe: str | None = None


class StrategyEdit(StrictBody):
    module: str | None = None
    family: str | None = None
    cite: list[str] = Field([], description="Skills to cite as well.")


class ForcedMove(StrictBody):
    stage: str = Field(examples=["archived"])
    reason: str = ""
    untestable: str | None = Field(None, description="With `archived`: why it could not be tested.")
    confirm: str | None = Field(None, description="`GO LIVE`, to go live.")
    ceiling_usd: float | None = Field(None, strict=True)
    revision: int | None = Field(None, description="The revision that you read. If it has passed, the reply is 409.")


@strategies_router.get("")
def list_strategies(lab: TheLab, page: Page) -> Json:
    """A page of strategies, nearest to real money first."""
    return page_of(lab.strategies.listing, *page)


@strategies_router.post("", status_code=201)
def register_strategy(lab: TheLab, caller: Caller, is_owner: IsOwner, new: NewStrategy) -> Json:
    """It starts in `quick_screen`. `warnings` names a cited skill that the lab lacks."""
    return Json(with_warnings(lab, lab.strategies.add(actor=caller, may_adopt=is_owner, **new.model_dump())), 201)


@strategies_router.get("/{strategy:path}")
def get_strategy(lab: TheLab, strategy: str) -> Json:
    """By id or name: its stage, gates, timeline and `open_approvals`."""
    return Json(strategy_status(lab, strategy))


@strategies_router.patch("/{strategy:path}")
def edit_strategy(lab: TheLab, caller: Caller, strategy: str, edit: StrategyEdit) -> Json:
    """An agent may set only the module, and only before paper."""
    return Json(with_warnings(lab, lab.strategies.edit(strategy, caller, **edit.model_dump())))


@strategies_router.post("/{strategy:path}/move")
def move_strategy(lab: TheLab, operator: Operator, strategy: str, move: ForcedMove) -> Json:
    """Force a stage, whatever the gates say. It never counts for or against a skill."""
    return Json(lab.strategies.move(strategy, parse_stage(move.stage), operator, **move.model_dump(exclude={"stage"})))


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


@tasks_router.get("")
def list_tasks(lab: TheLab, page: Page) -> Json:
    """A page of tasks, newest first."""
    return page_of(lab.tasks.listing, *page)


@tasks_router.post("", status_code=201)
def add_task(lab: TheLab, caller: Caller, new: NewTask) -> Json:
    """An agent may ask only for a type that waits for approval."""
    return Json(lab.tasks.add(actor=caller, **new.model_dump()), 201)


@tasks_router.post("/claim")
def claim_task(lab: TheLab, claimant: Claimant) -> Json:
    """`{task}`: the role's oldest that may start, or null. At the daily cost cap, the reply is 429."""
    return Json({"task": lab.tasks.claim(**claimant.model_dump())})


@tasks_router.get("/{task}")
def get_task(lab: TheLab, task: str) -> Json:
    """By number or as `T00039`, with its input and output."""
    return Json(lab.tasks.get(task))


@tasks_router.post("/{task}/renew")
def renew_task(lab: TheLab, task: str, renewal: Renewal) -> Json:
    """Keep a long task from being claimed by another."""
    return Json(lab.tasks.renew(task, renewal.claim))


@tasks_router.post("/{task}/finish")
def finish_task(lab: TheLab, caller: Caller, task: str, report: Report) -> Json:
    return Json(lab.tasks.finish(task, TaskReport(**report.model_dump()), caller))


@tasks_router.post("/{task}/resubmit")
def resubmit_task(lab: TheLab, operator: Operator, task: str) -> Json:
    return Json(lab.tasks.resubmit(task, operator))


@tasks_router.post("/{task}/cancel")
def cancel_task(lab: TheLab, operator: Operator, task: str) -> Json:
    return Json(lab.tasks.cancel(task, operator))
