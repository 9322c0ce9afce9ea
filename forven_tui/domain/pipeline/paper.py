"""A strategy's record over its closed trades, on paper or live."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from forven_tui.domain.curves import points_to_keep
from forven_tui.domain.times import days_between
from forven_tui.domain.values import fields_of

#: When it closed, its profit in money, and that profit as a fraction of equity if stated.
ClosedTrade = tuple[datetime | None, float, float | None]

_CURVE_POINTS = 400


@dataclass(frozen=True, slots=True, kw_only=True)
class PaperRecord:
    closed: int = 0
    wins: int = 0
    pnl: float = 0.0
    total_return: float = 0.0
    max_drawdown: float = 0.0
    #: Infinite with gains and no loss; None with neither.
    profit_factor: float | None = None
    first_closed_at: datetime | None = None
    last_closed_at: datetime | None = None
    #: Equity as a multiple of the start, from 1.0, thinned for drawing.
    equity: tuple[float, ...] = ()

    @property
    def days(self) -> float:
        if self.first_closed_at is None or self.last_closed_at is None:
            return 0.0
        return days_between(self.first_closed_at, self.last_closed_at)

    @property
    def summary(self) -> str:
        return (
            f"{int(self.days)} days, {self.closed} closed, {self.wins} won, "
            f"{self.total_return:+.1%}, drawdown {self.max_drawdown:.1%}"
        )

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "days")


def paper_record(trades: Iterable[ClosedTrade], starting_balance: float) -> PaperRecord:
    """Sum up trades given in closing order.

    A trade moves equity by its stated return, else by its profit against `starting_balance`.
    """
    equity = peak = 1.0
    drawdown = 0.0
    curve = [equity]
    gains: list[float] = []
    losses: list[float] = []
    first = last = None
    for closed_at, pnl, fraction in trades:
        first, last = first or closed_at, closed_at or last
        (gains if pnl > 0 else losses).append(pnl)
        equity += pnl / starting_balance if fraction is None else equity * fraction
        equity = min(max(equity, 0.0), 1e300)
        peak = max(peak, equity)
        drawdown = max(drawdown, 1 - equity / peak)
        curve.append(equity)
    gained, lost = math.fsum(gains), -math.fsum(losses)
    return PaperRecord(
        closed=len(curve) - 1,
        wins=len(gains),
        # Rounded, or 0.1 + 0.2 - 0.3 would count as a profit.
        pnl=round(gained - lost, 10),
        total_return=equity - 1,
        max_drawdown=drawdown,
        profit_factor=gained / lost if lost else math.inf if gained else None,
        first_closed_at=first,
        last_closed_at=last,
        equity=tuple(curve[at] for at in points_to_keep(curve, _CURVE_POINTS)) if len(curve) > 1 else (),
    )
