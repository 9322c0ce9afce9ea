"""Queues, lists, withdraws and expires approvals. The lab's `Actions` carries out a decision."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from forven_tui.approvals.records import Idea
from forven_tui.approvals.rules import (
    AUTOMATIC,
    Approval,
    ApprovalRequest,
    ApprovalStatus,
    ApprovalType,
    Decision,
    DecisionResult,
    dethrone_denials,
    muted_until,
)
from forven_tui.approvals.settings import ApprovalsSettings
from forven_tui.approvals.store import ApprovalStore, add_approval, close_approval, withdraw_approvals
from forven_tui.approvals.wording import obstacle_to, require_as_seen
from forven_tui.core.errors import ConflictError, ForbiddenError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.core.text import storable


class Approvals:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        settings: ApprovalsSettings,
        decide: Callable[[Approval, Decision, Actor], DecisionResult],
    ) -> None:
        self._store = store
        self._permissions = permissions
        self._settings = settings
        self._decide = decide
        self._rows = ApprovalStore(store)

    @cached_property
    def listing(self) -> Listing[Approval]:
        """Of every status, newest first."""
        return self._rows.listing()

    @cached_property
    def pending(self) -> Listing[Approval]:
        return self._rows.listing(is_open=True)

    @cached_property
    def decided(self) -> Listing[Approval]:
        return self._rows.listing(is_open=False)

    def get(self, approval_id: int) -> Approval:
        if (found := self._rows.get(approval_id)) is None:
            raise NotFoundError(f"There is no approval {approval_id}. See forven-tui approvals list --all.")
        return found

    def about(self, target_type: str, target_id: str | None) -> list[Approval]:
        """The latest requests about one strategy, task or skill, newest first."""
        return self._rows.about(target_type, target_id)

    def idea(self, approval: Approval) -> Idea:
        if (found := self._rows.idea(approval.target_id)) is None:
            raise NotFoundError(f"Forven's database has no idea {approval.target_id or 'that this names'}.")
        return found

    def cautions(self, approval: Approval) -> list[str]:
        """Why Forven could not apply it, or did not."""
        namesake = self._rows.routine(approval.routine_name) if approval.approval_type == ApprovalType.ROUTINE else None
        if approval.is_open:
            obstacle = obstacle_to(approval, namesake)
            return [f"{obstacle} Approving would only use the request up, so it is not sent."] if obstacle else []
        made, decided = namesake and namesake.created_at, approval.decided_at
        # Forven marks first and creates second, and keeps the routine's time in whole seconds.
        if approval.status == ApprovalStatus.APPROVED and made and decided and made < decided.replace(microsecond=0):
            return ["It was approved, but created nothing: an older routine has that name."]
        return []

    def pending_count(self) -> int:
        return self._rows.open_count()

    def last_decided_at(self) -> datetime | None:
        return self._rows.last_decided_at()

    def decide(self, approval_id: int, decision: Decision, actor: Actor, revision: str | None = None) -> DecisionResult:
        """Decide, here or through Forven. `revision` is that of the approval as the operator saw it."""
        seen = self.get(approval_id)
        require_as_seen(seen, revision, self._store.clock())
        decision = replace(decision, note=storable(decision.note).strip())
        return self._decide(seen, decision, actor)

    def request(self, request: ApprovalRequest, actor: Actor) -> Approval | None:
        """Queue a request, or return the same one if it is open. None if it was refused and may not be asked yet."""
        self._permissions.require(Action.CHANGE)
        with self._store.write() as transaction:
            earlier = self._rows.standings(request)
            if request.approval_type == ApprovalType.SKILL_UPDATE:  # a skill can have several at once
                earlier = [each for each in earlier if each.evidence_key == request.evidence_key]
            if earlier and earlier[-1].is_open:
                if (waiting := self.get(earlier[-1].id)).payload.get("module") != request.payload.get("module"):
                    withdraw_approvals(transaction, request.target_id, "Its module changed.", request.approval_type)
                elif waiting.is_overdue(transaction.now):
                    close_approval(transaction, waiting.id, ApprovalStatus.EXPIRED)
                else:
                    return waiting
            elif (earlier and earlier[-1].blocks(lambda key: key != request.evidence_key)) or self._is_muted(request):
                return None
            expires_at = transaction.now + timedelta(hours=self._settings.expire_after_hours)
            return self.get(add_approval(transaction, request, actor, expires_at))

    def record_automatic(self, request: ApprovalRequest) -> Approval:
        """Keep a record of a promotion that the settings let through. Going live never is one."""
        self._permissions.require(Action.CHANGE)
        with self._store.write() as transaction:
            number = add_approval(transaction, request, Actor.BRAIN, None)
            if self.get(number).goes_live:
                raise ForbiddenError("Only an operator can approve going live.")
            close_approval(
                transaction, number, ApprovalStatus.APPROVED, actor=Actor.SYSTEM, decision=AUTOMATIC, auto_approved=1
            )
            return self.get(number)

    def propose_skill_update(
        self,
        skill: str,
        actor: Actor,
        *,
        description: str | None = None,
        add_what_works: Iterable[str] = (),
        add_what_doesnt_work: Iterable[str] = (),
        rationale: str = "",
        evidence_decisions: Iterable[int] = (),
        evidence_key: str | None = None,
    ) -> Approval:
        """Queue a rewording. Raises `ConflictError` if it changes nothing, or was refused on the same evidence."""
        from forven_tui.approvals.proposals import rewording_request
        from forven_tui.skills.proposals import SkillProposal

        payload = {
            "proposed_description": description,
            "add_what_works": list(add_what_works),
            "add_what_doesnt_work": list(add_what_doesnt_work),
            "rationale": storable(rationale),
            "evidence_decisions": list(evidence_decisions),
            "proposed_by": actor.value,
        }
        proposal = SkillProposal.from_payload(payload, skill)
        self._permissions.require(Action.CHANGE)
        proposal.check()
        with self._store.write() as transaction:
            request = rewording_request(transaction, proposal, evidence_key)
            if (queued := self.request(request, actor)) is None:
                raise ConflictError(f"The operator has already refused this rewording of {request.target_id}.")
            return queued

    def withdraw(self, target_id: str, why: str, approval_type: str | None = None) -> int:
        """Close the open requests that events have overtaken, and say how many there were."""
        self._permissions.require(Action.CHANGE)
        with self._store.write() as transaction:
            return withdraw_approvals(transaction, target_id, why, approval_type)

    def expire_overdue(self) -> list[int]:
        """Return the ids that expired. In a Forven home that is Forven's business."""
        if not self._permissions.allows(Action.CHANGE) or not self._rows.overdue(self._store.clock()):
            return []
        with self._store.write() as transaction:
            overdue = self._rows.overdue(transaction.now)
            for number in overdue:
                close_approval(transaction, number, ApprovalStatus.EXPIRED)
        return overdue

    def _is_muted(self, request: ApprovalRequest) -> bool:
        if request.approval_type != ApprovalType.DETHRONE:
            return False
        until = muted_until(dethrone_denials(self.about(request.target_type, request.target_id)))
        return until is not None and self._store.clock() < until
