"""`forven-tui ingest`: one import or a watch, with its report."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import textwrap
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, lab_command
from forven_tui.cli.progress import progress_bar
from forven_tui.cli.runs import label_options, reading_options
from forven_tui.core.errors import InvalidInputError, LabError, NoLabError, StoreError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import counted, listed, one_line
from forven_tui.ingest.report import FileReport, FileStatus, IngestReport
from forven_tui.ingest.service import IngestOptions
from forven_tui.learning.report import LearningReport
from forven_tui.review.records import Headline
from forven_tui.review.wording import headline_text
from forven_tui.runs.columns import Choices
from forven_tui.runs.records import RunLabels
from forven_tui.strategies.records import Role, parse_role

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_STEP_SECONDS = 0.25
_TICK_SECONDS = 2

#: Past this many files, only those that need attention are named.
_MOST_FILES_NAMED = 20
_MOST_COLUMNS_NAMED = 6


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and change nothing.")
@click.option("--watch", is_flag=True, help="Keep importing files as they are completed, until Ctrl+C.")
@label_options
@reading_options
@click.option("--for", "attach_to", metavar="STRATEGY", help="Attach the runs to this strategy as its evidence.")
@click.option("--as", "role", metavar="ROLE", help=f"With --for: {', '.join(Role)}. Default: backtest.")
@click.option("--verbose", "-v", is_flag=True, help="Name every file and column, however many there are.")
@lab_command
def ingest(
    invocation: Invocation,
    paths: tuple[str, ...],
    dry_run: bool,
    watch: bool,
    labels: RunLabels,
    choices: Choices,
    attach_to: str | None,
    role: str | None,
    verbose: bool,
) -> None:
    """Import backtest results, learn from them, and review each strategy.

    Each PATH is a file, a folder, or - for standard input. It reads tables of runs and lists of trades, as text,
    JSON or workbooks, and the results of freqtrade, backtesting.py, vectorbt, Lean, TradingView, MetaTrader,
    NinjaTrader, Jesse and quantstats. freqtrade bots' databases give their trades. Labels fill only what a file lacks.
    --column and --unit are remembered for files with the same headings.
    Exits with 1 if a file failed, or was named and gave nothing, after importing the rest.
    """
    if role is not None and attach_to is None:
        raise click.UsageError("--as needs --for STRATEGY.")
    if watch and (dry_run or "-" in paths):
        raise click.UsageError("--watch takes files and folders, and cannot be a --dry-run.")
    labels.given()  # Refuses a wrong one before a lab is made.
    options = IngestOptions(labels, attach_to, _role(role), dry_run, choices)
    paths = tuple("/dev/stdin" if path == "-" else path for path in paths)
    lab = _lab_for(invocation, options, will_store=watch or (not dry_run and any(map(os.path.exists, paths))))
    if watch:
        report, learned = _watch_until_stopped(lab, paths, options, quiet=invocation.json, every_file=verbose)
    else:
        report, learned = _import(lab, paths, options)
    if invocation.json:
        judged = {"learning": learned, "review": lab.review.headline(), "offers": lab.strategies.offers()}
        output.print_json(report.as_json() | (dict.fromkeys(judged) if dry_run else judged))
    elif not watch:
        for line in _report_lines(report, every_file=verbose):
            output.say(line)
        for text in learned.lines():
            output.say(text)
        if not dry_run and any(file.runs or file.trades for file in report.files):
            output.paragraph(_review_line(lab.review.headline()))
            for offer in lab.strategies.offers():
                output.paragraph(offer.sentence)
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


def _watch_until_stopped(
    lab: Lab, paths: Sequence[str], options: IngestOptions, *, quiet: bool, every_file: bool
) -> tuple[IngestReport, LearningReport]:
    """Report each batch as it is stored, on stderr if `quiet`. Returns the whole watch's report."""
    lab.ingest.check(options)
    loop = _WatchLoop(lab, paths, options, _warn if quiet else output.say, every_file)
    # A shell starts a background job with SIGINT ignored, and `kill -INT` should still end it with its report.
    with suppress(KeyboardInterrupt), _interrupted_by(signal.SIGINT), _interrupted_by(signal.SIGTERM):
        output.warn(f"Watching {', '.join(paths)} until Ctrl+C.")
        while True:
            loop.step()
            time.sleep(_STEP_SECONDS)
    return loop.report(), loop.learned


