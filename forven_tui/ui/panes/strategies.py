"""The Pipeline pane's strategies by stage, with what holds each one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from forven_tui.core.keymap import Keymap
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Action, actor_text
from forven_tui.core.stages import ENDS_AFTER, PATH, UNTESTABLE, Stage
from forven_tui.core.times import day_text, span_text
from forven_tui.strategies.records import Strategy
from forven_tui.strategies.wording import backtest_facts, standing, unsaid_blocker
from forven_tui.ui.charts.equity import record_chart
from forven_tui.ui.content import BLANK, DOT, Part, assemble, join, link
from forven_tui.ui.figures import MISSING, number, percent, pips, signed
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, flow, labelled, paragraph, table
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.panes.brain import readings
from forven_tui.ui.panes.next_steps import next_steps
from forven_tui.ui.panes.strategy_blocks import (
    cited_skills,
    gate_table,
    trading_background,
    trading_records,
)
from forven_tui.ui.panes.verdict_sections import STRATEGY_CHARTS, strategy_section

if TYPE_CHECKING:
    from forven_tui.pipeline.approval_evidence import SkillStanding
    from forven_tui.strategies.records import Strategy, StrategyDetail, TimelineEvent
    from forven_tui.ui.lists import Room

_STAGE_STYLES = {Stage.LIVE: "bold $gain", Stage.PAPER: "$gain", Stage.GAUNTLET: "$secondary", Stage.QUICK_SCREEN: ""}
_SHORT_LABELS = {Stage.RESEARCH_ONLY: "research", Stage.BACKTEST_FAILED: "test failed"}
_STATUS_STYLES = {"ready": "$gain", "blocked_merit": "$loss"}
_MOST_RUNS = 200


class StrategiesView(View[Strategy]):
    name, title, noun, nouns, opens = "strategies", "Strategies", "strategy", "strategies", "links"
    row_actions = {"move": Action.CHANGE, "edit": Action.CHANGE, "archive": Action.CONTROL}
    aside_title = "Brain"
    creates = "register"

    def listing(self) -> Listing[Strategy]:
        return self.lab.strategies.listing

    def columns(self) -> Sequence[Column[Strategy]]:
        def sortable(name: str) -> str | None:
            return name if name in self.listing().sorts else None

        return [
            Column("id", lambda row: (row.id, "$muted"), 6),
            Column("strategy", lambda row: row.name.removesuffix(f"-{row.id}"), 16, up_to=30, whole=True, sort="name"),
            Column("", _progress, 4, drop=3),
            Column("stage", stage_cell, 13 if self.lab.attached else 12, sort="stage"),
            Column(">sharpe", lambda row: number(row.sharpe), 6, drop=1, sort=sortable("sharpe")),
            Column(">dd", lambda row: percent(row.max_drawdown), 3, drop=2, sort=sortable("drawdown")),
            Column(">for", self._time_in_stage, 4, drop=4, sort="changed"),
            Column("held by", self._held_by, 24, up_to=90),
        ]

    def heading(self, row: Strategy) -> Part:
        return (row.title, "bold")

    def sections(self, row: Strategy) -> Sequence[str]:
        return ("Gates", "Trades", "Timeline", *STRATEGY_CHARTS, *(() if self.lab.attached else ("Runs",)))

    def detail(self, row: Strategy, section: str, room: Room) -> Iterable[Block]:
        detail = self.lab.strategies.detail(row.id)
        if section in STRATEGY_CHARTS:
            return strategy_section(self.lab, self.keymap, detail, section, room)
        if section == "Trades":
            return trades_section(detail, room)
        if section == "Timeline":
            return timeline_section(detail, self.lab.clock())
        if section == "Runs":
            return runs_section(detail, self.keymap)
        skills = self.lab.approval_evidence.with_records(detail.skills)
        return gates_section(detail, skills, self.lab.clock(), self.keymap)

    def beside_count(self) -> Part:
        counts = self.lab.strategies.counts()
        trading = [f"{counts[stage]:,} {stage.label}" for stage in (Stage.LIVE, Stage.PAPER) if stage in counts]
        return join(", ", [*trading, self._on_probation()])

    def aside(self, room: Room) -> Iterable[Block]:
        counts = self.lab.strategies.counts()
        funnel = join(
            (" → ", "$faint"), [assemble((f"{counts.get(each, 0):,}", "bold"), f" {each.label}") for each in PATH]
        )
        ended = sum(count for stage, count in counts.items() if not stage.is_active)
        return [
            labelled("Stages", assemble(funnel, (f"   {ended:,} ended", "$muted")), self._on_probation(), indent=14),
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

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            return ["Forven has no strategies yet. They appear here as its agents write them."]
        return [
            ("No strategies yet.", "bold"),
            f"Choose one in Review ({self.keymap.label('review')}) and press {self.keymap.label('new')} to register "
            f"it. {self.keymap.label('import')} imports backtests.",
        ]

    def help(self) -> Sequence[Block]:
        theirs = (
            "Status, blockers, limits and the next action come from Forven's API. Without its answer a row is "
            "marked ?, and shows the figures and verdicts that Forven has stored."
        )
        ours = (
            "Only all passes advance. A FAIL ends a strategy that is not yet trading; UNKNOWN (no evidence) and "
            "not yet (too little) only hold it."
        )
        return [
            labelled("Stages", "quick screen → gauntlet → paper → live, nearest to real money first."),
            labelled("Figures", "Sharpe and maximum drawdown, out of sample where there is such a result."),
            labelled("Held by", "What keeps it from the next stage, or what ended it."),
            labelled("Gates", theirs if self.lab.attached else ours),
            labelled("Live 25%", "On probation, at that part of full size.") if self.lab.attached else None,
        ]

    def _on_probation(self) -> Part | None:
        count = self.lab.attached and self.listing().count(Query("is:probation"))
        return (f"{count:,} live on probation", "$warning") if count else None

    def _held_by(self, row: Strategy) -> Part:
        if not row.unexplained:
            return _blocker(row)
        api = self.lab.actions.last_api_state
        cause = f"API {api.word}" if api and not api.usable else "not explained"
        return assemble(("? ", "$warning"), row.blocker or (cause, "$muted"))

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
    if row.explanation:
        return (row.blocker, _STATUS_STYLES.get(row.explanation.status, ""))
    return (holdup(row), "" if row.stage.is_active else "$muted")


def stage_cell(strategy: Strategy) -> Part:
    if strategy.on_probation:
        return (strategy.stage_text, "bold $warning")
    short = "untestable" if strategy.untestable else _SHORT_LABELS.get(strategy.stage)
    return (short, "$muted") if short else _stage(strategy.stage)


def holdup(strategy: Strategy) -> str:
    """What keeps it from the next stage, or what ended it."""
    why = strategy.status_reason if strategy.untestable else strategy.blocker or strategy.status_reason
    return why.removeprefix(UNTESTABLE)


def gates_section(
    detail: StrategyDetail, skills: Sequence[SkillStanding], now: datetime, keymap: Keymap
) -> list[Block]:
    strategy = detail.strategy
    since = strategy.stage_changed_at or strategy.created_at
    # The date is that of going live, and not of its present size or pause.
    stage = ("on probation, live", "bold $warning") if strategy.on_probation else stage_cell(strategy)
    state = assemble(stage, (f" since {day_text(since, now)}" if since else "", "$muted"))
    ceiling = strategy.ceiling_usd and f"ceiling {strategy.ceiling_usd:,.2f} USD"
    market = " ".join(filter(None, (strategy.symbol, strategy.timeframe)))
    why = "" if strategy.blocker and not unsaid_blocker(strategy) else holdup(strategy)
    return [
        flow(DOT, [state, ceiling or None, strategy.family, market]),
        *(
            labelled(label, paragraph(text, _standing_style(strategy, label), limit=4))
            for label, text in standing(strategy)
        ),
        labelled("Held by" if strategy.stage.is_active else "Ended by", paragraph(why, limit=3)) if why else None,
        *next_steps(detail, keymap),
        BLANK,
        *gate_table(detail.gates_title, detail.gates),
        BLANK,
        *(labelled(*fact) for fact in backtest_facts(detail)),
        labelled("Verdict", detail.edge.summary) if detail.edge else None,
        *(labelled(kind, record.summary) for kind, record in trading_records(detail)),
        cited_skills("Cites", skills),
        labelled("Module", strategy.module) if strategy.module else None,
        None
        if strategy.robustness is None
        else labelled("Score", assemble(percent(strategy.robustness), " robustness")),
        *trading_background(detail),
    ]


def _standing_style(strategy: Strategy, label: str) -> str:
    if label == "Status":
        return _STATUS_STYLES.get(strategy.explanation.status, "") if strategy.explanation else "$warning"
    return "$warning" if label == "Probation" and strategy.on_probation else ""


def trades_section(detail: StrategyDetail, room: Room) -> list[Block]:
    records = trading_records(detail)
    each = room._replace(height=(room.height + 1) // max(1, len(records)) - 1)
    blocks: list[Block] = []
    for kind, record in records:
        factor = (
            "no losses"
            if record.profit_factor == math.inf
            else assemble("profit factor ", number(record.profit_factor))
        )
        money = join(", ", [assemble("profit ", signed(record.pnl)), factor])
        blocks += [BLANK, *record_chart(record, each, labelled(kind, record.summary, money))]
    return blocks[1:] or [(f"{detail.strategy.id} has no closed paper or live trades.", "$muted")]


def timeline_section(detail: StrategyDetail, now: datetime) -> list[Block]:
    """Newest first."""

    def entry(event: TimelineEvent) -> Block:
        when = day_text(event.created_at, now) if event.created_at else ""
        by = (f"  {actor_text(event.actor)}{', forced' if event.forced else ''}", "$muted")
        if not event.moved:
            return labelled(when, assemble(event.reason, by), indent=12)
        origin = assemble(_stage(event.from_stage), " → ") if event.from_stage else ""
        return labelled(when, assemble(origin, _stage(event.to_stage), by), event.reason or None, indent=12)

    return [entry(event) for event in reversed(detail.timeline)] or [("Nothing is recorded yet.", "$muted")]


def runs_section(detail: StrategyDetail, keymap: Keymap) -> list[Block]:
    if not detail.runs:
        edit, bring = keymap.label("edit"), keymap.label("import")
        return [f"No run is attached yet. Press {edit} to choose its runs, or {bring} to import some."]
    rows = [
        [
            link(str(run.run_id), Jump("runs", run.run_id)),
            run.role.value,
            number(run.trades, 0),
            number(run.sharpe),
            percent(run.max_drawdown, 1),
            signed(run.total_return, 1, as_percent=True),
        ]
        for run in detail.runs[:_MOST_RUNS]
    ]
    more = len(detail.runs) - len(rows)
    return [
        table([">run", "role", ">trades", ">sharpe", ">drawdown", ">return"], rows),
        (f"{more:,} more", "$muted") if more else None,
    ]


def _stage(stage: Stage) -> Part:
    return (stage.label, _STAGE_STYLES.get(stage, "$muted"))
