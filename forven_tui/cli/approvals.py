"""`forven-tui approvals`."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

import click

from forven_tui.approvals.rules import GO_LIVE_PHRASE, Approval, Decision, Verdict, parse_ceiling
from forven_tui.approvals.wording import request_of, stakes_of, status_of, subject_of
from forven_tui.cli import output
from forven_tui.cli.invocation import Callback, Invocation, group, lab_command, list_options
from forven_tui.core.errors import StoreError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.core.values import MAX_INTEGER, dump_json

if TYPE_CHECKING:
    from forven_tui.pipeline.approval_evidence import ApprovalEvidence

id_argument = click.argument("approval_id", metavar="ID", type=click.IntRange(0, MAX_INTEGER))


@group("approvals")
def approvals() -> None:
    """Requests that wait for you: promotions, dethronings, tasks and rewordings."""


@approvals.command("list")
@click.option("--all", "everything", is_flag=True, help="Decided and expired ones too, newest first.")
@list_options
@lab_command
def list_approvals(invocation: Invocation, everything: bool, query: Query, limit: int | None) -> None:
    """List the open requests, those that put real money at stake first."""
    queue, now = invocation.lab.approvals, invocation.clock()
    rows = (queue.listing if everything else queue.pending).rows(query, limit)

    def cells(each: Approval) -> tuple[object, ...]:
        status = status_of(each, now)
        expires = age_text(each.expires_at, now) if each.is_open else None
        marked = output.Styled(status, output.LOSS if each.is_overdue(now) else "")
        return each.id, request_of(each), subject_of(each), stakes_of(each), marked, expires

    headings = (">id", "request", "subject", "stakes", "status", "expires")
    empty = "No approval matches." if query.filter else "No approvals yet." if everything else "Nothing to decide."
    invocation.show(
        (each.as_json() | {"overdue": each.is_overdue(now)} for each in rows),
        lambda: output.table(headings, map(cells, rows), empty=empty),
    )


@approvals.command()
@id_argument
@lab_command
def show(invocation: Invocation, approval_id: int) -> None:
    """Show a request with the evidence to decide on."""
    lab, now = invocation.lab, invocation.clock()
    approval = lab.approvals.get(approval_id)
    with suppress(StoreError):  # The evidence names whatever cannot be read.
        lab.skills.refresh()
        lab.effectiveness.refresh()
        if approval.is_open and approval.is_about_strategy:
            invocation.lab_with_runs.strategies.ask_why(approval.target_id or "")
    evidence = lab.approval_evidence.gather(approval)
    overdue = evidence.approval.is_overdue(now)
    invocation.show(evidence.as_json() | {"overdue": overdue}, lambda: _print_evidence(evidence, now))


def decision_command(callback: Callback) -> click.Command:
    note = click.option("--note", default="", metavar="TEXT", help="Kept with the decision.")
    revision = click.option("--revision", metavar="REV", help="Refuse unless it is still as `show --json` gave it.")
    return approvals.command()(id_argument(note(revision(lab_command(callback)))))


@decision_command
@click.option("--confirm", metavar="PHRASE", help=f'To go live: "{GO_LIVE_PHRASE}".')
@click.option("--ceiling", metavar="USD", help="To go live: the most that the strategy may hold.")
def approve(
    invocation: Invocation, approval_id: int, note: str, revision: str | None, confirm: str | None, ceiling: str | None
) -> None:
    """Approve a request and carry it out. Exits 1 if it did not take effect."""
    amount = None if ceiling is None else parse_ceiling(ceiling)
    _decide(invocation, approval_id, Decision(Verdict.APPROVE, note, confirm, amount), revision)


@decision_command
def deny(invocation: Invocation, approval_id: int, note: str, revision: str | None) -> None:
    """Deny a request."""
    _decide(invocation, approval_id, Decision(Verdict.DENY, note), revision)


@decision_command
def revise(invocation: Invocation, approval_id: int, note: str, revision: str | None) -> None:
    """Send a request back.

    In a standalone lab the note is required, and becomes an agent's task. In a Forven home a task that is sent back
    stays blocked, with no open approval.
    """
    _decide(invocation, approval_id, Decision(Verdict.REVISE, note), revision)


@decision_command
def complete(invocation: Invocation, approval_id: int, note: str, revision: str | None) -> None:
    """Record that you did a requested task yourself, so that no agent runs it."""
    _decide(invocation, approval_id, Decision(Verdict.COMPLETE, note), revision)


def _decide(invocation: Invocation, approval_id: int, decision: Decision, revision: str | None) -> None:
    result = invocation.lab.approvals.decide(approval_id, decision, Actor.USER, revision)
    if result.applied or invocation.json:
        invocation.show(result, result.message)
    if not result.applied:
        output.warn(f"Error: {result.message}")
        raise click.exceptions.Exit(1)


def _print_evidence(evidence: ApprovalEvidence, now: datetime) -> None:
    from forven_tui.cli.strategies import print_gates
    from forven_tui.pipeline.approval_evidence import outcome_of

    approval = evidence.approval
    output.heading(f"Approval {approval.id}: {request_of(approval)}, {subject_of(approval)}")
    output.say(evidence.consequence(Verdict.APPROVE) if approval.is_open else outcome_of(approval, now))
    for consequence in evidence.other_verdicts():
        output.say(consequence)
    for warning in evidence.warnings:
        output.say(output.Styled(f"! {warning}", output.LOSS))
    print_gates(evidence.gates_title, evidence.gates)
    if diff := evidence.diff:
        output.say()
        output.diff(diff)
    asked = f"by {actor_text(approval.requester) or 'someone unrecorded'}, {age_text(approval.created_at, now)}"
    timing = [("Asked", asked), *([("Expires", age_text(approval.expires_at, now))] if approval.is_open else [])]
    skills = [("" if index else evidence.skills_label, each.text) for index, each in enumerate(evidence.skills)]
    output.say()
    output.facts([*evidence.record_facts(now), *skills, *evidence.context_facts(now), *timing])
    if payload := evidence.payload_to_show:
        output.say(f"\n{dump_json(payload, indent=2)}")
