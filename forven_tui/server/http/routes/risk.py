"""The kill switch and the downtrend rule, for trading bots."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from forven_tui.server.http.parameters import Operator, Reporter, StrictBody, TheLab
from forven_tui.server.http.replies import Json

router = APIRouter(prefix="/api/risk", tags=["risk"])


class Equity(StrictBody):
    #: Strict, since `true` would otherwise be an equity of 1 and trip the switch.
    equity: float = Field(strict=True)


class Regime(StrictBody):
    regime: str | None = Field(examples=["TREND_UP"])


@router.get("")
def get_risk(lab: TheLab) -> Json:
    """`{kill_switch_active, equity, peak, drawdown, regime}`."""
    return Json(lab.risk.state())


@router.get("/check")
def check_entry(lab: TheLab, side: Literal["long", "short"]) -> Json:
    """`{allowed, reason}`, with 200 either way. Enter only when `allowed` is true."""
    return Json(lab.risk.check(side))


@router.post("/equity")
def report_equity(lab: TheLab, reporter: Reporter, report: Equity) -> Json:
    """The report that trips the kill switch is answered after the flatten command has run."""
    return Json(lab.risk.report_equity(report.equity, reporter))


@router.put("/regime")
def set_regime(lab: TheLab, reporter: Reporter, new: Regime) -> Json:
    return Json(lab.risk.set_regime(new.regime or "none", reporter))


@router.post("/reset")
def reset_kill_switch(lab: TheLab, operator: Operator) -> Json:
    """Release the switch, and make the current equity the peak."""
    return Json(lab.risk.reset(operator))
