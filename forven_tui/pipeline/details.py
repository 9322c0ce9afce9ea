"""One strategy in full: its gates, its story, its skills and its trades."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from forven_tui.core.stages import Stage
from forven_tui.core.store import Store
from forven_tui.gates.settings import GatesSettings
from forven_tui.pipeline.gate_inputs import GateInputs
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.skills.service import Skills
from forven_tui.strategies.gate_results import gates_from
from forven_tui.strategies.records import CitedSkill, Strategy, StrategyDetail
from forven_tui.strategies.store import forven_gates, timeline
from forven_tui.trades.rules import TradeKind
from forven_tui.trades.service import Trades


@dataclass(frozen=True)
class Details(ABC):
    _store: Store
    _skills: Skills

    def of(self, strategy: Strategy) -> StrategyDetail:
        detail = StrategyDetail(
            strategy=strategy,
            gates=(),
            gates_title="",
            timeline=tuple(timeline(self._store.source, strategy.id)),
            skills=self.cited(strategy),
        )
        return self._with_gates(detail)

    def cited(self, strategy: Strategy) -> tuple[CitedSkill, ...]:
        names = strategy.cited_skills
        known = {name: skill.confidence for name, skill in self._skills.skills(names).items()}
        return tuple(CitedSkill(name=name, confidence=known.get(name)) for name in names)

    @abstractmethod
    def _with_gates(self, detail: StrategyDetail) -> StrategyDetail: ...


@dataclass(frozen=True)
class ForvenDetails(Details):
    """With the verdicts that Forven recorded."""

    _trades: Trades

    def _with_gates(self, detail: StrategyDetail) -> StrategyDetail:
        strategy_id = detail.strategy.id
        records = self._trades.records([strategy_id])
        return replace(
            detail,
            gates=tuple(forven_gates(self._store.source, strategy_id)),
            gates_title="Forven's figures and recorded verdicts",
            paper=records.get((strategy_id, TradeKind.PAPER)),
            live=records.get((strategy_id, TradeKind.LIVE)),
        )


@dataclass(frozen=True)
class OwnDetails(Details):
    """With our gates, judged on today's evidence."""

    _gates: GatesSettings
    _rules: BrainSettings
    _inputs: GateInputs

    def _with_gates(self, detail: StrategyDetail) -> StrategyDetail:
        stage, rules = detail.strategy.stage, self._gates
        evidence = self._inputs.one(detail.strategy).evidence
        watched = evidence.watched(self._rules.dethrone_drawdown)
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
