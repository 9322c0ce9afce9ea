"""`forven-tui effectiveness --simulate`."""

import re
import sys
from typing import Any

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Callback, Invocation
from forven_tui.effectiveness.simulation import Scenario, Simulation, simulate

_DEFAULTS = Scenario()
_HELP = {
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
_FIGURES = {
    "false_positive_rate": "Useless skills named",
    "false_positive_rate_any_look": "  at any moment",
    "found_rate": "Good skills found",
    "accuracy": "Accuracy",
    "false_hurts_rate": "Useless skills said to hurt",
}


def simulation_options(callback: Callback) -> Callback:
    """One option for each field of `Scenario`, under its name."""
    options = [
        *(
            click.option(f"--{name.replace('_', '-')}", default=getattr(_DEFAULTS, name), show_default=True, help=text)
            for name, text in _HELP.items()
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


def run_simulation(invocation: Invocation, options: dict[str, Any]) -> None:
    """By the rules in the home's settings. It needs no lab, and writes nothing."""
    from forven_tui.lab.opening import settings_at

    scenario, rules = Scenario(**options), settings_at(invocation.home, invocation.environ).effectiveness
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=scenario.labs, label="Simulating", file=sys.stderr, hidden=hidden) as bar:
        result = simulate(scenario, rules, lambda: bar.update(1))
    invocation.show(result, lambda: _print(result))


def _count_or_range(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", text.strip())):
        raise click.BadParameter("write a count like 2, or a range like 1-3")
    return int(match[1]), int(match[2] or match[1])


def _print(result: Simulation) -> None:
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
        for key, label in _FIGURES.items()
    )
    output.table(("verdict", ">proven", ">helps"), rows)
