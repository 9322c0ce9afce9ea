"""`forven-tui outcomes`."""

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, group, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.skills.rules import Outcome, skill_name


@group("outcomes")
def outcomes() -> None:
    """How the fate of strategies moved the skills they cited."""


@outcomes.command("list")
@click.option("--skill", metavar="NAME", help="Only this skill's.")
@list_options
@lab_command
def list_outcomes(invocation: Invocation, skill: str | None, query: Query, limit: int | None) -> None:
    """List outcomes, newest first."""
    known = invocation.lab.outcomes
    rows = (known.listing if skill is None else known.listing_of(skill_name(skill))).rows(query, limit)
    headings = ("When", "Skill", ">Change", ">Confidence", "What happened")
    empty = "No outcome matches." if skill or query.filter else "No strategy's fate has moved a skill yet."
    invocation.show(rows, lambda: output.table(headings, map(_cells, rows), empty=empty))


@outcomes.command()
@click.option("--days", type=click.IntRange(1, 36500), default=7, show_default=True, help="How far back to look.")
@click.option("--limit", type=click.IntRange(0, 10**6), default=10, show_default=True, help="At most this many.")
@lab_command
def declining(invocation: Invocation, days: int, limit: int) -> None:
    """List the skills that recent outcomes have lowered, worst first."""
    rows = invocation.current_lab.outcomes.declining(days, limit)
    cells = (
        (row.skill_name, f"{row.total_delta:+.2f}", row.event_count, output.number(row.confidence)) for row in rows
    )
    headings = ("Skill", ">Change", ">Outcomes", ">Confidence")
    invocation.show(rows, lambda: output.table(headings, cells, empty="No skill has declined in that time."))


def _cells(row: Outcome) -> tuple[object, ...]:
    change = row.confidence_delta
    return (
        f"{row.created_at:%Y-%m-%d %H:%M}" if row.created_at else None,
        row.skill_name,
        output.Styled(f"{change:+.2f}", output.GAIN if change > 0 else output.LOSS if change < 0 else ""),
        f"{row.confidence_before:.2f} -> {row.confidence_after:.2f}",
        row.story,
    )
