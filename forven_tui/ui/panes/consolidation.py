"""Consolidation from the dashboard: a preview, then a typed confirmation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from forven_tui.consolidation.rules import CONFIRMATION, ConsolidationPlan
from forven_tui.core.permissions import Action, Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.ui.content import BLANK, Part, assemble, fit
from forven_tui.ui.dialogs import Form, Notice
from forven_tui.ui.layout import Block, alert, heading
from forven_tui.ui.pane import Pane

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_TITLE = "Consolidation preview"
_WIDTH = 96
_MOST_LISTED = 200
_WIDEST_NAME = 48


async def consolidate(pane: Pane) -> None:
    """From a worker of `pane`. The preview opens even where it cannot be applied, since it only reads."""
    lab, app = pane.lab, pane.app
    plan, schedule = await app.read(lambda: (lab.consolidation.preview(), _schedule(lab)))

    def stale() -> str | None:
        same = lab.consolidation.preview().removals == plan.removals
        return None if same else "What would be archived or pruned has changed. Close this and preview again."

    refusal = None if plan.is_empty else lab.why_not(Action.CONSOLIDATE)
    body = [*_preview(plan, refusal), *((BLANK, (schedule, "$muted")) if schedule else ())]
    if plan.is_empty or refusal:
        app.push_screen(Notice(_TITLE, body, width=_WIDTH))
    elif await pane.confirmed(
        Form(_TITLE, body=body, submit="consolidate", phrase=CONFIRMATION, width=_WIDTH, stale=stale)
    ):
        pane.notify_progress("Consolidating")
        done = await app.write(lab.consolidation.apply, plan, Actor.UI)
        report = " ".join((done.summary(applied=True), *done.warnings))
        pane.notify(report, severity="warning" if done.warnings else "information")


def _preview(plan: ConsolidationPlan, refusal: str | None) -> Iterator[Block]:
    yield (plan.summary(applied=False), "bold")
    for warning in filter(None, (refusal, *plan.warnings)):
        yield alert(warning)
    yield from _part("Archive", [(each.name, each.reason) for each in plan.archive])
    yield from _part("Prune for good", [(f"{each.id} {each.pattern}", each.reason) for each in plan.prune])
    yield from _part("Re-age", [(each.name, f"{each.before:.2f} → {each.after:.2f}") for each in plan.reage])
    yield from _part("Underperforming in trades, left alone", [(each.name, each.text) for each in plan.underperformers])
    yield from _part("Stale, left alone", [(each.name, each.text) for each in plan.stale])


def _part(title: str, rows: Sequence[tuple[str, str]]) -> Iterator[Block]:
    if rows:
        yield heading(title)
        shown = rows[:_MOST_LISTED]
        column = min(max(assemble(name).cell_length for name, _ in shown), _WIDEST_NAME)
        for name, why in shown:
            subject: Part = assemble(name) if assemble(name).cell_length > column else fit(assemble(name), column)
            yield assemble(subject, (f"  {why}", "$muted"))
        if len(rows) > len(shown):
            yield (f"and {len(rows) - len(shown):,} more: forven-tui consolidate lists them all", "$muted")


def _schedule(lab: Lab) -> str:
    now, due = lab.clock(), lab.consolidation.next_weekly()
    runs = lab.consolidation.history()
    last = [f"Last run {age_text(run.at, now)} by {actor_text(run.by)}." for run in runs[:1]]
    which = "next" if any(run.by == Actor.SYSTEM for run in runs) else "first"
    weekly = [f"The {which} weekly run is due {age_text(due, now) if due > now else 'now'}."] if due else []
    return " ".join(last + weekly)
