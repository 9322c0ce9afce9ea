"""`forven-tui diversity`."""

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.core.text import counted, percent_beside
from forven_tui.diversity.rules import DiversityReport
from forven_tui.diversity.settings import DiversitySettings


@click.command("diversity")
@lab_command
def diversity(invocation: Invocation) -> None:
    """Show which strategy families are crowded or dead."""
    report = invocation.lab.diversity.report()
    invocation.show(report, lambda: _print(report, invocation.lab.settings.diversity))


def _print(report: DiversityReport, rules: DiversitySettings) -> None:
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
        empty="No strategies yet. Register one with: forven-tui strategies add NAME",
    )
    if report.families:
        output.say(
            f"\nShares are of the last {counted(report.recent_total, 'strategy', 'strategies')}, attempts of the last "
            f"{counted(report.window_days, 'day')}.\nA survivor made a net profit on paper."
        )
