"""`forven-tui consolidate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import iso

if TYPE_CHECKING:
    from forven_tui.consolidation.rules import ConsolidationPlan, ConsolidationRecord


@click.command()
@click.option("--yes", is_flag=True, help="Go ahead. Without it, this is a preview and nothing changes.")
@click.option("--history", is_flag=True, help="List past consolidations instead, the weekly ones included.")
@lab_command
def consolidate(invocation: Invocation, yes: bool, history: bool) -> None:
    """Archive failed skills, prune stalled hypotheses and re-age scores."""
    if yes and history:
        raise click.UsageError("Give --yes or --history, not both.")
    consolidation = invocation.lab.consolidation
    if history:
        records = consolidation.history()
        invocation.show(records, lambda: _print_history(records))
        return
    plan = consolidation.preview()
    if yes:
        plan = consolidation.apply(plan, Actor.USER)
    invocation.show(plan.as_json() | {"applied": yes}, lambda: _print_plan(plan, applied=yes))


def _print_plan(plan: ConsolidationPlan, *, applied: bool) -> None:
    output.heading(plan.summary(applied=applied))
    archive, prune, reage = ("archived", "pruned", "re-aged") if applied else ("archive", "prune", "re-age")
    changes = [
        *((archive, each.name, each.reason) for each in plan.archive),
        *((prune, f"{each.id} {each.pattern}", each.reason) for each in plan.prune),
        *((reage, each.name, f"confidence {each.before:.2f} -> {each.after:.2f}") for each in plan.reage),
    ]
    if changes:
        output.table(("action", "subject", "why"), changes)
    if remarks := [(each.name, each.text) for each in (*plan.underperformers, *plan.stale)]:
        output.say()
        output.heading("Worth a look, and left alone:")
        output.table(("skill", "why"), remarks)
    for warning in plan.warnings:
        output.warn(warning)
    if not applied and changes:
        output.say()
        output.say("Nothing was changed. To go ahead: forven-tui consolidate --yes")


def _print_history(records: list[ConsolidationRecord]) -> None:
    rows = [(iso(record.at), actor_text(record.by), record.done.summary(applied=True)) for record in records]
    output.table(("when", "by", "what"), rows, empty="No consolidation is on record.")
