"""Deciding in a standalone lab, where the decision and its effect commit together or not at all."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from forven_tui.approvals.rules import (
    Approval,
    ApprovalType,
    Decision,
    DecisionResult,
    NotAppliedError,
    Verdict,
    dethrone_denials,
    muted_until,
)
from forven_tui.approvals.store import close_approval, record_error
from forven_tui.approvals.wording import require_as_seen
from forven_tui.core.errors import InvalidInputError, LabError, StoreError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.store import Transaction
from forven_tui.pipeline.approval_effects import Applying, import_for
from forven_tui.pipeline.modules import ImportResult

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_THE_BRAINS = (ApprovalType.PROMOTION, ApprovalType.DETHRONE, ApprovalType.TASK)


def decide_and_apply(lab: Lab, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
    lab.require(Action.CHANGE)
    if decision.verdict is Verdict.REVISE and not decision.note.strip():
        raise InvalidInputError("Sending back needs a note that says what to change: it becomes an agent's task.")
    lab.approvals.expire_overdue()
    require_as_seen(lab.approvals.get(seen.id), seen.revision, lab.clock())
    imported, obstacle = _try_import(lab, seen, decision)
    with lab.store.write() as transaction:
        # Holding the lock, so that of two operators the second finds it closed.
        require_as_seen(lab.approvals.get(seen.id), seen.revision, transaction.now)
        if obstacle is None:
            try:
                with lab.store.write():
                    return _apply(lab, transaction, seen, decision, actor, imported)
            except StoreError:
                raise
            except LabError as error:
                obstacle = error
        record_error(transaction, seen.id, str(obstacle))
    raise NotAppliedError(f"Approval {seen.id} is still pending. {obstacle}") from obstacle


def _try_import(lab: Lab, seen: Approval, decision: Decision) -> tuple[ImportResult | None, LabError | None]:
    """Do the slow part, importing the strategy's module, before the lock is taken."""
    if decision.verdict is Verdict.APPROVE and seen.approval_type == ApprovalType.PROMOTION:
        try:
            return import_for(lab, seen), None
        except StoreError:
            raise
        except LabError as error:
            return None, error
    return None, None


def _apply(
    lab: Lab, transaction: Transaction, seen: Approval, decision: Decision, actor: Actor, imported: ImportResult | None
) -> DecisionResult:
    verdict = decision.verdict
    marks = {"actor": actor, "decision": verdict.recorded_as, "feedback": decision.note or None, "error": None}
    close_approval(transaction, seen.id, verdict.status, **marks)
    decided = lab.approvals.get(seen.id)
    effect = Applying(lab, transaction, decided, decision, actor).apply(imported)
    details = _details(lab, decided, verdict)
    if verdict is Verdict.APPROVE and seen.approval_type == ApprovalType.SKILL_UPDATE:
        from forven_tui.approvals.proposals import reword

        effect, details = reword(transaction, decided, actor)
    elif verdict is Verdict.APPROVE and seen.approval_type not in _THE_BRAINS:
        raise InvalidInputError(f"This lab cannot carry out a request of the type {seen.approval_type}. Deny it.")
    return DecisionResult(decided, True, f"Approval {seen.id} {verdict.past}. {effect}".strip(), details)


def _details(lab: Lab, approval: Approval, verdict: Verdict) -> dict[str, Any]:
    """The keys that Forven's reply has for the same decision."""
    if verdict is Verdict.DENY and approval.approval_type == ApprovalType.DETHRONE:
        denials = dethrone_denials(lab.approvals.about(approval.target_type, approval.target_id))
        return {"strategy_id": approval.target_id, "cooldown_until": muted_until(denials), "deny_count": len(denials)}
    if verdict in (Verdict.DENY, Verdict.REVISE):
        return {}
    if approval.moves_strategy:
        return {"strategy_id": approval.target_id, "target_stage": approval.target_stage}
    return {"task_id": approval.payload.get("task_id"), "task_display_id": approval.target_id}
