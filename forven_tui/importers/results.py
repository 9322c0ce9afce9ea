"""Reads the runs in a result file, by unpacking any zip or gzip and offering the content to each tool's importer."""

from __future__ import annotations

import gzip
import importlib
import io
import math
import pkgutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath, PurePosixPath
from types import ModuleType
from typing import IO, Any

from forven_tui.importers import limits, tools
from forven_tui.importers.folders import claims_to_be_a_result, is_configuration, is_database, is_prose, why_never_read
from forven_tui.importers.limits import NotAResultError, NotTextError, UnreadableError
from forven_tui.importers.reading.document import Document
from forven_tui.runs.records import RunResult
from forven_tui.runs.rules import completed, without_placeholders

_UNKNOWN = (
    "Not a result of freqtrade, backtesting.py, vectorbt, Lean, TradingView or quantstats, "
    "nor a table with strategy, trades and sharpe."
)

_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, NotImplementedError)
_CHUNK = limits.MEGABYTE


@dataclass(frozen=True, slots=True)
class Reading:
    runs: list[RunResult]
    #: Something that the user should check, if anything.
    warning: str = ""


def read_bytes(data: bytes, path: PurePath) -> Reading:
    """The runs in a file, in its order. Raises NotAResultError or UnreadableError."""
    limits.check_size(len(data))
    return _read(data, path, Budget(), depth=0, archive=None)


def read_value(value: Any) -> Reading:
    """The same, for JSON that has been parsed already."""
    return Reading(_runs(Document(_headings().__contains__, value=value)))


def _read(data: bytes, path: PurePath, budget: Budget, depth: int, archive: Zip | None) -> Reading:
    if _is_zip(data) or _is_gzip(data):
        if depth == limits.ARCHIVE_DEPTH:
            raise UnreadableError(f"Archives are nested past the limit of {depth} levels.")
        if _is_gzip(data):
            return _read(_gunzip(data, budget), PurePath(path.stem), budget, depth + 1, None)
        return _read_zip(Zip(data, budget), budget, depth + 1)
    try:
        if not data.strip():
            raise NotTextError("The file is empty.")
        document = Document.from_bytes(data, _headings().__contains__)
        document.path = path
        if archive:
            document.sibling = lambda name: _sibling(archive, path, name)
        return Reading(_runs(document), document.encoding_warning)
    except NotTextError as error:
        if claims_to_be_a_result(path):
            raise
        raise NotAResultError(str(error)) from None
    except UnreadableError as error:
        if is_prose(path):
            raise NotAResultError(f"A document or a log, with no result that can be read. {error}") from None
        if is_configuration(path):
            raise NotAResultError(f"A configuration, with no result that can be read. {error}") from None
        raise


def _read_zip(archive: Zip, budget: Budget, depth: int) -> Reading:
    names = [name for name in archive.sizes if not (why_never_read(path := PurePosixPath(name)) or is_database(path))]
    archive.check(names)
    readings = []
    for name in names:
        try:
            readings.append(_read(archive.read(name), PurePosixPath(name), budget, depth, archive))
        except NotAResultError:
            continue
        except UnreadableError as error:
            raise UnreadableError(f"In {name[-80:]}: {error}") from None
    if not readings:
        raise NotAResultError("A zip with no backtest result in it.")
    runs = [run for reading in readings for run in reading.runs]
    return Reading(runs, max(reading.warning for reading in readings))


def _sibling(archive: Zip, beside: PurePath, name: str) -> Any:
    member = str(beside.parent / name)
    if member not in archive.sizes:
        return None
    return Document.from_bytes(archive.read(member), _headings().__contains__).value


def _runs(document: Document) -> list[RunResult]:
    try:
        for tool in _tools():
            runs: list[RunResult] | None = tool.read(document)
            if runs:
                return [*map(_completed, runs)]
            if runs is not None:
                raise NotAResultError("A table of runs with no rows.")
    except RecursionError:
        raise UnreadableError("The JSON is nested too deeply (hundreds of levels).") from None
    if document.text and document.path.suffix.lower() in (".json", ".jsonl", ".fthypt"):
        raise UnreadableError("The file is not JSON, nor any other result that we know.")
    raise NotAResultError(_UNKNOWN)


def _completed(run: RunResult) -> RunResult:
    # Figures worked out from absurd ones can overflow, and must not reach the store.
    worked_out = (run.daily_sharpe, run.daily_sortino, run.max_drawdown, run.market_return, run.balance)
    if not all(math.isfinite(figure) for figure in worked_out if figure is not None):
        raise UnreadableError("The figures are too large to be those of a backtest.")
    run = without_placeholders(run)
    figures, series = completed(run, run.series)
    return replace(run, **figures, series=series) if figures or series != run.series else run


@cache
def _tools() -> list[ModuleType]:
    modules = [
        importlib.import_module(f"{tools.__name__}.{found.name}") for found in pkgutil.iter_modules(tools.__path__)
    ]
    return sorted(modules, key=lambda module: (hasattr(module, "FALLBACK"), bool(module.HEADINGS)))


@cache
def _headings() -> frozenset[str]:
    return frozenset(heading for tool in _tools() for heading in tool.HEADINGS)


def _is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _is_gzip(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b\x08")


class Budget:
    """What is left to unpack, shared by an archive and those within it."""

    def __init__(self) -> None:
        self.bytes = limits.UNZIPPED_BYTES
        self.members = limits.ARCHIVE_MEMBERS

    def read(self, stream: IO[bytes] | gzip.GzipFile) -> bytes:
        """Counts what really comes out, since the sizes that an archive states may be false."""
        unpacked = io.BytesIO()
        while chunk := stream.read(_CHUNK):
            unpacked.write(chunk)
            self.check(unpacked.tell())
        self.bytes -= unpacked.tell()
        return unpacked.getvalue()

    def check(self, size: int, total: int = 0) -> None:
        if size > limits.FILE_BYTES or max(size, total) > self.bytes:
            raise UnreadableError(
                f"It is too large when unzipped: the limit is {limits.megabytes(limits.FILE_BYTES)}"
                f" for one file and {limits.megabytes(limits.UNZIPPED_BYTES)} for all."
            )


def _gunzip(data: bytes, budget: Budget) -> bytes:
    with _damage_reported(), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        return budget.read(stream)


class Zip:
    """A zip that is unpacked in memory. Nothing is ever written out."""

    def __init__(self, data: bytes, budget: Budget) -> None:
        self._budget = budget
        with _damage_reported():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.sizes = {m.filename: m.file_size for m in self._zip.infolist() if not m.is_dir()}
        budget.members -= len(self.sizes)
        if budget.members < 0:
            raise UnreadableError(f"The zip holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Unzip it.")
        if "xl/workbook.xml" in self.sizes or "content.xml" in self.sizes:
            raise NotAResultError("A spreadsheet. Save it as CSV to import it.")

    def check(self, names: list[str]) -> None:
        """Refuse at once if these members say that they are too large."""
        sizes = [self.sizes[name] for name in names]
        self._budget.check(max(sizes, default=0), sum(sizes))

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        if member.flag_bits & 1:
            raise UnreadableError("The zip is encrypted. Unzip it first.")
        # Python unpacks the other methods without a bound on each step.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("The zip uses an unusual compression. Unzip it first.")
        with _damage_reported(), self._zip.open(member) as stream:
            return self._budget.read(stream)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (UnreadableError, NotAResultError):
        raise
    except _DAMAGE:
        raise UnreadableError("The archive is damaged. Was it cut off?") from None
