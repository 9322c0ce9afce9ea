"""`forven-tui tasks`."""

from datetime import datetime

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, group, lab_command, list_options, text_or_stdin
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.core.values import dump_json
from forven_tui.tasks.rules import Task, TaskReport

_task = click.argument("reference", metavar="ID")
_claim = click.option(
    "--claim", type=int, metavar="N", help="The number that claiming gave, to prove it is still yours."
)
_cost = click.option("--cost", type=float, default=0.0, metavar="USD", help="What the work cost.")


@group("tasks")
def tasks() -> None:
    """Work for agents: assign it, claim it and report back.

    The roles are strategy-developer, simulation-agent, risk-manager and quant-researcher. ID is 39 or T00039.
    """


@tasks.command("list")
@list_options
@lab_command
def list_tasks(invocation: Invocation, query: Query, limit: int | None) -> None:
    """List tasks of every status, newest first."""
    rows, now = invocation.lab.tasks.listing.rows(query, limit), invocation.clock()
    cells = (
        (task.display_id, task.type, task.state(now), task.role, task.strategy_id, f"{task.cost_usd:.2f}", task.title)
        for task in rows
    )
    headings = ("id", "type", "status", "role", "strategy", ">usd", "title")
    empty = "No task matches." if query.filter else "No tasks yet."
    invocation.show(rows, lambda: output.table(headings, cells, empty=empty))


@tasks.command()
@_task
@lab_command
def show(invocation: Invocation, reference: str) -> None:
    """Show a task with its description and output."""
    task = invocation.lab.tasks.get(reference)
    invocation.show(task, lambda: _print_task(task, invocation.clock()))


@tasks.command()
@click.argument("kind", metavar="TYPE")
@click.argument("title")
@click.option("--role", help="Who does it. Default: the role that such tasks go to.")
@click.option("--for", "strategy", metavar="STRATEGY", help="The strategy that it is about.")
@click.option("--description", default="", metavar="TEXT", help="What to do; - reads standard input.")
@lab_command
def add(
    invocation: Invocation, kind: str, title: str, role: str | None, strategy: str | None, description: str
) -> None:
    """Assign a task. Yours never wait for approval."""
    task = invocation.lab.tasks.add(
        kind, title, Actor.USER, role=role, strategy=strategy, description=text_or_stdin(description)
    )
    invocation.show(task, f"Assigned {task.display_id} to the {task.role}.")


@tasks.command()
@click.argument("role")
@click.option("--agent", default="", metavar="NAME", help="Who claims it, for the record.")
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Only a task of this type. Repeat for more.")
@click.option("--task", "reference", metavar="ID", help="This task, and no other.")
@lab_command
def claim(invocation: Invocation, role: str, agent: str, types: tuple[str, ...], reference: str | None) -> None:
    """Start the role's oldest task. With none to start, the JSON is null."""
    task = invocation.lab.tasks.claim(role, agent, types=types, task=reference)
    invocation.show(task, (lambda: _print_task(task, invocation.clock())) if task else f"No task waits for the {role}.")


@tasks.command()
@_task
@_claim
@lab_command
def renew(invocation: Invocation, reference: str, claim: int | None) -> None:
    """Keep a claimed task for longer."""
    task = invocation.lab.tasks.renew(reference, claim)
    invocation.show(task, f"The claim on {task.display_id} ends {age_text(task.lease_expires_at, invocation.clock())}.")


@tasks.command()
@_task
@click.option("--output", "text", default="", metavar="TEXT", help="The result; - reads standard input.")
@click.option("--error", default="", metavar="TEXT", help="Why it failed.")
@_cost
@_claim
@lab_command
def finish(invocation: Invocation, reference: str, text: str, error: str, cost: float, claim: int | None) -> None:
    """Report a task's result and cost to the brain."""
    report = TaskReport(output=text_or_stdin(text), error=error, cost_usd=cost, claim=claim)
    task = invocation.lab.tasks.finish(reference, report, Actor.USER)
    invocation.show(task, f"{task.display_id} is {task.status}.")


@tasks.command()
@_task
@_cost
@_claim
@lab_command
def release(invocation: Invocation, reference: str, cost: float, claim: int | None) -> None:
    """Hand a claimed task back unfinished."""
    task = invocation.lab.tasks.release(reference, TaskReport(cost_usd=cost, claim=claim))
    invocation.show(task, f"{task.display_id} can be claimed again.")


@tasks.command()
@_task
@lab_command
def resubmit(invocation: Invocation, reference: str) -> None:
    """Queue a denied, failed or cancelled task again."""
    task = invocation.lab.tasks.resubmit(reference, Actor.USER)
    invocation.show(task, f"Resubmitted {task.display_id} ({task.state(invocation.clock())}).")


@tasks.command()
@_task
@lab_command
def cancel(invocation: Invocation, reference: str) -> None:
    """Cancel an open task."""
    task = invocation.lab.tasks.cancel(reference, Actor.USER)
    invocation.show(task, f"Cancelled {task.display_id}.")


def _print_task(task: Task, now: datetime) -> None:
    facts = {
        "Type": task.type,
        "Status": task.state(now),
        "Role": task.role,
        "Strategy": task.strategy_id,
        "Assigned": " by ".join(filter(None, (age_text(task.created_at, now), actor_text(task.assigned_by)))),
        "Claim": task.claimed_by and f"{task.claim}, by {actor_text(task.claimed_by)}",
        "Cost": task.cost_usd and f"{task.cost_usd:,.4f} USD",
        "Error": task.error,
    }
    output.heading(f"{task.display_id} {task.title}")
    output.facts((label, value) for label, value in facts.items() if value)
    if task.description:
        output.say(f"\n{task.description}")
    if task.output:
        output.say()
        output.heading("Output")
        output.say(str(task.output["text"]) if task.output.keys() == {"text"} else dump_json(task.output, indent=2))
