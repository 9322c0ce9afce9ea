"""`forven-tui strategies`, and `diversity`, which counts their families."""

from __future__ import annotations

from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from forven_tui.approvals.rules import parse_ceiling
from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, group, lab_command, list_options
from forven_tui.core.errors import LabError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Action, Actor, actor_text
from forven_tui.core.stages import Stage, parse_stage
from forven_tui.core.text import counted, listed, percent_beside
from forven_tui.core.times import age_text
from forven_tui.diversity.rules import DiversityReport
from forven_tui.diversity.settings import DiversitySettings
from forven_tui.strategies.gate_records import Gate, Result
from forven_tui.strategies.records import Role, parse_role
from forven_tui.strategies.wording import backtest_facts, outcome_text, standing, unsaid_blocker

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from datetime import datetime

    from forven_tui.strategies.records import Strategy, StrategyDetail

_ROLES = ", ".join(Role)
_STYLES = {Result.PASS: output.GAIN, Result.FAIL: output.LOSS}

_family = click.option("--family", metavar="F", help="Its family. Default: the indicator in its name.")
_module = click.option("--module", metavar="FILE", help="The Python file that holds its code.")
_cite = click.option("--cite", metavar="SKILL", multiple=True, help="A skill that it builds on. Repeat for more.")


@group("strategies")
def strategies() -> None:
    """Register strategies, and follow them through the gates.

    ID is a strategy's id or its name.
    """


@strategies.command("list")
@list_options
@lab_command
def list_strategies(invocation: Invocation, query: Query, limit: int | None) -> None:
    """List strategies, nearest to real money first."""
    invocation.lab.strategies.ask_why()
    rows = _noting_the_unexplained(invocation.lab.strategies.listing.rows(query, limit))
    empty = "No strategy matches." if query.filter else "No strategies yet. See forven-tui strategies register --help."
    headings = ("id", "name", "family", "stage", ">sharpe", ">drawdown", ">robust", "why it is there")
    invocation.show(rows, lambda: output.table(headings, map(_row, rows), empty=empty))


@strategies.command()
@click.argument("reference", metavar="ID")
@lab_command
def show(invocation: Invocation, reference: str) -> None:
    """Show why a strategy is where it is, with its gates, skills, trades and timeline."""
    lab = invocation.current_lab
    lab.strategies.ask_why(reference)
    detail = lab.strategies.detail(reference)
    invocation.show(detail, lambda: _print_detail(detail, lab.clock()))


@strategies.command()
@click.argument("name")
@_module
@click.option("--cite", metavar="SKILL", multiple=True, help="Cite this in place of those proposed. Repeat for more.")
@click.option("--no-cite", is_flag=True, help="Cite no skill.")
@click.option("--setting", type=int, metavar="RUN", help="Propose the roles for this run's setting.")
@click.option(
    "--role", "roles", metavar="RUN=ROLE", multiple=True, help=f"Correct a role: {_ROLES}, none. Repeat for more."
)
@click.option("--yes", is_flag=True, help="Go ahead. Without it, this is a preview and nothing changes.")
@click.option("--dry-run", is_flag=True, help="Change nothing, even with --yes.")
@lab_command
def register(
    invocation: Invocation,
    name: str,
    module: str | None,
    cite: tuple[str, ...],
    no_cite: bool,
    setting: int | None,
    roles: tuple[str, ...],
    yes: bool,
    dry_run: bool,
) -> None:
    """Register a strategy of the review, with a proposed module, skills, and role for each run.

    Roles follow from dates and settings, never from which result is best. For a strategy that is registered, it
    offers the runs and trades of its name that have come since.
    """
    from forven_tui.cli.proposal import corrected, print_proposal, typed_roles

    corrections, lab = typed_roles(roles), invocation.lab
    lab.permissions.require(Action.CHANGE)
    lab.judge_runs()
    proposal = lab.registration.propose(name, setting_of_run=setting, also=corrections)
    cites = cite if cite or no_cite else None
    proposal = corrected(proposal.with_roles(corrections), _located(module), cites)
    if dry_run or not yes:
        invocation.show(
            proposal.as_json() | {"applied": False, "strategy": None}, lambda: print_proposal(proposal, is_preview=True)
        )
        return
    strategy = lab.registration.confirm(proposal, Actor.USER)
    with suppress(LabError):  # It is saved, and the next cycle catches up.
        lab.brain.tick()
    _warn(invocation, strategy)
    detail = lab.strategies.detail(strategy.id)

    def for_people() -> None:
        print_proposal(proposal, is_preview=False)
        output.paragraph(outcome_text(detail.strategy, is_new=proposal.is_new))
        _print_next_steps(detail)

    invocation.show(proposal.as_json() | {"id": strategy.id, "applied": True, "strategy": detail}, for_people)


