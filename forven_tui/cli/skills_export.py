"""`forven-tui skills export`."""

from pathlib import Path

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.core.text import counted


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@list_options
@lab_command
def export(invocation: Invocation, folder: Path, query: Query, limit: int | None) -> None:
    """Write skills to DIR in the Agent Skills format, for any coding agent.

    Run it again to refresh them. It replaces only an earlier export that nobody has edited, and exits 1 if it
    skipped a skill.
    """
    report = invocation.lab.export_skills(folder.expanduser(), query, limit)
    invocation.show(report, f"Exported {counted(len(report.exported), 'skill')} to {report.folder}.")
    for name, reason in report.skipped:
        output.warn(f"Skipped {name}. {reason}")
    if report.stale:
        output.warn(f"Left from an earlier export, and not refreshed: {', '.join(report.stale)}")
    if report.skipped:
        raise click.exceptions.Exit(1)
