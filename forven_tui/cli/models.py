"""`forven-tui models`."""

from collections.abc import Sequence
from itertools import islice

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, group, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.core.text import counted
from forven_tui.core.times import age_text
from forven_tui.llm.calls import JobResult, LoggedCall, ModelsStatus


@group("models")
def models() -> None:
    """Optional language models, which word things and never set a number."""


@models.command()
@lab_command
def status(invocation: Invocation) -> None:
    """Show the providers in order, the work that waits and today's cost. It calls no model."""
    state = invocation.current_lab.models.status()
    invocation.show(state, lambda: _print_status(state))


@models.command()
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="At most this many jobs.")
@lab_command
def run(invocation: Invocation, limit: int | None) -> None:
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


def _print_status(state: ModelsStatus) -> None:
    rows = [
        (each.name, each.api, each.model, "tasks" + ", rewording" * each.auxiliary, each.problem or "ready")
        for each in state.providers
    ]
    none = "No model is set up, and the lab needs none. To add one, see docs/models.md."
    output.table(("provider", "api", "model", "used for", "state"), rows, empty=none)
    cap = f"of {state.daily_cap_usd:,.4f} USD" if state.daily_cap_usd else "USD, with no cap"
    output.say()
    output.facts([("Waiting", counted(len(state.waiting), "job")), ("Today", f"{state.spent_today_usd:,.4f} {cap}")])
