"""TradingView: the Strategy Tester's list of trades, which has two rows for each trade."""

import re
from typing import NamedTuple

from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.trade_lists import ListedTrade, required_number, run_of_trades, side_in
from forven_tui.runs.records import RunResult, clean_label
from forven_tui.runs.series import TradeTags

TOOL = "tradingview"

_NUMBER = ("trade#", "tradenumber", "tradeno")
_TIME = ("datetime", "dateandtime", "date")
HEADINGS = frozenset({*_NUMBER, *_TIME, "type", "signal"})

# Headings end with the account's currency, or with a percent sign.
_PROFIT = re.compile(r"(?:net)?(?:pl|pnl|profit)[a-z]{0,5}")
_CUMULATIVE = re.compile(r"cum(?:ulative)?(?:pl|pnl|profit)[a-z]{0,5}")
_EXPORTED_NAME = re.compile(r"(.+?)_(?:(?:Strategy_)?List_of_Trades|[A-Z]{2,}_[A-Z0-9.!]+)_\d{4}-\d\d-\d\d.*")


class _Columns(NamedTuple):
    money: list[int]
    percent: list[int]


def read(document: Document) -> list[RunResult] | None:
    sheet = document.sheet
    if sheet is None or not (sheet.has(*_NUMBER) and sheet.has("type")):
        return None
    profit = _columns(sheet, _PROFIT)
    if not profit.money and not profit.percent:
        return None
    if not profit.percent:
        profit = profit._replace(percent=[at for at in sheet.columns("return") if sheet.percent[at]])
    rows: dict[int, list[Record]] = {}
    for record in sheet:
        number = record.count(*_NUMBER)
        if number is None:
            raise record.fault("is missing", *_NUMBER)
        rows.setdefault(number, []).append(record)
    trades = [_trade(rows[number], profit) for number in sorted(rows)]
    name = _EXPORTED_NAME.fullmatch(document.path.name)
    return [
        run_of_trades(
            TOOL,
            trades,
            balance=_balance(sheet) if profit.money else None,
            name_hint=clean_label(name[1].replace("_", " ")) if name else None,
        )
    ]


def _columns(sheet: Sheet, pattern: re.Pattern[str]) -> _Columns:
    found = [at for at, key in enumerate(sheet.keys) if pattern.fullmatch(key)]
    return _Columns([at for at in found if not sheet.percent[at]], [at for at in found if sheet.percent[at]])


def _trade(rows: list[Record], profit: _Columns) -> ListedTrade:
    _check_is_one_trade(rows, profit)
    exits = [row for row in rows if "entry" not in (row.text("type") or "").lower()]
    entry = next((row for row in rows if row not in exits), rows[0])
    is_open = not exits or any(str(exits[0].raw(*names)).lower() == "open" for names in (("signal",), _TIME))
    if is_open:
        return ListedTrade(0.0, None, entry.time(*_TIME), None, is_open=True)
    stated = next((row for row in (*exits, entry) if row.raw(*profit.money) is not None), exits[0])
    return ListedTrade(
        profit=required_number(stated, *(profit.money or profit.percent)),
        gain=stated.fraction(*profit.percent),
        opened=entry.time(*_TIME),
        closed=exits[0].time(*_TIME),
        tags=TradeTags(None, side_in(entry.raw("type")), entry.text("signal"), exits[0].text("signal")),
    )


def _check_is_one_trade(rows: list[Record], profit: _Columns) -> None:
    """Every export counts from 1, so of two in one file only the first would be read."""
    first: dict[str | None, tuple[object, ...]] = {}
    for row in rows:
        said = (row.raw(*_TIME), row.raw(*profit.money, *profit.percent))
        if first.setdefault(row.text("type"), said) != said or len(first) > 2:
            raise row.fault("is also the number of another trade; keep each export in a file of its own", *_NUMBER)


def _balance(sheet: Sheet) -> float | None:
    """The opening capital, from the largest cumulative profit in money and in percent.

    Older exports state each trade's own share of the equity in that column, so the two are only
    believed if the capital that they imply explains every row.
    """
    money, percent = _columns(sheet, _CUMULATIVE)
    pairs = [(row.number(*money), row.fraction(*percent)) for row in sheet]
    known = [(amount, share) for amount, share in pairs if amount is not None and share is not None]
    amount, share = max(known, key=lambda pair: abs(pair[1]), default=(0.0, 0.0))
    if amount * share <= 0:
        return None
    balance = amount / share
    return balance if all(abs(a / balance - s) <= 2e-4 for a, s in known) else None