@strategies.command()
@click.argument("name")
@_family
@_module
@_cite
@click.option("--symbol", help="What it trades.")
@click.option("--timeframe", help="Its bars, such as 4h.")
@lab_command
def add(
    invocation: Invocation,
    name: str,
    family: str | None,
    module: str | None,
    cite: tuple[str, ...],
    symbol: str | None,
    timeframe: str | None,
) -> None:
    """Register a strategy in the quick screen."""
    strategy = invocation.lab.strategies.add(
        name, Actor.USER, family=family, module=_located(module), cited_skills=cite, symbol=symbol, timeframe=timeframe
    )
    _warn(invocation, strategy)
    advice = f"Give it evidence with: forven-tui ingest FILE --for {strategy.id}"
    invocation.show(strategy, f"Registered {strategy.title} in the {strategy.family} family. {advice}")


@strategies.command()
@click.argument("reference", metavar="ID")
@_family
@_module
@_cite
@click.option("--uncite", metavar="SKILL", multiple=True, help="A skill to stop citing. Repeat for more.")
@lab_command
def edit(
    invocation: Invocation,
    reference: str,
    family: str | None,
    module: str | None,
    cite: tuple[str, ...],
    uncite: tuple[str, ...],
) -> None:
    """Set a strategy's family or module, or change what it cites."""
    if family is None and module is None and not cite and not uncite:
        raise click.UsageError("Give --family, --module, --cite or --uncite.")
    strategy = invocation.lab.strategies.edit(
        reference, Actor.USER, family=family, module=_located(module), cite=cite, uncite=uncite
    )
    _warn(invocation, strategy)
    invocation.show(strategy, f"Saved {strategy.title}.")


@strategies.command()
@click.argument("reference", metavar="ID")
@click.argument("runs", metavar="RUN...", type=int, nargs=-1, required=True)
@click.option("--as", "role", metavar="ROLE", default=Role.BACKTEST.value, help=f"{_ROLES}. Default: backtest.")
@lab_command
def attach(invocation: Invocation, reference: str, runs: tuple[int, ...], role: str) -> None:
    """Make runs that the lab has a strategy's evidence, as ingest --for does with files."""
    done = invocation.lab.strategies.attach(reference, runs, parse_role(role), Actor.USER)
    result = {"attached_to": done.strategy.id, "attached": done.added, "role": done.role, "warnings": done.warnings}
    told = f"Attached {counted(done.added, 'run')} to {done.strategy.id} as {done.role}."
    invocation.show(result, " ".join((told, *_consequences(invocation, reference))))
    for warning in done.warnings:
        output.warn(warning)


@strategies.command()
@click.argument("reference", metavar="ID")
@click.argument("runs", metavar="RUN...", type=int, nargs=-1, required=True)
@lab_command
def detach(invocation: Invocation, reference: str, runs: tuple[int, ...]) -> None:
    """Stop counting runs as a strategy's evidence. They stay in the lab."""
    removed = invocation.lab.strategies.detach(reference, runs, Actor.USER)
    told = _consequences(invocation, reference) if removed else ()
    invocation.show({"detached": removed}, " ".join((f"Detached {counted(removed, 'run')}.", *told)))


