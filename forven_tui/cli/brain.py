"""`forven-tui brain`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, group, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.core.times import age_text

if TYPE_CHECKING:
    from datetime import datetime

    from forven_tui.decisions.records import BrainDecision, CycleReport
    from forven_tui.pipeline.records import BrainStatus

_MOST_PRINTED = 50


@group("brain")
def brain() -> None:
    """Run the brain's cycle, and read what it decided."""


@brain.command()
@lab_command
def run(invocation: Invocation) -> None:
    """Run one cycle, which takes each strategy as far as it can go."""
    report = invocation.lab.brain.run()
    invocation.show(report, lambda: _print_report(report))


@brain.command()
@list_options
@lab_command
def decisions(invocation: Invocation, query: Query, limit: int | None) -> None:
    """List decisions with their outcomes, newest first."""
    rows, now = invocation.lab.brain.decisions.rows(query, limit), invocation.clock()
    cells = ((row.id, age_text(row.created_at, now), row.cycle_id, row.outcome, row.summary) for row in rows)
    empty = "No decision matches." if query.filter else "The brain has decided nothing yet."
    invocation.show(rows, lambda: output.table((">id", "when", "cycle", "outcome", "decision"), cells, empty=empty))


@brain.command()
@click.argument("decision_id", metavar="ID", type=int)
@lab_command
def show(invocation: Invocation, decision_id: int) -> None:
    """Show one decision with its reasons."""
    decision = invocation.lab.brain.decision(decision_id)
    invocation.show(decision, lambda: _print_decision(decision, invocation.clock()))


@brain.command()
@lab_command
def status(invocation: Invocation) -> None:
    """Show autonomy, stages, tasks, today's cost and the cache hit rate."""
    found = invocation.lab.brain.status()
    invocation.show(found, lambda: _print_status(found, invocation.clock()))


def _print_report(report: CycleReport) -> None:
    for decision in report.decisions[:_MOST_PRINTED]:
        output.say(decision.summary)
    if (more := len(report.decisions) - _MOST_PRINTED) > 0:
        output.say(f"And {more:,} more: forven-tui brain decisions --filter cycle:{report.cycle_id}")
    output.heading(report.summary)


def _print_decision(decision: BrainDecision, now: datetime) -> None:
    output.facts(
        [
            ("Decision", decision.summary),
            ("Situation", decision.situation),
            ("When", f"{age_text(decision.created_at, now)}, in cycle {decision.cycle_id}"),
            ("Outcome", decision.outcome or "not known yet"),
            *(("" if position else "Reasons", reason) for position, reason in enumerate(decision.reasons)),
        ]
    )


def _print_status(found: BrainStatus, now: datetime) -> None:
    cache, cap = found.cache, found.daily_cap_usd
    rate = "unknown until two cycles have run"
    if cache.rate is not None:
        rate = f"{cache.rate:.1%} ({cache.hits:,} of {cache.hits + cache.misses:,} cycles found the memory unchanged)"
    output.facts(
        [
            ("Autonomy", found.autonomy),
            ("To paper", "approved automatically" if found.auto_approve_promotions else "needs approval"),
            ("Kill switch", found.risk.word.replace("off", "not tripped")),
            ("Last cycle", age_text(found.last_cycle_at, now) if found.last_cycle_at else "never"),
            ("Strategies", ", ".join(f"{count:,} {stage.label}" for stage, count in found.stages.items()) or "none"),
            ("Tasks", ", ".join(f"{count:,} {state}" for state, count in found.tasks.items()) or "none"),
            ("Approvals", f"{found.pending_approvals:,} waiting"),
            ("Cost today", f"{found.spent_today_usd:,.2f} USD" + (f" of at most {cap:,.2f}" if cap else "")),
            ("Cache hit rate", rate),
        ]
    )
