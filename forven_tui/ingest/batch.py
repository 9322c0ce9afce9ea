"""Files are read first and stored together, so that the lock is held briefly and nobody meets half an import."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from tempfile import SpooledTemporaryFile
from typing import Any, Self

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.files import explained
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import counted, listed, storable
from forven_tui.importers.folders import Found, read_file
from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.importers.results import read_bytes
from forven_tui.importers.run_tables import Reading
from forven_tui.ingest.report import FileReport, FileStatus
from forven_tui.runs.columns import Choices, Columns
from forven_tui.runs.questions import WHOSE, Question, asking, question_in, which_kind
from forven_tui.runs.records import OWN_FORMAT, RunFigures, RunResult, gaps_filled
from forven_tui.runs.rules import check_dates, fingerprint, form_of, garbled_forms, why_ahead
from forven_tui.runs.series import PackedSeries, pack_series
from forven_tui.runs.store import ReadFile, recall_choices, recall_file, remember_choices, remember_file
from forven_tui.runs.sweep_names import name_sweeps
from forven_tui.runs.writer import Arrival, Placed, RunWriter
from forven_tui.trades.rules import BotTrades, TradeImport

_SERIES_IN_MEMORY_BYTES = 1_000_000
#: The coarsest clocks of filesystems. A file that changed more recently may change again unnoticed.
_SETTLED_NANOSECONDS = 2_000_000_000
_REPEATS = "Rows that repeat another and are not counted again: {:,}. If they are different runs, add their settings."


@dataclass(slots=True)
class _File:
    path: str
    source: str
    #: Set if what it holds may be remembered.
    signature: str | None = None
    #: As in `ReadFile`, or why it failed.
    remark: str = ""
    failed: bool = False
    is_named: bool = False
    is_legacy: bool = False
    columns: Sequence[Columns] = ()
    recalled: ReadFile | None = None
    question: Question | None = None
    #: A database is read only as it is stored, so that one bot's trades are in memory at a time.
    is_database: bool = False
    arrivals: list[Arrival] = field(default_factory=list)
    series_sizes: list[tuple[int, ...]] = field(default_factory=list)


class Batch:
    def __init__(
        self,
        store: Store,
        labels: Mapping[str, Any],
        choices: Choices,
        store_bot: Callable[[BotTrades, str], TradeImport],
    ) -> None:
        check_dates(labels, store.clock())
        self._store = store
        self._store_bot = store_bot
        self._labels = labels
        self._choices = choices
        self._files: list[_File] = []
        self.new_ids: set[int] = set()
        # Trades and equity wait on disk, so that memory does not grow with the folder.
        self._series = SpooledTemporaryFile(_SERIES_IN_MEMORY_BYTES, dir=str(store.own.path.parent))  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Closing flushes, which fails again on a disk that has just filled up.
        with suppress(OSError):
            self._series.close()

    def read_found(self, found: Found) -> None:
        file = _File(found.path, os.path.abspath(found.path), is_named=found.is_named, is_database=found.is_database)
        if file.is_database:
            self._files.append(file)
            return
        if found.status and found.is_ordinary:
            signature = found.signature
            recalled = None if self._choices.are_given else recall_file(self._store.own, file.source, signature)
            if recalled and (recalled.runs or not (file.is_named or self._choices.answered is not None)):
                file.recalled, file.remark, file.columns = recalled, recalled.remark, recalled.columns
                self._files.append(file)
                return
            if time.time_ns() - found.status.st_ctime_ns > _SETTLED_NANOSECONDS:
                file.signature = signature
        path = PurePath(file.source)
        self._read(file, lambda choices: read_bytes(read_file(found), path, choices, is_named=file.is_named))

    def read_sent(self, source: str, read: Callable[[Choices], Reading]) -> None:
        self._read(_File(source, source), read)

    @property
    def has_writes(self) -> bool:
        return any(
            file.arrivals or file.signature or file.is_database or (file.recalled and self._labels)
            for file in self._files
        )

    def store(self, transaction: Transaction | None) -> list[FileReport]:
        """A transaction is needed only if the batch `has_writes`."""
        writer = RunWriter(transaction) if transaction else None
        with explained(self._store.own.path.parent, "written"):
            self._series.seek(0)
        if transaction and self._choices.are_given:
            for file in self._files:
                encoding = self._choices.encoding if file.is_legacy and os.path.isfile(file.source) else None
                remember_choices(transaction, file.source, file.columns, encoding)
        reports = []
        for file in self._files:
            if file.is_database:
                reports.append(self._bot_report(file))
                continue
            runs: Sequence[RunFigures] = [arrival.figures for arrival in file.arrivals]
            placed: list[Placed] = []
            if file.recalled:
                runs = file.recalled.runs
                placed = [Placed(each, changed=self._relabel(writer, each)) for each in file.recalled.run_ids]
            elif writer and runs:
                placed = writer.add_file(storable(file.source), file.arrivals, self._series_of(file), self._labels)
                self.new_ids.update(each.run_id for each in placed if each.is_new)
            if transaction and file.signature:
                read = ReadFile(file.remark, [each.run_id for each in placed], runs, file.columns)
                remember_file(transaction, file.source, file.signature, read)
            reports.append(self._report(file, runs, placed))
        if transaction and writer and any(file.arrivals or self._labels for file in self._files):
            unnamed = (each.run_ids for each in reports if each.runs and not any(run.name for run in each.runs))
            name_sweeps(transaction.db, writer, unnamed)
        return reports

    def _bot_report(self, file: _File) -> FileReport:
        from forven_tui.importers.trades.freqtrade_bot import read_bot_database

        path = Path(file.source)
        try:
            bot = replace(read_bot_database(path, path.name), unnamed=self._labels.get("strategy"))
            if not (bot.unnamed or bot.names_strategies):
                unnamed = UnreadableError("Its trades name no strategy. Import it by itself, with --strategy.")
                raise asking(unnamed, WHOSE)
            if bot.is_kind_guessed and self._choices.would_ask(which_kind()):
                raise asking(UnreadableError("No orders show whether this was a dry run."), which_kind())
            if bot.is_kind_guessed and self._choices.answered:
                bot = replace(bot, notes=bot.notes[1:])
            trades = self._store_bot(bot, file.source)
        except InvalidInputError as error:
            is_passed_over = isinstance(error, NotAResultError) and not file.is_named
            status = FileStatus.IGNORED if is_passed_over else FileStatus.FAILED
            return FileReport(file.path, status, storable(str(error)), question=question_in(error))
        warning = " ".join(trades.notes)
        whose = f" of {listed(trades.strategies)}" if trades.strategies else ""
        status = FileStatus.IMPORTED if trades.imported else FileStatus.KNOWN
        message = f"A bot's database{whose}: {trades.summary}. {warning}".strip()
        return FileReport(file.path, status, message, warning=warning, trades=trades)

    def _read(self, file: _File, read: Callable[[Choices], Reading]) -> None:
        self._files.append(file)
        try:
            reading = self._as_chosen(file, read)
            if refusal := why_ahead(reading.runs, self._store.clock()):
                raise UnreadableError(refusal)
        except NotAResultError as error:
            file.remark, file.question = storable(str(error)), question_in(error)
            return
        except UnreadableError as error:
            file.remark, file.failed, file.signature = storable(str(error)), True, None
            file.question = question_in(error)
            return
        file.remark, file.columns, file.is_legacy = storable(reading.warning), reading.columns, reading.is_legacy
        seen: Counter[object] = Counter()
        with explained(self._store.own.path.parent, "written"):
            for run in reading.runs:
                packed = pack_series(run.series)
                file.arrivals.append(self._arrival(file, run, seen))
                file.series_sizes.append(tuple(map(self._series.write, packed)))
        rows = [arrival.fingerprint for arrival in file.arrivals if arrival.figures.tool == OWN_FORMAT]
        if repeats := len(rows) - len(set(rows)):
            file.remark = f"{file.remark} {_REPEATS.format(repeats)}".strip()

    def _as_chosen(self, file: _File, read: Callable[[Choices], Reading]) -> Reading:
        """In a folder, a unit that was given is only for the tables that need one."""
        choices = recall_choices(self._store.own, self._choices, file.source)
        if choices.units and not file.is_named:
            with suppress(UnreadableError, NotAResultError):
                return read(replace(choices, units={}))
        return read(choices)

    def _arrival(self, file: _File, run: RunResult, seen: Counter[object]) -> Arrival:
        """Its cells are known again under the same headings, and in the same file though its headings change."""
        rows = []
        if cells := run.row:
            in_file = cells.ascii_cells if file.is_legacy else cells.cells
            for key in ((file.source, in_file), (cells.headings, cells.cells)):
                seen[key] += 1
                rows.append(form_of(*key, seen[key]))
        trades = run.series.trades
        # A list that has grown still begins with the same trade.
        start = form_of(file.source, run.strategy, trades.profits[0], trades.closed[:1]) if run.row and trades else None
        is_guess = file.is_legacy and not self._choices.encoding
        earlier = () if is_guess else garbled_forms(run)
        figures = RunFigures(**run.figures())
        return Arrival(figures, fingerprint(run), run.exported_as, tuple(rows), earlier, start, is_guess)

    def _series_of(self, file: _File) -> Iterator[PackedSeries]:
        read = self._series.read
        for sizes in file.series_sizes:
            yield tuple(map(read, sizes))

    def _relabel(self, writer: RunWriter | None, run_id: int) -> bool:
        return bool(writer and self._labels and writer.fill_labels(run_id, self._labels))

    def _report(self, file: _File, runs: Sequence[RunFigures], placed: list[Placed]) -> FileReport:
        if not runs:
            status = FileStatus.FAILED if file.failed or file.is_named else FileStatus.IGNORED
            return FileReport(file.path, status, file.remark, question=file.question)
        new, changed = sum(each.is_new for each in placed), sum(each.changed for each in placed)
        parts = [counted(new, "new run")] if new else []
        if new < len(runs):
            parts.append(f"{counted(len(runs) - new, 'run')} known already")
        if changed:
            parts.append(f"{changed:,} gained details")
        if mended := sum(each.mended for each in placed):
            parts.append(f"{mended:,} corrected")
        return FileReport(
            path=file.path,
            status=FileStatus.IMPORTED if new else FileStatus.KNOWN,
            message=f"{', '.join(parts)}. {file.remark}".strip(),
            runs=[*map(self._labelled, runs)] if self._labels else runs,
            run_ids=[each.run_id for each in placed],
            new_runs=new,
            warning=file.remark,
            columns=file.columns,
        )

    def _labelled(self, run: RunFigures) -> RunFigures:
        return replace(run, **gaps_filled(run, self._labels))
