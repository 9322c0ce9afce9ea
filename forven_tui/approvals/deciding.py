"""Decides an approval in a standalone lab. The decision and its effect commit together or not at all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from forven_tui.approvals.rules import (
    Approval,
    ApprovalType,
    Decision,
    DecisionResult,
    NotAppliedError,
    Verdict,
    check_operators_decision,
    dethrone_denials,
    muted_until,
)
from forven_tui.approvals.service import Approvals
from forven_tui.approvals.store import close_approval, record_error
from forven_tui.approvals.wording import require_as_seen
from forven_tui.core.errors import InvalidInputError, LabError, StoreError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store, Transaction

_PIPELINE_TYPES = (ApprovalType.PROMOTION, ApprovalType.DETHRONE, ApprovalType.TASK)


#: Carries out an approval that has just been closed, and says what it did. Raising takes the decision back.
Effect = Callable[[Transaction, Approval], str]


@dataclass(frozen=True)
class Decider:
    _store: Store
    _permissions: Permissions
    _approvals: Approvals
    #: Does the slow part, importing a strategy's module, before the lock is taken.
    _prepare: Callable[[Approval, Decision, Actor], Effect]

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        check_operators_decision(seen, decision, actor)
        self._permissions.require(Action.CHANGE)
        if decision.verdict is Verdict.REVISE and not decision.note.strip():
            raise InvalidInputError("Sending back needs a note that says what to change: it becomes an agent's task.")
        self._approvals.expire_overdue()
        require_as_seen(self._approvals.get(seen.id), seen.revision, self._store.clock())
        effect = None
        try:
            effect = self._prepare(seen, decision, actor)
        except StoreError:
            raise
        except LabError as error:
            obstacle = error
        with self._store.write() as transaction:
            # Holding the lock, so that of two operators the second finds it closed.
            require_as_seen(self._approvals.get(seen.id), seen.revision, transaction.now)
            if effect:
                try:
                    with self._store.write():
                        return self._apply(transaction, seen, decision, actor, effect)
                except StoreError:
                    raise
                except LabError as error:
                    obstacle = error
            record_error(transaction, seen.id, str(obstacle))
        raise NotAppliedError(f"Approval {seen.id} is still pending. {obstacle}") from obstacle

    def _apply(
        self, transaction: Transaction, seen: Approval, decision: Decision, actor: Actor, apply: Effect
    ) -> DecisionResult:
        verdict = decision.verdict
        marks = {"actor": actor, "decision": verdict.recorded_as, "feedback": decision.note or None, "error": None}
        close_approval(transaction, seen.id, verdict.status, **marks)
        decided = self._approvals.get(seen.id)
        effect = apply(transaction, decided)
        details = self._details(decided, verdict)
        if verdict is Verdict.APPROVE and seen.approval_type == ApprovalType.SKILL_UPDATE:
            from forven_tui.approvals.proposals import reword

            effect, details = reword(transaction, decided, actor)
        elif verdict is Verdict.APPROVE and seen.approval_type not in _PIPELINE_TYPES:
            raise InvalidInputError(f"This lab cannot carry out a request of the type {seen.approval_type}. Deny it.")
        return DecisionResult(decided, True, f"Approval {seen.id} {verdict.past}. {effect}".strip(), details)

    def _details(self, approval: Approval, verdict: Verdict) -> dict[str, Any]:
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
