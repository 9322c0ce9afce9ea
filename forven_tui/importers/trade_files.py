"""Reads a trade file, by its content: a bot's database, a MetaTrader history, or a table of closed trades."""

import re
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path, PurePath
from typing import BinaryIO

from forven_tui.core.times import means_no_date
from forven_tui.importers import choosing, limits, profiles
from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.archives import Budget, Zip, is_zip
from forven_tui.importers.reading.asking import which_column, which_unit
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.pages import is_workbook
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.units import settle_trade_units
from forven_tui.importers.tools import metatrader, tradingview
from forven_tui.importers.trades.freqtrade_bot import SQLITE_MARK, BotDatabase, read_bot_database
from forven_tui.importers.trades.profit import PROFITS, Profits
from forven_tui.importers.trades.returns import Row, with_true_returns
from forven_tui.importers.trades.row_kinds import RowKinds, times_of
from forven_tui.runs.columns import NO_CHOICES, Choices
from forven_tui.runs.questions import asking, which_kind
from forven_tui.runs.records import clean_label
from forven_tui.trades.rules import LeftOut, TradeEntry, TradeFile, skill_names

_FIELDS = (
    "strategy",
    "closed_at",
    "id",
    "asset",
    "return",
    "return_on_stake",
    "balance",
    "kind",
    "domain",
    "skills",
    "loss",
)
_NAMEABLE = (*_FIELDS, *PROFITS, "fee", "swap")
_NUMBERED = re.compile(r"\d+\.0|\d{1,3}(?:[,. ]\d{3})+")
_SOUGHT = ("closed_at", "sold_at", *PROFITS)
_ONLY_IN_OUR_LISTS = ("strategyid", "won", "source")


def checked(choices: Choices) -> Choices:
    """Raises `InvalidInputError` for a field that trades do not have."""
    return choosing.checked(choices, _NAMEABLE)


def read_file(path: Path, choices: Choices = NO_CHOICES) -> TradeFile | BotDatabase:
    """Read a file without changing it."""
    try:
        with path.open("rb") as file:
            head = file.read(len(SQLITE_MARK))
            if head != SQLITE_MARK or not path.is_file():
                limits.check_size(path.stat().st_size)
                return read_data(head + file.read(limits.FILE_BYTES), path.name, choices)
    except OSError as error:
        raise UnreadableError(f"{error.strerror or error}.") from None
    # Opened where it lies, since a running bot keeps its latest trades in a file beside it.
    return read_bot_database(path, path.name)


def read_data(data: bytes, name: str, choices: Choices = NO_CHOICES) -> TradeFile:
    """Read a file's content. Its name matters only as a hint that a bot traded on paper."""
    limits.check_size(len(data))
    if data.startswith(SQLITE_MARK):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "bot.sqlite")
            copy.write_bytes(data)
            return read_bot_database(copy, PurePath(name).name).trades()
    if not data.strip():
        raise UnreadableError("The file is empty.")
    wanted = profiles.wanting(_SOUGHT, choices)
    if not is_zip(data):
        return _read_document(Document.from_bytes(data, wanted, choices.encoding), choices)
    if not is_workbook(archive := Zip(data, Budget())):
        raise UnreadableError("This is an archive. Unpack it first.")
    return _read_document(Document.from_workbook(archive, wanted), choices)


def read_stream(stream: BinaryIO, name: str, choices: Choices = NO_CHOICES) -> TradeFile:
    return read_data(stream.read(limits.FILE_BYTES + 1), name, choices)


def read_value(value: object, choices: Choices = NO_CHOICES) -> TradeFile:
    """Read parsed JSON: one trade or a list of them."""
    return _read_document(Document(profiles.wanting(_SOUGHT, choices), value=value), choices)


def _read_document(document: Document, choices: Choices) -> TradeFile:
    if document.value in ([], {"trades": []}):
        return TradeFile([])
    try:
        if choices.would_ask(document.doubt):
            raise asking(UnreadableError(), document.doubt)
        sheet = _table_of_trades(document, choices)
        file = _read_table(sheet)
        is_large = "return" not in sheet.units and any((each.equity_return or 0) > 1 for each in file.entries)
        if is_large and sheet.has("return") and choices.would_ask(unit := which_unit(sheet, "return")):
            raise asking(UnreadableError("Some returns are above 100% of equity."), unit)
        if not all(each.kind for each in file.entries) and choices.would_ask(kind := which_kind(sheet.shape)):
            raise asking(UnreadableError("Its trades do not say whether they are paper or live."), kind)
    except UnreadableError as error:
        raise UnreadableError(f"{error} {document.encoding_warning}".strip()) from None
    notes = (*filter(None, [document.encoding_warning]), *file.notes)
    columns = file.columns and choosing.to_remember(sheet, file.columns, choices)
    return replace(file, notes=notes, columns=columns, is_legacy=bool(document.encoding_warning))


