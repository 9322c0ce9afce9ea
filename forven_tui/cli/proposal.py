"""Reading corrections to a proposal from the command line, and printing it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import click

from forven_tui.cli import output
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.pipeline.proposal import Proposal, ProposedRun, parse_roles, roles_text
from forven_tui.strategies.records import Role
from forven_tui.strategies.rules import citations

_MOST_WITHOUT_ROLE = 10


def typed_roles(texts: Iterable[str]) -> dict[int, tuple[Role, ...]]:
    roles = {}
    for text in texts:
        run, _, role = text.partition("=")
        try:
            roles[int(run)] = parse_roles(role)
        except (ValueError, InvalidInputError) as error:
            why = error if isinstance(error, InvalidInputError) and role else "Write it like 7=out-of-sample."
            raise click.BadParameter(str(why), param_hint="--role") from None
    return roles


def corrected(proposal: Proposal, module: Path | str | None, cites: Sequence[str] | None) -> Proposal:
    return replace(
        proposal,
        module=proposal.module if module is None else str(module),
        cites=proposal.cites if cites is None else citations(cites),
    )


def print_proposal(proposal: Proposal, *, is_preview: bool) -> None:
    module = short_path(Path(proposal.module)) if proposal.module else proposal.module_note("With --module, name")
    facts = {
        "Module": module,
        "Cites": ", ".join(proposal.cites) or "no skill",
        "Setting": proposal.settings > 1 and _setting(proposal),
        "Runs": proposal.tally if proposal.runs or proposal.is_new else "none on offer",
        "Trades": proposal.trades_note,
    }
    output.heading(proposal.strategy.title)
    output.facts((label, value) for label, value in facts.items() if value)
    # The table is for what is decided. A sweep's other trials would bury that.
    unused = [each for each in proposal.runs if not (each.roles or each.proposed)]
    hidden = {each.run.run_id for each in unused[_MOST_WITHOUT_ROLE:]}
    if shown := [each for each in proposal.runs if each.run.run_id not in hidden]:
        output.say()
        headings = (">run", "dates", ">trades", ">sharpe", "role", "why", "market")
        columns = len(headings) - (len({each.market for each in shown}) == 1)
        output.table(headings[:columns], (_row(each)[:columns] for each in shown))
    if hidden:
        output.say(f"{len(hidden):,} more have no role. --json lists them.")
    output.say()
    for text in (*proposal.notes, *proposal.warnings(), *proposal.outlook()[:is_preview]):
        output.paragraph(str(text))
    if is_preview:
        output.paragraph("Nothing has changed. Add --yes to confirm it, and --role RUN=ROLE to correct a role.")


def _setting(proposal: Proposal) -> str:
    settings = counted(proposal.settings, "setting")
    if proposal.lead is None:
        return f"none of its {settings}. Choose one with --setting RUN"
    return f"{proposal.setting or 'unstated'}, as in run {proposal.lead.run_id} (of {settings}; see --setting)"


def _row(each: ProposedRun) -> tuple[object, ...]:
    run = each.run
    dates = run.period and str(run.period)
    return run.run_id, dates, run.trades, output.number(run.sharpe), roles_text(each.roles), each.reason, each.market
