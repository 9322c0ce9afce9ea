"""Reads the evidence for an approval from the services. A part that cannot be read becomes a warning."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from forven_tui.approvals.rules import Approval, ApprovalType
from forven_tui.core.errors import LabError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.values import as_int, as_object
from forven_tui.decisions.records import BrainDecision
from forven_tui.decisions.store import DecisionStore
from forven_tui.diversity.rules import DiversityReport
from forven_tui.diversity.service import Diversity
from forven_tui.effectiveness.service import Effectiveness
from forven_tui.gates.rules import dethrone_gate
from forven_tui.pipeline.approval_evidence import ApprovalEvidence, LaterTrades, SkillStanding, Supply, never_applied
from forven_tui.pipeline.pipeline import Pipeline
from forven_tui.pipeline.rules import ModuleToRun
from forven_tui.pipeline.service import Strategies
from forven_tui.risk.store import risk_state
from forven_tui.skills.proposals import SkillProposal, Wording, only_changes
from forven_tui.skills.rules import Skill
from forven_tui.strategies.gate_records import Result, blocking
from forven_tui.strategies.records import CitedSkill, Edge, StrategyDetail
from forven_tui.strategies.wording import probation_warnings
from forven_tui.trades.rules import TradeKind

T = TypeVar("T")
#: Fields of `ApprovalEvidence`.
Parts = dict[str, Any]

_MOST_DECISIONS = 10
#: A diversity report that takes more processor time than this is kept for a while. No gate reads it.
_SLOW_SECONDS = 0.05
_KEPT_SECONDS = 60


class Gatherer(ABC):
    """What both modes show. Each method adds to `warnings` what the operator should be told."""

    _BY_FORVEN: ClassVar[bool]
    _TRIPPED: ClassVar[str]

    def __init__(
        self, pipeline: Pipeline, strategies: Strategies, effectiveness: Effectiveness, diversity: Diversity
    ) -> None:
        self._pipeline = pipeline
        self._store = pipeline.store
        self._strategies = strategies
        self._effectiveness = effectiveness
        self._diversity = diversity
        self._kept: tuple[float, DiversityReport] | None = None

    def gather(self, approval: Approval) -> ApprovalEvidence:
        warnings: list[str] = []
        if approval.is_open and approval.error:
            warnings.append(f"The last attempt to decide it failed. {approval.error}")
        if approval.is_overdue(self._store.clock()):
            warnings.append("It is past its deadline, so its evidence may be out of date.")
        parts: Parts = {}
        if approval.is_about_strategy:
            parts = self._strategy(approval, warnings)
        elif approval.approval_type == ApprovalType.TASK:
            parts = {"task": _tried("The task", lambda: self._pipeline.tasks.get(approval.target_id or ""), warnings)}
        elif approval.approval_type == ApprovalType.SKILL_UPDATE:
            parts = self._proposal(approval, warnings)
        elif approval.approval_type == ApprovalType.IDEA_DETHRONE:
            parts = {"idea": _tried("The idea", lambda: self._pipeline.approvals.idea(approval), warnings)}
        warnings += _tried("Its subject", lambda: self._pipeline.approvals.cautions(approval), warnings) or ()
        others = self._pipeline.approvals.about(approval.target_type, approval.target_id)
        return ApprovalEvidence(
            approval=approval,
            attached=self._BY_FORVEN,
            earlier=tuple(each for each in others if each.id != approval.id),
            decisions=_tried("The brain's reasoning", lambda: self._decisions(approval), warnings) or (),
            warnings=tuple(warnings),
            **parts,
        )

    def with_records(self, skills: Sequence[CitedSkill | Skill]) -> tuple[SkillStanding, ...]:
        try:
            records = self._effectiveness.for_skills([skill.name for skill in skills])
        except LabError:
            return tuple(SkillStanding(each.name, each.confidence, None) for each in skills)
        return tuple(SkillStanding(each.name, each.confidence, tuple(records.get(each.name, ()))) for each in skills)

    def _strategy(self, approval: Approval, warnings: list[str]) -> Parts:
        detail = _tried("The strategy", lambda: self._strategies.detail(approval.target_id or ""), warnings)
        if detail is None:
            return {}
        strategy = detail.strategy
        parts: Parts = {"strategy": detail, "skills": self.with_records(detail.skills)}
        parts["family"] = _tried("Its family's record", lambda: self._family(strategy.family), warnings)
        parts |= self._grounds(approval, detail, warnings)
        if not approval.is_open:
            if never_applied(approval, detail):
                warnings.append(f"It was approved, but {strategy.id} never left {strategy.stage.label}.")
            return parts
        if approval.from_stage not in (None, strategy.stage):
            warnings.append(f"{strategy.id} has moved to {strategy.stage_text} since this was requested.")
            return parts
        if approval.approval_type == ApprovalType.PROMOTION:
            self._check_promotion(detail, warnings)
            parts["module"] = self._module(approval, detail, warnings)
        warnings += probation_warnings(detail, goes_live=approval.goes_live)
        later = _tried("Its trades", lambda: self._later_trades(approval, detail), warnings)
        return parts | {"later_trades": later, **self._gates(approval, detail)}

    def _family(self, family: str) -> str:
        """How it has fared, without summing every paper trade again for each request that is looked at."""
        if (kept := self._kept) and time.monotonic() < kept[0]:
            return kept[1].describe(family)
        started = time.thread_time()
        report = self._diversity.report()
        if time.thread_time() - started > _SLOW_SECONDS:
            self._kept = time.monotonic() + _KEPT_SECONDS, report
        return report.describe(family)

    @abstractmethod
    def _grounds(self, approval: Approval, detail: StrategyDetail, warnings: list[str]) -> Parts:
        """The verdict on its edge, and who supplied its evidence."""

    def _module(self, approval: Approval, detail: StrategyDetail, warnings: list[str]) -> ModuleToRun | None:
        """The file that approving would run here."""
        return None

    def _gates(self, approval: Approval, detail: StrategyDetail) -> Parts:
        return {"gates": detail.gates, "gates_title": detail.gates_title}

    @abstractmethod
    def _gate_warning(self, detail: StrategyDetail) -> str | None: ...

    def _payload_warnings(self, proposal: Approval) -> list[str]:
        """What approving a rewording would do beyond its diff."""
        return []

    def _check_promotion(self, detail: StrategyDetail, warnings: list[str]) -> None:
        risk = _tried("The kill switch", lambda: risk_state(self._store), warnings)
        if risk and risk.kill_switch_active:
            warnings.append(self._TRIPPED)
        elif risk and risk.doubt:
            warnings.append(risk.doubt)
        if risk and risk.arming_trouble:
            warnings.append(risk.arming_trouble)
        if risk and risk.paused:
            warnings.append("Trading is paused, so it will make no entry until you resume.")
        if warning := self._gate_warning(detail):
            warnings.append(warning)
        if unmet := blocking(detail.earlier_gates):
            warnings.append(f"On today's evidence it would not reach paper ({unmet.summary}).")

    def _later_trades(self, approval: Approval, detail: StrategyDetail) -> LaterTrades | None:
        stage = detail.strategy.stage
        if not stage.is_trading or approval.created_at is None:
            return None
        trades = self._pipeline.trades.closed(
            detail.strategy.id, TradeKind.LIVE if stage is Stage.LIVE else TradeKind.PAPER
        )
        results = [trade.won for trade in trades if trade.closed_at and trade.closed_at > approval.created_at]
        return LaterTrades(len(results), sum(results))

    def _proposal(self, approval: Approval, warnings: list[str]) -> Parts:
        proposal = SkillProposal.from_payload(approval.payload, approval.target_id)
        parts: Parts = {"diff": only_changes(proposal.diff_from(Wording("", (), ())))}
        detail = _tried("The skill", lambda: self._pipeline.skills.detail(proposal.skill_name), warnings)
        if detail is None or (skill := detail.skill) is None or detail.row.archived:
            if detail is not None and approval.is_open:
                warnings.append(f"{proposal.skill_name} cannot be reworded: {detail.row.problem or 'it is archived.'}")
            return parts
        parts["skills"] = self.with_records([skill])
        if not approval.is_open:
            return parts
        if proposal.current_version not in (None, skill.version):
            warnings.append(
                f"It was proposed for version {proposal.current_version}, and the skill is now at version "
                f"{skill.version}. The diff is against the newer text."
            )
        warnings += self._payload_warnings(approval)
        return parts | {"diff": proposal.diff_from(Wording.of(skill))}

    def _decisions(self, approval: Approval) -> tuple[BrainDecision, ...]:
        """Those that the request cites, else the latest about its strategy."""
        cited = SkillProposal.from_payload(approval.payload, None).evidence_decisions[:_MOST_DECISIONS]
        if cited:
            wanted = f"id:{','.join(map(str, cited))}"
        elif approval.target_type == "strategy" and (approval.target_id or "").isalnum():
            wanted = f"strategy:{approval.target_id}"
        else:
            return ()
        return tuple(self._decision_listing.rows(Query(wanted), _MOST_DECISIONS))

    @cached_property
    def _decision_listing(self) -> Listing[BrainDecision]:
        return DecisionStore(self._store).listing


class ForvenGatherer(Gatherer):
    _BY_FORVEN = True
    _TRIPPED = "The kill switch is tripped."

    def __init__(
        self,
        pipeline: Pipeline,
        strategies: Strategies,
        effectiveness: Effectiveness,
        diversity: Diversity,
        edge_of: Callable[[str], Edge],
    ) -> None:
        super().__init__(pipeline, strategies, effectiveness, diversity)
        self._edge_of = edge_of

    def _grounds(self, approval: Approval, detail: StrategyDetail, warnings: list[str]) -> Parts:
        if not approval.is_open:
            return {}
        edge = _tried("Whether this is luck", lambda: self._edge_of(detail.strategy.id), warnings)
        if edge and approval.approval_type == ApprovalType.PROMOTION:
            # Paper is where luck is told from an edge, so only a bad sign speaks against going there.
            doubtful = edge.verdict != "holds" if approval.goes_live else edge.verdict in ("loses", "too_good")
            if doubtful or edge.forward == "below":
                warnings.append(f"The review does not back this move ({edge.label}).")
            warnings += edge.caveats
        return {"edge": edge}

    def _gate_warning(self, detail: StrategyDetail) -> str | None:
        if (explanation := detail.strategy.explanation) and explanation.promotable is False and explanation.reasons:
            return "Forven's gates would refuse it now, so approving is held back and the request stays open."
        if explanation and explanation.promotable:
            return None
        if failed := next((gate for gate in detail.gates if gate.result is Result.FAIL), None):
            return f"Forven recorded a failure ({failed.label}). If its gates refuse, the approval is used up."
        return None

    def _payload_warnings(self, proposal: Approval) -> list[str]:
        changes = ", ".join(
            f"{key} = {value}" for key, value in as_object(proposal.payload.get("metadata_updates")).items()
        )
        return [f"It also sets metadata: {changes}."] if changes else []


class OwnGatherer(Gatherer):
    _BY_FORVEN = False
    _TRIPPED = "The kill switch is tripped, so no promotion can be applied until it is reset."

    def _grounds(self, approval: Approval, detail: StrategyDetail, warnings: list[str]) -> Parts:
        edge = self._edge(approval, detail)
        counts = Counter(("run", by) for by in {run.run_id: run.supplied_by for run in detail.runs}.values())
        counts.update(
            (f"{each.kind} trade", each.imported_by) for each in self._pipeline.trades.closed(detail.strategy.id)
        )
        if edge and edge.agents_other_runs:
            counts["unattached run", Actor.AGENT] = edge.agents_other_runs
        return {"edge": edge, "supplied": tuple(Supply(*key, number) for key, number in counts.items())}

    def _edge(self, approval: Approval, detail: StrategyDetail) -> Edge | None:
        if approval.is_open:
            return detail.edge or self._pipeline.inputs.edge(detail.strategy, detail.runs)
        asked_on = as_object(approval.payload.get("edge"))
        return Edge(**asked_on) if asked_on else None

    def _module(self, approval: Approval, detail: StrategyDetail, warnings: list[str]) -> ModuleToRun | None:
        facts = self._pipeline.inputs.one(detail.strategy)
        if facts.module_to_run and not facts.has_code_as_asked(approval):
            warnings.append("Its module changed after this was asked, so approving would be refused.")
        return facts.module_to_run

    def _gates(self, approval: Approval, detail: StrategyDetail) -> Parts:
        if approval.approval_type != ApprovalType.DETHRONE:
            return super()._gates(approval, detail)
        limit = self._pipeline.rules.dethrone_drawdown
        records = (("live", detail.live), ("paper", detail.paper))
        watched = tuple(dethrone_gate(kind, record, limit) for kind, record in records if record)
        return {"gates": watched, "gates_title": "To keep trading"}

    def _gate_warning(self, detail: StrategyDetail) -> str | None:
        passes = all(gate.passed for gate in detail.gates)
        return None if passes else "A gate no longer passes, so approving would be refused."

    def _later_trades(self, approval: Approval, detail: StrategyDetail) -> LaterTrades | None:
        forward = as_object(as_object(approval.payload.get("strategy_snapshot")).get("forward"))
        closed, wins = as_int(forward.get("closed_trades")), as_int(forward.get("wins"))
        paper = detail.paper if detail.strategy.stage is Stage.PAPER and approval.created_at else None
        if not paper or closed is None or wins is None:
            return super()._later_trades(approval, detail)
        # Ours arrive by import, so a trade that closed long ago may still be news.
        later = LaterTrades(paper.closed - closed, paper.wins - wins)
        return later if 0 <= later.wins <= later.closed else None


def _tried(what: str, read: Callable[[], T], warnings: list[str]) -> T | None:
    try:
        return read()
    except LabError as error:
        warnings.append(f"{what} is UNKNOWN. {error}")
        return None
