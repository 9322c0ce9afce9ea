"""Reads a trade file, by its content: a bot's database, or a table with `strategy`, `closed_at` and `pnl`."""

import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path, PurePath
from typing import BinaryIO

from forven_tui.core.times import means_no_date
from forven_tui.importers import limits
from forven_tui.importers.limits import NotTextError, UnreadableError
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.trades.freqtrade_bot import SQLITE_MARK, read_bot_database
from forven_tui.importers.trades.profit import Profits, is_profit_heading
from forven_tui.importers.trades.returns import Row, with_true_returns
from forven_tui.importers.trades.row_kinds import ASSET, CLOSED_AT, RowKinds
from forven_tui.runs.records import clean_label
from forven_tui.trades.rules import LeftOut, TradeEntry, TradeFile, skill_names

_STRATEGY = ("strategy", "strategyid", "strategyname")
_ID = ("id", "tradeid")
_SKILLS = ("skills", "skill", "citedskills")
_KNOWN = frozenset((*_STRATEGY, *CLOSED_AT, *_ID, *ASSET, *_SKILLS, "return", "kind", "domain", "status"))
_ONLY_IN_OUR_LISTS = ("strategyid", "won", "source")
_NEEDED = "A trade needs the columns strategy, closed_at and pnl."


def read_file(path: Path) -> TradeFile:
    """Read a file without changing it."""
    try:
        with path.open("rb") as file:
            head = file.read(len(SQLITE_MARK))
            if head != SQLITE_MARK or not path.is_file():
                limits.check_size(path.stat().st_size)
                return read_data(head + file.read(limits.FILE_BYTES), path.name)
    except OSError as error:
        raise UnreadableError(f"{error.strerror or error}.") from None
    # Opened where it lies, since a running bot keeps its latest trades in a file beside it.
    return read_bot_database(path, path.name)


def read_data(data: bytes, name: str) -> TradeFile:
    """Read a file's content. Its name matters only as a hint that a bot traded on paper."""
    limits.check_size(len(data))
    if data.startswith(SQLITE_MARK):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "bot.sqlite")
            copy.write_bytes(data)
            return read_bot_database(copy, PurePath(name).name)
    if not data.strip():
        raise UnreadableError("The file is empty.")
    if not data.startswith(b"PK\x03\x04"):
        with suppress(NotTextError):
            return _read_table(Document.from_bytes(data, _is_trade_heading))
    raise UnreadableError(
        "This is not CSV, JSON or a freqtrade database. Save a spreadsheet as CSV in UTF-8, and unpack an archive."
    )


def read_stream(stream: BinaryIO, name: str) -> TradeFile:
    return read_data(stream.read(limits.FILE_BYTES + 1), name)


def read_value(value: object) -> TradeFile:
    """Read parsed JSON: one trade or a list of them."""
    return _read_table(Document(_is_trade_heading, value=value))


def _is_trade_heading(key: str) -> bool:
    """Whether a heading is one of the format's."""
    return key in _KNOWN or is_profit_heading(key)


def _read_table(document: Document) -> TradeFile:
    """Every row or none: the first that cannot be read is named in the error."""
    if document.value in ([], {"trades": []}):
        return TradeFile([])
    sheet = document.sheet
    if sheet is None:
        raise UnreadableError(f"No trades were found. {_NEEDED}")
    profits, kinds = Profits(sheet), RowKinds(sheet)
    _require_columns(sheet, profits)
    rows: list[Row] = []
    left_out: Counter[LeftOut] = Counter()
    left_out_at: set[datetime | None] = set()
    for record in sheet:
        why = kinds.why_left_out(record)
        if why is None and record.raw(*CLOSED_AT, *profits.columns) is not None:
            if (closed_at := record.time(*CLOSED_AT)) is None:
                raise record.fault("is no closing time; only closed trades can be imported", *CLOSED_AT)
            if not means_no_date(closed_at):
                rows.append((record, _entry(record, closed_at, profits, kinds)))
                continue
            why = LeftOut.UNDATED
        left_out[why or LeftOut.OPEN] += 1
        with suppress(UnreadableError):
            left_out_at.add(record.time(*CLOSED_AT))
    notes = [document.encoding_warning] if document.encoding_warning else []
    entries = with_true_returns(_oldest_first(rows), profits, notes)
    if all(map(sheet.has, _ONLY_IN_OUR_LISTS)):
        entries = [*map(_as_first_imported, entries)]
    moments = frozenset(moment.replace(microsecond=0) for moment in left_out_at if moment)
    return TradeFile(entries, left_out, moments, names_skills=sheet.has(*_SKILLS), notes=tuple(notes))


def _oldest_first(rows: list[Row]) -> list[Row]:
    """Trades that close at one moment count in the order given, and many exports list the newest first."""
    times = [entry.closed_at for _, entry in rows]
    newest_first = times and times[0] > times[-1] and all(one >= following for one, following in pairwise(times))
    return rows[::-1] if newest_first else rows


def _as_first_imported(entry: TradeEntry) -> TradeEntry:
    """`trades list` gives the lab's number for an id, and the kind for a domain that was never stated."""
    return replace(entry, external_id=None, domain=None if entry.domain == entry.kind else entry.domain)


def _require_columns(sheet: Sheet, profits: Profits) -> None:
    present = {"closed_at": sheet.has(*CLOSED_AT), "pnl (in money)": bool(profits.columns)}
    if absent := [name for name, found in present.items() if not found]:
        hint = " Backtest results go to `forven-tui ingest`." if sheet.has("sharpe") else ""
        raise UnreadableError(f"There is no column {' or '.join(absent)}. {_NEEDED}{hint}")


def _entry(record: Record, closed_at: datetime, profits: Profits, kinds: RowKinds) -> TradeEntry:
    return TradeEntry(
        strategy=record.text(*_STRATEGY),
        closed_at=closed_at,
        pnl=profits.of(record),
        external_id=record.read(_identifier, *_ID),
        equity_return=record.fraction("return"),
        kind=kinds.kind_of(record),
        domain=record.text("domain"),
        asset=record.text(*ASSET),
        skills=record.read(_skills, *_SKILLS) or (),
        gain=record.fraction("returnonstake"),
    )


def _identifier(value: object) -> str | None:
    """An id that has been through a table of floats is still the same id."""
    text = clean_label(value)
    return text and (text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text)


def _skills(value: object) -> tuple[str, ...]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("is not a list of skill names")
    return skill_names("|".join(map(str, texts)))
