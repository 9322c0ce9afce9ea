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
    from forven_tui.lab.demo import BUILDING, open_demo_lab
    from forven_tui.lab.lab import Lab

    def build() -> Lab:
        click.echo(BUILDING, err=True)
        return open_demo_lab(clock=invocation.clock, environ=invocation.environ)

    open_dashboard(invocation, build)
