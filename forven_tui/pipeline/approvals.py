"""The approvals as front ends see them: the queue, with the evidence that only the pipeline can gather."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import Approval, Decision, DecisionResult
from forven_tui.approvals.service import Approvals
from forven_tui.approvals.settings import ApprovalsSettings
from forven_tui.core.permissions import Actor, Permissions
from forven_tui.core.store import Store

if TYPE_CHECKING:
    from forven_tui.pipeline.approval_evidence import ApprovalEvidence, SkillStanding
    from forven_tui.pipeline.evidence_gathering import Gatherer
    from forven_tui.skills.rules import Skill
    from forven_tui.strategies.records import CitedSkill


class ApprovalsWithEvidence(Approvals):
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        settings: ApprovalsSettings,
        decide: Callable[[Approval, Decision, Actor], DecisionResult],
        gatherer: Callable[[], Gatherer],
    ) -> None:
        super().__init__(store, permissions, settings, decide)
        self._gatherer = gatherer

    def evidence(self, approval: Approval) -> ApprovalEvidence:
        """All that the lab knows that bears on the decision."""
        return self._gatherer().evidence(approval)

    def with_records(self, skills: Sequence[CitedSkill | Skill]) -> tuple[SkillStanding, ...]:
        return self._gatherer().with_records(skills)
