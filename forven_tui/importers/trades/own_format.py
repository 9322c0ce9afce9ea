"""Our own trade format: rows with `strategy`, `closed_at` and `pnl`."""

from dataclasses import replace
from itertools import pairwise

from forven_tui.domain.labels import clean_label
from forven_tui.domain.trades import LARGEST_PNL, TradeEntry, TradeFile, TradeKind, skill_names
from forven_tui.importers.errors import UnreadableError
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, Sheet, heading_key

_STRATEGY = ("strategy", "strategyid", "strategyname")
_CLOSED_AT = ("closedat", "closedate", "closetime", "exittime", "exitdate")
_PNL = ("pnl", "pnlusd", "pl", "netpnl", "realizedpnl", "profitabs", "profit")
_ID = ("id", "tradeid")
_ASSET = ("asset", "symbol", "pair")
_SKILLS = ("skills", "skill", "citedskills")
_KNOWN = frozenset((*_STRATEGY, *_CLOSED_AT, *_PNL, *_ID, *_ASSET, *_SKILLS, "return", "kind", "domain", "status"))
_ONLY_IN_OUR_LISTS = ("strategyid", "won", "source")
_KINDS = {
    **dict.fromkeys(("paper", "papertrading", "dryrun", "dry", "demo"), TradeKind.PAPER),
    **dict.fromkeys(("live", "real"), TradeKind.LIVE),
}
_NEEDED = "A trade needs the columns strategy, closed_at and pnl."


def is_trade_heading(key: str) -> bool:
    """Whether a heading is one of the format's."""
    return key in _KNOWN


def read_trade_table(document: Document) -> TradeFile:
    """Every row or none: the first that cannot be read is named in the error."""
    if document.value in ([], {"trades": []}):
        return TradeFile([])
    sheet = document.sheet
    if sheet is None:
        raise UnreadableError(f"No trades were found. {_NEEDED}")
    money = _money_columns(sheet)
    entries = _oldest_first([_entry(record, money) for record in sheet if not _is_open(record, money)])
    if all(map(sheet.has, _ONLY_IN_OUR_LISTS)):
        entries = [*map(_as_first_imported, entries)]
    notes = []
    if document.guessed_encoding:
        notes.append("The file is not UTF-8, so it was read as Windows-1252. Check its names.")
    if any(entry.equity_return and entry.equity_return > 1 for entry in entries):
        notes.append("Some returns are above 100% of equity. If they are percentages, add a %.")
    if opposed := sum(entry.pnl * (entry.equity_return or 0) < 0 for entry in entries):
        notes.append(f"Trades whose return and pnl have opposite signs: {opposed:,}. Drawdown is read from the return.")
    return TradeFile(
        entries,
        still_open=len(sheet) - len(entries),
        names_skills=sheet.has(*_SKILLS),
        notes=tuple(notes),
    )


def _oldest_first(entries: list[TradeEntry]) -> list[TradeEntry]:
    """Trades that close at one moment count in the order given, and many exports list the newest first."""
    if not entries or entries[0].closed_at <= entries[-1].closed_at:
        return entries
    return (
        entries[::-1] if all(one.closed_at >= following.closed_at for one, following in pairwise(entries)) else entries
    )


def _as_first_imported(entry: TradeEntry) -> TradeEntry:
    """`trades list` gives the lab's number for an id, and the kind for a domain that was never stated."""
    return replace(entry, external_id=None, domain=None if entry.domain == entry.kind else entry.domain)


def _money_columns(sheet: Sheet) -> list[int]:
    """Where the profit is. `pnl_pct` has the same key as `pnl`, but is not money."""
    money = [column for column in sheet.columns(*_PNL) if not sheet.percent[column]]
    present = {"closed_at": sheet.has(*_CLOSED_AT), "pnl (in money)": bool(money)}
    if absent := [name for name, found in present.items() if not found]:
        hint = " Backtest results go to `forven-tui ingest`." if sheet.has("sharpe") else ""
        raise UnreadableError(f"There is no column {' or '.join(absent)}. {_NEEDED}{hint}")
    if len(money) > 1 and sheet.keys[money[0]] == sheet.keys[money[1]]:
        first, second = (sheet.headings[column] for column in money[:2])
        if first == second:
            raise UnreadableError(f"Two columns are headed {first}. Remove or rename one.")
    return money


def _is_open(record: Record, money: list[int]) -> bool:
    if str(record.raw("status")).strip().lower() == "open":
        return True
    return record.raw(*_CLOSED_AT) is None and record.raw(*money) is None


def _entry(record: Record, money: list[int]) -> TradeEntry:
    closed_at, pnl = record.time(*_CLOSED_AT), record.number(*money)
    if closed_at is None:
        raise record.fault("is no closing time; only closed trades can be imported", *_CLOSED_AT)
    if pnl is None or record.is_percent(*money) or abs(pnl) > LARGEST_PNL:
        raise record.fault("is not an amount of money", *money)
    equity_return = record.fraction("return")
    if equity_return is not None and not -1 <= equity_return <= LARGEST_PNL:
        raise record.fault("is not a fraction of equity; write -2% or -0.02", "return")
    return TradeEntry(
        strategy=record.text(*_STRATEGY),
        closed_at=closed_at,
        pnl=pnl,
        external_id=record.read(_identifier, *_ID),
        equity_return=equity_return,
        kind=record.read(_kind, "kind"),
        domain=record.text("domain"),
        asset=record.text(*_ASSET),
        skills=record.read(_skills, *_SKILLS) or (),
    )


def _identifier(value: object) -> str | None:
    """An id that has been through a table of floats is still the same id."""
    text = clean_label(value)
    return text and (text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text)


def _kind(value: object) -> TradeKind:
    kind = _KINDS.get(heading_key(value)) if isinstance(value, str) else None
    if kind is None:
        raise ValueError("is neither paper nor live")
    return kind


def _skills(value: object) -> tuple[str, ...]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("is not a list of skill names")
    return skill_names("|".join(map(str, texts)))
