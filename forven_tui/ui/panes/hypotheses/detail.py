"""What a hypothesis rests on, and what it still lacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from forven_tui.domain.hypotheses import Hypothesis, SupportingBacktest
from forven_tui.domain.text import counted
from forven_tui.domain.times import age_text
from forven_tui.ui.text import BLANK, MISSING, Block, Bullet, Labelled, Line, Table, Text, alert, number, percent, pips

if TYPE_CHECKING:
    from forven_tui.domain.learning.votes import Ballot
    from forven_tui.lab.lab import Lab

#: With this many days left, or fewer, pruning is pointed out.
SOON_DAYS = 7
_MOST_IN_SUMMARY = 8
_NARROWEST_REASON = 24


def support(hypothesis: Hypothesis, goal: int) -> Line:
    style = "warning" if hypothesis.is_blocked(goal) else "accent"
    return Line(pips(hypothesis.count, goal, style), f" {hypothesis.count:,} of {goal}")


def summary(lab: Lab, hypothesis: Hypothesis, width: int) -> Iterator[Block]:
    goal = lab.hypotheses.promote_at
    yield hypothesis.observation or ("It has no observation.", "muted")
    yield BLANK
    yield Labelled("To settle", hypothesis.needs or _plain_need(hypothesis, goal), indent=11)
    yield Labelled("Pruned", _pruning(lab, hypothesis), indent=11)
    backtests = lab.hypotheses.backtests(hypothesis)
    ballot = lab.learning.ballot(hypothesis.pattern)
    if len(backtests) == len(hypothesis.backtest_ids) and (weakness := _weakness(backtests)):
        yield alert(weakness)
    yield BLANK
    if ballot is not None and ballot.votes:
        yield from _votes(ballot, width)
    else:
        yield from backtest_table(lab, hypothesis, backtests[:_MOST_IN_SUMMARY])


def backtest_table(lab: Lab, hypothesis: Hypothesis, backtests: Sequence[SupportingBacktest]) -> Iterator[Block]:
    if not backtests:
        yield ("It names no backtest.", "muted")
    elif all(each == SupportingBacktest(each.id) for each in backtests):
        unknown = Line(", ".join(each.id for each in backtests), (" (this lab has no figures for them)", "muted"))
        yield Labelled("Backtests", unknown, indent=11)
    else:
        headings = ("backtest", "strategy", "market", ">sharpe", ">trades", ">drawdown", "when")
        yield Table(headings, [_backtest(each, lab.clock()) for each in backtests])
        if lab.attached:
            yield ("Forven names strategies here, so these are each one's latest figures.", "muted")
    if (more := len(hypothesis.backtest_ids) - len(backtests)) > 0:
        yield (f"and {more:,} more", "muted")


def _backtest(backtest: SupportingBacktest, now: datetime) -> Sequence[Text]:
    return (
        backtest.id,
        backtest.strategy or MISSING,
        backtest.market or MISSING,
        number(backtest.sharpe),
        number(backtest.trades, 0),
        percent(backtest.max_drawdown),
        (age_text(backtest.recorded_at, now), "muted") if backtest.recorded_at else MISSING,
    )


def _votes(ballot: Ballot, width: int) -> Iterator[Block]:
    rows: list[Sequence[Text]] = [
        (
            ("for", "gain") if vote.supports else ("against", "loss"),
            vote.dates,
            number(len(vote.run_ids), 0),
            number(vote.sharpe),
        )
        for vote in ballot.votes
    ]
    heading, *figures = Table(("vote", "period", ">runs", ">sharpe"), rows, whole=2).lines(width)
    # A reason wraps, since its end is what tells a vote for from one against.
    beside = width - heading.width >= _NARROWEST_REASON
    yield Line(heading, ("  WHY" * beside, "label"))
    for line, vote in zip(figures, ballot.votes, strict=True):
        reason = (vote.reason, "muted")
        if beside:
            yield Bullet(Line(line, " "), reason)
        else:
            yield from (line, Bullet(" ", reason))
    if ballot.uncounted:
        yield (f"Not counted: {counted(len(ballot.uncounted), 'run')} whose dates overlap these.", "muted")


def _plain_need(hypothesis: Hypothesis, goal: int) -> str:
    missing = goal - hypothesis.count
    return (
        f"needs {counted(missing, 'more supporting backtest')}" if missing > 0 else "it has enough support to promote"
    )


def _pruning(lab: Lab, hypothesis: Hypothesis) -> Text:
    days = lab.hypotheses.days_left(hypothesis)
    if days is None:
        return ("never: its file has no date", "muted")
    when = f"in {counted(days, 'day')}" if days else "at the next consolidation"
    unless = "; Forven counts from its creation" if lab.attached else ", unless new support comes"
    return Line((when, "warning" if days <= SOON_DAYS else ""), (unless, "muted"))


def _weakness(backtests: Sequence[SupportingBacktest]) -> str | None:
    """Agreement says less when it all comes from one place."""
    sources = {(each.strategy, each.market) for each in backtests}
    if len(backtests) < 2 or len(sources) > 1:
        return None
    strategy, market = sources.pop()
    return f"Narrow support: all of it is {strategy} on {market}." if strategy and market else None
