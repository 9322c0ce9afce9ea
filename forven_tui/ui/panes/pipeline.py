"""The Pipeline pane: strategies by stage, and the brain's tasks, decisions, diversity guard, state and positions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from textual import work
from textual.binding import Binding

from forven_tui.approvals.rules import parse_ceiling
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.stages import OWN_STAGES, Stage
from forven_tui.strategies.records import Strategy
from forven_tui.tasks.rules import Clearance, Task, TaskStatus
from forven_tui.ui.dialogs import Choice, Confirm, Option
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import ListPane, View
from forven_tui.ui.panes.approvals import go_live_form
from forven_tui.ui.panes.brain import BrainView, DecisionsView
from forven_tui.ui.panes.diversity import DiversityView
from forven_tui.ui.panes.positions import PositionsView
from forven_tui.ui.panes.strategies import StrategiesView
from forven_tui.ui.panes.strategy_moves import move_body
from forven_tui.ui.panes.tasks import TasksView

_EFFECTS = {
    Stage.QUICK_SCREEN: "start again; the brain judges it anew",
    Stage.GAUNTLET: "the brain judges its robustness next",
    Stage.PAPER: "trade without money",
    Stage.LIVE: "trade REAL MONEY",
    Stage.REJECTED: "end it",
    Stage.ARCHIVED: "end it",
}
_RESUBMITTABLE = (Clearance.DENIED, TaskStatus.FAILED, TaskStatus.CANCELLED)


class PipelinePane(ListPane):
    VIEWS = (StrategiesView, TasksView, DecisionsView, DiversityView, BrainView)

    BINDINGS = [
        Binding("M", "move", "move", id="move"),
        Binding("e", "edit", "edit", id="edit"),
        Binding("x", "archive", "archive by hand", id="remove"),
        Binding("x", "cancel", "cancel", id="remove"),
        Binding("u", "resubmit", "resubmit", id="undo"),
        Binding("R", "cycle", "run cycle", id="cycle"),
    ]

    def views(self) -> Sequence[type[View[Any]]]:
        return (*self.VIEWS, PositionsView) if self.lab.attached else self.VIEWS

    @property
    def hints_controls(self) -> bool:
        return isinstance(self.rows.view, BrainView | PositionsView)

    def why_not(self, action: str) -> str | None:
        if refusal := self.lab.why_not(Action.CHANGE) if action == "cycle" else super().why_not(action):
            return refusal
        match action, self.selected:
            case "archive", Strategy(stage=Stage.ARCHIVED):
                return "It is archived already."
            case "cancel", Task() as task if not task.is_open:
                return f"{task.display_id} is {task.status} already."
            case "resubmit", Task() as task if task.state(self.lab.clock()) not in _RESUBMITTABLE:
                return "Only a denied, failed or cancelled task can be resubmitted."
        return None

    def hint(self, binding: Binding) -> str:
        """A cycle can be run from every view, but is hinted only where it belongs."""
        if binding.action == "archive":
            return "archive" if self.lab.attached else ""  # It is the only move there.
        view, is_by_hand = self.rows.view, not self.lab.settings.brain.is_automatic
        belongs = isinstance(view, DecisionsView | BrainView) or (is_by_hand and isinstance(view, StrategiesView))
        return "" if binding.action == "cycle" and not belongs else super().hint(binding)

    @work(exit_on_error=False)
    async def action_move(self) -> None:
        seen: Strategy = self.selected
        options = [Option(to.label, (to, False), _EFFECTS[to]) for to in OWN_STAGES if to is not seen.stage]
        options.append(Option("archived as untestable", (Stage.ARCHIVED, True), "not counted as an attempt"))
        title = f"Move {seen.title} from {seen.stage.label} to"
        if chosen := await self.app.push_screen_wait(
            Choice(title, options, width=68, stale=partial(self._moved, seen))
        ):
            await self._move(seen, chosen[0], untestable=chosen[1])

    def action_edit(self) -> None:
        self.post_message(self.Operated("correct_strategy", self.selected.id))

    @work(exit_on_error=False)
    async def action_archive(self) -> None:
        await self._move(self.selected, Stage.ARCHIVED, untestable=False)

    @work(exit_on_error=False)
    async def action_cancel(self) -> None:
        task: Task = self.selected
        effect = "No agent will run it, and a result that arrives is refused."
        if await self.confirmed(self._about(task, "cancel the task", effect)):
            await self.app.write(self.lab.tasks.cancel, task.id, Actor.UI)
            self.notify(f"{task.display_id} is cancelled.")

    @work(exit_on_error=False)
    async def action_resubmit(self) -> None:
        task: Task = self.selected
        effect = "It is queued again. One that was denied asks for approval anew."
        if await self.confirmed(self._about(task, "resubmit the task", effect)):
            queued = await self.app.write(self.lab.tasks.resubmit, task.id, Actor.UI)
            self.notify(f"{task.display_id} is queued again: {queued.state(self.lab.clock())}.")

    @work(exit_on_error=False)
    async def action_cycle(self) -> None:
        self.notify_progress("Running a cycle")
        self.notify(await self.app.write(lambda: self.lab.brain.run().summary))

    async def _move(self, seen: Strategy, stage: Stage, *, untestable: bool) -> None:
        body = await self.app.read(move_body, self.lab, seen, stage)
        verb = "archive" if self.lab.attached else "move"
        title, stale = f"{verb.capitalize()} {seen.id} by hand?", partial(self._moved, seen)
        move = partial(self.lab.strategies.move, seen.id, stage, Actor.UI, revision=seen.revision)

        def go_live(typed: dict[str, str]) -> str:
            moved = move(confirm=typed["phrase"], ceiling_usd=parse_ceiling(typed["ceiling"]))
            return f"{seen.id} is live, with a ceiling of {moved.ceiling_usd:,.2f} USD."

        if stage is Stage.LIVE:
            self.app.push_screen(go_live_form(title, body, stale, go_live))
            return
        question = Confirm(
            title,
            body,
            yes=verb,
            note="Why it cannot be tested, such as no_data" if untestable else "Reason",
            note_required=untestable,
            danger=seen.stage is Stage.LIVE,
            stale=stale,
        )
        if (note := await self.app.push_screen_wait(question)) is not None:
            moved = await self.app.write(lambda: move(untestable=note) if untestable else move(reason=note))
            self.notify(f"{seen.id} moved to {moved.stage.label}.")

    def _moved(self, seen: Strategy) -> str | None:
        changed = self.lab.strategies.get(seen.id).revision != seen.revision
        return f"{seen.id} changed while this was open. Press esc and look again." if changed else None

    def _about(self, task: Task, verb: str, effect: str) -> Confirm:
        def stale() -> str | None:
            status = self.lab.tasks.get(task.id).status
            return None if status == task.status else f"{task.display_id} is {status} now."

        body: list[Block] = [(f"{task.display_id} {task.title}", "bold"), effect]
        return Confirm(f"{verb.capitalize()}?", body, yes=verb, no="leave it", stale=stale)
