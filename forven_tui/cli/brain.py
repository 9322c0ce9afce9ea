"""`forven-tui brain`, and `models`, the language models that word its work."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, group, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.text import counted
from forven_tui.core.times import age_text
from forven_tui.llm.calls import JobResult, LoggedCall, ModelsStatus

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
    invocation.show(found, lambda: _print_status(found, invocation.clock(), attached=invocation.lab.attached))


@brain.command()
@click.argument("mode", type=click.Choice(("manual", "semi_auto", "auto"), case_sensitive=False), required=False)
@lab_command
def autonomy(invocation: Invocation, mode: str | None) -> None:
    """Show the autonomy, or in a Forven home change it. A standalone lab's is the setting brain.autonomy."""
    if mode:
        invocation.lab.brain.set_autonomy(mode, Actor.USER)
    now = invocation.lab.brain.autonomy()
    invocation.show({"autonomy": now}, f"The autonomy is {now}.")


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


def _print_status(found: BrainStatus, now: datetime, *, attached: bool) -> None:
    cache, spend = found.cache, found.spend
    rate = "unknown until two cycles have run"
    if cache.rate is not None:
        rate = f"{cache.rate:.1%} ({cache.hits:,} of {cache.hits + cache.misses:,} cycles found the memory unchanged)"
    if attached:
        rate += ". Only brain runs from Forven's command line count."
    output.facts(
        [
            ("Autonomy", found.autonomy),
            ("To paper", "approved automatically" if found.auto_approve_promotions else "needs approval"),
            ("Kill switch", found.risk.word.replace("off", "not tripped")),
            *([("Paused", "yes")] if found.risk.paused else []),
            *([("Daily halt", "on")] if found.risk.daily_loss_halt else []),
            ("Last cycle", age_text(found.last_cycle_at, now) if found.last_cycle_at else "never"),
            ("Strategies", ", ".join(f"{count:,} {stage.label}" for stage, count in found.stages.items()) or "none"),
            ("Tasks", ", ".join(f"{count:,} {state}" for state, count in found.tasks.items()) or "none"),
            ("Approvals", f"{found.pending_approvals:,} waiting"),
            ("Cost today", f"{spend}. {spend.caveat}" if spend.caveat else spend),
            ("Cache hit rate", rate),
        ]
    )


@group("models")
def models() -> None:
    """Optional language models, which word things and never set a number."""


@models.command("status")
@lab_command
def models_status(invocation: Invocation) -> None:
    """Show the providers in order, the work that waits and today's cost. It calls no model."""
    state = invocation.current_lab.models.status()
    invocation.show(state, lambda: _print_models(state))


@models.command("run")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="At most this many jobs.")
@lab_command
def run_models(invocation: Invocation, limit: int | None) -> None:
    """Do the waiting work now: text-only tasks, then proposals. Exits 1 if a job failed."""
    results: list[JobResult] = []
    work = invocation.current_lab.models
    for result in islice(work.run(), limit):
        results.append(result)
        if not invocation.json:
            output.say(f"{result.purpose} {result.subject}: {result.message}")
    done, cost = sum(result.done for result in results), sum(result.cost_usd for result in results)
    summary = f"{done} of {counted(len(results), 'job')} done, for {cost:.4f} USD."
    invocation.show(results, summary if results else "No job could start. See forven-tui models status.")
    if (obstacle := work.obstacle()) and (left := len(work.status().waiting)):
        output.warn(f"{counted(left, 'job')} still waiting. {obstacle}")
    if done < len(results):
        raise click.exceptions.Exit(1)


@models.command()
@list_options
@lab_command
def calls(invocation: Invocation, query: Query, limit: int | None) -> None:
    """List every call, newest first, with its result and cost."""
    rows = invocation.lab.models.calls.rows(query, limit)

    def cells(call: LoggedCall) -> Sequence[object]:
        when, result = age_text(call.created_at, invocation.clock()), call.result.replace("_", " ")
        cost = f"{'~' * call.estimated}{call.cost_usd:.4f}"
        return when, f"{call.purpose} {call.subject}", call.provider, cost, f"{result}: {call.message}".rstrip(": ")

    headings = ("when", "job", "provider", ">usd", "result")
    invocation.show(rows, lambda: output.table(headings, map(cells, rows), empty="No calls to show."))


def _print_models(state: ModelsStatus) -> None:
    rows = [
        (each.name, each.api, each.model, "tasks" + ", rewording" * each.auxiliary, each.problem or "ready")
        for each in state.providers
    ]
    none = "No model is set up, and the lab needs none. To add one, see docs/guides/agents-and-models.md."
    output.table(("provider", "api", "model", "used for", "state"), rows, empty=none)
    cap = f"of {state.daily_cap_usd:,.4f} USD" if state.daily_cap_usd else "USD, with no cap"
    output.say()
    output.facts([("Waiting", counted(len(state.waiting), "job")), ("Today", f"{state.spent_today_usd:,.4f} {cap}")])
