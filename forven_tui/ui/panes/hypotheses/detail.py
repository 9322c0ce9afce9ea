"""What a hypothesis rests on, and what it still lacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.text import counted
from forven_tui.core.times import age_text
from forven_tui.hypotheses.rules import Hypothesis, SupportingBacktest
from forven_tui.ui.content import BLANK, Part, assemble, fit
from forven_tui.ui.figures import MISSING, bar, number, percent, pips
from forven_tui.ui.layout import Block, Layout, alert, labelled, table

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.learning.findings import Finding

#: With this many days left, or fewer, pruning is pointed out.
SOON_DAYS = 7
_MOST_IN_SUMMARY = 8


def support(hypothesis: Hypothesis, goal: int) -> Content:
    return assemble(pips(hypothesis.count, goal), f" {hypothesis.count_text(goal)}")


def strength(hypothesis: Hypothesis, goal: float) -> Content:
    if hypothesis.strength is None:
        return MISSING
    return assemble(bar(hypothesis.strength / goal, 5), " ", fit(number(hypothesis.strength), 5, right=True))


def summary(lab: Lab, hypothesis: Hypothesis) -> Iterator[Block]:
    goal = lab.hypotheses.promote_at
    yield hypothesis.observation or ("It has no observation.", "$muted")
    yield BLANK
    yield labelled("To settle", hypothesis.needs or _plain_need(hypothesis, goal), indent=11)
    yield labelled("Pruned", _pruning(lab, hypothesis), indent=11)
    backtests = lab.hypotheses.backtests(hypothesis)
    finding = lab.learning.finding(hypothesis.pattern)
    if len(backtests) == len(hypothesis.backtest_ids) and (weakness := _weakness(backtests)):
        yield alert(weakness)
    yield BLANK
    if finding is not None and finding.parts:
        yield _parts(finding)
    else:
        yield from backtest_table(lab, hypothesis, backtests[:_MOST_IN_SUMMARY])


def backtest_table(lab: Lab, hypothesis: Hypothesis, backtests: Sequence[SupportingBacktest]) -> Iterator[Block]:
    if not backtests:
        yield ("It names no backtest.", "$muted")
    elif all(each == SupportingBacktest(each.id) for each in backtests):
        unknown = assemble(", ".join(each.id for each in backtests), (" (this lab has no figures for them)", "$muted"))
        yield labelled("Backtests", unknown, indent=11)
    else:
        headings = ("backtest", "strategy", "market", ">sharpe", ">trades", ">drawdown", "when")
        yield table(headings, [_backtest(each, lab.clock()) for each in backtests])
        if lab.attached:
            yield ("Forven names strategies here, so these are each one's latest figures.", "$muted")
    if (more := len(hypothesis.backtest_ids) - len(backtests)) > 0:
        yield (f"and {more:,} more", "$muted")


def _backtest(backtest: SupportingBacktest, now: datetime) -> Sequence[Part]:
    return (
        backtest.id,
        backtest.strategy or MISSING,
        backtest.market or MISSING,
        number(backtest.sharpe),
        number(backtest.trades, 0),
        percent(backtest.max_drawdown),
        (age_text(backtest.recorded_at, now), "$muted") if backtest.recorded_at else MISSING,
    )


def _parts(finding: Finding) -> Layout:
    rows = [
        (
            ("for", "$gain") if part.supports else ("against", "$loss"),
            str(part.period),
            number(part.pooled.sharpe),
            number(part.pooled.credited),
        )
        for part in finding.parts
    ]
    # "Fails" reads the plain ratio.
    columns = 3 if finding.pattern.claims_failure else 4
    return table(("side", "period", ">sharpe", ">credited")[:columns], [row[:columns] for row in rows], whole=2)


def _plain_need(hypothesis: Hypothesis, goal: int) -> str:
    missing = goal - hypothesis.count
    return (
        f"needs {counted(missing, 'more supporting backtest')}" if missing > 0 else "it has enough support to promote"
    )


def _pruning(lab: Lab, hypothesis: Hypothesis) -> Part:
    days = lab.hypotheses.days_left(hypothesis)
    if days is None:
        return ("never: its file has no date", "$muted")
    when = f"in {counted(days, 'day')}" if days else "at the next consolidation"
    unless = "; Forven counts from its creation" if lab.attached else ", unless new support comes"
    return assemble((when, "$warning" if days <= SOON_DAYS else ""), (unless, "$muted"))


def _weakness(backtests: Sequence[SupportingBacktest]) -> str | None:
    """Agreement says less when it all comes from one place."""
    sources = {(each.strategy, each.market) for each in backtests}
    if len(backtests) < 2 or len(sources) > 1:
        return None
    strategy, market = sources.pop()
    return f"Narrow support: all of it is {strategy} on {market}." if strategy and market else None
