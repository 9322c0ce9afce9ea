"""Gathering the evidence for a decision. A part that cannot be read costs that part, and says so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from forven_tui.approvals.rules import Approval, ApprovalType
from forven_tui.core.errors import LabError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.values import as_int, as_object
from forven_tui.decisions.records import BrainDecision
from forven_tui.gates.trading import dethrone_gate
from forven_tui.pipeline.approval_effects import is_code_as_asked
from forven_tui.pipeline.approval_evidence import ApprovalEvidence, LaterTrades, Supply, never_applied
from forven_tui.pipeline.policy import ModuleToRun
from forven_tui.skills.proposals import SkillProposal, Wording, only_changes
from forven_tui.strategies.edge import Edge
from forven_tui.strategies.gate_results import Gate, Result, blocking
from forven_tui.strategies.records import StrategyDetail
from forven_tui.trades.rules import TradeKind

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.pipeline.family_records import Families

T = TypeVar("T")

_MOST_DECISIONS = 10


class Gathering:
    def __init__(self, lab: Lab, approval: Approval, families: Families) -> None:
        self._lab = lab
        self._families = families
        self._approval = approval
        self._warnings: list[str] = []

    def evidence(self) -> ApprovalEvidence:
        lab, approval = self._lab, self._approval
        if approval.is_open and approval.error:
            self._warn(f"The last attempt to decide it failed. {approval.error}")
        if approval.is_overdue(lab.clock()):
            self._warn("It is past its deadline, so its evidence may be out of date.")
        parts: dict[str, Any] = {}
        if approval.target_type == "strategy":
            parts = self._strategy()
        elif approval.approval_type == ApprovalType.TASK:
            parts = {"task": self._tried("The task", lambda: lab.tasks.get(approval.target_id or ""))}
        elif approval.approval_type == ApprovalType.SKILL_UPDATE:
            parts = self._proposal()
        others = lab.approvals.about(approval.target_type, approval.target_id)
        return ApprovalEvidence(
            approval=approval,
            attached=lab.attached,
            earlier=tuple(each for each in others if each.id != approval.id),
            decisions=self._tried("The brain's reasoning", self._decisions) or (),
            warnings=tuple(self._warnings),
            **parts,
        )

    def _strategy(self) -> dict[str, Any]:
        lab, approval = self._lab, self._approval
        detail = self._tried("The strategy", lambda: lab.strategies.detail(approval.target_id or ""))
        if detail is None:
            return {}
        strategy = detail.strategy
        parts: dict[str, Any] = {"strategy": detail, "skills": lab.approvals.with_records(detail.skills)}
        parts["family"] = self._tried("Its family's record", lambda: self._families.describe(strategy.family))
        if not lab.attached:
            edge = self._edge(detail)
            parts |= {"edge": edge, "supplied": self._supplied(detail, edge)}
        if not approval.is_open:
            if never_applied(approval, detail):
                self._warn(f"It was approved, but {strategy.id} never left {strategy.stage.label}.")
            return parts
        if approval.from_stage not in (None, strategy.stage):
            self._warn(f"{strategy.id} has moved to {strategy.stage.label} since this was requested.")
            return parts
        if approval.approval_type == ApprovalType.PROMOTION:
            self._check_promotion(detail)
            parts["module"] = None if lab.attached else self._module(detail)
        later = self._tried("Its trades", lambda: self._later_trades(detail))
        return parts | {"later_trades": later, **self._gates(detail)}

    def _edge(self, detail: StrategyDetail) -> Edge | None:
        if self._approval.is_open:
            return detail.edge or self._lab.strategies.cases.edge(detail.strategy, detail.runs)
        asked_on = as_object(self._approval.payload.get("edge"))
        return Edge(**asked_on) if asked_on else None

    def _supplied(self, detail: StrategyDetail, edge: Edge | None) -> tuple[Supply, ...]:
        counts = Counter(("run", by) for by in {run.run_id: run.supplied_by for run in detail.runs}.values())
        counts.update((f"{each.kind} trade", each.imported_by) for each in self._lab.trades.closed(detail.strategy.id))
        if edge and edge.agents_other_runs:
            counts["unattached run", Actor.AGENT] = edge.agents_other_runs
        return tuple(Supply(*key, number) for key, number in counts.items())

    def _module(self, detail: StrategyDetail) -> ModuleToRun | None:
        case = self._lab.strategies.cases.one(detail.strategy)
        if case.module_to_run and not is_code_as_asked(case, self._approval):
            self._warn("Its module changed after this was asked, so approving would be refused.")
        return case.module_to_run

    def _gates(self, detail: StrategyDetail) -> dict[str, Any]:
        if self._lab.attached or self._approval.approval_type != ApprovalType.DETHRONE:
            return {"gates": detail.gates, "gates_title": detail.gates_title}
        limit = self._lab.settings.brain.dethrone_drawdown
        records = (("live", detail.live), ("paper", detail.paper))
        watched: list[Gate] = [dethrone_gate(kind, record, limit) for kind, record in records if record]
        return {"gates": tuple(watched), "gates_title": "To keep trading"}

    def _check_promotion(self, detail: StrategyDetail) -> None:
        risk = self._tried("The kill switch", self._lab.risk.state)
        if risk and risk.kill_switch_active:
            refused = "" if self._lab.attached else ", so no promotion can be applied until it is reset"
            self._warn(f"The kill switch is tripped{refused}.")
        elif risk and risk.doubt:
            self._warn(risk.doubt)
        failed = next((gate for gate in detail.gates if gate.result is Result.FAIL), None)
        if failed and self._lab.attached:
            self._warn(f"Forven recorded a failure ({failed.label}). If its gates refuse, the approval is used up.")
        elif not self._lab.attached and not all(gate.passed for gate in detail.gates):
            self._warn("A gate no longer passes, so approving would be refused.")
        if unmet := blocking(detail.earlier_gates):
            self._warn(f"On today's evidence it would not reach paper ({unmet.summary}).")

    def _later_trades(self, detail: StrategyDetail) -> LaterTrades | None:
        approval, stage = self._approval, detail.strategy.stage
        if not stage.is_trading or approval.created_at is None:
            return None
        forward = as_object(as_object(approval.payload.get("strategy_snapshot")).get("forward"))
        closed, wins = as_int(forward.get("closed_trades")), as_int(forward.get("wins"))
        if not self._lab.attached and stage is Stage.PAPER and detail.paper and closed is not None and wins is not None:
            # Ours arrive by import, so a trade that closed long ago may still be news.
            later = LaterTrades(detail.paper.closed - closed, detail.paper.wins - wins)
            return later if 0 <= later.wins <= later.closed else None
        trades = self._lab.trades.closed(detail.strategy.id, TradeKind.LIVE if stage is Stage.LIVE else TradeKind.PAPER)
        results = [trade.won for trade in trades if trade.closed_at and trade.closed_at > approval.created_at]
        return LaterTrades(len(results), sum(results))

    def _proposal(self) -> dict[str, Any]:
        approval = self._approval
        proposal = SkillProposal.from_payload(approval.payload, approval.target_id)
        parts: dict[str, Any] = {"diff": only_changes(proposal.diff_from(Wording("", (), ())))}
        detail = self._tried("The skill", lambda: self._lab.skills.detail(proposal.skill_name))
        if detail is None or (skill := detail.skill) is None or detail.row.archived:
            if detail is not None and approval.is_open:
                self._warn(f"{proposal.skill_name} cannot be reworded: {detail.row.problem or 'it is archived.'}")
            return parts
        parts["skills"] = self._lab.approvals.with_records([skill])
        if not approval.is_open:
            return parts
        if proposal.current_version not in (None, skill.version):
            self._warn(
                f"It was proposed for version {proposal.current_version}, and the skill is now at version "
                f"{skill.version}. The diff is against the newer text."
            )
        if self._lab.attached and (changes := as_object(approval.payload.get("metadata_updates"))):
            self._warn(f"It also sets metadata: {', '.join(f'{key} = {value}' for key, value in changes.items())}.")
        return parts | {"diff": proposal.diff_from(Wording.of(skill))}

    def _decisions(self) -> tuple[BrainDecision, ...]:
        """Those that the request cites, else the latest about its strategy."""
        approval = self._approval
        cited = SkillProposal.from_payload(approval.payload, None).evidence_decisions[:_MOST_DECISIONS]
        if cited:
            wanted = f"id:{','.join(map(str, cited))}"
        elif approval.target_type == "strategy" and (approval.target_id or "").isalnum():
            wanted = f"strategy:{approval.target_id}"
        else:
            return ()
        return tuple(self._lab.brain.decisions.rows(Query(wanted), _MOST_DECISIONS))

    def _tried(self, what: str, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except LabError as error:
            self._warn(f"{what} is UNKNOWN. {error}")
            return None

    def _warn(self, text: str) -> None:
        self._warnings.append(text)
