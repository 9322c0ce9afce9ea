"""`forven-tui effectiveness`."""

from typing import Any

import click
from click.core import ParameterSource

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command, list_options
from forven_tui.cli.simulation import run_simulation, simulation_options
from forven_tui.core.listing import Query
from forven_tui.core.text import percent_beside
from forven_tui.effectiveness.explanation import concentration, disagreement, explain_lift, explain_proof
from forven_tui.effectiveness.lift import Verdict
from forven_tui.effectiveness.records import RecordStatus, SkillRecord
from forven_tui.effectiveness.settings import EffectivenessSettings

_STYLES = {
    RecordStatus.PROVEN: output.GAIN,
    RecordStatus.FAILING: output.LOSS,
    Verdict.HELPS: output.GAIN,
    Verdict.HURTS: output.LOSS,
}
_HEADINGS = ("skill", "type", "domain", ">won", ">rate", ">bound", ">recent", "status", ">lift", "verdict")
_SELECTING = ("domain", "proven", "underperforming", "explain", "text", "sort", "reverse", "limit")


@click.command("effectiveness")
@click.option("--domain", metavar="D", help="Only this domain: paper, live, or one that trades carry.")
@click.option("--proven", is_flag=True, help="Only proven records.")
@click.option("--underperforming", is_flag=True, help="Only records with enough trades and too low a rate.")
@click.option("--explain", is_flag=True, help="Say in words what each record shows, and what it lacks.")
@list_options
@click.option("--simulate", is_flag=True, help="Measure both verdicts on synthetic labs, made by the options below.")
@simulation_options
@lab_command
def effectiveness(
    invocation: Invocation,
    domain: str | None,
    proven: bool,
    underperforming: bool,
    explain: bool,
    query: Query,
    limit: int | None,
    simulate: bool,
    **scenario: Any,
) -> None:
    """Show whether the strategies that cite each skill win, and win more than others."""
    if simulate:
        _refuse(_SELECTING, "does not go with --simulate")
        run_simulation(invocation, scenario)
        return
    _refuse(tuple(scenario), "needs --simulate")
    lab = invocation.lab
    lab.trades.require_readable()
    lab.skills.refresh()
    lab.effectiveness.refresh()
    records = lab.effectiveness.records(query, domain=domain, proven=proven, failing=underperforming)[:limit]

    def for_people() -> None:
        if not records:
            output.say(_why_none(lab.effectiveness.domains()))
        elif explain:
            _explain(records, lab.effectiveness.rules)
        else:
            _table(records, lab.effectiveness.rules)

    invocation.show(records, for_people)


def _refuse(names: tuple[str, ...], reason: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} {reason}.")


def _why_none(domains: list[str]) -> str:
    if domains:
        return f"No record matches. The lab has records in: {', '.join(domains)}."
    return "No records yet. A skill gets one when a strategy that cites it closes a trade."


def _table(records: list[SkillRecord], rules: EffectivenessSettings) -> None:
    rows = (
        (
            record.skill,
            record.skill_type,
            record.domain,
            f"{record.successes:,}/{record.applied:,}",
            percent_beside(record.rate, rules.min_rate),
            percent_beside(record.wilson, rules.min_bound),
            f"{record.weighted_rate:.0%}",
            output.Styled(record.status, _STYLES.get(record.status, "")),
            record.lift and f"{record.lift.value * 100:+z.0f} +/-{record.lift.margin * 100:.0f}",
            output.Styled(record.verdict, _STYLES.get(record.verdict, "dim")),
        )
        for record in records
    )
    output.table(_HEADINGS, rows)
    output.say()
    output.say(output.Styled("The verdict is that of lift, which is an association. --explain says more.", "dim"))


def _explain(records: list[SkillRecord], rules: EffectivenessSettings) -> None:
    for record in records:
        output.heading(f"{record.skill}: {record.brief}")
        warnings = (concentration(record), disagreement(record, rules))
        for sentence in filter(None, (explain_proof(record, rules), explain_lift(record, rules), *warnings)):
            output.say(f"  {sentence}")
