"""One strategy in full: its gates, its story, its skills and its trades."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.core.stages import Stage
from forven_tui.strategies.forven_records import forven_gates
from forven_tui.strategies.gate_results import gates_from
from forven_tui.strategies.records import CitedSkill, Strategy, StrategyDetail
from forven_tui.strategies.timeline import timeline
from forven_tui.trades.rules import TradeKind

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def detail_of(lab: Lab, strategy: Strategy) -> StrategyDetail:
    detail = StrategyDetail(
        strategy=strategy,
        gates=(),
        gates_title="",
        timeline=tuple(timeline(lab.store.source, strategy.id)),
        skills=cited(lab, strategy),
    )
    return _with_forvens_verdicts(lab, detail) if lab.attached else _with_our_gates(lab, detail)


def cited(lab: Lab, strategy: Strategy) -> tuple[CitedSkill, ...]:
    names = strategy.cited_skills
    known = {name: skill.confidence for name, skill in lab.skills.skills(names).items()}
    return tuple(CitedSkill(name=name, confidence=known.get(name)) for name in names)


def _with_forvens_verdicts(lab: Lab, detail: StrategyDetail) -> StrategyDetail:
    strategy_id = detail.strategy.id
    records = lab.trades.records([strategy_id])
    return replace(
        detail,
        gates=tuple(forven_gates(lab.store.source, strategy_id)),
        gates_title="Forven's figures and recorded verdicts",
        paper=records.get((strategy_id, TradeKind.PAPER)),
        live=records.get((strategy_id, TradeKind.LIVE)),
    )


def _with_our_gates(lab: Lab, detail: StrategyDetail) -> StrategyDetail:
    stage, rules = detail.strategy.stage, lab.settings.gates
    evidence = lab.strategies.cases.one(detail.strategy).evidence
    watched = evidence.watched(lab.settings.brain.dethrone_drawdown)
    ends = (gates_from(event.details.get("gates")) for event in reversed(detail.timeline) if event.moved)
    if stage.following:
        title, gates = f"To enter {stage.following.label}", evidence.gates_into(stage.following, rules)
        if stage.is_trading and evidence.live:
            gates.append(watched[0])
    elif stage is Stage.LIVE:
        title, gates = "To stay live", watched
    elif ending := next(ends, ()):
        title, gates = f"When it was {stage.label}", list(ending)
    else:
        title, gates = f"On today's evidence; {stage.label} by hand", evidence.backtest_gates(rules)
    return replace(
        detail,
        gates=tuple(gates),
        gates_title=title,
        earlier_gates=tuple(evidence.backtest_gates(rules)) if stage.is_trading else (),
        runs=tuple(evidence.runs),
        paper=evidence.paper,
        live=evidence.live,
        edge=evidence.edge() if stage.is_trading else None,
    )