@strategies.command()
@click.argument("reference", metavar="ID")
@click.argument("stage")
@click.option("--untestable", metavar="REASON", help="With archived: it could not be tested, so it is no attempt.")
@click.option("--note", default="", metavar="TEXT", help="Why, for its timeline.")
@click.option("--confirm", metavar="PHRASE", help="To go live: GO LIVE.")
@click.option("--ceiling", metavar="USD", help="To go live: the most that it may hold.")
@lab_command
def move(
    invocation: Invocation,
    reference: str,
    stage: str,
    untestable: str | None,
    note: str,
    confirm: str | None,
    ceiling: str | None,
) -> None:
    """Force a move, whatever the gates say.

    The move counts neither for nor against a skill. Reviving a strategy takes back its death's penalty and lesson,
    once the evidence behind the death is withdrawn.

    STAGE is quick_screen, gauntlet, paper, live_graduated, rejected or archived. Moving a live strategy to
    live_graduated sets a new ceiling. In a Forven home the only move is to archived.
    """
    strategy = invocation.lab.strategies.move(
        reference,
        parse_stage(stage),
        Actor.USER,
        reason=note,
        untestable=untestable,
        confirm=confirm,
        ceiling_usd=None if ceiling is None else parse_ceiling(ceiling),
    )
    _report_move(invocation, strategy)


@strategies.command()
@click.argument("reference", metavar="ID")
@click.option("--note", default="", metavar="TEXT", help="Why, for its timeline.")
@lab_command
def archive(invocation: Invocation, reference: str, note: str) -> None:
    """End a strategy, whatever the gates say.

    It counts neither for nor against a skill. Do not count on it to close a position: in a Forven home, those
    that are still open are named.
    """
    _report_move(invocation, invocation.lab.strategies.move(reference, Stage.ARCHIVED, Actor.USER, reason=note))


def _report_move(invocation: Invocation, strategy: Strategy) -> None:
    limit = f", with a ceiling of {strategy.ceiling_usd:,.2f} USD" if strategy.ceiling_usd else ""
    done = f"The stage of {strategy.title} is now {strategy.stage.label}{limit}."
    invocation.show(strategy, " ".join((done, *_consequences(invocation, strategy.id))))
    for warning in invocation.lab.strategies.left_open(strategy):
        output.warn(warning)


def _consequences(invocation: Invocation, reference: str) -> list[str]:
    """The deaths that the last change took back, and a failure that still stands."""
    detail = invocation.lab.strategies.detail(reference)
    taken_back = takewhile(lambda event: "takes_back" in event.details, reversed(detail.timeline))
    told = [f"{event.reason}." for event in taken_back][::-1]
    if detail.strategy.stage.is_active and any(gate.result is Result.FAIL for gate in detail.gates):
        told.append(f"It fails a gate: {detail.strategy.blocker}.")
    return told


def _located(module: str | None) -> Path | str | None:
    """Later cycles run from other folders."""
    return module and Path(module).absolute()


def _warn(invocation: Invocation, strategy: Strategy) -> None:
    for warning in invocation.current_lab.strategies.warnings(strategy):
        output.warn(warning)


def _noting_the_unexplained(rows: Iterable[Strategy]) -> Iterator[Strategy]:
    missed: dict[str, list[str]] = {}
    for row in rows:
        if row.unexplained:
            missed.setdefault(row.unexplained, []).append(row.id)
        yield row
    for cause, ids in missed.items():
        output.warn(f"Only what is stored is shown for {listed(ids)}. {cause}")


def _row(strategy: Strategy) -> tuple[object, ...]:
    return (
        strategy.id,
        strategy.name,
        strategy.family,
        strategy.stage_text,
        output.number(strategy.sharpe),
        output.number(strategy.max_drawdown, ".1%"),
        output.number(strategy.robustness),
        f"? {strategy.blocker}" if strategy.unexplained else strategy.blocker,
    )


