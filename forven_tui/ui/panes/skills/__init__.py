"""The Skills pane: what the lab believes, ranked by confidence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Action
from forven_tui.core.text import counted
from forven_tui.skills.rules import SkillRow
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.layout import Block, labelled
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes.skills import actions, sections
from forven_tui.ui.panes.skills.columns import skill_columns
from forven_tui.ui.panes.skills.summary import MOST_LATEST, summary

_SECTIONS = ("Summary", "Evidence", "History", "Outcomes", "Record")


class SkillsView(View[SkillRow]):
    name, title, noun, opens = "skills", "Skills", "skill", "links"
    aside_title = "Recent outcomes"
    share_beside, widest_beside = 0.565, 65

    def listing(self) -> Listing[SkillRow]:
        return self.lab.skills.listing

    def columns(self) -> Sequence[Column[SkillRow]]:
        return skill_columns(self.lab.settings)

    def mark(self, row: SkillRow) -> Part:
        if row.problem or row.warning:
            return "!", "bold $error" if row.problem else "bold $warning"
        return ("★", "$warning") if row.read_by_agents else ""

    def heading(self, row: SkillRow) -> Part:
        return assemble(row.name, ("" if row.version is None else f" v{row.version}", "$muted"))

    def sections(self, row: SkillRow) -> Sequence[str]:
        return _SECTIONS

    def detail(self, row: SkillRow, section: str, room: Room) -> Iterable[Block]:
        if section == "Record":
            return sections.record(self.lab, row)
        if section == "Summary":
            return summary(self, self.lab.skills.detail_of(row, most=MOST_LATEST), room)
        detail = self.lab.skills.detail_of(row)
        return {"Evidence": sections.evidence, "History": sections.history, "Outcomes": sections.outcomes}[section](
            self, detail, room
        )

    def empty(self) -> Iterable[Block]:
        if self.lab.live.watching == "starting":
            return [("Reading the skills…", "$muted")]
        title, key = ("No skills yet.", "bold"), self.shell.keymap.label("hypotheses")
        if waiting := self.lab.hypotheses.listing.count():
            gathering = counted(waiting, "hypothesis is", "hypotheses are")
            return [title, assemble(f"{gathering} gathering support: press ", (key, "bold $accent"), ".")]
        if self.lab.attached:
            return [title, "Forven writes one when three backtests support a hypothesis. It will appear here."]
        return [
            title,
            "A pattern becomes a skill once it has held in enough backtests.",
            BLANK,
            labelled("Yours", ("forven-tui ingest FOLDER", "$secondary"), indent=9),
            labelled("Samples", ("forven-tui demo", "$secondary"), indent=9),
        ]

    def beside_count(self) -> Part:
        unreadable = self.listing().count(Query("is:unreadable"))
        return (f"{unreadable:,} unreadable", "$error") if unreadable else ""

    def aside(self, room: Room) -> Iterable[Block]:
        return sections.recent_outcomes(self, room)

    def links(self, row: SkillRow) -> Sequence[Jump]:
        runs = [
            Jump("runs", filter=f'{field}:"{row.name}"', label=label)
            for field, label in (("pattern", "All its runs"), ("for", "Runs for it"), ("against", "Runs against it"))
        ]
        return [
            *(runs if row.periods is not None and not self.lab.attached else ()),
            Jump("outcomes", filter=f'skill="{row.name}"', label="Its outcomes"),
            Jump("pipeline", filter=f'skill:"{row.name}"', label="Strategies that cite it"),
        ]

    def row_commands(self, row: SkillRow) -> Sequence[Command]:
        why_not, edit = self.lab.why_not(Action.CHANGE), partial(actions.edit, self, row)
        return [
            Command("edit", "edit", edit, why_not, hinted=why_not is None),
            Command("editor", "edit in $EDITOR", edit, why_not, hinted=False),
            Command("remove", "archive", partial(actions.archive, self, row), why_not, hinted=why_not is None),
        ]

    def commands(self) -> Sequence[Command]:
        return [Command("consolidate", "consolidate", partial(actions.consolidate, self), hinted=False)]

    def help(self) -> Sequence[Block]:
        return [
            labelled(("★", "$warning"), "Agents are given this skill now."),
            labelled(("!", "bold $error"), "The file cannot be read, or Forven would read it differently."),
            labelled(("≈", "$warning"), "Contested: its runs fall short of promotion, or its trades disagree."),
            labelled(("•", "$warning"), "It has just changed."),
            labelled("TREND", "The course of its confidence, coloured by where it ends against where it began."),
            labelled("30D", "The change in confidence over 30 days."),
            labelled("N", "Samples: the backtests behind it."),
            labelled("RECORD", "Wins among the closed trades of strategies that cite it."),
            labelled("BOUND", "The least win rate which that record supports (Wilson)."),
        ]


class ArchivedView(SkillsView):
    name, noun = "archived", "archived skill"
    aside_title = ""

    def listing(self) -> Listing[SkillRow]:
        return self.lab.skills.archived

    def columns(self) -> Sequence[Column[SkillRow]]:
        # The archive's rows carry no trend, which would read as "no change".
        return [column for column in super().columns() if column.heading not in ("trend", ">30d")]

    def empty(self) -> Iterable[Block]:
        back = self.shell.keymap.label("view")
        return [
            ("Nothing is archived.", "bold"),
            assemble(
                "Consolidation moves skills here once many samples speak against them. ",
                (back, "bold $accent"),
                " goes back.",
            ),
        ]

    def beside_count(self) -> Part:
        return ""

    def row_commands(self, row: SkillRow) -> Sequence[Command]:
        why_not = self.lab.why_not(Action.CHANGE)
        return [Command("undo", "restore", partial(actions.restore, self, row), why_not, hinted=why_not is None)]


class SkillsPane(ListPane):
    VIEWS = (SkillsView, ArchivedView)
