"""What closed trades did to their account, as far as its size is known. No size is ever assumed."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from statistics import median

from forven_tui.runs.series import deepest_fall

#: A profit in money, and as a fraction of equity if that was stated.
Result = tuple[float, float | None]


def equity_curve(results: Sequence[Result], balance: float | None, fallback: float | None = None) -> list[float]:
    """Equity as a multiple of the start, from 1.0. Empty if nothing gives the account's size.

    `balance` was given for these trades. If they state returns too, either may be the wrong one, so the
    deeper fall stands. `fallback` is for trades that have neither.
    """
    curves = [curve] if (curve := _from_returns(results)) else []
    if size := balance or (None if curves else fallback):
        curves.append(_from_money(results, size))
    return max(curves, key=lambda each: deepest_fall(each) or 0, default=[])


def _from_money(results: Sequence[Result], balance: float) -> list[float]:
    curve = [1.0]
    for pnl, fraction in results:
        # Forven may know a trade's return but not its money.
        curve.append(_bounded(curve[-1] + (pnl / balance if pnl else curve[-1] * (fraction or 0))))
    return curve


def _from_returns(results: Sequence[Result]) -> list[float]:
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


def _implied_sizes(results: Sequence[Result]) -> dict[int, float]:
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
