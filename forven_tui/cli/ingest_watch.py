"""`forven-tui ingest --watch`."""

from __future__ import annotations

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.cli import output
from forven_tui.cli.ingest_output import progress_bar, report_lines, review_line
from forven_tui.core.errors import LabError, StoreError
from forven_tui.core.permissions import Actor
from forven_tui.ingest.report import FileReport, FileStatus, IngestReport
from forven_tui.learning.report import LearningReport

if TYPE_CHECKING:
    from forven_tui.ingest.service import IngestOptions
    from forven_tui.lab.lab import Lab

_STEP_SECONDS = 0.25
_DUTY_SECONDS = 2


def watch_until_stopped(
    lab: Lab, paths: Sequence[str], options: IngestOptions, *, quiet: bool, every_file: bool
) -> tuple[IngestReport, LearningReport]:
    """Report each batch as it is stored, on stderr if `quiet`. Returns the whole watch's report."""
    lab.ingest.check(options)
    watching = _Watching(lab, paths, options, _warn if quiet else output.say, every_file)
    # A shell starts a background job with SIGINT ignored, and `kill -INT` should still end it with its report.
    with suppress(KeyboardInterrupt), _interrupted_by(signal.SIGINT), _interrupted_by(signal.SIGTERM):
        output.warn(f"Watching {', '.join(paths)} until Ctrl+C.")
        while True:
            watching.step()
            time.sleep(_STEP_SECONDS)
    return watching.report(), watching.learned


class _Watching:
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
        self._duties_due = 0.0
        self._trouble = ""
        self._has_news = False
        self.learned = LearningReport()

    def step(self) -> None:
        """A full disk or a busy database is told once, and outlasted."""
        try:
            self._import()
            if time.monotonic() >= self._duties_due:
                self._duties_due = time.monotonic() + _DUTY_SECONDS
                self._do_duties()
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
        for line in report_lines(replace(self._last, files=news), every_file=self._every_file) if news else ():
            self._tell(line)
        self._has_news |= any(file.status is FileStatus.IMPORTED for file in news)
        self._duties_due = 0.0

    def _do_duties(self) -> None:
        """What any long-running process does for its lab."""
        with progress_bar() as progress:
            learned = self._lab.judge_runs(progress)
        self.learned.include(learned)
        for line in learned.lines():
            self._tell(output.Styled(line, ""))
        if self._has_news:
            self._has_news = False
            self._tell(output.Styled(review_line(self._lab.review.headline()), ""))
        self._lab.consolidation.tick()
        self._lab.approvals.tick()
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
