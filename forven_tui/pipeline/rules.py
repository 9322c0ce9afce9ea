"""What the brain does about one strategy, as a pure function of the facts.

No step here leads into `live_graduated`: the most the brain can do is ask.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from forven_tui.approvals.rules import Approval, ApprovalType, PastRequest
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.gates.rules import LOADS, Evidence, ModuleState, figures_of
from forven_tui.gates.settings import GatesSettings
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.strategies.gate_records import Gate, Result, blocking, gates_from
from forven_tui.strategies.records import Figures, Strategy, StrategyDetail
from forven_tui.tasks.rules import EvidenceTask, TaskStatus

#: The type of a request about a strategy, and the stage that it asks for.
RequestKind = tuple[str, str | None]


@dataclass(frozen=True, slots=True)
class Promote:
    to: Stage
    gates: tuple[Gate, ...]


@dataclass(frozen=True, slots=True)
class End:
    to: Stage
    failed: Gate
    gates: tuple[Gate, ...]

    @property
    def untestable(self) -> bool:
        """Broken code says nothing about the idea, nor about the skills behind it."""
        return self.failed.name == LOADS


@dataclass(frozen=True, slots=True)
class AskForEvidence:
    task_type: str
    gates: tuple[Gate, ...]


@dataclass(frozen=True, slots=True)
class EvidenceArrived:
    task_id: int


@dataclass(frozen=True, slots=True)
class AskToPromote:
    to: Stage
    gates: tuple[Gate, ...]
    #: Why it was not promoted automatically.
    import_error: str = ""


@dataclass(frozen=True, slots=True)
class AskToDethrone:
    #: Real money first.
    breaches: tuple[Gate, ...]

    @property
    def breach(self) -> Gate:
        return self.breaches[0]

    @property
    def evidence_key(self) -> str:
        return " ".join(f"{gate.name}:{gate.value:.4f}" for gate in self.breaches)

    def deepens(self, evidence_key: str) -> bool:
        """Only a deeper drawdown of either kind is news: the deepest so far stays on the record for good."""
        before = {name: float(depth) for name, _, depth in (each.partition(":") for each in evidence_key.split())}
        return any(round(gate.value or 0, 4) > before.get(gate.name, -1) for gate in self.breaches)


@dataclass(frozen=True, slots=True)
class TryImport:
    """The module must be imported, outside any transaction, before the plan can go on."""


Step = Promote | End | AskForEvidence | EvidenceArrived | AskToPromote | AskToDethrone | TryImport


class ModuleToRun(NamedTuple):
    path: str
    sha256: str
    named_by: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class StrategyFacts:
    """One strategy, with all that bears on what happens to it next."""

    strategy: Strategy
    evidence: Evidence
    #: What has been asked for already, during this stay in its stage.
    tasks: Sequence[EvidenceTask] = ()
    standing: Mapping[RequestKind, PastRequest] = field(default_factory=dict)
    halted: bool = False
    #: "" if its module as it is now imports, the cause if not, None if that was not tried.
    import_error: str | None = None

    @property
    def module_to_run(self) -> ModuleToRun | None:
        """The file that a promotion imports."""
        module = self.evidence.module
        is_python = module.state is ModuleState.COMPILES
        return ModuleToRun(module.path, module.digest, self.strategy.module_by) if is_python else None

    def has_code_as_asked(self, approval: Approval) -> bool:
        return self.evidence.has_code_of(self.standing[approval.approval_type, approval.requested_status].evidence_key)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    steps: tuple[Step, ...] = ()
    figures: Figures = field(default_factory=Figures)
    #: What holds the strategy once the steps are taken.
    blocking_gate: str | None = None
    blocker: str = ""

    def changes(self, strategy: Strategy) -> bool:
        shown = Figures(
            sharpe=strategy.sharpe,
            max_drawdown=strategy.max_drawdown,
            trades=strategy.trades,
            robustness=strategy.robustness,
        )
        before = (shown, strategy.blocking_gate, strategy.blocker)
        return bool(self.steps) or before != (self.figures, self.blocking_gate, self.blocker)


def plan_for(facts: StrategyFacts, rules: GatesSettings, brain: BrainSettings) -> Plan:
    """Every step that takes an active strategy as far as it can go."""
    planner = _Planner(facts, rules, brain)
    gate, blocker = planner.advance(facts.strategy.stage)
    return Plan(
        steps=tuple(planner.steps),
        figures=figures_of(facts.evidence.backtest_gates(rules)),
        blocking_gate=gate.name if gate else None,
        blocker=blocker,
    )


def as_it_stands(facts: StrategyFacts, rules: GatesSettings, brain: BrainSettings) -> Plan:
    """What holds an active strategy before any cycle has acted on it."""
    plan = plan_for(facts, rules, brain)
    for step in plan.steps:
        if isinstance(step, Promote | AskToPromote | TryImport):
            return Plan(figures=plan.figures, blocker="passes its gates; waits for the next cycle")
    return replace(plan, steps=())


def with_gates(
    detail: StrategyDetail, evidence: Evidence, rules: GatesSettings, brain: BrainSettings
) -> StrategyDetail:
    """With the gates that matter at its stage, judged on today's evidence."""
    stage = detail.strategy.stage
    watched = evidence.watched(brain.dethrone_drawdown)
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


