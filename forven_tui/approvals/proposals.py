"""The request for a rewording of a skill, and carrying out an approved one."""

import hashlib
from dataclasses import replace
from typing import Any

from forven_tui.approvals.rules import Approval, ApprovalRequest, ApprovalType
from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.skills.proposals import SkillProposal, Wording
from forven_tui.skills.rules import Skill, skill_name
from forven_tui.skills.writer import SkillWriter


def rewording_request(transaction: Transaction, proposal: SkillProposal, evidence_key: str | None) -> ApprovalRequest:
    """Without an `evidence_key`, the proposed words are the evidence: the same ones are not asked twice."""
    skill = _read(SkillWriter(transaction), proposal)
    if proposal.applied_to(Wording.of(skill)) == Wording.of(skill):
        raise ConflictError(f"The proposal would not change {skill.name}. Give a new description or new lines.")
    proposal = replace(proposal, skill_name=skill.name, current_version=skill.version)
    words = (proposal.proposed_description, proposal.add_what_works, proposal.add_what_doesnt_work)
    return ApprovalRequest(
        ApprovalType.SKILL_UPDATE,
        skill.name,
        reason=proposal.rationale,
        payload=proposal.as_payload(),
        evidence_key=evidence_key or hashlib.sha256(repr(words).encode()).hexdigest()[:16],
    )


def reword(transaction: Transaction, approval: Approval, actor: Actor) -> tuple[str, dict[str, Any]]:
    """Return what was done, as a sentence and under the keys of Forven's reply."""
    proposal = SkillProposal.from_payload(approval.payload, approval.target_id)
    writer = SkillWriter(transaction)
    skill = saved = _read(writer, proposal)
    wording = proposal.applied_to(Wording.of(skill))
    effect = f"{skill.name} already says that."
    if wording != Wording.of(skill):
        summary = f"Reworded by approval {approval.id}" + (f": {proposal.rationale}" if proposal.rationale else "")
        saved = writer.save(wording.put_in(skill), summary, actor)
        effect = f"{skill.name} is now at version {saved.version}."
    return effect, {"skill_name": skill.name, "previous_version": skill.version, "new_version": saved.version}


def _read(writer: SkillWriter, proposal: SkillProposal) -> Skill:
    name = skill_name(proposal.skill_name)
    if name and (skill := writer.read(name)):
        return skill
    if name and writer.is_archived(name):
        raise NotFoundError(f"The skill {name} is archived. Restore it before rewording it.")
    raise NotFoundError(f"There is no skill {proposal.skill_name[:80]!r}. See forven-tui skills list.")
