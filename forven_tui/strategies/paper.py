"""A strategy's record over its closed trades, on paper or live. No account size is ever assumed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise
from statistics import median
from typing import Any

from forven_tui.core.text import counted
from forven_tui.core.times import days_between, means_no_date
from forven_tui.core.values import fields_of
from forven_tui.runs.series import deepest_fall, points_to_keep

#: When it closed, its profit in money, and that profit as a fraction of equity if stated.
ClosedTrade = tuple[datetime | None, float | None, float | None]

_CURVE_POINTS = 400
#: A profit in money, and as a fraction of equity if that was stated.
Profit = tuple[float, float | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class PaperRecord:
    closed: int = 0
    wins: int = 0
    pnl: float = 0.0
    #: The account's size at the first trade, if that was given for this strategy.
    balance: float | None = None
    #: Both None while nothing gives the account's size.
    total_return: float | None = None
    max_drawdown: float | None = None
    #: Infinite with gains and no loss; None with neither.
    profit_factor: float | None = None
    first_closed_at: datetime | None = None
    last_closed_at: datetime | None = None
    #: The different days, in UTC, on which a trade closed.
    trading_days: int = 0
    #: Equity as a multiple of the start, from 1.0, thinned for drawing. Empty when the return is unknown.
    equity: tuple[float, ...] = ()

    @property
    def days(self) -> float:
        if self.first_closed_at is None or self.last_closed_at is None:
            return 0.0
        return days_between(self.first_closed_at, self.last_closed_at)

    @property
    def summary(self) -> str:
        counts = self._counts
        if self.total_return is None or self.max_drawdown is None:
            return f"{counts}, return and drawdown unknown"
        return f"{counts}, {self.total_return:+.1%}, drawdown {self.max_drawdown:.1%}"

    @property
    def _counts(self) -> str:
        return f"{int(self.days)} days, {self.closed} closed, {self.wins} won"

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "days")


@dataclass(frozen=True, slots=True, kw_only=True)
class StageRecord(PaperRecord):
    """Forven's gate counts whole days from entering the stage, and not the span between trades."""

    #: Of its latest stay. None if that is not recorded.
    days_in_stage: int | None
    #: Trades that closed before that stay, which Forven's gate leaves out.
    closed_earlier: int

    @property
    def days(self) -> float:
        return self.days_in_stage or 0

    @property
    def _counts(self) -> str:
        days = "" if self.days_in_stage is None else f"{counted(self.days_in_stage, 'day')}, "
        earlier = f" ({self.closed_earlier} in an earlier stay)" if self.closed_earlier else ""
        return f"{days}{self.closed} closed{earlier}, {self.wins} won"

    def as_json(self) -> dict[str, Any]:
        record = fields_of(self)
        record["days"] = record.pop("days_in_stage")
        return record


def in_stage(record: PaperRecord, days: int | None, closed_earlier: int) -> StageRecord:
    return StageRecord(**fields_of(record), days_in_stage=days, closed_earlier=closed_earlier)


def paper_record(
    trades: Sequence[ClosedTrade], starting_balance: float | None, fallback: float | None = None
) -> PaperRecord:
    """Sum up trades given in closing order. See `equity_curve` for the two balances."""
    results = [(pnl or 0.0, fraction) for _, pnl, fraction in trades]
    measurable = trades and all(pnl is not None or fraction is not None for _, pnl, fraction in trades)
    curve = equity_curve(results, starting_balance, fallback) if measurable else []
    gains = [pnl for pnl, _ in results if pnl > 0]
    gained, lost = math.fsum(gains), -math.fsum(pnl for pnl, _ in results if pnl < 0)
    dates = [closed_at for closed_at, _, _ in trades if closed_at and not means_no_date(closed_at)]
    return PaperRecord(
        closed=len(trades),
        wins=len(gains),
        # Rounded, or 0.1 + 0.2 - 0.3 would count as a profit.
        pnl=round(gained - lost, 10),
        balance=starting_balance,
        total_return=curve[-1] - 1 if curve else None,
        max_drawdown=deepest_fall(curve),
        profit_factor=gained / lost if lost else math.inf if gained else None,
        first_closed_at=min(dates, default=None),
        last_closed_at=max(dates, default=None),
        trading_days=len({moment.date() for moment in dates}),
        equity=tuple(curve[at] for at in points_to_keep(curve, _CURVE_POINTS)) if curve else (),
    )


def equity_curve(results: Sequence[Profit], balance: float | None, fallback: float | None = None) -> list[float]:
    """Equity as a multiple of the start, from 1.0. Empty if nothing gives the account's size.

    `balance` was given for these trades. If they state returns too, either may be the wrong one, so the
    deeper fall stands. `fallback` is for trades that have neither.
    """
    curves = [curve] if (curve := _from_returns(results)) else []
    if size := balance or (None if curves else fallback):
        curves.append(_from_money(results, size))
    return max(curves, key=lambda each: deepest_fall(each) or 0, default=[])


def _from_money(results: Sequence[Profit], balance: float) -> list[float]:
    curve = [1.0]
    for pnl, fraction in results:
        # Forven may know a trade's return but not its money.
        curve.append(_bounded(curve[-1] + (pnl / balance if pnl else curve[-1] * (fraction or 0))))
    return curve


def _from_returns(results: Sequence[Profit]) -> list[float]:
    """A trade without a return is measured against the account that the nearest return before it implies."""
    earned = [0.0, *accumulate(pnl for pnl, _ in results)]
    sizes = _implied_sizes(results)
    if _understated((earned[at], size) for at, size in sizes.items()):
        return []
    start = next((size - earned[at] for at, size in sizes.items()), None)
    curve = [1.0]
    for at, (pnl, fraction) in enumerate(results):
        if at in sizes:
            start = sizes[at] - earned[at]
        if pnl and (not fraction or pnl < 0 < fraction):
            if start is None or start + earned[at] <= 0:
                return []
            curve.append(_bounded(curve[-1] * (1 + pnl / (start + earned[at]))))
        else:
            curve.append(_bounded(curve[-1] * (1 + (fraction or 0))))
    return curve if any(fraction for _, fraction in results) else []


def _implied_sizes(results: Sequence[Profit]) -> dict[int, float]:
    """The account before each trade, by position. The smallest returns are mostly rounding, and are passed over."""
    stated = {at: (pnl, fraction) for at, (pnl, fraction) in enumerate(results) if fraction and pnl * fraction > 0}
    least = median(abs(fraction) for _, fraction in stated.values()) / 4 if stated else 0
    return {at: pnl / fraction for at, (pnl, fraction) in stated.items() if abs(fraction) >= least}


def _understated(earned_and_size: Iterable[tuple[float, float]]) -> bool:
    """An account grows by what it earns. One that steadily moves 100 times as far has returns 100 times too small."""
    ratios = [
        (size - size_before) / (earned - earned_before)
        for (earned_before, size_before), (earned, size) in pairwise(earned_and_size)
        if earned != earned_before
    ]
    if len(ratios) < 4 or (usual := median(ratios)) < 2.5:
        return False
    return sum(usual / 2 < ratio < usual * 2 for ratio in ratios) >= 0.75 * len(ratios)


def _bounded(equity: float) -> float:
    return min(max(equity, 0.0), 1e300)
