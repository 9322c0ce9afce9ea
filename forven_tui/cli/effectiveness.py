"""`forven-tui effectiveness`, and its `--simulate`."""

import re
import sys
from typing import Any

import click
from click.core import ParameterSource

from forven_tui.cli import output
from forven_tui.cli.invocation import Callback, Invocation, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.core.text import percent_beside
from forven_tui.effectiveness.records import RecordStatus, SkillRecord
from forven_tui.effectiveness.rules import Verdict
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.effectiveness.simulation import Scenario, Simulation, simulate
from forven_tui.effectiveness.wording import concentration, disagreement, explain_lift, explain_proof

_STYLES = {
    RecordStatus.PROVEN: output.GAIN,
    RecordStatus.FAILING: output.LOSS,
    Verdict.HELPS: output.GAIN,
    Verdict.HURTS: output.LOSS,
}
_HEADINGS = ("skill", "type", "domain", ">won", ">rate", ">bound", ">recent", "status", ">lift", "verdict")
_SELECTING = ("domain", "proven", "underperforming", "explain", "text", "sort", "reverse", "limit")

_DEFAULT_SCENARIO = Scenario()
_SCENARIO_HELP = {
    "trades": "Closed trades in each lab.",
    "skills": "Skills in each lab, divided among its domains.",
    "domains": "Domains in each lab.",
    "base_rate": "The win rate without a good skill.",
    "edge": "What each good skill adds to it.",
    "good_share": "The share of skills that are good.",
    "trades_per_strategy": "Trades that each strategy makes.",
    "deviation": "How far strategies' own win rates vary.",
    "labs": "Labs to average over.",
    "seed": "The same seed gives the same labs.",
}
_SIMULATED_FIGURES = {
    "false_positive_rate": "Useless skills named",
    "false_positive_rate_any_look": "  at any moment",
    "found_rate": "Good skills found",
    "accuracy": "Accuracy",
    "false_hurts_rate": "Useless skills said to hurt",
}


def _simulation_options(callback: Callback) -> Callback:
    """One option for each field of `Scenario`, under its name."""
    options = [
        *(
            click.option(
                f"--{name.replace('_', '-')}", default=getattr(_DEFAULT_SCENARIO, name), show_default=True, help=text
            )
            for name, text in _SCENARIO_HELP.items()
        ),
        click.option(
            "--cited",
            default="1",
            metavar="N[-M]",
            show_default=True,
            callback=_count_or_range,
            help="Skills that a strategy cites together.",
        ),
        click.option("--every-look", is_flag=True, help="Also judge lift after every strategy."),
    ]
    for option in reversed(options):
        callback = option(callback)
    return callback


def _count_or_range(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", text.strip())):
        raise click.BadParameter("write a count like 2, or a range like 1-3")
    return int(match[1]), int(match[2] or match[1])


@click.command()
@click.option("--domain", metavar="D", help="Only this domain: paper, live, or one that trades carry.")
@click.option("--proven", is_flag=True, help="Only proven records.")
@click.option("--underperforming", is_flag=True, help="Only records with enough trades and too low a rate.")
@click.option("--explain", is_flag=True, help="Say in words what each record shows, and what it lacks.")
@list_options
@click.option("--simulate", is_flag=True, help="Measure both verdicts on synthetic labs, made by the options below.")
@_simulation_options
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
        _run_simulation(invocation, scenario)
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


def _run_simulation(invocation: Invocation, options: dict[str, Any]) -> None:
    """By the rules in the home's settings. It needs no lab, and writes nothing."""
    from forven_tui.lab.opening import settings_at

    scenario, rules = Scenario(**options), settings_at(invocation.home, invocation.environ).effectiveness
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=scenario.labs, label="Simulating", file=sys.stderr, hidden=hidden) as bar:
        result = simulate(scenario, rules, lambda: bar.update(1))
    invocation.show(result, lambda: _print_simulation(result))


def _print_simulation(result: Simulation) -> None:
    scenario, verdicts = result.scenario, result.verdicts()
    fewest, most = scenario.cited
    output.facts(
        {
            "Labs": f"{scenario.labs:,}, seed {scenario.seed}",
            "Trades": f"{scenario.trades:,} in each, {scenario.trades_per_strategy:,} per strategy",
            "Skills": f"{scenario.skills:,}, of which {scenario.good_skills:,} good",
            "Domains": f"{scenario.domains:,}",
            "Cited": f"{most if fewest == most else f'{fewest} to {most}'} per strategy",
            "Win rate": f"{scenario.base_rate * 100:g}%, {scenario.edge * 100:+g} points for each good skill, "
            f"deviation {scenario.deviation:g}",
        }.items()
    )
    output.say()
    rows = (
        (label, *(output.number(figures.get(key), ".1%") for figures in verdicts.values()))
        for key, label in _SIMULATED_FIGURES.items()
    )
    output.table(("verdict", ">proven", ">helps"), rows)
