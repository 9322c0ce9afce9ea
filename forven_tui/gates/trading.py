"""The gates into live trading, which read a strategy's paper record."""

from __future__ import annotations

from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.gate_results import COUNT, DAYS, FINE_PERCENT, MONEY, RATIO, Gate, Limit
from forven_tui.strategies.paper import PaperRecord, how_to_give_balance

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
    enough = trades.holds(paper.closed)

    def judged(limit: Limit, value: float, text: str = "") -> Gate:
        if enough:
            return limit.judge(value, text=text)
        return limit.missing(too_few, _NEEDS, value=value, text=text)

    if paper.max_drawdown is None:
        fall = _without_balance(drawdown, "paper")
    elif drawdown.holds(paper.max_drawdown):
        fall = judged(drawdown, paper.max_drawdown)
    else:
        # More trades cannot undo a drawdown, so this one may fail early.
        fall = drawdown.judge(paper.max_drawdown)
    return [
        judged(trades, paper.closed),
        _time_on_paper(days, paper, rules.min_paper_trading_days),
        judged(profit, paper.pnl),
        fall,
        judged(factor, paper.profit_factor or 0.0, "no losses" if _never_lost(paper) else ""),
    ]


def dethrone_gate(kind: str, record: PaperRecord | None, limit: float) -> Gate:
    """The watch on a trading strategy's drawdown. `kind` is "paper" or "live"."""
    watch = Limit(f"{kind}_drawdown", f"{kind.capitalize()} drawdown", "under", limit, FINE_PERCENT)
    if record is None or not record.closed:
        return watch.missing(f"closed {kind} trades", None)
    return _without_balance(watch, kind) if record.max_drawdown is None else watch.judge(record.max_drawdown)


def _time_on_paper(limit: Limit, paper: PaperRecord, trading_days: int) -> Gate:
    text = f"{int(paper.days)} days"
    if not limit.holds(paper.days):
        lacking = f"{limit.bound:g} days of paper trades, has {int(paper.days)}"
    elif paper.trading_days < trading_days:
        lacking = f"paper trades on {trading_days} different days, has {paper.trading_days}"
    else:
        return limit.judge(paper.days, text=text if limit.holds(int(paper.days)) else "")
    return limit.missing(lacking, _NEEDS, value=paper.days, text=text)


def _without_balance(limit: Limit, kind: str) -> Gate:
    return limit.missing(how_to_give_balance(kind), None)


def _never_lost(paper: PaperRecord) -> bool:
    return paper.profit_factor == float("inf")
