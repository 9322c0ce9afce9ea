"""The brain's ledger."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from forven_tui.core.listing import Listing, Query
from forven_tui.core.times import age_text
from forven_tui.core.values import load_json
from forven_tui.decisions.records import BrainDecision
from forven_tui.ui.commands import Jump
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.layout import Block, bullet, heading, labelled
from forven_tui.ui.lists import Column, Room
from forven_tui.ui.panes.pipeline.controls import PipelineView
from forven_tui.ui.panes.strategy_blocks import decision_outcome, stored_json

_MOST_TASKS = 20


class DecisionsView(PipelineView[BrainDecision]):
    name, title, noun, opens = "decisions", "Decisions", "decision", "links"
    is_log = hints_cycle = True

    def listing(self) -> Listing[BrainDecision]:
        return self.lab.brain.decisions

    def columns(self) -> Sequence[Column[BrainDecision]]:
        return [
            Column(">id", lambda row: (str(row.id), "$muted"), 3),
            Column(">when", lambda row: self.age(row.created_at), 8, drop=1),
            Column("action", lambda row: (row.action.replace("_", " "), "$secondary"), 17, drop=2),
            Column("outcome", decision_outcome, 7),
            Column("decision", lambda row: row.summary, 40, up_to=140),
        ]

    def heading(self, row: BrainDecision) -> Part:
        return assemble(
            (f"Decision {row.id}", "bold"), (f" in cycle {row.cycle_id[:16]}" if row.cycle_id else "", "$muted")
        )

    def sections(self, row: BrainDecision) -> Sequence[str]:
        return ("Summary", "Raw")

    def detail(self, row: BrainDecision, section: str, room: Room) -> Iterable[Block]:
        if section == "Raw":
            return [heading("Decided"), _stored(row.decision_json), BLANK, heading("Done"), _stored(row.action_taken)]
        settled = (f", known {age_text(row.outcome_at, self.lab.clock())}" if row.outcome_at else "", "$muted")
        links = [link(jump.label, jump) for jump in self.links(row)]
        return [
            (row.summary, "bold"),
            BLANK,
            labelled("Saw", row.situation) if row.situation not in ("", row.summary) else None,
            labelled("Because", *(bullet(("·", "$muted"), reason) for reason in row.reasons)) if row.reasons else None,
            labelled(
                "Outcome", assemble(decision_outcome(row), settled) if row.outcome else ("not known yet", "$muted")
            ),
            labelled("About", *links) if links else None,
        ]

    def links(self, row: BrainDecision) -> Sequence[Jump]:
        tasks = self.lab.tasks.listing.rows(Query(f"decision:{row.id}"), _MOST_TASKS)
        links = [Jump("pipeline", each.id, view="tasks", label=f"task {each.display_id}") for each in tasks]
        if row.approval_id:
            links.insert(0, Jump("approvals", row.approval_id, label=f"approval {row.approval_id}"))
        if row.strategy_id:
            links.insert(0, Jump("pipeline", row.strategy_id, label=f"strategy {row.strategy_id}"))
        return links

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            return ["Forven's brain has recorded no decision yet."]
        return [f"The brain has decided nothing yet. {self.shell.keymap.label('cycle')} runs a cycle."]

    def help(self) -> Sequence[Block]:
        return [labelled("Outcome", "Success or failure, written back once it is known. The first one stays.")]


def _stored(text: str) -> Block:
    """Forven cuts long values short, which leaves them invalid as JSON."""
    value = load_json(text)
    return text or ("Nothing is stored.", "$muted") if value is None else stored_json(value)
