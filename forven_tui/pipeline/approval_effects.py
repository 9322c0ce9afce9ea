"""What the operator's decision on an approval does to the pipeline. It runs in the deciding transaction."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.approvals.rules import Approval, ApprovalType, Decision, Verdict, check_go_live
from forven_tui.approvals.store import set_evidence_key
from forven_tui.core.errors import ConflictError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.decisions.store import settle_decision, settle_request
from forven_tui.gates.assessment import ModuleState
from forven_tui.pipeline.briefs import revision_task
from forven_tui.pipeline.ledger import Ledger
from forven_tui.pipeline.modules import ImportResult
from forven_tui.pipeline.moves import HALTED, Transition, move
from forven_tui.pipeline.policy import AskToDethrone, Case, End
from forven_tui.strategies.gate_results import Gate, blocking
from forven_tui.strategies.timeline import add_event
from forven_tui.strategies.writer import update_strategy
from forven_tui.tasks.assignments import close_task, queue_task
from forven_tui.tasks.rules import Clearance, TaskStatus, display_id
from forven_tui.tasks.writer import update_task

if TYPE_CHECKING:
    from forven_tui.core.store import Transaction
    from forven_tui.lab.lab import Lab


def import_for(lab: Lab, approval: Approval) -> ImportResult | None:
    """The slow part of a promotion. It runs only the code that was asked about, and only if the gates pass."""
    case = _case(lab, approval)
    _passed_gates(lab, case)
    if (module := case.module_to_run) is None:
        return None
    if not is_code_as_asked(case, approval):
        again = "To be asked about it as it is now: forven-tui brain run"
        raise ConflictError(f"{module.path} changed after this was asked, so it was not run. {again}")
    return lab.strategies.cases.modules.try_import(module.path, module.sha256)


def is_code_as_asked(case: Case, approval: Approval) -> bool:
    return case.evidence.has_code_of(case.standing[approval.approval_type, approval.requested_status].evidence_key)


class Applying:
    def __init__(self, lab: Lab, tx: Transaction, approval: Approval, decision: Decision, actor: Actor) -> None:
        self._lab = lab
        self._tx = tx
        self._approval = approval
        self._decision = decision
        self._actor = actor

    def apply(self, imported: ImportResult | None) -> str:
        """Say what it did. Raising takes the decision back."""
        approval, verdict = self._approval, self._decision.verdict
        refused = verdict in (Verdict.DENY, Verdict.REVISE)
        # An approved promotion is judged later, by what becomes of the strategy.
        if refused or approval.approval_type != ApprovalType.PROMOTION:
            settle_request(self._tx, approval.id, FAILURE if refused else SUCCESS)
        effects = []
        if approval.approval_type == ApprovalType.TASK:
            effects.append(self._clear_task())
        elif approval.moves_strategy:
            if refused:
                effects.append(self._note_refusal())
            else:
                promotes = approval.approval_type == ApprovalType.PROMOTION
                effects.append(self._promote(imported) if promotes else self._dethrone())
            self._lab.strategies.reassess([approval.target_id or ""])
        if verdict is Verdict.REVISE:
            task = revision_task(approval, self._decision.note)
            task_id = queue_task(self._lab, self._tx, task, self._actor)
            effects.append(f"Your note is now task {display_id(task_id)}, for the {task.role}.")
        return " ".join(effects)

    def _promote(self, imported: ImportResult | None) -> str:
        case = _case(self._lab, self._approval)
        target, gates = _passed_gates(self._lab, case)
        if target is not self._approval.target_stage:
            raise ConflictError(f"{case.strategy.id} is in {case.strategy.stage.label}, which leads to {target.label}.")
        if case.evidence.module.state is ModuleState.COMPILES:
            if imported is None or imported.digest != case.evidence.module.digest:
                raise ConflictError(f"The module of {case.strategy.id} changed while it was checked. Try again.")
            if imported.problem:
                raise ConflictError(f"The module of {case.strategy.id} does not import: {imported.problem}")
        ceiling = check_go_live(self._decision.confirm, self._decision.ceiling_usd) if target is Stage.LIVE else None
        reason = self._with_note(f"Passed all {len(gates)} gates into {target.label}; approval {self._approval.id}")
        transition = Transition(to=target, actor=self._actor, reason=reason, gates=gates, ceiling_usd=ceiling)
        move(self._lab, self._tx, case.strategy, transition)
        if ceiling:
            return f"{case.strategy.id} is live, with a ceiling of {ceiling:,.2f} USD."
        return f"{case.strategy.id} moved to {target.label}."

    def _dethrone(self) -> str:
        case = _case(self._lab, self._approval)
        breach = case.evidence.breach(self._lab.settings.brain.dethrone_drawdown)
        if breach is None:
            raise ConflictError(f"The drawdown of {case.strategy.id} is no longer over the limit. Deny the request.")
        ledger = Ledger(self._lab, self._tx, lambda: (f"approval-{self._approval.id}", None))
        ledger.end(case.strategy, End(Stage.ARCHIVED, breach, (breach,)), self._actor)
        ledger.write_lessons()
        return f"{case.strategy.id} was archived."

    def _note_refusal(self) -> str:
        approval = self._approval
        strategy = self._lab.strategies.get(approval.target_id or "")
        reason = self._with_note(f"Approval {approval.id} was {self._decision.verdict.past}")
        add_event(self._tx, strategy.id, strategy.stage, strategy.stage, self._actor, reason, {})
        update_strategy(self._tx, strategy.id)
        # The operator was shown today's evidence, which may be more than the request was made on.
        evidence = self._lab.strategies.cases.one(strategy).evidence
        if approval.approval_type == ApprovalType.PROMOTION:
            set_evidence_key(self._tx, approval.id, evidence.key())
        elif breaches := evidence.breaches(self._lab.settings.brain.dethrone_drawdown):
            set_evidence_key(self._tx, approval.id, AskToDethrone(breaches).evidence_key)
        return f"{strategy.id} stays in {strategy.stage.label}; it is asked again only on new evidence."

    def _clear_task(self) -> str:
        task = self._lab.tasks.get(self._approval.target_id or "")
        verdict = self._decision.verdict
        if verdict in (Verdict.DENY, Verdict.REVISE):
            update_task(self._tx, task.id, clearance=Clearance.DENIED.value)
            settle_decision(self._tx, task.decision_id, FAILURE)
            return f"{task.display_id} cannot start until it is resubmitted."
        if task.status != TaskStatus.PENDING:
            raise ConflictError(f"{task.display_id} is {task.status} already.")
        update_task(self._tx, task.id, clearance=Clearance.APPROVED.value)
        if verdict is Verdict.COMPLETE:
            close_task(self._lab, self._tx, task, TaskStatus.DONE, self._decision.note or "Done by hand.")
            return f"{task.display_id} is done."
        return f"{task.display_id} can now be claimed by the {task.role}."

    def _with_note(self, reason: str) -> str:
        return f"{reason}: {self._decision.note}" if self._decision.note else reason


def _case(lab: Lab, approval: Approval) -> Case:
    strategy = lab.strategies.get(approval.target_id or "")
    if not strategy.stage.is_active or approval.from_stage not in (None, strategy.stage):
        raise ConflictError(f"{strategy.id} has moved to {strategy.stage.label} since this was asked.")
    return lab.strategies.cases.one(strategy)


def _passed_gates(lab: Lab, case: Case) -> tuple[Stage, list[Gate]]:
    """The next stage and its gates, if nothing holds the strategy back."""
    strategy, settings = case.strategy, lab.settings
    if (target := strategy.stage.following) is None:
        raise ConflictError(f"{strategy.id} is live already.")
    if case.halted:
        raise ConflictError(HALTED)
    gates = case.evidence.gates_into(target, settings.gates)
    breach = case.evidence.breach(settings.brain.dethrone_drawdown) if strategy.stage.is_trading else None
    if held := blocking(gates) or breach:
        raise ConflictError(f"{strategy.id} no longer passes its gates ({held.summary}).")
    return target, gates
