"""The Hypotheses pane: patterns on their way to becoming skills."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.binding import Binding
from textual.content import Content

from forven_tui.core.errors import NotFoundError
from forven_tui.core.keymap import Keymap
from forven_tui.core.listing import MAX_TERMS, Listing
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import counted
from forven_tui.core.times import age_text
from forven_tui.hypotheses.rules import WRITTEN_BY, Hypothesis, SupportingBacktest
from forven_tui.ui.content import BLANK, Part, assemble, fit
from forven_tui.ui.dialogs import Confirm
from forven_tui.ui.figures import MISSING, bar, number, percent, pips
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, Layout, alert, bullet, labelled, paragraph, table
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes.consolidation import consolidate

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.learning.findings import Finding

#: With this many days left, or fewer, pruning is pointed out.
SOON_DAYS = 7
_MOST_IN_SUMMARY = 8
_BY_HAND = "no run bears on it: runs test only a pattern named as the lab's are. You can promote it yourself"


class HypothesesView(View[Hypothesis]):
    name, title, noun, nouns = "hypotheses", "Hypotheses", "hypothesis", "hypotheses"
    row_actions = {"promote": Action.PROMOTE, "dismiss": Action.DISMISS}
    creates = "new_hypothesis"

    def __init__(self, lab: Lab, keymap: Keymap) -> None:
        super().__init__(lab, keymap)
        self.opens = "strategies" if lab.attached else "runs"

    def listing(self) -> Listing[Hypothesis]:
        return self.lab.hypotheses.listing

    def columns(self) -> Sequence[Column[Hypothesis]]:
        # Forven records only support.
        ours = [
            Column("strength", lambda row: strength(row, self.lab.settings.learning.min_strength), 11),
            Column(">days", self._days, 4, drop=2),
            Column(">against", _against, 7, drop=4),
        ]
        return [
            Column("pattern", lambda row: row.pattern or row.id, 24, up_to=56, whole=True, sort="pattern"),
            Column("support", self._support, 10, sort="support"),
            *([] if self.lab.attached else ours),
            Column("created" if self.lab.attached else "last seen", self._last_seen, 9, drop=5, sort="newest"),
            Column(">pruned in", self._days_left, 9, drop=0 if self.lab.attached else 3),
        ]

    def mark(self, row: Hypothesis) -> Part:
        if row.problem:
            return ("!", "bold $error")
        return ("≈", "$warning") if row.is_blocked(self.lab.settings.learning) else ""

    def heading(self, row: Hypothesis) -> Part:
        return row.id if row.problem else assemble((f"{row.id} ", "$muted"), row.pattern)

    def sections(self, row: Hypothesis) -> Sequence[str]:
        return ("Summary",) if row.problem else ("Summary", "Backtests")

    def detail(self, row: Hypothesis, section: str, room: Room) -> Iterable[Block]:
        if row.problem:
            mend = f"Mend quant-skills/_hypotheses/{row.id}.json in the home, and it comes back by itself."
            return [("This file cannot be read.", "bold $error"), row.problem, BLANK, (mend, "$muted")]
        if section == "Backtests":
            return backtest_table(self.lab, row, self.lab.hypotheses.backtests(row))
        return summary(self.lab, row)

    def empty(self) -> list[Block]:
        steps = {"import": "Import your backtests, which open them.", "new": "Write one of your own."}
        sources: list[Block] = (
            ["Forven opens one when a backtest shows a new pattern."]
            if self.lab.attached
            else [bullet((self.keymap.label(key), "bold $accent"), step) for key, step in steps.items()]
        )
        firmly = "" if self.lab.attached else ", firmly enough,"
        goal = f"One that is supported {self.lab.hypotheses.promote_at} times{firmly} becomes a skill."
        return [("No hypotheses are gathering support.", "bold"), (goal, "$muted"), BLANK, *sources]

    def links(self, row: Hypothesis) -> Sequence[Jump]:
        if not self.lab.attached and self.lab.learning.finding(row.pattern) is not None:
            return [Jump("runs", filter=f"pattern:{row.skill_name}")]
        known = [each for each in self.lab.hypotheses.backtests(row) if each.strategy or each.trades is not None]
        ids = ",".join(each.id for each in known[:MAX_TERMS])
        return [Jump("pipeline" if self.lab.attached else "runs", filter=f"id:{ids}")] if ids else []

    def help(self) -> Sequence[Block]:
        goal, rules = self.lab.hypotheses.promote_at, self.lab.settings.learning
        if self.lab.attached:
            return [f"Forven promotes a hypothesis at {goal} supporting backtests. Its consolidation prunes old ones."]
        if rules.count_by == "run":
            return [f"A hypothesis becomes a skill at {goal} supporting runs. Consolidation prunes those that stall."]
        return [
            f"A hypothesis becomes a skill at {goal} supporting backtests, {rules.min_days} days covered and a "
            f"strength of {rules.min_strength:g}. Consolidation prunes those that have stalled.",
            labelled("Support", "Its supporting backtests, or the years that they cover if that is more."),
            labelled("Strength", "How far its pooled runs are from chance. More dates raise it; a sweep does not."),
            labelled("Credited", "The Sharpe ratio less what the market, streaks and a lack of losses may explain."),
            labelled(("≈", "$warning"), "Blocked: it has all three, but its pooled Sharpe ratio is on the wrong side."),
        ]

    def _support(self, row: Hypothesis) -> Part:
        return ("unreadable", "$error") if row.problem else support(row, self.lab.hypotheses.promote_at)

    def _days(self, row: Hypothesis) -> Part:
        if row.years is None:
            return MISSING
        return number(row.days, 0, "$warning" if row.days < self.lab.settings.learning.min_days else "")

    def _last_seen(self, row: Hypothesis) -> Part:
        return self.age(row.last_seen) if row.last_seen else MISSING

    def _days_left(self, row: Hypothesis) -> Part:
        days = self.lab.hypotheses.days_left(row)
        if days is None:
            return MISSING
        return f"{days:,}d" if days > SOON_DAYS else (f"! {days}d" if days else "! due", "$warning")


class HypothesesPane(ListPane):
    VIEWS = (HypothesesView,)

    BINDINGS = [
        Binding("p", "promote", "promote now", id="promote"),
        Binding("x", "dismiss", "dismiss", id="remove"),
        Binding("P", "consolidate", "consolidate", id="consolidate"),
    ]

    def why_not(self, action: str) -> str | None:
        if action == "promote" and self.selected and self.selected.problem:
            return f"{self.selected.id} cannot be read, so it cannot be promoted."
        return super().why_not(action)

    @work(exit_on_error=False)
    async def action_promote(self) -> None:
        lab = self.lab
        seen: Hypothesis = self.selected
        name = seen.skill_name
        exists = name in await self.app.read(lab.skills.skills, [name])
        if exists and lab.attached:
            refusal = f"Forven would overwrite the skill {name} and lose its evidence, so this cannot be promoted."
            self.notify(refusal, severity="warning")
            return
        consequence = (
            f"Its evidence is merged into the existing skill {name}."
            if exists
            else f"It becomes the skill {name}, which agents may read from their next task."
        )
        body, stale = [*_subject(lab, seen), consequence], partial(_changed, lab, seen)
        if await self.confirmed(Confirm(f"Promote {seen.id} now?", body, yes="promote", stale=stale)):
            self.notify_progress("Promoting")
            skill = await self.app.write(lab.hypotheses.promote, seen, Actor.UI)
            self.notify(f"Promoted {seen.id} to the skill {skill}.")

    @work(exit_on_error=False)
    async def action_dismiss(self) -> None:
        seen: Hypothesis = self.selected
        consequence = "Its file is deleted. That cannot be undone; only new evidence brings the pattern back."
        body, stale = [*_subject(self.lab, seen), consequence], partial(_changed, self.lab, seen)
        if await self.confirmed(Confirm(f"Dismiss {seen.id}?", body, yes="dismiss", danger=True, stale=stale)):
            self.notify_progress("Dismissing")
            await self.app.write(self.lab.hypotheses.dismiss, seen, Actor.UI)
            self.notify(f"Dismissed {seen.id}.")

    @work(exit_on_error=False)
    async def action_consolidate(self) -> None:
        await consolidate(self)


def _against(row: Hypothesis) -> Part:
    return (f"{row.against:,}", "$loss") if row.against else ""


def _subject(lab: Lab, hypothesis: Hypothesis) -> list[Block]:
    if hypothesis.problem:
        return [(f"It cannot be read: {hypothesis.problem}", "$error"), BLANK]
    against = (f", {hypothesis.against:,} against", "$loss") if hypothesis.against else ""
    return [
        assemble((hypothesis.pattern, "bold"), "  ", support(hypothesis, lab.hypotheses.promote_at), against),
        paragraph(hypothesis.observation, "$muted", limit=4),
        BLANK,
    ]


def _changed(lab: Lab, seen: Hypothesis) -> str | None:
    with suppress(NotFoundError):
        return None if lab.hypotheses.get(seen.id) == seen else f"{seen.id} has just changed. Look at it again."
    return f"{seen.id} has just been promoted, dismissed or pruned."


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
    need = _BY_HAND if WRITTEN_BY in hypothesis.extra else _plain_need(hypothesis, goal)
    yield labelled("To settle", hypothesis.needs or need, indent=11)
    yield labelled("Pruned", _pruning(lab, hypothesis), indent=11)
    backtests = lab.hypotheses.backtests(hypothesis)
    finding = None if lab.attached else lab.learning.finding(hypothesis.pattern)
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
