"""`forven-tui hypotheses`."""

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, group, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.hypotheses.rules import Hypothesis


@group("hypotheses")
def hypotheses() -> None:
    """Patterns on their way to becoming skills."""


@hypotheses.command("list")
@list_options
@lab_command
def list_hypotheses(invocation: Invocation, query: Query, limit: int | None) -> None:
    """List hypotheses, nearest to promotion first."""
    known = invocation.current_lab.hypotheses
    rows = known.listing.rows(query, limit)

    def cells(row: Hypothesis) -> tuple[object, ...]:
        if row.problem:
            return (
                row.id,
                row.pattern,
                None,
                None,
                None,
                None,
                None,
                output.Styled(f"unreadable: {row.problem}", output.LOSS),
            )
        days = known.days_left(row)
        pruned_in = None if days is None else f"{days}d" if days else "due"
        return (
            row.id,
            row.pattern,
            row.count_text(known.promote_at),
            row.against,
            output.number(row.strength, "z.2f"),
            output.number(row.years, ".1f"),
            pruned_in,
            row.needs or row.observation,
        )

    headings = ("Id", "Pattern", ">Support", ">Against", ">Strength", ">Years", ">Pruned in", "Note")
    empty = "No hypothesis matches." if query.filter else "No hypotheses are open."
    invocation.show(rows, lambda: output.table(headings, map(cells, rows), empty=empty))


@hypotheses.command()
@click.argument("hypothesis_id", metavar="ID")
@lab_command
def promote(invocation: Invocation, hypothesis_id: str) -> None:
    """Make a hypothesis a skill now, whatever its count."""
    known = invocation.current_lab.hypotheses
    seen = known.get(hypothesis_id)
    name = known.promote(seen, Actor.USER)
    invocation.show({"promoted": seen.id, "skill_name": name}, f"Promoted {seen.id} to the skill {name}.")


@hypotheses.command()
@click.argument("hypothesis_id", metavar="ID")
@lab_command
def dismiss(invocation: Invocation, hypothesis_id: str) -> None:
    """Drop a hypothesis. It comes back only with new evidence."""
    known = invocation.current_lab.hypotheses
    seen = known.get(hypothesis_id)
    known.dismiss(seen, Actor.USER)
    invocation.show({"dismissed": seen.id}, f"Dismissed {seen.id} ({seen.pattern}).")