def _print_detail(detail: StrategyDetail, now: datetime) -> None:
    strategy = detail.strategy
    cited = (
        f"{skill.name} (unknown)" if skill.confidence is None else f"{skill.name} {skill.confidence:.2f}"
        for skill in detail.skills
    )
    runs: dict[str, list[str]] = {}
    for run in detail.runs:
        runs.setdefault(run.role, []).append(str(run.run_id))
    stage = "Stage", f"{strategy.stage_text}, entered {age_text(strategy.stage_changed_at, now)}"
    facts = {
        "Why": unsaid_blocker(strategy),
        "Ceiling": strategy.ceiling_usd and f"{strategy.ceiling_usd:,.2f} USD",
        "Family": strategy.family,
        "Market": " ".join(filter(None, (strategy.symbol, strategy.timeframe))),
        "Module": strategy.module,
        "Cites": ", ".join(cited) or "no skill",
        "Runs": "; ".join(f"{role} {', '.join(ids)}" for role, ids in runs.items()),
        "Robustness": None if strategy.robustness is None else f"{strategy.robustness:.2f}",
        **dict(backtest_facts(detail)),
        "Paper": detail.paper and detail.paper.summary,
        "Live": detail.live and detail.live.summary,
    }
    output.heading(strategy.title)
    output.facts([stage, *standing(strategy), *((label, value) for label, value in facts.items() if value)])
    print_gates(detail.gates_title, detail.gates)
    _print_next_steps(detail)
    print_gates("Backtests, on today's evidence", detail.earlier_gates)
    output.say()
    events = (
        (age_text(each.created_at, now), each.to_stage.label, actor_text(each.actor), each.reason)
        for each in detail.timeline
    )
    output.table(("when", "stage", "by", "what happened"), events, empty="Nothing is recorded of its past.")


def _print_next_steps(detail: StrategyDetail) -> None:
    if detail.offer:
        output.say(f"\n{detail.offer.sentence}")
    if steps := detail.next_steps:
        output.heading("\nNext")
    for number, step in enumerate(steps, 1):
        output.paragraph(step.text, label=f"{number}. ")
        for command in step.commands:
            output.say(f"     {command}")


def print_gates(title: str, gates: tuple[Gate, ...]) -> None:
    if gates:
        output.say()
        output.heading(title)
        output.table(("check", ">value", "limit", "result", "note"), map(_gate_row, gates))


def _gate_row(gate: Gate) -> tuple[object, ...]:
    word = "no verdict" if gate.result is Result.UNJUDGED else gate.result
    result = output.Styled(f"{word}{', close' if gate.close else ''}", _STYLES.get(gate.result, ""))
    note = gate.summary if gate.result is Result.MISSING and gate.note else gate.note
    return gate.label, gate.value_text, gate.limit_text or None, result, note


@click.command()
@lab_command
def diversity(invocation: Invocation) -> None:
    """Show which strategy families are crowded or dead."""
    report = invocation.lab.diversity.report()
    invocation.show(report, lambda: _print_diversity(report, invocation.lab.settings.diversity))


def _print_diversity(report: DiversityReport, rules: DiversitySettings) -> None:
    output.table(
        ("family", ">share", ">attempts", ">survivors", "warning"),
        (
            (
                tally.family,
                percent_beside(tally.share, rules.soft_share, rules.hard_share),
                tally.attempts,
                tally.survivors,
                output.Styled(tally.verdict, output.LOSS),
            )
            for tally in report.families
        ),
        empty="No strategies yet. Register one with: forven-tui strategies register NAME",
    )
    if report.families:
        output.say(
            f"\nShares are of the last {counted(report.recent_total, 'strategy', 'strategies')}, attempts of the last "
            f"{counted(report.window_days, 'day')}.\nA survivor made a net profit on paper."
        )
