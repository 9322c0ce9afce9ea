"""The queue of requests that wait for an operator."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import (
    AUTOMATIC,
    Approval,
    ApprovalRequest,
    ApprovalStatus,
    ApprovalType,
    Decision,
    DecisionResult,
    check_decision,
    dethrone_denials,
    muted_until,
)
from forven_tui.approvals.store import ApprovalStore, add_approval, close_approval, withdraw_approvals
from forven_tui.approvals.wording import require_as_seen
from forven_tui.core.errors import ForbiddenError, LabError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import storable
from forven_tui.pipeline.family_records import Families

if TYPE_CHECKING:
    from datetime import datetime

    from forven_tui.lab.lab import Lab
    from forven_tui.pipeline.approval_evidence import ApprovalEvidence, SkillStanding
    from forven_tui.skills.rules import Skill
    from forven_tui.strategies.records import CitedSkill


class Approvals:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._rows = ApprovalStore(lab.store)
        self._families = Families(lab)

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

    def pending_count(self) -> int:
        return self._rows.open_count()

    def last_decided_at(self) -> datetime | None:
        return self._rows.last_decided_at()

    def evidence(self, approval: Approval) -> ApprovalEvidence:
        """All that the lab knows that bears on the decision."""
        from forven_tui.pipeline.evidence_gathering import Gathering

        return Gathering(self._lab, approval, self._families).evidence()

    def with_records(self, skills: Sequence[CitedSkill | Skill]) -> tuple[SkillStanding, ...]:
        from forven_tui.pipeline.approval_evidence import SkillStanding

        try:
            records = self._lab.effectiveness.for_skills([skill.name for skill in skills])
        except LabError:
            return tuple(SkillStanding(each.name, each.confidence, None) for each in skills)
        return tuple(SkillStanding(each.name, each.confidence, tuple(records.get(each.name, ()))) for each in skills)

    def decide(self, approval_id: int, decision: Decision, actor: Actor, revision: str | None = None) -> DecisionResult:
        """Decide, here or through Forven. `revision` is that of the approval as the operator saw it."""
        seen = self.get(approval_id)
        require_as_seen(seen, revision, self._lab.clock())
        decision = replace(decision, note=storable(decision.note).strip())
        return self._lab.actions.decide(seen, decision, actor)

    def decide_here(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        from forven_tui.approvals.deciding import decide_and_apply

        self.check(seen, decision, actor)
        return decide_and_apply(self._lab, seen, decision, actor)

    def check(self, seen: Approval, decision: Decision, actor: Actor) -> None:
        """What both modes ask of a decision before anything is written or sent."""
        if not actor.is_operator:
            raise ForbiddenError("Only an operator can decide an approval.")
        check_decision(seen, decision)

    def request(self, request: ApprovalRequest, actor: Actor) -> Approval | None:
        """Queue a request, or return the same one if it is open. None if it was refused and may not be asked yet."""
        self._lab.require(Action.CHANGE)
        with self._lab.store.write() as transaction:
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
            expires_at = transaction.now + timedelta(hours=self._lab.settings.approvals.expire_after_hours)
            return self.get(add_approval(transaction, request, actor, expires_at))

    def record_automatic(self, request: ApprovalRequest) -> Approval:
        """Keep a record of a promotion that the settings let through. Going live never is one."""
        self._lab.require(Action.CHANGE)
        with self._lab.store.write() as transaction:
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
        from forven_tui.approvals.proposals import propose
        from forven_tui.skills.proposals import SkillProposal

        payload = {
            "proposed_description": description,
            "add_what_works": list(add_what_works),
            "add_what_doesnt_work": list(add_what_doesnt_work),
            "rationale": storable(rationale),
            "evidence_decisions": list(evidence_decisions),
            "proposed_by": actor.value,
        }
        return propose(self._lab, SkillProposal.from_payload(payload, skill), actor, evidence_key)

    def withdraw(self, target_id: str, why: str, approval_type: str | None = None) -> int:
        """Close the open requests that events have overtaken, and say how many there were."""
        self._lab.require(Action.CHANGE)
        with self._lab.store.write() as transaction:
            return withdraw_approvals(transaction, target_id, why, approval_type)

    def expire_overdue(self) -> list[int]:
        """Return the ids that expired. In a Forven home that is Forven's business."""
        if self._lab.attached or not self._rows.overdue(self._lab.clock()):
            return []
        with self._lab.store.write() as transaction:
            overdue = self._rows.overdue(transaction.now)
            for number in overdue:
                close_approval(transaction, number, ApprovalStatus.EXPIRED)
        return overdue

    def tick(self) -> None:
        self.expire_overdue()

    def _is_muted(self, request: ApprovalRequest) -> bool:
        if request.approval_type != ApprovalType.DETHRONE:
            return False
        until = muted_until(dethrone_denials(self.about(request.target_type, request.target_id)))
        return until is not None and self._lab.clock() < until
