"""Writing a skill, a hypothesis, a task or its result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import REGIMES
from forven_tui.learning.by_hand import NewSkill, parse_name, parse_pattern
from forven_tui.memory.drafts import DraftSlot
from forven_tui.skills.rules import SKILL_TYPES
from forven_tui.tasks.rules import CLEARED, AgentRole, TaskReport
from forven_tui.ui.dialogs import Choice, Field, Option
from forven_tui.ui.dialogs.drafted_form import DraftedForm, Values
from forven_tui.ui.jump import Jump

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.ui.app import ForvenApp

_AUTO, _ANY, _BY_TYPE = "auto", "any", "by its type"
_MOST_TASKS = 100


class _LowForm(DraftedForm):
    """Labels stand beside their fields, so that six fit in 24 lines."""

    DEFAULT_CSS = """
    _LowForm HorizontalGroup {
        margin-top: 1;
        & > * { width: 1fr; }
        & > PickField { margin: 0 0 0 1; }
        & > Label { margin: 0; width: 9; }
    }
    """

    def compose_controls(self) -> ComposeResult:
        self.body.styles.width = 80
        widgets = iter(super().compose_controls())
        for label, field in zip(widgets, widgets, strict=True):
            yield HorizontalGroup(label, field)


async def new_skill(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    def save(typed: Values) -> tuple[str, Jump]:
        works, fails = (tuple(line.strip().removeprefix("- ") for line in typed[key].splitlines()) for key in lists)
        kind, regime = typed["type"].removeprefix(_AUTO), typed["regime"].removeprefix(_ANY)
        added = lab.learning.add_skill(NewSkill(typed["name"], typed["claim"], kind, regime, works, fails), Actor.UI)
        return added.summary, Jump("skills", added.name)

    lists = {"works": "What works, one point to a line", "fails": "What does not work, one point to a line"}
    fields = [
        Field("name", "Name", "", "Any name. Runs score a name like indicator-rsi-1h", check=parse_name, required=True),
        Field("claim", "Claim", "", "What agents should know, in a sentence", required=True),
        *(Field(key, key.title(), "", hint, lines=2) for key, hint in lists.items()),
        Field("type", "Type", options=(_AUTO, *SKILL_TYPES)),
        Field("regime", "Regime", options=(_ANY, *REGIMES)),
    ]
    return await _write(app, lab, "New skill", fields, save)


async def new_hypothesis(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    def save(typed: Values) -> tuple[str, Jump]:
        added = lab.learning.add_hypothesis(typed["pattern"], typed["noticed"], Actor.UI)
        return added.summary, Jump("skills", added.skill_name) if added.skill_name else Jump("hypotheses", added.id)

    fields = [
        Field(
            "pattern",
            "Pattern",
            "",
            "Any name. Runs test a name like indicator-rsi-1h",
            check=parse_pattern,
            required=True,
        ),
        Field("noticed", "Noticed", "", "What you saw, and where", required=True, lines=5),
    ]
    return await _write(app, lab, "New hypothesis", fields, save)


async def new_task(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    def save(typed: Values) -> tuple[str, Jump]:
        role, strategy = typed["agent"].removeprefix(_BY_TYPE), typed["strategy"].strip()
        task = lab.tasks.add(
            typed["type"].strip() or "research",
            typed["title"],
            Actor.UI,
            role=role,
            description=typed["brief"],
            strategy=strategy,
        )
        return f"Assigned {task.display_id} to the {task.role}.", Jump("pipeline", task.id, view="tasks")

    fields = [
        Field("title", "Title", "", "What to do, in a line", required=True),
        Field("brief", "Brief", "", "Optional: what the agent needs to know", lines=4),
        Field("type", "Type", "", "research, unless you name another: backtest, walk_forward…"),
        Field("strategy", "Strategy", subject or "", "Optional: its id or name"),
        Field("agent", "Agent", options=(_BY_TYPE, *AgentRole)),
    ]
    return await _write(app, lab, "New task", fields, save)


async def finish_task(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    tasks = await app.read(lambda: [*lab.tasks.listing.rows(Query("status:pending"), _MOST_TASKS)])
    options = [Option(f"{each.display_id} {each.title}", each) for each in tasks if each.clearance in CLEARED]
    if not options:
        app.notify("No task is waiting for an agent.", severity="warning")
    if not options or (task := await app.push_screen_wait(Choice("Finish a task yourself", options))) is None:
        return None

    def save(typed: Values) -> tuple[str, Jump]:
        lab.tasks.finish(task.id, TaskReport(output=typed["result"]), Actor.UI)
        return f"{task.display_id} is done.", Jump("pipeline", task.id, view="tasks")

    fields = [Field("result", "Result", "", "What you did or found", required=True, lines=6)]
    return await _write(app, lab, f"Result of {task.display_id}", fields, save)


async def _write(
    app: ForvenApp, lab: Lab, title: str, fields: Sequence[Field], save: Callable[[Values], tuple[str, Jump]]
) -> Jump | None:
    slot, saved = DraftSlot(lab.drafts, title.lower().replace(" ", "-")), list[Jump]()

    def store(typed: Values) -> str:
        said, place = save(typed)
        saved.append(place)
        return said

    await app.push_screen_wait(_LowForm(title, fields, slot, await _LowForm.recover(app, slot), store))
    await app.write(slot.flush)
    return next(iter(saved), None)
