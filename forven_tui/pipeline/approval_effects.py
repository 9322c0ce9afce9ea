"""What the operator's decision on an approval does to the pipeline. It runs in the deciding transaction."""

from dataclasses import dataclass

from forven_tui.approvals.deciding import Effect
from forven_tui.approvals.rules import Approval, ApprovalType, Decision, Verdict, check_go_live
from forven_tui.approvals.store import set_evidence_key
from forven_tui.core.errors import ConflictError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.store import Transaction
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.decisions.store import settle_decision, settle_request
from forven_tui.gates.assessment import ModuleState
from forven_tui.gates.settings import GatesSettings
from forven_tui.pipeline.briefs import revision_task
from forven_tui.pipeline.gate_inputs import GateInputs
from forven_tui.pipeline.ledger import NewLedger
from forven_tui.pipeline.modules import ImportResult
from forven_tui.pipeline.moves import HALTED, Moves, Transition
from forven_tui.pipeline.policy import AskToDethrone, Case, End
from forven_tui.pipeline.service import Strategies
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.strategies.gate_results import Gate, blocking
from forven_tui.strategies.store import add_event, update_strategy
from forven_tui.tasks.rules import Clearance, TaskStatus, display_id
from forven_tui.tasks.service import Tasks
from forven_tui.tasks.store import update_task


