"""Reads the runs in a result file, by offering its content to each tool's importer."""

from __future__ import annotations

import importlib
import math
import pkgutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath, PurePosixPath
from types import ModuleType
from typing import Any

from forven_tui.importers import limits, tools
from forven_tui.importers.archives import Budget, Zip, gunzip, is_gzip, is_zip
from forven_tui.importers.errors import NotAResultError, NotTextError, UnreadableError
from forven_tui.importers.file_kinds import (
    claims_to_be_a_result,
    is_configuration,
    is_database,
    is_prose,
    why_never_read,
)
from forven_tui.importers.reading.document import Document
from forven_tui.runs.records import RunResult
from forven_tui.runs.rules import completed, without_placeholders

_UNKNOWN = (
    "Not a result of freqtrade, backtesting.py, vectorbt, Lean, TradingView or quantstats, "
    "nor a table with strategy, trades and sharpe."
)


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
    if is_zip(data) or is_gzip(data):
        if depth == limits.ARCHIVE_DEPTH:
            raise UnreadableError(f"Archives are nested past the limit of {depth} levels.")
        if is_gzip(data):
            return _read(gunzip(data, budget), PurePath(path.stem), budget, depth + 1, None)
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
