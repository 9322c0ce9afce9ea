"""`forven-tui hypotheses`, `outcomes`, `consolidate` and `context`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import (
    FREE_TEXT,
    Invocation,
    group,
    lab_command,
    list_options,
    text_argument,
    text_or_stdin,
)
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.text import counted, listed
from forven_tui.core.times import iso
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.skills.rules import Outcome, skill_name

if TYPE_CHECKING:
    from forven_tui.consolidation.rules import ConsolidationPlan, ConsolidationRecord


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
def show(invocation: Invocation, hypothesis_id: str) -> None:
    """Show one hypothesis, and what would settle it."""
    known = invocation.current_lab.hypotheses
    found = known.get(hypothesis_id)
    days = known.days_left(found)
    facts = {
        "Support": found.count_text(known.promote_at),
        "Against": found.against or None,
        "Strength": None if found.strength is None else f"{found.strength:z.2f}",
        "Years": found.years,
        "To settle": found.needs or None,
        "Backtests": listed(found.backtest_ids, most=20) or None,
        "Pruned in": None if days is None else counted(days, "day"),
    }

    def for_people() -> None:
        output.heading(f"{found.id} {found.pattern}")
        if found.problem:
            output.say(output.Styled(f"unreadable: {found.problem}", output.LOSS))
        else:
            output.say(f"{found.observation}\n")
            output.facts((label, value) for label, value in facts.items() if value is not None)

    invocation.show(found, for_people)


@hypotheses.command(context_settings=FREE_TEXT)
@text_argument("pattern")
@text_argument("observation")
@lab_command
def add(invocation: Invocation, pattern: str, observation: str) -> None:
    """Open a hypothesis, with no support yet. An OBSERVATION of - reads standard input.

    If PATTERN is one that the lab learns, such as indicator-rsi-1h, the lab's runs count for and against it.
    """
    added = invocation.current_lab.learning.add_hypothesis(pattern, text_or_stdin(observation), Actor.USER)
    invocation.show(added, added.summary)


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
    invocation.show(rows, lambda: output.table(headings, map(_outcome_cells, rows), empty=empty))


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


def _outcome_cells(row: Outcome) -> tuple[object, ...]:
    change = row.confidence_delta
    return (
        f"{row.created_at:%Y-%m-%d %H:%M}" if row.created_at else None,
        row.skill_name,
        output.Styled(f"{change:+.2f}", output.GAIN if change > 0 else output.LOSS if change < 0 else ""),
        f"{row.confidence_before:.2f} -> {row.confidence_after:.2f}",
        row.story,
    )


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


@click.command()
@click.option("--regime", metavar="R", help="TREND_UP, TREND_DOWN, RANGE_BOUND, HIGH_VOL or none. Default: the lab's.")
@click.option(
    "--proven/--all", "proven_only", default=None, help="Only proven skills, or not. Default: as in the settings."
)
@lab_command
def context(invocation: Invocation, regime: str | None, proven_only: bool | None) -> None:
    """Print what agents read before a task.

    In a Forven home that is the diversity guard and five skills: no memory, lessons or trade records.
    """
    built = invocation.current_lab.context.build(regime, proven_only=proven_only)
    for warning in built.warnings:
        output.warn(warning)
    invocation.show(built, built.text)
