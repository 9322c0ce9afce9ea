"""Decides an approval in a standalone lab. The decision and its effect commit together or not at all."""

from typing import Any

from forven_tui.approvals.proposals import reword
from forven_tui.approvals.rules import (
    Approval,
    ApprovalType,
    Decision,
    DecisionResult,
    NotAppliedError,
    Verdict,
    check_go_live,
    check_operators_decision,
    dethrone_denials,
    muted_until,
)
from forven_tui.approvals.store import close_approval, record_error, set_evidence_key
from forven_tui.approvals.wording import require_as_seen
from forven_tui.core.errors import ConflictError, InvalidInputError, LabError, StoreError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.stages import Stage
from forven_tui.core.store import Transaction
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.decisions.store import settle_decision, settle_request
from forven_tui.gates.rules import ModuleState
from forven_tui.pipeline.assessments import reassess_when_free
from forven_tui.pipeline.module_checks import ImportResult
from forven_tui.pipeline.moves import HALTED, Transition, move
from forven_tui.pipeline.pipeline import Pipeline
from forven_tui.pipeline.requests import revision_task
from forven_tui.pipeline.rules import AskToDethrone, End, StrategyFacts
from forven_tui.pipeline.steps import StepRunner
from forven_tui.strategies.gate_records import Gate, blocking
from forven_tui.strategies.store import StrategyStore, add_event, update_strategy
from forven_tui.tasks.rules import Clearance, TaskStatus, display_id
from forven_tui.tasks.store import update_task

_PIPELINE_TYPES = (ApprovalType.PROMOTION, ApprovalType.DETHRONE, ApprovalType.TASK)


