"""The sections of a strategy's detail."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from forven_tui.core.permissions import actor_text
from forven_tui.core.stages import UNTESTABLE, Stage
from forven_tui.core.times import day_text
from forven_tui.ui.commands import Jump
from forven_tui.ui.content import BLANK, DOT, Part, assemble, join, link
from forven_tui.ui.figures import number, percent, signed
from forven_tui.ui.layout import Block, flow, labelled, paragraph, table
from forven_tui.ui.panes.strategy_blocks import (
    cited_skills,
    equity_curve,
    gate_table,
    trading_background,
    trading_records,
)

if TYPE_CHECKING:
    from forven_tui.pipeline.approval_evidence import SkillStanding
    from forven_tui.strategies.records import Strategy, StrategyDetail, TimelineEvent
    from forven_tui.ui.lists import Room

_STAGE_STYLES = {Stage.LIVE: "bold $gain", Stage.PAPER: "$gain", Stage.GAUNTLET: "$secondary", Stage.QUICK_SCREEN: ""}
_SHORT_LABELS = {Stage.RESEARCH_ONLY: "research", Stage.BACKTEST_FAILED: "test failed"}
_MOST_RUNS = 200
#: The lines of a Trades section that are not its curve.
_AROUND_A_CURVE = 4


def stage_cell(strategy: Strategy) -> Part:
    short = "untestable" if strategy.untestable else _SHORT_LABELS.get(strategy.stage)
    return (short, "$muted") if short else _stage(strategy.stage)


def holdup(strategy: Strategy) -> str:
    """What keeps it from the next stage, or what ended it."""
    why = strategy.status_reason if strategy.untestable else strategy.blocker or strategy.status_reason
    return why.removeprefix(UNTESTABLE)


def gates_section(detail: StrategyDetail, skills: Sequence[SkillStanding], now: datetime) -> list[Block]:
    strategy = detail.strategy
    since = strategy.stage_changed_at or strategy.created_at
    state = assemble(stage_cell(strategy), (f" since {day_text(since, now)}" if since else "", "$muted"))
    ceiling = strategy.ceiling_usd and f"ceiling {strategy.ceiling_usd:,.2f} USD"
    market = " ".join(filter(None, (strategy.symbol, strategy.timeframe)))
    why = holdup(strategy)
    return [
        flow(DOT, [state, ceiling or None, strategy.family, market]),
        labelled("Held by" if strategy.stage.is_active else "Ended by", paragraph(why, limit=3)) if why else None,
        BLANK,
        *gate_table(detail.gates_title, detail.gates),
        BLANK,
        labelled("Verdict", detail.edge.summary) if detail.edge else None,
        *(labelled(kind, record.summary) for kind, record in trading_records(detail)),
        cited_skills("Cites", skills),
        labelled("Module", strategy.module) if strategy.module else None,
        None
        if strategy.robustness is None
        else labelled("Score", assemble(percent(strategy.robustness), " robustness")),
        *trading_background(detail),
    ]


def trades_section(detail: StrategyDetail, room: Room) -> list[Block]:
    records = trading_records(detail)
    height = max(4, min(16, room.height // max(1, len(records)) - _AROUND_A_CURVE))
    blocks: list[Block] = []
    for kind, record in records:
        factor = (
            "no losses"
            if record.profit_factor == math.inf
            else assemble("profit factor ", number(record.profit_factor))
        )
        money = join(", ", [assemble("profit ", signed(record.pnl)), factor])
        blocks += [BLANK, labelled(kind, record.summary, money), equity_curve(record, height)]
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


def runs_section(detail: StrategyDetail) -> list[Block]:
    if not detail.runs:
        return [
            "No run is attached yet.",
            BLANK,
            (f"forven-tui ingest RESULT --for {detail.strategy.id}", "$secondary"),
        ]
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
