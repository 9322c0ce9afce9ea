"""The Pipeline pane's tasks: the work that the brain and the operator hand to agents."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from forven_tui.core.listing import Key, Listing
from forven_tui.core.permissions import Action, actor_text
from forven_tui.core.times import age_text
from forven_tui.tasks.rules import Task
from forven_tui.ui.content import BLANK, Part, assemble, join, link
from forven_tui.ui.figures import number
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, bullet, heading, labelled, paragraph
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.panes.strategy_blocks import stored_json

if TYPE_CHECKING:
    pass

_STYLES = {
    "running": "$gain",
    "failed": "$loss",
    **dict.fromkeys(("needs approval", "blocked", "denied", "abandoned"), "$warning"),
    **dict.fromkeys(("done", "reviewed", "cancelled"), "$muted"),
}
_MOST_LINES = 1000


class TasksView(View[Task]):
    name, title, noun, opens = "tasks", "Tasks", "task", "links"
    row_actions = dict.fromkeys(("cancel", "resubmit"), Action.CHANGE)
    creates = "new_task"

    def listing(self) -> Listing[Task]:
        return self.lab.tasks.listing

    def columns(self) -> Sequence[Column[Task]]:
        return [
            Column("id", lambda row: (row.display_id, "$muted"), 6, sort="newest"),
            Column("status", self._state, 14, sort="status"),
            Column("task", lambda row: row.title, 24, up_to=70),
            Column("agent", lambda row: (row.role, "$muted"), 19, drop=3),
            Column(">usd", lambda row: number(row.cost_usd) if row.cost_usd else "", 4, drop=2, sort="cost"),
            Column(">added", lambda row: self.age(row.created_at), 8, drop=1),
        ]

    def heading(self, row: Task) -> Part:
        return assemble((row.display_id, "bold"), f" {row.type.replace('_', ' ')}")

    def sections(self, row: Task) -> Sequence[str]:
        return ("Brief", "Result")

    def detail(self, row: Task, section: str, room: Room) -> Iterable[Block]:
        task = self.lab.tasks.get(row.id)
        if section == "Result":
            result = [alert(task.error) if task.error else None, *_data(task.output)]
            return result if any(result) else [("Nothing has been reported yet.", "$muted")]
        return [
            (task.title, "bold"),
            alert(task.error) if task.error else None,
            paragraph(task.description, limit=_MOST_LINES) if task.description else None,
            BLANK,
            *self._facts(task),
            *([BLANK, heading("Input"), *_data(task.input)] if task.input else ()),
        ]

    def beside_count(self) -> Part:
        spend = self.lab.tasks.spend()
        return f"{spend} today" if spend.usd or spend.unpriced_tokens else ""

    def links(self, row: Task) -> Sequence[Jump]:
        waiting = [each for each in self.lab.approvals.about("task", row.display_id) if each.is_open]
        links = [Jump("approvals", each.id, label=f"approval {each.id}") for each in waiting]
        if row.strategy_id:
            links.append(Jump("pipeline", row.strategy_id, label=f"strategy {row.strategy_id}"))
        if row.decision_id:
            links.append(Jump("pipeline", row.decision_id, view="decisions", label=f"decision {row.decision_id}"))
        return links

    def identifier(self, row: Task, key: Key) -> str:
        return row.display_id

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            return ["Forven has no tasks on record."]
        add = bullet((self.keymap.label("new"), "bold $accent"), "Add one of your own.")
        return [("No tasks yet.", "bold"), "The brain assigns one when a strategy lacks evidence or dies.", BLANK, add]

    def _state(self, task: Task) -> Part:
        state = task.state(self.lab.clock())
        return (state, _STYLES.get(state, ""))

    def _facts(self, task: Task) -> list[Block]:
        now = self.lab.clock()
        times = (("added", task.created_at), ("started", task.started_at), ("ended", task.completed_at))
        model = " ".join(filter(None, (task.provider, task.model_id)))
        facts: dict[str, Part | None] = {
            "Status": join(", ", [self._state(task), *(f"{what} {age_text(at, now)}" for what, at in times if at)]),
            "Agent": join(", ", [task.role, task.claimed_by and f"claimed by {task.claimed_by}"]),
            "From": actor_text(task.assigned_by),
            "Strategy": task.strategy_id and link(task.strategy_id, Jump("pipeline", task.strategy_id)),
            "Cost": join(", ", [f"{task.cost_usd:,.4f} USD" if task.cost_usd else None, model]),
        }
        return [labelled(label, text) for label, text in facts.items() if text]


def _data(data: Mapping[str, object]) -> list[Block]:
    """Prose as prose, and the rest as JSON."""
    prose = {key: text for key, text in data.items() if isinstance(text, str)}
    rest = {key: value for key, value in data.items() if key not in prose}
    blocks: list[Block] = [labelled(key, paragraph(text, limit=_MOST_LINES)) for key, text in prose.items()]
    return [*blocks, stored_json(rest)] if rest else blocks
