"""The diversity guard: each family's share of recent strategies, and how many survive."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.listing import Listing, Query
from forven_tui.core.text import counted, percent_as_set, percent_beside
from forven_tui.diversity.rules import FamilyTally
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.figures import bar, number
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, labelled, table
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.lists.short_listing import ShortListing
from forven_tui.ui.panes.strategies import stage_cell

if TYPE_CHECKING:
    pass

_MOST_STRATEGIES = 30


class DiversityView(View[FamilyTally]):
    name, title, noun, nouns, opens = "diversity", "Diversity", "family", "families", "strategies"

    @cached_property
    def _listing(self) -> Listing[FamilyTally]:
        return ShortListing(
            lambda: self.lab.diversity.report().families,
            lambda row: row.family,
            lambda row: f"{row.family} {row.verdict}",
            "attempts",
        )

    def listing(self) -> Listing[FamilyTally]:
        return self._listing

    def columns(self) -> Sequence[Column[FamilyTally]]:
        return [
            Column("family", lambda row: row.family, 12, up_to=18),
            Column("", lambda row: bar(row.share, 10, "$warning" if row.saturation else "$primary"), 10, drop=1),
            Column(">share", self._share, 5),
            Column(">tried", lambda row: number(row.attempts, 0), 5),
            Column(">survived", lambda row: number(row.survivors, 0, "$gain" if row.survivors else "$muted"), 8),
            Column("guard", lambda row: (row.verdict, "$loss" if row.dead else "$warning"), 15, up_to=24),
        ]

    def heading(self, row: FamilyTally) -> Part:
        return (row.family, "bold")

    def detail(self, row: FamilyTally, section: str, room: Room) -> Iterable[Block]:
        rules = self.lab.settings.diversity
        found = self.lab.strategies.listing.page(Query(_of_family(row)), limit=_MOST_STRATEGIES)
        members = [
            [link(each.title, Jump("pipeline", each.id)), stage_cell(each), number(each.sharpe)] for each in found.rows
        ]
        crowded = f"Saturated: {percent_as_set(rules.soft_share)} or more of the latest strategies are of this family."
        told = "Forven's guard has other rules: Memory's menu shows it." if self.lab.attached else "Agents are told so."
        dead = f"A dead region: {rules.dead_after_attempts} or more attempts and no survivor. {told}"
        return [
            alert(dead) if row.dead else None,
            alert(crowded) if row.saturation else None,
            labelled("Share", assemble(self._share(row), f" of the latest strategies: {row.recent:,} of them")),
            labelled(
                "Record",
                f"{counted(row.attempts, 'attempt')} in {rules.window_days} days, {row.survivors:,} in profit on paper",
            ),
            BLANK,
            table(["strategy", "stage", ">sharpe"], members) if members else None,
            (f"There are more: {self.keymap.label('open')} lists them all.", "$muted") if found.more else None,
        ]

    def links(self, row: FamilyTally) -> Sequence[Jump]:
        return [Jump("pipeline", filter=_of_family(row), view="strategies")]

    def empty(self) -> Iterable[Block]:
        return ["No strategies yet, so no family is crowded or dead."]

    def help(self) -> Sequence[Block]:
        rules = self.lab.settings.diversity
        return [
            labelled(
                "Share",
                f"Of the latest strategies. A family is saturated from {percent_as_set(rules.soft_share)}.",
            ),
            labelled("Tried", f"Created in the last {rules.window_days} days, and not archived as untestable."),
            labelled("Survived", "Those of them with a net profit on paper."),
        ]

    def _share(self, row: FamilyTally) -> str:
        rules = self.lab.settings.diversity
        return percent_beside(row.share, rules.soft_share, rules.hard_share)


def _of_family(tally: FamilyTally) -> str:
    return 'family:"{}"'.format(tally.family.replace('"', ""))
