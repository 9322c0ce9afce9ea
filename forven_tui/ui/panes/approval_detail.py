"""The sections of an approval's detail."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.approvals.rules import Approval, ApprovalStatus, Verdict
from forven_tui.approvals.wording import Stakes, request_of, stakes_of, status_of
from forven_tui.core.permissions import actor_text
from forven_tui.core.places import short_path
from forven_tui.core.times import age_text, day_text
from forven_tui.pipeline.approval_evidence import outcome_of, reason_of
from forven_tui.skills.proposals import only_changes
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.diffs import diff
from forven_tui.ui.layout import Block, alert, heading, labelled, paragraph
from forven_tui.ui.panes.strategy_blocks import (
    cited_skills,
    decision_lines,
    gate_table,
    gate_tally,
    stored_json,
    trading_background,
)

if TYPE_CHECKING:
    from forven_tui.pipeline.approval_evidence import ApprovalEvidence
    from forven_tui.ui.lists import Room

_LINES_BESIDE_GATES = 9
_LINES_BESIDE_DIFF = 5
_STATUS_STYLES: dict[str, str] = {
    ApprovalStatus.APPROVED: "$gain",
    ApprovalStatus.DENIED: "$loss",
    ApprovalStatus.REVISED: "$warning",
    ApprovalStatus.EXPIRED: "$muted",
}


def is_serious(approval: Approval) -> bool:
    return stakes_of(approval) in (Stakes.CAPITAL, Stakes.UNKNOWN)


def status_cell(approval: Approval, now: datetime) -> Content:
    return assemble((status_of(approval, now), _STATUS_STYLES.get(approval.status, "$warning")))


def evidence_section(evidence: ApprovalEvidence, now: datetime, room: Room) -> list[Block]:
    approval = evidence.approval
    if approval.is_open:
        opening = (
            evidence.consequence(Verdict.APPROVE, short_path),
            "bold $warning" if is_serious(approval) else "bold",
        )
    else:
        opening = (outcome_of(approval, now), "bold")
    facts = record_lines(evidence, now)
    facts += [labelled(label, paragraph(text, limit=8)) for label, text in evidence.context_facts(now)]
    gates = gate_table(evidence.gates_title, evidence.gates) if evidence.gates else []
    # On a short screen the table alone would push the record out of sight.
    gates_first = len(evidence.gates) + _LINES_BESIDE_GATES <= room.height
    parts: list[list[Block]] = [
        [opening, *((each, "$muted") for each in evidence.other_verdicts()), *map(alert, evidence.warnings)],
        [] if evidence.diff is None else [_diff(evidence.diff, room)],
        *((gates, facts) if gates_first or not gates else ([gate_tally(evidence.gates), *facts], gates)),
        [heading("Its payload, as stored"), stored_json(payload)] if (payload := evidence.payload_to_show) else [],
    ]
    blocks = [block for part in parts if part for block in (BLANK, *part)][1:]
    return [*blocks, *trading_background(evidence.strategy)] if approval.is_open and evidence.strategy else blocks


def _diff(unified: str, room: Room) -> Block:
    """Whole if it fits. Otherwise the context could push the change itself out of sight."""
    whole = diff(unified, side_by_side=room.zoomed)
    fits = len(whole(room.width)) + _LINES_BESIDE_DIFF <= room.height
    return whole if fits or room.zoomed else diff(only_changes(unified))


def record_lines(evidence: ApprovalEvidence, now: datetime) -> list[Block]:
    lines: list[Block] = [labelled(label, text) for label, text in evidence.record_facts(now)]
    if evidence.strategy or evidence.skills:
        lines.append(cited_skills(evidence.skills_label, evidence.skills))
    return lines


def reasoning_section(evidence: ApprovalEvidence, now: datetime) -> list[Block]:
    approval = evidence.approval
    blocks: list[Block] = [
        labelled(
            "Asked",
            f"by {actor_text(approval.requester) or 'someone unrecorded'}, {age_text(approval.created_at, now)}",
        ),
        labelled("Reason", reason_of(approval) or approval.reason or ("None was given.", "$muted")),
    ]
    if verdict := approval.classifier_recommendation:
        model = f" ({approval.classifier_model})" if approval.classifier_model else ""
        screening = f"Forven's classifier{model} says {verdict.replace('_', ' ')}."
        blocks.append(labelled("Screening", screening, approval.classifier_reasoning))
    if evidence.decisions:
        blocks += [BLANK, heading("The brain's decisions"), *decision_lines(evidence.decisions, now)]
    return blocks


def earlier_section(evidence: ApprovalEvidence, now: datetime) -> list[Block]:
    def entry(other: Approval) -> Block:
        moment = other.decided_at or other.created_at
        when = (f"  {day_text(moment, now)}", "$muted") if moment else ""
        note = (f'"{other.feedback}"', "$muted") if other.feedback else None
        return labelled(f"#{other.id}", assemble(request_of(other), "  ", status_cell(other, now), when), note)

    nothing = (f"There has been no other request about {evidence.approval.target_id or 'its subject'}.", "$muted")
    return [entry(other) for other in evidence.earlier] or [nothing]


def raw_section(approval: Approval) -> list[Block]:
    return [stored_json({key: value for key, value in approval.as_json().items() if value is not None})]
