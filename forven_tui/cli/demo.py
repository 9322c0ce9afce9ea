"""`forven-tui demo`."""

import click

from forven_tui.cli.dashboard import dashboard_options, open_dashboard
from forven_tui.cli.kit import Invocation, home_option, pass_invocation


@click.command()
@home_option
@dashboard_options
@pass_invocation
def demo(invocation: Invocation) -> None:
    """Open the dashboard on a scratch lab built from the sample data.

    The lab is removed when you quit, and no home is touched. To keep one, use: forven-tui init --sample
    """
    from forven_tui.lab.demo import open_demo_lab

    open_dashboard(invocation, lambda: open_demo_lab(clock=invocation.clock, environ=invocation.environ))
