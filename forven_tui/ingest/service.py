"""Importing backtest results. Storing is all that happens here: learning finds the new runs by itself."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.ingest.report import FileReport, IngestReport
from forven_tui.ingest.settings import IngestSettings
from forven_tui.ingest.store import settle_within
from forven_tui.runs.columns import NO_CHOICES, Choices
from forven_tui.runs.records import RunLabels
from forven_tui.runs.rules import check_dates
from forven_tui.runs.store import is_partly_imported
from forven_tui.strategies.records import Role
from forven_tui.trades.rules import TradeLabels

if TYPE_CHECKING:
    from forven_tui.importers.folders import Found
    from forven_tui.importers.run_tables import Reading
    from forven_tui.ingest.attended import ImportJob
    from forven_tui.ingest.batch import Batch
    from forven_tui.ingest.watch import BackgroundImport, Watch
    from forven_tui.pipeline.service import Strategies
    from forven_tui.trades.service import Trades


class IngestOptions(NamedTuple):
    labels: RunLabels = RunLabels()
    #: The id or name of a strategy in the pipeline, for which the runs are evidence.
    attach_to: str | None = None
    role: Role = Role.BACKTEST
    #: Report what would happen, and change nothing.
    dry_run: bool = False
    choices: Choices = NO_CHOICES
    #: For bots' databases.
    trades: TradeLabels = TradeLabels()


_PLAIN = IngestOptions()


class _RehearsalEndedError(Exception):
    """Rolls a dry run back."""


class Ingest:
    """Each import is one transaction: all its readable files are stored and attached, or none."""

    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        settings: IngestSettings,
        *,
        trades: Callable[[], Trades],
        strategies: Callable[[], Strategies],
        import_apart: ImportJob,
        on_close: Callable[[Callable[[], None]], None],
    ) -> None:
        """`import_apart` is the job of the child process that imports watched files."""
        self._store = store
        self._permissions = permissions
        self._settings = settings
        self._trades = trades
        self._strategies = strategies
        self._import_apart = import_apart
        self._on_close = on_close

    def paths(
        self,
        paths: Iterable[str | os.PathLike[str]],
        actor: Actor,
        options: IngestOptions = _PLAIN,
        progress: Callable[[Progress], None] | None = None,
    ) -> IngestReport:
        """Files and folders. A file that cannot be read is reported, never raised."""
        from forven_tui.importers.folders import find_files

        self.check(options)
        given = [os.fspath(path) for path in paths]
        report = self.found(find_files(given, avoiding=self._store.skills_folder), actor, options, progress)
        if not options.dry_run and is_partly_imported(self._store.own):
            with self._store.write() as transaction:
                settle_within(transaction, map(os.path.abspath, filter(os.path.exists, given)))
        return report

    def found(
        self,
        files: Sequence[Found],
        actor: Actor,
        options: IngestOptions = _PLAIN,
        progress: Callable[[Progress], None] | None = None,
    ) -> IngestReport:
        """The files that a `Watch` gives."""
        with self._batch(options, actor) as batch:
            for done, file in enumerate(files):
                if progress:
                    progress(Progress("Reading files", done, len(files)))
                batch.read_found(file)
            if progress:
                progress(Progress("Storing runs", len(files), len(files)))
            return self._save(batch, actor, options)

    def content(self, content: bytes, source: str, actor: Actor, options: IngestOptions = _PLAIN) -> IngestReport:
        """One file's bytes. `source` says where they came from. Raises `InvalidInputError` unless they hold runs."""
        from forven_tui.importers.results import read_bytes

        return self._sent(source, partial(read_bytes, content, PurePath(source)), actor, options)

    def value(self, value: Any, source: str, actor: Actor, options: IngestOptions = _PLAIN) -> IngestReport:
        """The same, for JSON that is parsed already: a run, a list of runs, or a tool's whole result."""
        from forven_tui.importers.results import read_value

        return self._sent(source, partial(read_value, value), actor, options)

    def check(self, options: IngestOptions) -> None:
        """Raise now what would refuse the import after its files were read."""
        self._permissions.require(Action.CHANGE)
        check_dates(options.labels.given(), self._store.clock())
        if options.attach_to is not None:
            self._strategies().get(options.attach_to)

    def watch(self, paths: Iterable[str | os.PathLike[str]]) -> Watch:
        from forven_tui.ingest.watch import Watch

        return Watch([os.fspath(path) for path in paths], self._settings, self._store.skills_folder)

    def watched_folder(self, as_set: str) -> str:
        return os.path.abspath(self._store.home / os.path.expanduser(as_set))

    def tick(self) -> None:
        """Import from the folders that the settings name. It never waits for the import."""
        if self._is_watching:
            self._background.tick()

    @property
    def progress(self) -> Progress | None:
        """Of the import that `tick` started. No I/O."""
        return self._background.progress if self._is_watching else None

    @property
    def notices(self) -> tuple[str, ...]:
        """What is wrong in the watched folders, for as long as it is. No I/O."""
        return self._background.notices if self._is_watching else ()

    @property
    def _is_watching(self) -> bool:
        return bool(self._settings.watch) and self._permissions.allows(Action.CHANGE)

    @cached_property
    def _background(self) -> BackgroundImport:
        from forven_tui.ingest.watch import BackgroundImport

        watch = self.watch(map(self.watched_folder, self._settings.watch))
        background = BackgroundImport(self._store.own, watch, self._import_apart)
        self._on_close(background.stop)
        return background

    def _batch(self, options: IngestOptions, actor: Actor) -> Batch:
        from forven_tui.importers.results import checked
        from forven_tui.ingest.batch import Batch

        self._permissions.require(Action.CHANGE)
        # The operator chose the watched folders, so a database in one is a bot's own report.
        reporter = Actor.BOT if actor is Actor.SYSTEM else actor
        store_bot = partial(self._trades().import_bot, labels=options.trades, actor=reporter)
        return Batch(self._store, options.labels.given(), checked(options.choices), store_bot)

    def _sent(
        self, source: str, read: Callable[[Choices], Reading], actor: Actor, options: IngestOptions
    ) -> IngestReport:
        with self._batch(options, actor) as batch:
            batch.read_sent(source, read)
            if not batch.has_writes:
                raise InvalidInputError(batch.store(None)[0].message)
            return self._save(batch, actor, options)

    def _save(self, batch: Batch, actor: Actor, options: IngestOptions) -> IngestReport:
        if not batch.has_writes and options.attach_to is None:
            return IngestReport(batch.store(None), options.dry_run)
        try:
            with self._store.write() as transaction:
                report = self._attached(IngestReport(batch.store(transaction), options.dry_run), actor, options)
                report = replace(report, warnings=(*report.warnings, *_unused(options.choices, report.files)))
                if options.dry_run:
                    raise _RehearsalEndedError
        except _RehearsalEndedError:
            return replace(report, files=_without_new_ids(report.files, batch.new_ids))
        return report

    def _attached(self, report: IngestReport, actor: Actor, options: IngestOptions) -> IngestReport:
        if options.attach_to is None or not report.run_ids:
            return report
        files = [[each for each in file.run_ids if each is not None] for file in report.files]
        done = self._strategies().attach_own(options.attach_to, files, options.role, actor)
        return replace(
            report, attached_to=done.strategy.id, attached=len(done.run_ids), role=done.role, warnings=done.warnings
        )


def _unused(choices: Choices, files: Sequence[FileReport]) -> list[str]:
    """A mistyped `--column` would leave every table read as if it had not been given."""
    used = {each for file in files for read in file.columns if read.chosen for each in read.chosen["columns"].values()}
    return [
        f"No table that was read has a column {heading[:80]!r}, so --column {name} changed nothing."
        for name, heading in choices.columns.items()
        if heading and heading not in used and any(file.columns for file in files)
    ]


def _without_new_ids(files: Sequence[FileReport], new_ids: set[int]) -> list[FileReport]:
    return [replace(file, run_ids=[None if each in new_ids else each for each in file.run_ids]) for file in files]
