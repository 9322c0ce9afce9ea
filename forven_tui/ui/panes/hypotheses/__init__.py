"""The Hypotheses pane: patterns on their way to becoming skills."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.filters import MAX_TERMS
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.figures import MISSING, number
from forven_tui.ui.layout import Block, labelled
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes.consolidation import consolidate_command
from forven_tui.ui.panes.hypotheses.detail import SOON_DAYS, backtest_table, strength, summary, support
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class HypothesesView(View[Hypothesis]):
    name, title, noun, nouns = "hypotheses", "Hypotheses", "hypothesis", "hypotheses"
    share_above, share_beside = 0.4, 0.55

    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__(lab, shell)
        self.opens = "strategies" if lab.attached else "runs"

    def listing(self) -> Listing[Hypothesis]:
        return self.lab.hypotheses.listing

    def columns(self) -> Sequence[Column[Hypothesis]]:
        # Forven records only support.
        goal = self.lab.settings.learning.min_strength
        ours = [
            Column("strength", lambda row: strength(row, goal), 11),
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
        source: Part = (
            "Forven opens one when a backtest shows a new pattern."
            if self.lab.attached
            else assemble("Backtests open them: ", ("forven-tui ingest FOLDER", "$primary"))
        )
        firmly = "" if self.lab.attached else ", firmly enough,"
        goal = f"One that is supported {self.lab.hypotheses.promote_at} times{firmly} becomes a skill."
        return [("No hypotheses are gathering support.", "bold"), (goal, "$muted"), BLANK, source]

    def links(self, row: Hypothesis) -> Sequence[Jump]:
        if self.lab.learning.finding(row.pattern) is not None:
            return [Jump("runs", filter=f"pattern:{row.skill_name}")]
        known = [each for each in self.lab.hypotheses.backtests(row) if each.strategy or each.trades is not None]
        ids = ",".join(each.id for each in known[:MAX_TERMS])
        return [Jump("pipeline" if self.lab.attached else "runs", filter=f"id:{ids}")] if ids else []

    def row_commands(self, row: Hypothesis) -> Sequence[Command]:
        unreadable = row.problem and f"{row.id} cannot be read, so it cannot be promoted."
        return [
            Command(
                "promote", "promote now", partial(self._promote, row), unreadable or self.lab.why_not(Action.PROMOTE)
            ),
            Command("remove", "dismiss", partial(self._dismiss, row), self.lab.why_not(Action.DISMISS)),
        ]

    def commands(self) -> Sequence[Command]:
        return [consolidate_command(self.lab, self.shell)]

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

    def _promote(self, row: Hypothesis) -> None:
        from forven_tui.ui.panes.hypotheses.deciding import ask_to_promote

        ask_to_promote(self.lab, self.shell, row)

    def _dismiss(self, row: Hypothesis) -> None:
        from forven_tui.ui.panes.hypotheses.deciding import ask_to_dismiss

        ask_to_dismiss(self.lab, self.shell, row)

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


def _against(row: Hypothesis) -> Part:
    return (f"{row.against:,}", "$loss") if row.against else ""
