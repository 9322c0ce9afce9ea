"""What `ingest` prints for people."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from forven_tui.cli import output
from forven_tui.core.status import Progress
from forven_tui.core.text import counted, one_line
from forven_tui.ingest.report import FileReport, FileStatus, IngestReport
from forven_tui.review.records import Headline
from forven_tui.review.wording import headline_text

#: Past this many files, only those that need attention are named.
_MOST_FILES_NAMED = 20
_SECONDS_BEFORE_A_BAR = 0.25


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Drawn on a terminal once the work proves long, and taken away at its end."""
    due = time.monotonic() + _SECONDS_BEFORE_A_BAR
    draw: Callable[[Progress], None] | None = None
    with ExitStack() as stack:

        def show(progress: Progress) -> None:
            nonlocal draw
            if draw is None and time.monotonic() >= due and sys.stderr.isatty():
                draw = stack.enter_context(_drawing())
            if draw:
                draw(progress)

        yield show


@contextmanager
def _drawing() -> Iterator[Callable[[Progress], None]]:
    from rich import progress as rich

    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
    )
    bar = rich.Progress(*columns, console=output.console(stderr=True), transient=True, refresh_per_second=5)
    task = bar.add_task("Reading files", total=None)
    with bar:
        yield lambda now: bar.update(task, description=now.label, completed=now.done, total=now.total)


def report_lines(report: IngestReport, *, every_file: bool) -> Iterator[output.Styled]:
    files = report.files
    if every_file or len(files) <= _MOST_FILES_NAMED:
        yield from map(_file_line, files)
    else:
        yield from (_file_line(file) for file in files if file.status is FileStatus.FAILED or file.warning)
        yield from _ignored_lines(files)
    yield output.Styled(_summary(report), "bold")
    if report.attached_to:
        verb = "Would attach" if report.dry_run else "Attached"
        yield output.Styled(f"{verb} {counted(report.attached, 'run')} to {report.attached_to} as {report.role}.", "")
    yield from (output.Styled(warning, output.LOSS) for warning in report.warnings)


def review_line(headline: Headline) -> str:
    return headline_text(headline) + " See: forven-tui review" * bool(headline.strategies)


def _file_line(file: FileReport) -> output.Styled:
    style = {FileStatus.FAILED: output.LOSS, FileStatus.IGNORED: "dim"}.get(file.status, "")
    return output.Styled(f"{file.status:<8}  {one_line(file.path)}: {one_line(file.message)}", style)


def _ignored_lines(files: Sequence[FileReport]) -> Iterator[output.Styled]:
    reasons = Counter(file.message for file in files if file.status is FileStatus.IGNORED)
    for reason, number in reasons.most_common():
        yield output.Styled(f"{FileStatus.IGNORED:<8}  {counted(number, 'file')}: {one_line(reason)}", "dim")


def _summary(report: IngestReport) -> str:
    if not report.files:
        return "No files there."
    count = report.count()
    statuses = ", ".join(f"{count[status]:,} {status}" for status in FileStatus if count[status])
    summary = f"{counted(len(report.files), 'file')}: {statuses}. {counted(report.new_runs, 'new run')}."
    if any(file.trades for file in report.files):
        summary = f"{summary[:-1]}, {counted(report.new_trades, 'new trade')}."
    return f"{summary} This was a dry run: nothing was stored." if report.dry_run else summary
