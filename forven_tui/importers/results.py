"""Reads the runs in a result file: unpacks it, and takes it for one of the tools' reports or else for tables."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import PurePath, PurePosixPath
from typing import Any

from forven_tui.core.text import listed
from forven_tui.importers import choosing, limits, profiles
from forven_tui.importers.folders import claims_to_be_a_result, is_configuration, is_database, is_prose, why_never_read
from forven_tui.importers.limits import NotAResultError, NotTextError, UnreadableError
from forven_tui.importers.reading.archives import Budget, Zip, gunzip, is_gzip, is_zip
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.pages import is_workbook
from forven_tui.importers.result_tables import read_tables
from forven_tui.importers.run_tables import FIGURES, RUN_FIELDS, Reading
from forven_tui.importers.tools import (
    backtesting_py,
    freqtrade,
    freqtrade_text,
    lean,
    metatrader,
    tradingview,
)
from forven_tui.importers.trade_lists import LIST_FIELDS
from forven_tui.importers.trades.profit import PROFITS
from forven_tui.runs.columns import NO_CHOICES, Choices
from forven_tui.runs.questions import asking, question_in
from forven_tui.runs.records import RunResult
from forven_tui.runs.rules import completed, without_placeholders

_NAMEABLE = (*dict.fromkeys((*RUN_FIELDS, *LIST_FIELDS, *PROFITS, "fee", "swap", "balance")),)


def checked(choices: Choices) -> Choices:
    """Raises `InvalidInputError` for a field that results do not have."""
    return choosing.checked(choices, _NAMEABLE)


def read_bytes(data: bytes, path: PurePath, choices: Choices = NO_CHOICES, *, is_named: bool = False) -> Reading:
    """The runs in a file, in its order. Raises NotAResultError or UnreadableError."""
    limits.check_size(len(data))
    # A document that the user names is read as any other text.
    path = path.with_suffix(".txt") if is_named and is_prose(path) else path
    reading = _read(data, path, choices, Budget(), depth=0, archive=None)
    followed = {pair for each in reading.columns for pair in (each.chosen or {}).get("columns", {}).items()}
    if is_named and (
        absent := [heading for name, heading in choices.columns.items() if (name, heading) not in followed]
    ):
        there = [heading for each in reading.columns for heading in (*each.read.values(), *each.settings, *each.unread)]
        raise UnreadableError(f"There is no column {absent[0][:80]}. Its headings are {listed(there, 30) or 'fixed'}.")
    return reading


def read_value(value: Any, choices: Choices = NO_CHOICES) -> Reading:
    """The same, for JSON that has been parsed already."""
    return _reading(Document(profiles.wanting(FIGURES, choices), value=value), choices)


def _read(data: bytes, path: PurePath, choices: Choices, budget: Budget, depth: int, archive: Zip | None) -> Reading:
    wanted = profiles.wanting(FIGURES, choices)
    if is_zip(data) or is_gzip(data):
        if depth == limits.ARCHIVE_DEPTH:
            raise UnreadableError(f"Archives are nested past the limit of {depth} levels.")
        if is_gzip(data):
            return _read(gunzip(data, budget), PurePath(path.stem), choices, budget, depth + 1, None)
        if is_workbook(inner := Zip(data, budget)):
            return _reading(replace(Document.from_workbook(inner, wanted), path=path), choices)
        return _read_zip(inner, choices, budget, depth + 1)
    try:
        if not data.strip():
            raise NotTextError("The file is empty.")
        document = Document.from_bytes(data, wanted, choices.encoding)
        document.path = path
        if archive:
            document.sibling = lambda name: _sibling(archive, path, name)
        return _reading(document, choices)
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


def _read_zip(archive: Zip, choices: Choices, budget: Budget, depth: int) -> Reading:
    names = [name for name in archive.sizes if not (why_never_read(path := PurePosixPath(name)) or is_database(path))]
    archive.check(names)
    readings = []
    for name in names:
        try:
            readings.append(_read(archive.read(name), PurePosixPath(name), choices, budget, depth, archive))
        except NotAResultError:
            continue
        except UnreadableError as error:
            raise UnreadableError(f"In {name[-80:]}: {error}") from None
    if not readings:
        raise NotAResultError("A zip with no backtest result in it.")
    runs = [run for reading in readings for run in reading.runs]
    columns = [each for reading in readings for each in reading.columns]
    return Reading(runs, max(each.warning for each in readings), columns, any(each.is_legacy for each in readings))


def _sibling(archive: Zip, beside: PurePath, name: str) -> Any:
    member = str(beside.parent / name)
    if member not in archive.sizes:
        return None
    return Document.from_bytes(archive.read(member), bool).value


def _reading(document: Document, choices: Choices) -> Reading:
    try:
        runs = freqtrade.read(document) or lean.read(document) or backtesting_py.grid_cells(document.text)
        reports = (tool.read(document, choices) for tool in (freqtrade_text, metatrader, tradingview))
        read = Reading(runs) if runs else next(filter(None, reports), None) or read_tables(document, choices)
    except RecursionError:
        raise UnreadableError("The JSON is nested too deeply (hundreds of levels).") from None
    except (NotAResultError, UnreadableError) as error:
        reworded = type(error)(f"{error} {document.encoding_warning}".strip())
        # Any other question would offer garbled headings.
        is_first = question_in(error) and choices.would_ask(document.doubt)
        raise asking(reworded, document.doubt) if is_first and document.doubt else reworded from None
    if choices.would_ask(document.doubt):
        raise asking(UnreadableError(document.encoding_warning), document.doubt)
    warning = f"{read.warning} {document.encoding_warning}".strip()
    return Reading([*map(_completed, read.runs)], warning, read.columns, bool(document.encoding_warning))


def _completed(run: RunResult) -> RunResult:
    # Figures worked out from absurd ones can overflow, and must not reach the store.
    worked_out = (run.daily_sharpe, run.daily_sortino, run.max_drawdown, run.market_return, run.balance)
    if not all(math.isfinite(figure) for figure in worked_out if figure is not None):
        raise UnreadableError("The figures are too large to be those of a backtest.")
    run = without_placeholders(run)
    figures, series = completed(run, run.series)
    return replace(run, **figures, series=series) if figures or series != run.series else run
