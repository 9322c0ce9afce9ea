"""The kill switch and the downtrend rule, for trading bots.

What stops trading runs outside FastAPI's threads, which may all be waiting for a locked database.
"""

from asyncio import to_thread
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from forven_tui.core.errors import UnavailableError
from forven_tui.server.parameters import Limit, Operator, Reporter, StrictBody, TheLab, Word
from forven_tui.server.replies import Json

router = APIRouter(prefix="/api/risk", tags=["risk"])


class Equity(StrictBody):
    #: Strict, since `true` would otherwise be an equity of 1 and trip the switch.
    equity: float = Field(strict=True)
    account: str | None = None


class Regime(StrictBody):
    regime: str | None = Field(examples=["TREND_UP"])


class Account(StrictBody):
    account: str


@router.get("")
def get_risk(lab: TheLab) -> Json:
    """`{kill_switch_active, paused, equity, peak, drawdown, accounts, regime, flatten_failed}`."""
    return Json(lab.risk.state())


@router.get("/check")
def check_entry(
    lab: TheLab,
    side: Literal["long", "short"],
    strategy: Word = None,
    notional: Annotated[float | None, Query(gt=0, allow_inf_nan=False)] = None,
) -> Json:
    """`{allowed, reason}`, with 200 either way. Enter only when `allowed` is true."""
    return Json(lab.risk.check(side, strategy, notional))


@router.get("/history")
def get_risk_history(lab: TheLab, limit: Limit = 50) -> Json:
    """`{items: [{at, actor, action, detail}]}`, newest first."""
    return Json({"items": lab.risk.history(limit)})


@router.post("/equity")
async def report_equity(lab: TheLab, reporter: Reporter, report: Equity) -> Json:
    """The report that trips the kill switch is answered after the flatten command has run."""
    return Json(await to_thread(lab.risk.report_equity, report.equity, reporter, account=report.account))


@router.put("/regime")
def set_regime(lab: TheLab, reporter: Reporter, new: Regime) -> Json:
    return Json(lab.risk.set_regime(new.regime or "none", reporter))


@router.post("/reset")
def reset_kill_switch(lab: TheLab, operator: Operator, account: Word = None) -> Json:
    """Release the switch, and make the current equity the peak: of every account, or of the one named."""
    return Json(lab.risk.reset(operator, account))


@router.post("/pause")
async def pause_trading(lab: TheLab, operator: Operator) -> Json:
    return Json(await to_thread(lab.risk.set_paused, True, operator))


@router.post("/resume")
def resume_trading(lab: TheLab, operator: Operator) -> Json:
    return Json(lab.risk.set_paused(False, operator))


@router.post("/flatten")
async def flatten(lab: TheLab, operator: Operator) -> Json:
    """Run the flatten command and wait for it. The status is 503 if it fails."""
    state = await to_thread(lab.risk.flatten, operator)
    if state.flatten_failed:
        raise UnavailableError(state.alarms[0])
    return Json(state)


@router.post("/retire")
def retire_account(lab: TheLab, operator: Operator, closed: Account) -> Json:
    """Forget an account that reports no more."""
    return Json(lab.risk.retire(closed.account, operator))
