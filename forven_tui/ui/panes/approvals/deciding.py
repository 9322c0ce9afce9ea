"""Asking for a verdict on the approval that the operator saw, and reporting what came of it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import Approval, Decision, DecisionResult, Verdict, parse_ceiling
from forven_tui.approvals.wording import request_of, require_as_seen, subject_of
from forven_tui.core.errors import ConflictError, LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.places import short_path
from forven_tui.skills.proposals import only_changes
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.diffs import diff
from forven_tui.ui.layout import Block, alert
from forven_tui.ui.panes.approvals.detail import is_serious, record_lines
from forven_tui.ui.panes.strategy_blocks import gate_tally

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.pipeline.approval_evidence import ApprovalEvidence
    from forven_tui.ui.shell import Shell

#: For each verdict: the answer, and the label of its note.
_WORDS = {
    Verdict.APPROVE: ("approve", "Note"),
    Verdict.DENY: ("deny", "Reason"),
    Verdict.REVISE: ("send back", "What should change"),
    Verdict.COMPLETE: ("mark as done", "Note"),
}


class Deciding:
    def __init__(self, lab: Lab, shell: Shell) -> None:
        self._lab = lab
        self._shell = shell
        #: Notes of decisions that were refused, so that a second try does not start from nothing.
        self._unsent: dict[tuple[int, Verdict], str] = {}

    def begin(self, seen: Approval, verdict: Verdict) -> None:
        self._shell.read_first(partial(self._evidence_now, seen), partial(self._ask, verdict))

    def _evidence_now(self, seen: Approval) -> ApprovalEvidence:
        current = self._lab.approvals.get(seen.id)
        require_as_seen(current, seen.revision, self._lab.clock())
        return self._lab.approvals.evidence(current)

    def _ask(self, verdict: Verdict, evidence: ApprovalEvidence) -> None:
        from forven_tui.ui.dialogs import Confirm
        from forven_tui.ui.panes.going_live import go_live_form

        seen, (answer, note_label) = evidence.approval, _WORDS[verdict]
        title = f"{answer.capitalize()} #{seen.id}?"
        body, stale = self._body(evidence, verdict), partial(self._staleness, evidence, verdict)

        def go_live(typed: dict[str, str]) -> None:
            self._send(seen, Decision(verdict, confirm=typed["phrase"], ceiling_usd=parse_ceiling(typed["ceiling"])))

        if verdict is Verdict.APPROVE and seen.goes_live:
            self._shell.ask(go_live_form(title, body, stale), go_live)
            return
        question = Confirm(
            title,
            body,
            yes=answer,
            note=note_label,
            note_text=self._unsent.get((seen.id, verdict), ""),
            note_first=verdict is Verdict.DENY,
            note_required=verdict is Verdict.REVISE,
            danger=is_serious(seen),
            stale=stale,
        )
        self._shell.ask(question, lambda note: self._send(seen, Decision(verdict, note)))

    def _body(self, evidence: ApprovalEvidence, verdict: Verdict) -> list[Block]:
        seen = evidence.approval
        body: list[Block] = [
            assemble((subject_of(seen), "bold"), "  ", (request_of(seen), "$secondary")),
            evidence.consequence(verdict, short_path),
        ]
        if verdict is not Verdict.APPROVE:
            return body
        body += [*map(alert, evidence.warnings), BLANK]
        if evidence.diff is not None:
            return [*body, diff(only_changes(evidence.diff))]
        facts = record_lines(evidence, self._lab.clock())
        return [*body, gate_tally(evidence.gates), *facts] if facts else body[:-1]

    def _staleness(self, shown: ApprovalEvidence, verdict: Verdict) -> str | None:
        try:
            current = self._evidence_now(shown.approval)
        except ConflictError as change:
            return str(change)
        if verdict is Verdict.APPROVE and _grounds(current) != _grounds(shown):
            return "The evidence changed while this was open. Press esc and read it again."
        return None

    def _send(self, seen: Approval, decision: Decision) -> None:
        def failed(error: LabError) -> None:
            self._unsent[seen.id, decision.verdict] = decision.note
            self._insist(f"Your decision on #{seen.id} is not confirmed", str(error))

        decide = partial(self._lab.approvals.decide, seen.id, decision, Actor.UI, seen.revision)
        self._shell.write(decide, self._report, failed=failed, doing=f"Deciding #{seen.id}")

    def _report(self, result: DecisionResult) -> None:
        if result.applied:
            self._shell.say(result.message)
        else:
            self._insist(f"#{result.approval.id} did not take effect", result.message)

    def _insist(self, title: str, message: str) -> None:
        """The next key clears the status line, and an operator must not miss that a decision failed."""
        from forven_tui.ui.dialogs import Notice

        self._shell.ask(Notice(title, [message], danger=True))


def _grounds(evidence: ApprovalEvidence) -> object:
    results = [gate.result for gate in evidence.gates]
    return evidence.diff, evidence.later_trades, evidence.warnings, evidence.supplied, results
