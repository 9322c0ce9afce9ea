"""The gates into live trading, which read a strategy's paper record."""

from __future__ import annotations

from forven_tui.domain.pipeline.gates import Gate
from forven_tui.domain.pipeline.limits import COUNT, DAYS, FINE_PERCENT, MONEY, RATIO, Limit
from forven_tui.domain.pipeline.paper import PaperRecord
from forven_tui.domain.settings.gates import GatesSettings

_NEEDS = "paper_review"


def live_gates(paper: PaperRecord | None, rules: GatesSettings) -> list[Gate]:
    trades = Limit("paper_trades", "Closed paper trades", "at least", rules.min_paper_trades, COUNT)
    days = Limit("paper_days", "Time on paper", "at least", rules.min_paper_days, DAYS)
    profit = Limit("paper_profit", "Paper profit", "above", 0, MONEY)
    drawdown = Limit("paper_drawdown", "Paper drawdown", "under", rules.max_paper_drawdown, FINE_PERCENT)
    factor = Limit("profit_factor", "Profit factor", "at least", rules.min_profit_factor, RATIO)
    if paper is None or not paper.closed:
        limits = (trades, days, profit, drawdown, factor)
        return [limit.missing("closed paper trades", _NEEDS) for limit in limits]

    too_few = f"{rules.min_paper_trades} closed paper trades, has {paper.closed}"
    too_short = f"{rules.min_paper_days:g} days of paper trades, has {int(paper.days)}"
    enough = trades.holds(paper.closed)

    def judged(limit: Limit, value: float, text: str = "") -> Gate:
        if enough:
            return limit.judge(value, text=text)
        return limit.missing(too_few, _NEEDS, value=value, text=text)

    return [
        judged(trades, paper.closed),
        days.judge(paper.days, text=f"{int(paper.days)} days" if days.holds(int(paper.days)) else "")
        if days.holds(paper.days)
        else days.missing(too_short, _NEEDS, value=paper.days, text=f"{int(paper.days)} days"),
        judged(profit, paper.pnl),
        # More trades cannot undo a drawdown, so this one may fail early.
        judged(drawdown, paper.max_drawdown)
        if drawdown.holds(paper.max_drawdown)
        else drawdown.judge(paper.max_drawdown),
        judged(factor, paper.profit_factor or 0.0, "no losses" if _never_lost(paper) else ""),
    ]


def dethrone_gate(kind: str, record: PaperRecord | None, limit: float) -> Gate:
    """The watch on a trading strategy's drawdown. `kind` is "paper" or "live"."""
    watch = Limit(f"{kind}_drawdown", f"{kind.capitalize()} drawdown", "under", limit, FINE_PERCENT)
    if record is None or not record.closed:
        return watch.missing(f"closed {kind} trades", None)
    return watch.judge(record.max_drawdown)


def _never_lost(paper: PaperRecord) -> bool:
    return paper.profit_factor == float("inf")
