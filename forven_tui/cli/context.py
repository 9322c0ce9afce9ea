"""`forven-tui context`."""

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command


@click.command("context")
@click.option("--regime", metavar="R", help="TREND_UP, TREND_DOWN, RANGE_BOUND, HIGH_VOL or none. Default: the lab's.")
@click.option(
    "--proven/--all", "proven_only", default=None, help="Only proven skills, or not. Default: as in the settings."
)
@lab_command
def context(invocation: Invocation, regime: str | None, proven_only: bool | None) -> None:
    """Print what agents read before a task."""
    built = invocation.current_lab.context.build(regime, proven_only=proven_only)
    for warning in built.warnings:
        output.warn(warning)
    invocation.show(built, built.text)
