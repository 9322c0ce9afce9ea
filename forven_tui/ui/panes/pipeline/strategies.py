"""Strategies by stage, with what holds each one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from forven_tui.core.listing import Listing
from forven_tui.core.stages import ENDS_AFTER, PATH, Stage
from forven_tui.core.times import span_text
from forven_tui.strategies.records import Strategy
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble, join
from forven_tui.ui.figures import MISSING, number, percent, pips
from forven_tui.ui.layout import Block, labelled
from forven_tui.ui.lists import Column, Room
from forven_tui.ui.panes.pipeline import strategy_detail
from forven_tui.ui.panes.pipeline.brain import readings
from forven_tui.ui.panes.pipeline.controls import PipelineView
from forven_tui.ui.panes.pipeline.moving import Moving
from forven_tui.ui.panes.pipeline.strategy_detail import holdup, stage_cell


class StrategiesView(PipelineView[Strategy]):
    name, title, noun, nouns, opens = "strategies", "Strategies", "strategy", "strategies", "links"
    share_above, share_beside, widest_beside = 0.4, 0.54, 76
    aside_title = "Brain"
    hints_cycle = True

    def listing(self) -> Listing[Strategy]:
        return self.lab.strategies.listing

    def columns(self) -> Sequence[Column[Strategy]]:
        def sortable(name: str) -> str | None:
            return name if name in self.listing().sorts else None

        return [
            Column("id", lambda row: (row.id, "$muted"), 6),
            Column("strategy", lambda row: row.name.removesuffix(f"-{row.id}"), 16, up_to=20, sort="name"),
            Column("", _progress, 4, drop=3),
            Column("stage", stage_cell, 12, sort="stage"),
            Column(">sharpe", lambda row: number(row.sharpe), 6, drop=1, sort=sortable("sharpe")),
            Column(">dd", lambda row: percent(row.max_drawdown), 3, drop=2, sort=sortable("drawdown")),
            Column(">for", self._time_in_stage, 4, drop=4, sort="changed"),
            Column("held by", _blocker, 24, up_to=90),
        ]

    def heading(self, row: Strategy) -> Part:
        return (row.title, "bold")

    def sections(self, row: Strategy) -> Sequence[str]:
        return ("Gates", "Trades", "Timeline", *(() if self.lab.attached else ("Runs",)))

    def detail(self, row: Strategy, section: str, room: Room) -> Iterable[Block]:
        detail = self.lab.strategies.detail(row.id)
        if section == "Trades":
            return strategy_detail.trades_section(detail, room)
        if section == "Timeline":
            return strategy_detail.timeline_section(detail, self.lab.clock())
        if section == "Runs":
            return strategy_detail.runs_section(detail)
        skills = self.lab.approvals.with_records(detail.skills)
        return strategy_detail.gates_section(detail, skills, self.lab.clock())

    def beside_count(self) -> Part:
        counts = self.lab.strategies.counts()
        return join(
            ", ", [f"{counts[stage]:,} {stage.label}" for stage in (Stage.LIVE, Stage.PAPER) if stage in counts]
        )

    def aside(self, room: Room) -> Iterable[Block]:
        counts = self.lab.strategies.counts()
        funnel = join(
            (" → ", "$faint"), [assemble((f"{counts.get(each, 0):,}", "bold"), f" {each.label}") for each in PATH]
        )
        ended = sum(count for stage, count in counts.items() if not stage.is_active)
        return [
            labelled("Stages", assemble(funnel, (f"   {ended:,} ended", "$muted")), indent=14),
            *(labelled(each.name, (each.value, each.style), indent=14) for each in readings(self.lab)),
        ]

    def links(self, row: Strategy) -> Sequence[Jump]:
        waiting = [each for each in self.lab.approvals.about("strategy", row.id) if each.is_open]
        about = f'strategy:"{row.id}"'
        return [
            *(Jump("approvals", each.id, label=f"approval {each.id}") for each in waiting),
            *(Jump("skills", name, label=name) for name in row.cited_skills),
            Jump("pipeline", filter=about, view="tasks", label="its tasks"),
            Jump("pipeline", filter=about, view="decisions", label="decisions about it"),
        ]

    def row_commands(self, row: Strategy) -> Sequence[Command]:
        moving = Moving(self.lab, self.shell, row)
        archived = "It is archived already." if row.stage is Stage.ARCHIVED else None
        return [
            self.change("move", "move", moving.choose_stage),
            self.change("remove", "archive by hand", partial(moving.confirm, Stage.ARCHIVED), archived, hinted=False),
        ]

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            return ["Forven has no strategies yet. They appear here as its agents write them."]
        return [
            "No strategies yet. Register one, then give it a backtest:",
            BLANK,
            ("forven-tui strategies add NAME --module FILE --cite SKILL", "$secondary"),
            ("forven-tui ingest RESULT --for NAME", "$secondary"),
        ]

    def help(self) -> Sequence[Block]:
        theirs = "Forven does not store its limits, so only its figures and the verdicts that it recorded are shown."
        ours = (
            "Only all passes advance. A FAIL ends a strategy that is not yet trading; UNKNOWN (no evidence) and "
            "not yet (too little) only hold it."
        )
        return [
            labelled("Stages", "quick screen → gauntlet → paper → live, nearest to real money first."),
            labelled("Figures", "Sharpe and maximum drawdown, out of sample where there is such a result."),
            labelled("Held by", "What keeps it from the next stage, or what ended it."),
            labelled("Gates", theirs if self.lab.attached else ours),
        ]

    def _time_in_stage(self, row: Strategy) -> Part:
        since = row.stage_changed_at or row.created_at
        return (span_text((self.lab.clock() - since).total_seconds()), "$muted") if since else MISSING


def _progress(row: Strategy) -> Part:
    return pips(PATH.index(row.stage) + 1, len(PATH)) if row.stage.is_active else ""


def _blocker(row: Strategy) -> Part:
    failure, _, moment = row.blocker.partition(ENDS_AFTER)
    if moment and row.stage.is_active:
        # The time goes first, where a narrow column does not cut it off.
        return assemble((f"ends {moment.partition(' on ')[0]} ", "$warning"), failure)
    return (holdup(row), "" if row.stage.is_active else "$muted")