class Decider:
    def __init__(self, pipeline: Pipeline, permissions: Permissions) -> None:
        self._pipeline = pipeline
        self._permissions = permissions
        self._store = pipeline.store
        self._approvals = pipeline.approvals
        self._strategies = StrategyStore(pipeline.store)

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        check_operators_decision(seen, decision, actor)
        self._permissions.require(Action.CHANGE)
        if decision.verdict is Verdict.REVISE and not decision.note.strip():
            raise InvalidInputError("Sending back needs a note that says what to change: it becomes an agent's task.")
        self._approvals.expire_overdue()
        require_as_seen(self._approvals.get(seen.id), seen.revision, self._store.clock())
        imported, obstacle = None, None
        try:
            if decision.verdict is Verdict.APPROVE and seen.approval_type == ApprovalType.PROMOTION:
                imported = self._import_for(seen)
        except StoreError:
            raise
        except LabError as error:
            obstacle = error
        with self._store.write() as tx:
            # Holding the lock, so that of two operators the second finds it closed.
            require_as_seen(self._approvals.get(seen.id), seen.revision, tx.now)
            if obstacle is None:
                try:
                    with self._store.write():
                        return self._apply(tx, seen, decision, actor, imported)
                except StoreError:
                    raise
                except LabError as error:
                    obstacle = error
            record_error(tx, seen.id, str(obstacle))
        raise NotAppliedError(f"Approval {seen.id} is still pending. {obstacle}") from obstacle

    def _apply(
        self, tx: Transaction, seen: Approval, decision: Decision, actor: Actor, imported: ImportResult | None
    ) -> DecisionResult:
        verdict = decision.verdict
        marks = {"actor": actor, "decision": verdict.recorded_as, "feedback": decision.note or None, "error": None}
        close_approval(tx, seen.id, verdict.status, **marks)
        decided = self._approvals.get(seen.id)
        effect = self._take_effect(tx, decided, decision, actor, imported)
        details = self._reply_keys(decided, verdict)
        if verdict is Verdict.APPROVE and seen.approval_type == ApprovalType.SKILL_UPDATE:
            effect, details = reword(tx, decided, actor)
        elif verdict is Verdict.APPROVE and seen.approval_type not in _PIPELINE_TYPES:
            raise InvalidInputError(f"This lab cannot carry out a request of the type {seen.approval_type}. Deny it.")
        return DecisionResult(decided, True, f"Approval {seen.id} {verdict.past}. {effect}".strip(), details)

    def _reply_keys(self, approval: Approval, verdict: Verdict) -> dict[str, Any]:
        """The keys that Forven's reply has for the same decision."""
        if verdict is Verdict.DENY and approval.approval_type == ApprovalType.DETHRONE:
            denials = dethrone_denials(self._approvals.about(approval.target_type, approval.target_id))
            return {
                "strategy_id": approval.target_id,
                "cooldown_until": muted_until(denials),
                "deny_count": len(denials),
            }
        if verdict in (Verdict.DENY, Verdict.REVISE):
            return {}
        if approval.moves_strategy:
            return {"strategy_id": approval.target_id, "target_stage": approval.target_stage}
        return {"task_id": approval.payload.get("task_id"), "task_display_id": approval.target_id}

    def _import_for(self, approval: Approval) -> ImportResult | None:
        """Slow, so never call it in a write. It runs only the code that was asked about, and only if the gates pass."""
        facts = self._facts_for(approval)
        self._passed_gates(facts)
        if (module := facts.module_to_run) is None:
            return None
        if not facts.has_code_as_asked(approval):
            again = "To be asked about it as it is now: forven-tui brain run"
            raise ConflictError(f"{module.path} changed after this was asked, so it was not run. {again}")
        return self._pipeline.inputs.modules.try_import(module.path, module.sha256)

    def _take_effect(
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
            reassess_when_free(self._pipeline, [approval.target_id or ""])
        if verdict is Verdict.REVISE:
            task = revision_task(approval, decision.note)
            task_id = self._pipeline.tasks.queue(tx, task, actor)
            effects.append(f"Your note is now task {display_id(task_id)}, for the {task.role}.")
        return " ".join(effects)

    def _promote(
        self, tx: Transaction, approval: Approval, decision: Decision, actor: Actor, imported: ImportResult | None
    ) -> str:
        facts = self._facts_for(approval)
        target, gates = self._passed_gates(facts)
        if target is not approval.target_stage:
            raise ConflictError(
                f"{facts.strategy.id} is in {facts.strategy.stage.label}, which leads to {target.label}."
            )
        if facts.evidence.module.state is ModuleState.COMPILES:
            if imported is None or imported.digest != facts.evidence.module.digest:
                raise ConflictError(f"The module of {facts.strategy.id} changed while it was checked. Try again.")
            if imported.problem:
                raise ConflictError(f"The module of {facts.strategy.id} does not import: {imported.problem}")
        ceiling = check_go_live(decision.confirm, decision.ceiling_usd) if target is Stage.LIVE else None
        reason = _with_note(decision, f"Passed all {len(gates)} gates into {target.label}; approval {approval.id}")
        transition = Transition(to=target, actor=actor, reason=reason, gates=gates, ceiling_usd=ceiling)
        move(self._pipeline, tx, facts.strategy, transition)
        if ceiling:
            return f"{facts.strategy.id} is live, with a ceiling of {ceiling:,.2f} USD."
        return f"{facts.strategy.id} moved to {target.label}."

    def _dethrone(self, tx: Transaction, approval: Approval, actor: Actor) -> str:
        facts = self._facts_for(approval)
        breach = facts.evidence.breach(self._pipeline.rules.dethrone_drawdown)
        if breach is None:
            raise ConflictError(f"The drawdown of {facts.strategy.id} is no longer over the limit. Deny the request.")
        runner = StepRunner(self._pipeline, tx, lambda: (f"approval-{approval.id}", None))
        runner.end(facts.strategy, End(Stage.ARCHIVED, breach, (breach,)), actor)
        runner.write_lessons()
        return f"{facts.strategy.id} was archived."

    def _note_refusal(self, tx: Transaction, approval: Approval, decision: Decision, actor: Actor) -> str:
        strategy = self._strategies.get(approval.target_id or "")
        reason = _with_note(decision, f"Approval {approval.id} was {decision.verdict.past}")
        add_event(tx, strategy.id, strategy.stage, strategy.stage, actor, reason, {})
        update_strategy(tx, strategy.id)
        # The operator was shown today's evidence, which may be more than the request was made on.
        evidence = self._pipeline.inputs.one(strategy).evidence
        if approval.approval_type == ApprovalType.PROMOTION:
            set_evidence_key(tx, approval.id, evidence.key())
        elif breaches := evidence.breaches(self._pipeline.rules.dethrone_drawdown):
            set_evidence_key(tx, approval.id, AskToDethrone(breaches).evidence_key)
        return f"{strategy.id} stays in {strategy.stage.label}; it is asked again only on new evidence."

    def _clear_task(self, tx: Transaction, approval: Approval, decision: Decision) -> str:
        task = self._pipeline.tasks.get(approval.target_id or "")
        verdict = decision.verdict
        if verdict in (Verdict.DENY, Verdict.REVISE):
            update_task(tx, task.id, clearance=Clearance.DENIED.value)
            settle_decision(tx, task.decision_id, FAILURE)
            return f"{task.display_id} cannot start until it is resubmitted."
        if task.status != TaskStatus.PENDING:
            raise ConflictError(f"{task.display_id} is {task.status} already.")
        update_task(tx, task.id, clearance=Clearance.APPROVED.value)
        if verdict is Verdict.COMPLETE:
            self._pipeline.tasks.close(tx, task, TaskStatus.DONE, decision.note or "Done by hand.")
            return f"{task.display_id} is done."
        return f"{task.display_id} can now be claimed by the {task.role}."

    def _facts_for(self, approval: Approval) -> StrategyFacts:
        strategy = self._strategies.get(approval.target_id or "")
        if not strategy.stage.is_active or approval.from_stage not in (None, strategy.stage):
            raise ConflictError(f"{strategy.id} has moved to {strategy.stage.label} since this was asked.")
        return self._pipeline.inputs.one(strategy)

    def _passed_gates(self, facts: StrategyFacts) -> tuple[Stage, list[Gate]]:
        """The next stage and its gates, if nothing holds the strategy back."""
        strategy = facts.strategy
        if (target := strategy.stage.following) is None:
            raise ConflictError(f"{strategy.id} is live already.")
        if facts.halted:
            raise ConflictError(HALTED)
        gates = facts.evidence.gates_into(target, self._pipeline.gates)
        breach = facts.evidence.breach(self._pipeline.rules.dethrone_drawdown) if strategy.stage.is_trading else None
        if held := blocking(gates) or breach:
            raise ConflictError(f"{strategy.id} no longer passes its gates ({held.summary}).")
        return target, gates


def _with_note(decision: Decision, reason: str) -> str:
    return f"{reason}: {decision.note}" if decision.note else reason