def _table_of_trades(document: Document, choices: Choices) -> Sheet:
    history = metatrader.history(document)
    sheets = document.sheets if history is None else [history]
    if not sheets:
        raise UnreadableError("No table of trades was found. A trade needs a closing time and a profit.")
    for sheet in sheets:
        choosing.apply(sheet, profiles.profile_of(sheet), choices)
        # A name may as well be the market's.
        sheet.choose({"strategy": ""} if "strategy" in sheet.guessed else {})
    if absent := choosing.absent_heading(sheets, choices):
        raise UnreadableError(absent)
    sheet = min(sheets, key=lambda each: (len(_lacking(each)), -len(each)))
    if tradingview.is_list(sheet):
        raise UnreadableError(
            "It has two rows for each trade, as TradingView's backtests do. Give it to `forven-tui ingest`."
        )
    if lacking := _lacking(sheet):
        how = choosing.how_to_name(sheet, lacking, sheet.account(_FIELDS).unread)
        advice = "Backtest results go to `forven-tui ingest`." if sheet.has("sharpe") else f"Name it with {how}."
        names = " or ".join(lacking).replace("pnl", "pnl (in money)")
        error = UnreadableError(f"There is no column {names}. {choosing.headings_found(sheet)} {advice}")
        raise asking(error, which_column(sheet, lacking[0]))
    if len(alike := [each for each in sheets if each.headings == sheet.headings]) > 1:
        # A journal may have a sheet for each month, or one that repeats the winners.
        first = {tuple(row): each for each in reversed(alike) for row in each.rows}
        places = [(each, at) for each in alike for at, row in enumerate(each.rows) if first[tuple(row)] is each]
        rows = [each.rows[row] for each, row in places]
        sheet = Sheet(sheet.headings, rows, place=lambda at, _: f"{places[at][0].name}, row {places[at][1] + 1}")
        sheet.shown_in_percent = document.shown_in_percent
        choosing.apply(sheet, profiles.profile_of(sheet), choices)
    sheet.passed_over += [f"all of {each.name}" for each in sheets if each not in alike]
    return sheet


def _lacking(sheet: Sheet) -> list[str]:
    has_profit = bool(Profits(sheet).columns)
    return [
        name for name, found in (("closed_at", sheet.has("closed_at", "sold_at")), ("pnl", has_profit)) if not found
    ]


def _read_table(sheet: Sheet) -> TradeFile:
    """Every row or none: the first that cannot be read is named in the error."""
    profits = Profits(sheet)
    kinds = RowKinds(sheet, profits)
    settle_trade_units(sheet)
    rows: list[Row] = []
    left_out: Counter[LeftOut] = Counter()
    left_out_at: set[datetime | None] = set()
    for record in sheet:
        if (why := kinds.why_left_out(record)) is None:
            if (closed_at := times_of(record, opening=False)[1]) is None:
                raise record.fault("is no closing time; only closed trades can be imported", "closed_at", "sold_at")
            if not means_no_date(closed_at):
                rows.append((record, _entry(record, closed_at, profits, kinds)))
                continue
        left_out[why or LeftOut.UNDATED] += 1
        with suppress(UnreadableError):
            left_out_at.add(record.time("closed_at"))
    notes: list[str] = []
    entries = with_true_returns(_oldest_first(rows), profits, notes)
    if all(map(sheet.has, _ONLY_IN_OUR_LISTS)):
        entries = [*map(_as_first_imported, entries)]
    moments = frozenset(moment.replace(microsecond=0) for moment in left_out_at if moment)
    times = () if sheet.has("closed_at") else ("bought_at", "sold_at")
    columns = sheet.account((*_FIELDS, *times), profits.read | kinds.read)
    return TradeFile(entries, left_out, moments, names_skills=sheet.has("skills"), notes=tuple(notes), columns=columns)


def _oldest_first(rows: list[Row]) -> list[Row]:
    """Trades that close at one moment count in the order given, and many exports list the newest first."""
    times = [entry.closed_at for _, entry in rows]
    newest_first = times and times[0] > times[-1] and all(one >= following for one, following in pairwise(times))
    return rows[::-1] if newest_first else rows


def _as_first_imported(entry: TradeEntry) -> TradeEntry:
    """`trades list` gives the lab's number for an id, and the kind for a domain that was never stated."""
    return replace(entry, external_id=None, domain=None if entry.domain == entry.kind else entry.domain)


def _entry(record: Record, closed_at: datetime, profits: Profits, kinds: RowKinds) -> TradeEntry:
    return TradeEntry(
        strategy=record.text("strategy"),
        closed_at=closed_at,
        pnl=profits.of(record),
        external_id=record.read(_identifier, "id"),
        equity_return=record.fraction("return"),
        kind=kinds.kind_of(record),
        domain=record.text("domain"),
        asset=record.text("asset"),
        skills=record.read(_skills, "skills") or (),
        gain=record.fraction("return_on_stake"),
    )


def _identifier(value: object) -> str | None:
    """An id that has been through a table of floats, or a spreadsheet's format, is still the same id."""
    text = clean_label(value)
    return re.sub(r"\.0$|\D", "", text) if text and _NUMBERED.fullmatch(text) else text


def _skills(value: object) -> tuple[str, ...]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("is not a list of skill names")
    return skill_names("|".join(map(str, texts)))
