"""The pipeline's strategies."""

from fastapi import APIRouter
from pydantic import Field

from forven_tui.core.stages import parse_stage
from forven_tui.server.http.parameters import Caller, IsOwner, Operator, Page, StrictBody, TheLab
from forven_tui.server.http.replies import Json, page_of
from forven_tui.server.strategy_replies import registered, standing_of

router = APIRouter(prefix="/api/strategies", tags=["strategies"])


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


@router.get("")
def list_strategies(lab: TheLab, page: Page) -> Json:
    """A page of strategies, nearest to real money first."""
    return page_of(lab.strategies.listing, *page)


@router.post("", status_code=201)
def register_strategy(lab: TheLab, caller: Caller, is_owner: IsOwner, new: NewStrategy) -> Json:
    """It starts in `quick_screen`. `warnings` names a cited skill that the lab lacks."""
    return Json(registered(lab, lab.strategies.add(actor=caller, may_adopt=is_owner, **new.model_dump())), 201)


@router.get("/{strategy:path}")
def get_strategy(lab: TheLab, strategy: str) -> Json:
    """By id or name: its stage, gates, timeline and `open_approvals`."""
    return Json(standing_of(lab, strategy))


@router.patch("/{strategy:path}")
def edit_strategy(lab: TheLab, caller: Caller, strategy: str, edit: StrategyEdit) -> Json:
    """An agent may set only the module, and only before paper."""
    return Json(registered(lab, lab.strategies.edit(strategy, caller, **edit.model_dump())))


@router.post("/{strategy:path}/move")
def move_strategy(lab: TheLab, operator: Operator, strategy: str, move: ForcedMove) -> Json:
    """Force a stage, whatever the gates say. It never counts for or against a skill."""
    return Json(lab.strategies.move(strategy, parse_stage(move.stage), operator, **move.model_dump(exclude={"stage"})))
