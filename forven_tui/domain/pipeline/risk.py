"""The kill switch and the rule against longs in a downtrend."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from forven_tui.domain.errors import InvalidInputError
from forven_tui.domain.skills import REGIMES
from forven_tui.domain.values import fields_of

DOWNTREND = "TREND_DOWN"
SIDES = ("long", "short")


@dataclass(frozen=True, slots=True, kw_only=True)
class RiskState:
    kill_switch_active: bool = False
    triggered_at: datetime | None = None
    #: The last equity reported, and the highest since the last reset.
    equity: float | None = None
    peak: float | None = None
    reported_at: datetime | None = None
    regime: str | None = None
    #: How the flatten command went for this trip; empty if none was due.
    flatten_result: str = ""
    #: Forven's second brake, which a standalone lab does not have.
    daily_loss_halt: bool = False

    @property
    def drawdown(self) -> float | None:
        if self.equity is None or self.peak is None or self.peak <= 0:
            return None
        return max(0.0, 1 - self.equity / self.peak)

    def with_equity(self, equity: float, now: datetime, limit: float) -> RiskState:
        """The state after a report. A recovery never releases the switch: only a reset does."""
        state = replace(self, equity=equity, peak=max(equity, self.peak or 0.0), reported_at=now)
        if self.kill_switch_active or round(state.drawdown or 0.0, 12) < limit:
            return state
        return replace(state, kill_switch_active=True, triggered_at=now, flatten_result="")

    def after_reset(self) -> RiskState:
        return replace(self, kill_switch_active=False, triggered_at=None, peak=self.equity, flatten_result="")

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "drawdown")


@dataclass(frozen=True, slots=True)
class RiskVerdict:
    allowed: bool
    reason: str


def check_entry(state: RiskState, side: str, *, longs_in_downtrend: bool = False) -> RiskVerdict:
    side = side.strip().lower()
    if side not in SIDES:
        raise InvalidInputError(f"{side!r} is not a side. Use long or short.")
    if state.kill_switch_active:
        return RiskVerdict(False, "The kill switch is tripped. Only the operator can reset it.")
    if state.daily_loss_halt:
        return RiskVerdict(False, "Forven has halted trading for the day after its loss limit.")
    if side == "long" and state.regime == DOWNTREND and not longs_in_downtrend:
        return RiskVerdict(False, f"Longs are refused while the regime is {DOWNTREND}.")
    return RiskVerdict(True, f"Nothing stands against a {side} entry.")


def parse_regime(text: str) -> str | None:
    """One of `REGIMES` in any case, or None for "none"."""
    regime = text.strip().upper().replace("-", "_").replace(" ", "_")
    if regime not in (*REGIMES, "NONE"):
        raise InvalidInputError(f"{text!r} is not a regime. Use {', '.join(REGIMES)} or none.")
    return None if regime == "NONE" else regime