class _Planner:
    def __init__(self, facts: StrategyFacts, rules: GatesSettings, brain: BrainSettings) -> None:
        self.facts = facts
        self.rules = rules
        self.brain = brain
        self.tasks = facts.tasks
        self.steps: list[Step] = []

    def advance(self, stage: Stage) -> tuple[Gate | None, str]:
        """Plan from `stage` on. Returns the gate that holds the strategy in the end, and why."""
        if stage.is_trading and (breaches := self.facts.evidence.breaches(self.brain.dethrone_drawdown)):
            self._ask_to_dethrone(breaches)
            return breaches[0], breaches[0].summary
        if (target := stage.following) is None:
            watch, _ = self.facts.evidence.watched(self.brain.dethrone_drawdown)
            is_blind = self.facts.evidence.live is not None and watch.result is Result.MISSING
            return (watch, watch.summary) if is_blind else (None, "")
        gates = tuple(self.facts.evidence.gates_into(target, self.rules))
        held = blocking(gates)
        if held and held.result is Result.FAIL and not stage.is_trading:
            end = Stage.REJECTED if stage is Stage.QUICK_SCREEN else Stage.ARCHIVED
            self.steps.append(End(end, held, gates))
            return held, held.summary
        self._keep_tasks_in_step(gates)
        if held:
            return held, held.summary
        if self.facts.halted:
            return None, "the kill switch is tripped"
        if target is Stage.GAUNTLET:
            return self._promote(target, gates)
        return self._seek_approval(target, gates)

    def _promote(self, target: Stage, gates: tuple[Gate, ...]) -> tuple[Gate | None, str]:
        self.steps.append(Promote(target, gates))
        self.tasks = ()
        return self.advance(target)

    def _seek_approval(self, target: Stage, gates: tuple[Gate, ...]) -> tuple[Gate | None, str]:
        facts = self.facts
        waiting = f"waits for approval to go {'live' if target is Stage.LIVE else 'to paper'}"
        asked = facts.standing.get((ApprovalType.PROMOTION, target))
        blocked = asked is not None and asked.blocks(facts.evidence.adds_to)
        if asked and blocked and not asked.is_open:
            return None, f"approval {asked.id} was refused; it is asked again on new evidence"
        if asked and asked.is_open and not facts.evidence.has_code_of(asked.evidence_key):
            blocked = False
        import_error, module = "", facts.module_to_run
        # No setting lets an agent's code run unasked.
        is_agents = module is not None and module.named_by == Actor.AGENT
        if target is Stage.PAPER and self.brain.auto_approve_promotions and not is_agents:
            if module:
                if facts.import_error is None:
                    self.steps.append(TryImport())
                    return None, facts.strategy.blocker
                import_error = facts.import_error
            if not import_error:
                return self._promote(target, gates)
            waiting = f"its module does not import: {import_error}"
        if not blocked:
            self.steps.append(AskToPromote(target, gates, import_error))
        return None, waiting

    def _ask_to_dethrone(self, breaches: tuple[Gate, ...]) -> None:
        step = AskToDethrone(breaches)
        asked = self.facts.standing.get((ApprovalType.DETHRONE, Stage.ARCHIVED))
        if asked is None or not asked.blocks(step.deepens):
            self.steps.append(step)

    def _keep_tasks_in_step(self, gates: Sequence[Gate]) -> None:
        lacking: dict[str, list[Gate]] = {}
        for gate in gates:
            if gate.needs:
                lacking.setdefault(gate.needs, []).append(gate)
        self.steps += [
            EvidenceArrived(task.id)
            for task in self.tasks
            if task.type not in lacking and task.status == TaskStatus.PENDING
        ]
        asked = {task.type for task in self.tasks}
        self.steps += [
            AskForEvidence(task_type, tuple(held)) for task_type, held in lacking.items() if task_type not in asked
        ]
