"""The Approvals pane: what waits for the operator, and what has been decided."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.binding import Binding

from forven_tui.approvals.rules import (
    GO_LIVE_PHRASE,
    Approval,
    ApprovalType,
    Decision,
    Verdict,
    parse_ceiling,
)
from forven_tui.approvals.wording import Stakes, request_of, require_as_seen, stakes_of, subject_of
from forven_tui.core.errors import ConflictError, LabError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, actor_text
from forven_tui.core.places import short_path
from forven_tui.core.times import age_text, span_text
from forven_tui.skills.proposals import only_changes
from forven_tui.strategies.gate_records import Result
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.dialogs import Confirm, Field, Form, Notice
from forven_tui.ui.dialogs.dialog import Staleness
from forven_tui.ui.diffs import diff
from forven_tui.ui.figures import MISSING
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, labelled, table
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes import approval_detail
from forven_tui.ui.panes.approval_detail import is_serious, record_lines
from forven_tui.ui.panes.strategy_blocks import gate_tally
from forven_tui.ui.panes.verdict_sections import STRATEGY_CHARTS, strategy_section

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.pipeline.approval_evidence import ApprovalEvidence

_STAKES_STYLES = {Stakes.CAPITAL: "bold $warning", Stakes.UNKNOWN: "$warning"}
_SOON = timedelta(hours=12)
#: For each verdict: the answer, and the label of its note.
_WORDS = {
    Verdict.APPROVE: ("approve", "Note"),
    Verdict.DENY: ("deny", "Reason"),
    Verdict.REVISE: ("send back", "What should change"),
    Verdict.COMPLETE: ("mark as done", "Note"),
}


class _ApprovalsView(View[Approval]):
    title, noun, opens = "Approvals", "request", "subject"

    def heading(self, row: Approval) -> Part:
        origin = f" from {actor_text(row.requester)}" if row.requester else ""
        return assemble((f"#{row.id} {row.target_id or ''}", "bold"), (origin, "$muted"))

    def sections(self, row: Approval) -> Sequence[str]:
        return ("Evidence", "Reasoning", "Earlier", *(STRATEGY_CHARTS if row.is_about_strategy else ()), "Raw")

    def detail(self, row: Approval, section: str, room: Room) -> Iterable[Block]:
        current = self.lab.approvals.get(row.id)  # A row that was just decided stays until the cursor leaves it.
        if section == "Raw":
            return approval_detail.raw_section(current)
        if section in STRATEGY_CHARTS:
            return strategy_section(
                self.lab, self.keymap, self.lab.strategies.detail(row.target_id or ""), section, room
            )
        evidence, now = self.lab.approval_evidence.gather(current), self.lab.clock()
        if section == "Earlier":
            return approval_detail.earlier_section(evidence, now)
        if section == "Reasoning":
            return approval_detail.reasoning_section(evidence, now)
        return approval_detail.evidence_section(evidence, now, room)

    def links(self, row: Approval) -> Sequence[Jump]:
        if row.approval_type == ApprovalType.TASK:
            return [Jump("pipeline", self.lab.tasks.get(row.target_id or "").id, view="tasks")]
        if row.is_about_strategy:
            return [Jump("pipeline", row.target_id, view="strategies")]
        return [Jump("skills", row.target_id)] if row.target_type == "quant_skill" else []

    def _first_columns(self) -> list[Column[Approval]]:
        return [
            Column(">id", lambda row: str(row.id), 2, sort="newest"),
            Column("request", request_of, 16, up_to=20, sort="type"),
            Column("subject", subject_of, 19, up_to=48, whole=True, sort="subject"),
        ]


class PendingView(_ApprovalsView):
    name = "pending"
    row_actions = dict.fromkeys(("approve", "deny", "send_back", "complete"), Action.DECIDE)
    aside_title = "Latest decisions"
    reads_gone_rows = True

    def listing(self) -> Listing[Approval]:
        return self.lab.approvals.pending

    def columns(self) -> Sequence[Column[Approval]]:
        return [
            *self._first_columns(),
            Column("stakes", _stakes, 10, sort="stakes"),
            Column(">waiting", self._waiting, 7, drop=2, sort="oldest"),
            Column(">expires", self._expires, 7, drop=1),
        ]

    def aside(self, room: Room) -> Iterable[Block]:
        now = self.lab.clock()
        rows: list[list[Part]] = [
            [
                (age_text(each.decided_at, now), "$muted"),
                approval_detail.status_cell(each, now),
                request_of(each),
                link(subject_of(each), Jump("approvals", each.id, view="decided")),
            ]
            for each in self.lab.approvals.decided.rows(limit=room.height)
        ]
        return [table([">", "", "", ""], rows) if rows else ("None yet.", "$muted")]

    def mark(self, row: Approval) -> Part:
        return ("!", "bold $warning") if row.error or row.is_overdue(self.lab.clock()) else ""

    def empty(self) -> Iterable[Block]:
        last = self.lab.approvals.last_decided_at()
        view_key = self.keymap.label("view")
        if last is not None:
            return [f"Nothing to decide. Last decision {age_text(last, self.lab.clock())}: {view_key} shows it."]
        asks = "The brain asks here before a strategy trades on paper or live, and before a skill is reworded."
        return ["Nothing to decide.", BLANK, (asks, "$muted")]

    def help(self) -> Sequence[Block]:
        return [
            labelled("Stakes", "What a decision puts at risk. CAPITAL is real money; going live is listed first."),
            labelled("!", "It is overdue, or the last attempt to decide it failed. The detail says which."),
            labelled("UNKNOWN", "Evidence that is missing. It never counts as a pass."),
            labelled("Going live", "Takes the typed phrase GO LIVE and a ceiling in USD."),
        ]

    def _waiting(self, row: Approval) -> Part:
        return span_text((self.lab.clock() - row.created_at).total_seconds()) if row.created_at else MISSING

    def _expires(self, row: Approval) -> Part:
        if row.expires_at is None:
            return MISSING
        left = row.expires_at - self.lab.clock()
        if left <= timedelta():
            return ("overdue", "$loss")
        return (span_text(left.total_seconds()), "$warning" if left < _SOON else "")


class DecidedView(_ApprovalsView):
    name = "decided"

    def listing(self) -> Listing[Approval]:
        return self.lab.approvals.decided

    def columns(self) -> Sequence[Column[Approval]]:
        return [
            *self._first_columns(),
            Column("result", lambda row: approval_detail.status_cell(row, self.lab.clock()), 13),
            Column(">when", lambda row: age_text(row.decided_at, self.lab.clock()), 8, drop=1, sort="decided"),
            Column("note", lambda row: (row.feedback or "", "$muted"), 14, up_to=60, drop=2),
        ]

    def empty(self) -> Iterable[Block]:
        return ["Nothing has been decided yet."]


class ApprovalsPane(ListPane):
    VIEWS = (PendingView, DecidedView)

    BINDINGS = [
        Binding("a", "approve", "approve", id="approve"),
        Binding("d", "deny", "deny", id="deny"),
        Binding("v", "send_back", "send back", id="send_back"),
    ]
    MENU = {"complete": "mark the task as done by hand"}

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        #: Notes of decisions that were refused, so that a second try does not start from nothing.
        self._unsent: dict[tuple[int, Verdict], str] = {}

    def offers(self, action: str) -> bool:
        return super().offers(action) and (action != "complete" or self.selected.approval_type == ApprovalType.TASK)

    def action_approve(self) -> None:
        self._decide(self.selected, Verdict.APPROVE)

    def action_deny(self) -> None:
        self._decide(self.selected, Verdict.DENY)

    def action_send_back(self) -> None:
        self._decide(self.selected, Verdict.REVISE)

    def action_complete(self) -> None:
        self._decide(self.selected, Verdict.COMPLETE)

    @work(exit_on_error=False)
    async def _decide(self, seen: Approval, verdict: Verdict) -> None:
        """About the approval that the operator saw, whatever has been selected since."""
        evidence = await self.app.read(self._evidence_now, seen)
        if (decision := await self._ask(evidence, verdict)) is None:
            return
        self.notify_progress(f"Deciding #{seen.id}")
        try:
            result = await self.app.write(
                self.lab.approvals.decide, seen.id, decision, Actor.UI, evidence.approval.revision
            )
        except LabError as error:
            self._unsent[seen.id, verdict] = decision.note
            self._insist(f"Your decision on #{seen.id} is not confirmed", str(error))
            return
        if result.applied:
            self.notify(result.message)
        else:
            self._insist(f"#{seen.id} did not take effect", result.message)

    async def _ask(self, evidence: ApprovalEvidence, verdict: Verdict) -> Decision | None:
        seen, (answer, note_label) = evidence.approval, _WORDS[verdict]
        title = f"{answer.capitalize()} #{seen.id}?"
        body, stale = self._body(evidence, verdict), partial(self._staleness, evidence, verdict)
        if verdict is Verdict.APPROVE and seen.goes_live:
            if typed := await self.app.push_screen_wait(go_live_form(title, body, stale)):
                return Decision(verdict, confirm=typed["phrase"], ceiling_usd=parse_ceiling(typed["ceiling"]))
            return None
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
        note = await self.app.push_screen_wait(question)
        return None if note is None else Decision(verdict, note)

    def _insist(self, title: str, message: str) -> None:
        """The next key clears a remark, and an operator must not miss that a decision failed."""
        self.app.remark = None
        self.app.push_screen(Notice(title, [message], danger=True))

    def _evidence_now(self, seen: Approval) -> ApprovalEvidence:
        current = self.lab.approvals.get(seen.id)
        require_as_seen(current, seen.revision, self.lab.clock())
        return self.lab.approval_evidence.gather(current)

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
        facts = record_lines(evidence, self.lab.clock())
        return [*body, gate_tally(evidence.gates), *facts] if facts else body[:-1]

    def _staleness(self, shown: ApprovalEvidence, verdict: Verdict) -> str | None:
        try:
            current = self._evidence_now(shown.approval)
        except ConflictError as change:
            return str(change)
        if verdict is Verdict.APPROVE and _grounds(current) != _grounds(shown):
            return "The evidence changed while this was open. Press esc and read it again."
        return None


def go_live_form(
    title: str, body: Iterable[Block], stale: Staleness, save: Callable[[dict[str, str]], object] | None = None
) -> Form:
    """The one question that lets a strategy trade real money. Its fields are "phrase" and "ceiling"."""
    ceiling = Field("ceiling", "Ceiling in USD: the most that it may hold", check=parse_ceiling)
    return Form(title, [ceiling], body, submit="go live", phrase=GO_LIVE_PHRASE, save=save, stale=stale)


def _stakes(row: Approval) -> Part:
    return (stakes_of(row).value, _STAKES_STYLES.get(stakes_of(row), "$muted"))


def _grounds(evidence: ApprovalEvidence) -> object:
    """Forven's explanation may arrive while the question is open, which matters only if it holds something back."""
    results = [(gate.name, gate.result) for gate in evidence.gates if gate.result in (Result.FAIL, Result.MISSING)]
    return evidence.diff, evidence.later_trades, evidence.warnings, evidence.supplied, results
