"""`forven-tui ingest`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.ingest_output import progress_bar, report_lines, review_line
from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.cli.runs import label_options
from forven_tui.core.errors import InvalidInputError, LabError, NoLabError, StoreError
from forven_tui.core.permissions import Action, Actor
from forven_tui.ingest.report import FileStatus, IngestReport
from forven_tui.ingest.service import IngestOptions
from forven_tui.learning.report import LearningReport
from forven_tui.runs.records import RunLabels
from forven_tui.strategies.records import Role, parse_role

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and change nothing.")
@click.option("--watch", is_flag=True, help="Keep importing files as they are completed, until Ctrl+C.")
@label_options
@click.option("--for", "attach_to", metavar="STRATEGY", help="Attach the runs to this strategy as its evidence.")
@click.option("--as", "role", metavar="ROLE", help=f"With --for: {', '.join(Role)}. Default: backtest.")
@click.option("--verbose", "-v", is_flag=True, help="Name every file, however many there are.")
@lab_command
def ingest(
    invocation: Invocation,
    paths: tuple[str, ...],
    dry_run: bool,
    watch: bool,
    labels: RunLabels,
    attach_to: str | None,
    role: str | None,
    verbose: bool,
) -> None:
    """Import backtest results, learn from them, and review each strategy.

    Each PATH is a file, a folder, or - for standard input. Results of freqtrade, backtesting.py, vectorbt, Lean,
    TradingView and quantstats are known by their content, as is any table with strategy, trades and sharpe.
    freqtrade bots' databases give their trades. Labels fill only what a file lacks.
    Exits with 1 if a file failed, after importing the rest.
    """
    if role is not None and attach_to is None:
        raise click.UsageError("--as needs --for STRATEGY.")
    if watch and (dry_run or "-" in paths):
        raise click.UsageError("--watch takes files and folders, and cannot be a --dry-run.")
    labels.given()  # Refuses a wrong one before a lab is made.
    options = IngestOptions(labels, attach_to, _role(role), dry_run)
    paths = tuple("/dev/stdin" if path == "-" else path for path in paths)
    lab = _lab_for(invocation, options, will_store=watch or (not dry_run and any(map(os.path.exists, paths))))
    if watch:
        from forven_tui.cli.ingest_watch import watch_until_stopped

        report, learned = watch_until_stopped(lab, paths, options, quiet=invocation.json, every_file=verbose)
    else:
        report, learned = _import(lab, paths, options)
    if invocation.json:
        judged = {"learning": learned, "review": lab.review.headline()}
        output.print_json(report.as_json() | (dict.fromkeys(judged) if dry_run else judged))
    elif not watch:
        for line in report_lines(report, every_file=verbose):
            output.say(line)
        for text in learned.lines():
            output.say(text)
        if not dry_run and any(file.runs or file.trades for file in report.files):
            output.paragraph(review_line(lab.review.headline()))
    if failed := [file for file in report.files if file.status is FileStatus.FAILED]:
        if invocation.json or not sys.stdout.isatty():
            output.warn(f"Error: {failed[0].path}: {failed[0].message}" + " Others failed too." * (len(failed) > 1))
        raise click.exceptions.Exit(1)


def _role(text: str | None) -> Role:
    try:
        return Role.BACKTEST if text is None else parse_role(text)
    except InvalidInputError as error:
        raise click.BadParameter(str(error), param_hint="--as") from error


def _lab_for(invocation: Invocation, options: IngestOptions, *, will_store: bool) -> Lab:
    """A home is created only when there is something to keep in it."""
    from forven_tui.lab.demo import open_scratch_lab

    if options.attach_to is not None:
        return invocation.lab
    if will_store:
        return invocation.lab_created_if_absent()
    try:
        if not (options.dry_run and invocation.lab.why_not(Action.CHANGE)):
            return invocation.lab
    except NoLabError:
        pass
    return invocation.closing(open_scratch_lab(clock=invocation.clock, environ=invocation.environ))


def _import(lab: Lab, paths: Sequence[str], options: IngestOptions) -> tuple[IngestReport, LearningReport]:
    with progress_bar() as progress:
        report = lab.ingest.paths(paths, Actor.USER, options, progress)
        try:
            return report, LearningReport() if options.dry_run else lab.judge_runs(progress)
        except LabError as error:
            raise StoreError(
                f"The runs are stored, but learning from them must wait for the next import. {error}"
            ) from error
