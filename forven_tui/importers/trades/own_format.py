"""Our own trade format: rows with `strategy`, `closed_at` and `pnl`."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from forven_tui.core.times import means_no_date
from forven_tui.importers.errors import UnreadableError
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, Sheet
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


def is_trade_heading(key: str) -> bool:
    """Whether a heading is one of the format's."""
    return key in _KNOWN or is_profit_heading(key)


def read_trade_table(document: Document) -> TradeFile:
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
