"""The Approvals pane: what waits for the operator, and what has been decided."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cached_property, partial

from forven_tui.approvals.rules import Approval, ApprovalType, Verdict
from forven_tui.approvals.wording import Stakes, request_of, stakes_of, subject_of
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, actor_text
from forven_tui.core.times import age_text, span_text
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.figures import MISSING
from forven_tui.ui.layout import Block, labelled, table
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes.approvals import detail
from forven_tui.ui.panes.approvals.deciding import Deciding

_STAKES_STYLES = {Stakes.CAPITAL: "bold $warning", Stakes.UNKNOWN: "$warning"}
_SOON = timedelta(hours=12)


class _ApprovalsView(View[Approval]):
    title, noun, opens = "Approvals", "request", "subject"
    share_above, share_beside = 0.36, 0.5
    beside_from = 140  # Any sooner would cost the list its deadlines.

    def heading(self, row: Approval) -> Part:
        origin = f" from {actor_text(row.requester)}" if row.requester else ""
        return assemble((f"#{row.id} {row.target_id or ''}", "bold"), (origin, "$muted"))

    def sections(self, row: Approval) -> Sequence[str]:
        return ("Evidence", "Reasoning", "Earlier", "Raw")

    def detail(self, row: Approval, section: str, room: Room) -> Iterable[Block]:
        current = self.lab.approvals.get(row.id)  # A row that was just decided stays until the cursor leaves it.
        if section == "Raw":
            return detail.raw_section(current)
        evidence, now = self.lab.approvals.evidence(current), self.lab.clock()
        if section == "Earlier":
            return detail.earlier_section(evidence, now)
        if section == "Reasoning":
            return detail.reasoning_section(evidence, now)
        return detail.evidence_section(evidence, now, room)

    def links(self, row: Approval) -> Sequence[Jump]:
        if row.approval_type == ApprovalType.TASK:
            return [Jump("pipeline", self.lab.tasks.get(row.target_id or "").id, view="tasks")]
        panes = {
            "strategy": Jump("pipeline", row.target_id, view="strategies"),
            "quant_skill": Jump("skills", row.target_id),
        }
        return [panes[row.target_type]] if row.target_type in panes else []

    def _first_columns(self) -> list[Column[Approval]]:
        return [
            Column(">id", lambda row: str(row.id), 2, sort="newest"),
            Column("request", request_of, 16, sort="type"),
            Column("subject", subject_of, 19, up_to=48, sort="subject"),
        ]


class PendingView(_ApprovalsView):
    name = "pending"
    aside_title = "Latest decisions"
    reads_gone_rows = True

    @cached_property
    def _deciding(self) -> Deciding:
        return Deciding(self.lab, self.shell)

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
                detail.status_cell(each, now),
                request_of(each),
                link(subject_of(each), Jump("approvals", each.id, view="decided")),
            ]
            for each in self.lab.approvals.decided.rows(limit=room.height)
        ]
        return [table([">", "", "", ""], rows) if rows else ("None yet.", "$muted")]

    def mark(self, row: Approval) -> Part:
        return ("!", "bold $warning") if row.error or row.is_overdue(self.lab.clock()) else ""

    def row_commands(self, row: Approval) -> Sequence[Command]:
        def command(key: str, label: str, verdict: Verdict) -> Command:
            return Command(key, label, partial(self._deciding.begin, row, verdict), self.lab.why_not(Action.DECIDE))

        is_task = row.approval_type == ApprovalType.TASK
        return [
            command("approve", "approve", Verdict.APPROVE),
            command("deny", "deny", Verdict.DENY),
            command("send_back", "send back", Verdict.REVISE),
            *[command("", "mark the task as done by hand", Verdict.COMPLETE)] * is_task,
        ]

    def empty(self) -> Iterable[Block]:
        last = self.lab.approvals.last_decided_at()
        view_key = self.shell.keymap.label("view")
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
            Column("result", lambda row: detail.status_cell(row, self.lab.clock()), 13),
            Column(">when", lambda row: age_text(row.decided_at, self.lab.clock()), 8, drop=1, sort="decided"),
            Column("note", lambda row: (row.feedback or "", "$muted"), 14, up_to=60, drop=2),
        ]

    def empty(self) -> Iterable[Block]:
        return ["Nothing has been decided yet."]


class ApprovalsPane(ListPane):
    VIEWS = (PendingView, DecidedView)


def _stakes(row: Approval) -> Part:
    return (stakes_of(row).value, _STAKES_STYLES.get(stakes_of(row), "$muted"))
