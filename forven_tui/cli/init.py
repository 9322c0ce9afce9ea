"""`forven-tui init`."""

import click

from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.core.places import short_path
from forven_tui.lab.demo import create_sample_lab
from forven_tui.lab.lab import create_lab


@click.command()
@click.option("--sample", is_flag=True, help="Fill it with the demo's data.")
@lab_command
def init(invocation: Invocation, sample: bool) -> None:
    """Create a standalone lab, never over an existing one."""
    create = create_sample_lab if sample else create_lab
    lab = invocation.closing(create(invocation.home, clock=invocation.clock, environ=invocation.environ))
    program = "forven-tui" + (f" --home {short_path(lab.home)}" if invocation.home else "")
    step = f"Open it with: {program}" if sample else f"Give it backtests with: {program} ingest FOLDER"
    invocation.show({"mode": lab.mode, "home": lab.home}, f"Created a lab at {short_path(lab.home)}.\n{step}")