class _WatchLoop:
    def __init__(
        self,
        lab: Lab,
        paths: Sequence[str],
        options: IngestOptions,
        tell: Callable[[output.Styled], None],
        every_file: bool,
    ) -> None:
        self._lab = lab
        self._watch = lab.ingest.watch(paths)
        self._options = options
        self._tell = tell
        self._every_file = every_file
        self._files: dict[str, FileReport] = {}
        self._last = IngestReport(())
        self._tick_due = 0.0
        self._trouble = ""
        self._has_news = False
        self.learned = LearningReport()

    def step(self) -> None:
        """A full disk or a busy database is told once, and outlasted."""
        try:
            self._import()
            if time.monotonic() >= self._tick_due:
                self._tick_due = time.monotonic() + _TICK_SECONDS
                self._tick()
                self._trouble = ""
        except LabError as error:
            if str(error) != self._trouble:
                output.warn(f"{error} Still watching.")
            self._trouble = str(error)
        sys.stdout.flush()

    def report(self) -> IngestReport:
        """A failure no longer counts once its file has gone."""
        files = self._files.values()
        kept = [file for file in files if file.status is not FileStatus.FAILED or file.path in self._watch.present]
        return replace(self._last, files=kept)

    def _import(self) -> None:
        if not (ready := self._watch.ready()):
            return
        try:
            with progress_bar() as progress:
                self._last = self._lab.ingest.found(ready, Actor.USER, self._options, progress)
        except StoreError:
            self._watch.retry(ready)
            raise
        # A log that keeps growing, perhaps with this very report, is named only once.
        news = [file for file in self._last.files if file.runs or file != self._files.get(file.path)]
        for file in news:
            self._files[file.path] = file.after(self._files.get(file.path))
        for line in _report_lines(replace(self._last, files=news), every_file=self._every_file) if news else ():
            self._tell(line)
        self._has_news |= any(file.status is FileStatus.IMPORTED for file in news)
        self._tick_due = 0.0

    def _tick(self) -> None:
        """Judge new runs, then run what is due of consolidation, approvals and the brain."""
        with progress_bar() as progress:
            learned = self._lab.judge_runs(progress)
        self.learned.include(learned)
        for line in learned.lines():
            self._tell(output.Styled(line, ""))
        if self._has_news:
            self._has_news = False
            self._tell(output.Styled(_review_line(self._lab.review.headline()), ""))
        self._lab.consolidation.tick()
        self._lab.approvals.expire_overdue()
        self._lab.brain.tick()


def _warn(line: output.Styled) -> None:
    output.warn(line.text)


@contextmanager
def _interrupted_by(number: signal.Signals) -> Iterator[None]:
    before = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def _report_lines(report: IngestReport, *, every_file: bool) -> Iterator[output.Styled]:
    files = report.files
    others: Sequence[FileReport]
    if every_file or len(files) <= _MOST_FILES_NAMED:
        named, others = files, ()
    else:
        named = [file for file in files if file.status is FileStatus.FAILED or file.warning]
        others = [file for file in files if not (file.status is FileStatus.FAILED or file.warning)]
    for file in named:
        yield from _file_lines(file, sys.maxsize if every_file else _MOST_COLUMNS_NAMED)
    yield from _alike_lines(others)
    yield from _ignored_lines(others)
    yield output.Styled(_summary(report), "bold")
    if report.attached_to:
        verb = "Would attach" if report.dry_run else "Attached"
        yield output.Styled(f"{verb} {counted(report.attached, 'run')} to {report.attached_to} as {report.role}.", "")
    yield from (output.Styled(warning, output.LOSS) for warning in report.warnings)


def _review_line(headline: Headline) -> str:
    return headline_text(headline) + " See: forven-tui review" * bool(headline.strategies)


def _file_lines(file: FileReport, most_columns: int) -> Iterator[output.Styled]:
    style = {FileStatus.FAILED: output.LOSS, FileStatus.IGNORED: "dim"}.get(file.status, "")
    yield from _wrapped(file.status, f"{file.path}: {file.message}", style)
    yield from _column_lines(file, most_columns)


def _column_lines(file: FileReport, most: int) -> Iterator[output.Styled]:
    for text in dict.fromkeys(text for columns in file.columns for text in columns.lines(most)):
        yield from _wrapped("", text, "dim")


def _wrapped(status: str, text: str, style: str) -> Iterator[output.Styled]:
    """At words on a terminal, and one line in a pipe."""
    width = max(40, shutil.get_terminal_size().columns) if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, f"{status:<10}", " " * 12, break_long_words=False, break_on_hyphens=False)
    return (output.Styled(line, style) for line in wrapper.wrap(one_line(text)))


def _alike_lines(files: Sequence[FileReport]) -> Iterator[output.Styled]:
    """How the new tables were read, once for all that were read alike."""
    alike: defaultdict[tuple[output.Styled, ...], list[str]] = defaultdict(list)
    for file in files:
        if file.columns and file.status is FileStatus.IMPORTED:
            alike[*_column_lines(file, _MOST_COLUMNS_NAMED)].append(file.path)
    for lines, paths in islice(alike.items(), _MOST_FILES_NAMED):
        yield from _wrapped(FileStatus.IMPORTED, listed(paths, 1), "")
        yield from lines
    if len(alike) > _MOST_FILES_NAMED:
        yield output.Styled(
            f"--verbose shows how {len(alike) - _MOST_FILES_NAMED:,} more kinds of table were read.", "dim"
        )


def _ignored_lines(files: Sequence[FileReport]) -> Iterator[output.Styled]:
    """By the first sentence of the reason, since the rest is each file's own."""
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for file in files:
        if file.status is FileStatus.IGNORED:
            kinds[file.message.partition(". ")[0].rstrip(".")][os.path.splitext(file.path)[1].lower()] += 1
    for reason, suffixes in sorted(kinds.items(), key=lambda each: -each[1].total()):
        which = f" ({listed(filter(None, suffixes))})" if any(suffixes) else ""
        yield from _wrapped(FileStatus.IGNORED, f"{counted(suffixes.total(), 'file')}{which}: {reason}.", "dim")


def _summary(report: IngestReport) -> str:
    if not report.files:
        return "No files there."
    count = report.count()
    statuses = ", ".join(f"{count[status]:,} {status}" for status in FileStatus if count[status])
    summary = f"{counted(len(report.files), 'file')}: {statuses}. {counted(report.new_runs, 'new run')}."
    if any(file.trades for file in report.files):
        summary = f"{summary[:-1]}, {counted(report.new_trades, 'new trade')}."
    return f"{summary} This was a dry run: nothing was stored." if report.dry_run else summary