@dataclass(frozen=True)
class ApprovalEffects:
    _gates: GatesSettings
    _rules: BrainSettings
    _strategies: Strategies
    _inputs: GateInputs
    _moves: Moves
    _tasks: Tasks
    _new_ledger: NewLedger

    def prepare(self, seen: Approval, decision: Decision, actor: Actor) -> Effect:
        """Never call this in a write: it may import the strategy's module."""
        promotes = decision.verdict is Verdict.APPROVE and seen.approval_type == ApprovalType.PROMOTION
        imported = self._import_for(seen) if promotes else None
        return lambda tx, decided: self._apply(tx, decided, decision, actor, imported)

    def _import_for(self, approval: Approval) -> ImportResult | None:
        """The slow part of a promotion. It runs only the code that was asked about, and only if the gates pass."""
        case = self._case(approval)
        self._passed_gates(case)
        if (module := case.module_to_run) is None:
            return None
        if not is_code_as_asked(case, approval):
            again = "To be asked about it as it is now: forven-tui brain run"
            raise ConflictError(f"{module.path} changed after this was asked, so it was not run. {again}")
        return self._inputs.modules.try_import(module.path, module.sha256)

    def _apply(
        self, tx: Transaction, approval: Approval, decision: Decision, actor: Actor, imported: ImportResult | None
    ) -> str:
        verdict = decision.verdict
        refused = verdict in (Verdict.DENY, Verdict.REVISE)
        # An approved promotion is judged later, by what becomes of the strategy.
        if refused or approval.approval_type != ApprovalType.PROMOTION:
            settle_request(tx, approval.id, FAILURE if refused else SUCCESS)
        effects = []
        if approval.approval_type == ApprovalType.TASK:
            effects.append(self._clear_task(tx, approval, decision))
        elif approval.moves_strategy:
            if refused:
                effects.append(self._note_refusal(tx, approval, decision, actor))
            elif approval.approval_type == ApprovalType.PROMOTION:
                effects.append(self._promote(tx, approval, decision, actor, imported))
            else:
                effects.append(self._dethrone(tx, approval, actor))
            self._strategies.reassess([approval.target_id or ""])
        if verdict is Verdict.REVISE:
            task = revision_task(approval, decision.note)
            task_id = self._tasks.queue(tx, task, actor)
            effects.append(f"Your note is now task {display_id(task_id)}, for the {task.role}.")
        return " ".join(effects)

    def _promote(
        self, tx: Transaction, approval: Approval, decision: Decision, actor: Actor, imported: ImportResult | None
    ) -> str:
        case = self._case(approval)
        target, gates = self._passed_gates(case)
        if target is not approval.target_stage:
            raise ConflictError(f"{case.strategy.id} is in {case.strategy.stage.label}, which leads to {target.label}.")
        if case.evidence.module.state is ModuleState.COMPILES:
            if imported is None or imported.digest != case.evidence.module.digest:
                raise ConflictError(f"The module of {case.strategy.id} changed while it was checked. Try again.")
            if imported.problem:
                raise ConflictError(f"The module of {case.strategy.id} does not import: {imported.problem}")
        ceiling = check_go_live(decision.confirm, decision.ceiling_usd) if target is Stage.LIVE else None
        reason = _with_note(decision, f"Passed all {len(gates)} gates into {target.label}; approval {approval.id}")
        transition = Transition(to=target, actor=actor, reason=reason, gates=gates, ceiling_usd=ceiling)
        self._moves.move(tx, case.strategy, transition)
        if ceiling:
            return f"{case.strategy.id} is live, with a ceiling of {ceiling:,.2f} USD."
        return f"{case.strategy.id} moved to {target.label}."

    def _dethrone(self, tx: Transaction, approval: Approval, actor: Actor) -> str:
        case = self._case(approval)
        breach = case.evidence.breach(self._rules.dethrone_drawdown)
        if breach is None:
            raise ConflictError(f"The drawdown of {case.strategy.id} is no longer over the limit. Deny the request.")
        ledger = self._new_ledger(tx, lambda: (f"approval-{approval.id}", None))
        ledger.end(case.strategy, End(Stage.ARCHIVED, breach, (breach,)), actor)
        ledger.write_lessons()
        return f"{case.strategy.id} was archived."

    def _note_refusal(self, tx: Transaction, approval: Approval, decision: Decision, actor: Actor) -> str:
        strategy = self._strategies.get(approval.target_id or "")
        reason = _with_note(decision, f"Approval {approval.id} was {decision.verdict.past}")
        add_event(tx, strategy.id, strategy.stage, strategy.stage, actor, reason, {})
        update_strategy(tx, strategy.id)
        # The operator was shown today's evidence, which may be more than the request was made on.
        evidence = self._inputs.one(strategy).evidence
        if approval.approval_type == ApprovalType.PROMOTION:
            set_evidence_key(tx, approval.id, evidence.key())
        elif breaches := evidence.breaches(self._rules.dethrone_drawdown):
            set_evidence_key(tx, approval.id, AskToDethrone(breaches).evidence_key)
        return f"{strategy.id} stays in {strategy.stage.label}; it is asked again only on new evidence."

    def _clear_task(self, tx: Transaction, approval: Approval, decision: Decision) -> str:
        task = self._tasks.get(approval.target_id or "")
        verdict = decision.verdict
        if verdict in (Verdict.DENY, Verdict.REVISE):
            update_task(tx, task.id, clearance=Clearance.DENIED.value)
            settle_decision(tx, task.decision_id, FAILURE)
            return f"{task.display_id} cannot start until it is resubmitted."
        if task.status != TaskStatus.PENDING:
            raise ConflictError(f"{task.display_id} is {task.status} already.")
        update_task(tx, task.id, clearance=Clearance.APPROVED.value)
        if verdict is Verdict.COMPLETE:
            self._tasks.close(tx, task, TaskStatus.DONE, decision.note or "Done by hand.")
            return f"{task.display_id} is done."
        return f"{task.display_id} can now be claimed by the {task.role}."

    def _case(self, approval: Approval) -> Case:
        strategy = self._strategies.get(approval.target_id or "")
        if not strategy.stage.is_active or approval.from_stage not in (None, strategy.stage):
            raise ConflictError(f"{strategy.id} has moved to {strategy.stage.label} since this was asked.")
        return self._inputs.one(strategy)

    def _passed_gates(self, case: Case) -> tuple[Stage, list[Gate]]:
        """The next stage and its gates, if nothing holds the strategy back."""
        strategy = case.strategy
        if (target := strategy.stage.following) is None:
            raise ConflictError(f"{strategy.id} is live already.")
        if case.halted:
            raise ConflictError(HALTED)
        gates = case.evidence.gates_into(target, self._gates)
        breach = case.evidence.breach(self._rules.dethrone_drawdown) if strategy.stage.is_trading else None
        if held := blocking(gates) or breach:
            raise ConflictError(f"{strategy.id} no longer passes its gates ({held.summary}).")
        return target, gates


def is_code_as_asked(case: Case, approval: Approval) -> bool:
    return case.evidence.has_code_of(case.standing[approval.approval_type, approval.requested_status].evidence_key)


def _with_note(decision: Decision, reason: str) -> str:
    return f"{reason}: {decision.note}" if decision.note else reason
