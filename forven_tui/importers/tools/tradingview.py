"""TradingView: the Strategy Tester's list of trades, which has two rows for each, and the workbook around it."""

import re
from collections import Counter
from dataclasses import replace
from itertools import accumulate, dropwhile, islice, takewhile

from forven_tui.core.text import counted
from forven_tui.importers import choosing
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.tables import table_of
from forven_tui.importers.reading.vocabulary import folded, meanings_of, side_in, words
from forven_tui.importers.run_tables import Reading, read_runs
from forven_tui.importers.trade_lists import ListedTrade, run_of_trades, with_trades
from forven_tui.importers.trades.profit import PROFITS, amounts_in
from forven_tui.runs.columns import Choices, Unit
from forven_tui.runs.parameters import MOST_PARAMETERS
from forven_tui.runs.records import clean_label, cut_label
from forven_tui.runs.series import TradeTags

TOOL = "tradingview"

_FIELDS = ("id", "side", "closed_at", "entry_tag", "net_pnl", "return_on_stake")
_EXPORTED_NAME = re.compile(r"(.+?)_(?:(?:Strategy_)?List_of_Trades|[A-Z]{2,}_[A-Z0-9.!]+)_\d{4}-\d\d-\d\d.*")
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d")
_RANGE = re.compile(r"(.{6,30}) [—–] (.{6,30})")


def read(document: Document, choices: Choices) -> Reading | None:
    sheet = next(filter(_find_columns, document.sheets), None)
    if sheet is None:
        return None
    choosing.apply(sheet, Profile(), choices)
    summary = _summary(document, sheet)
    (stated,), figures = read_runs(summary, Profile(tool=TOOL, monthly=True)) if summary else ([None], None)
    # Some workbooks hold fractions under their percent signs.
    if sheet.shows_in_percent("return_on_stake") or (summary and summary.units.get("win_rate") is Unit.FRACTION):
        sheet.units.setdefault("return_on_stake", Unit.FRACTION)
    trades = _trades(sheet)
    run, columns = run_of_trades(TOOL, trades, balance=_balance(sheet)), sheet.account(_FIELDS)
    if stated and figures:
        known = {name: value for name, value in stated.figures().items() if value is not None and name != "win_rate"}
        run = with_trades(replace(run, **known), run.series.trades) if stated.trades in (None, run.trades) else stated
        columns = figures._replace(read={**figures.read, **columns.read}, unread=[*figures.unread, *columns.unread])
    name = _EXPORTED_NAME.fullmatch(document.path.name)
    hint = clean_label(name[1].replace("_", " ")) if name else None
    run = replace(run, name_hint=hint, row=sheet.digests([*sheet.rows, *(summary.rows if summary else ())]))
    still_open = sum(trade.is_open for trade in trades)
    warning = f"Left out as still open: {counted(still_open, 'trade')}." if still_open else ""
    return Reading([run], warning, [choosing.to_remember(sheet, columns, choices)])


def is_list(sheet: Sheet) -> bool:
    return _is_headed_as_one(sheet) or _is_in_pairs(sheet)


def _is_headed_as_one(sheet: Sheet) -> bool:
    is_numbered = sheet.has("id") and not sheet.has("tradeid", "ticket") and sheet.heading("id").lower() != "id"
    kinds = (record.raw("side") for record in islice(sheet, 100))
    return is_numbered and sheet.has("side") and (not sheet.rows or any(map(_is_entry, kinds)))


def _is_in_pairs(sheet: Sheet) -> bool:
    """Whether each of the first numbers is on two rows, which differ in their type and repeat their figures."""
    rows = [row for row in sheet.rows[:6] if len(row) > 6]
    pairs = [*zip(rows[::2], rows[1::2], strict=False)]
    return (
        len({str(one[0]) for one, _ in pairs}) == len(pairs) > 0
        and all(str(one[0]).isdigit() and one[0] == other[0] and one[1] != other[1] for one, other in pairs)
        and any(one[7:9] == other[7:9] and number_or_none(one[1]) is None for one, other in pairs)
    )


def _find_columns(sheet: Sheet) -> bool:
    """By its headings or else its shape: a number, a type, a signal and a time, then a sum and its percentage."""
    profits = [at for at, amount in amounts_in(sheet).items() if amount in PROFITS]
    found = {}
    if not (profits and _is_headed_as_one(sheet) and sheet.has("closed_at")) and _is_in_pairs(sheet):
        times = [at for at in (2, 3) if any(_DATE.search(str(row[at])) for row in sheet.rows[:2])]
        profits = profits or [at for at in range(4, len(sheet.headings) - 1) if sheet.percent[at + 1]]
        found = {"id": 0, "side": 1, "closed_at": times[-1], "entry_tag": 5 - times[-1]} if times else {}
    if not (profits and (found or _is_headed_as_one(sheet))):
        return False
    beside = [at for at in (profits[0] + 1, profits[0] - 1) if sheet.percent[at : at + 1] == [True]]
    gains = [at for at in sheet.alike["total_return"] if not sheet.keys[at].startswith("cum")] or beside
    found |= {"net_pnl": profits[0]} | ({"return_on_stake": gains[0]} if gains else {})
    sheet.choose({field: sheet.headings[column] for field, column in found.items()})
    return True


def _is_entry(kind: object) -> bool:
    return any(word in folded(str(kind)) for word in words("entry"))


def _trades(sheet: Sheet) -> list[ListedTrade]:
    rows: dict[int, list[Record]] = {}
    for record in sheet:
        number = record.count("id")
        if number is None:
            raise record.fault("is missing", "id")
        rows.setdefault(number, []).append(record)
    # An exit may be named Open too, but one that is still to come has the time of the last bar.
    last = rows.get(max(rows, default=0), [])
    latest = [row.raw("closed_at") for row in last]
    # In a language that we do not know, the word is the one that only the last trade has.
    signals = Counter(str(record.raw("entry_tag")) for record in sheet)
    unique = [folded(signal) for signal, count in signals.items() if count == 1]
    is_telling = (
        not any(_is_entry(row.raw("side")) for row in last)
        and len(rows) > 3
        and len(unique) == 1
        and unique[0].isalpha()
    )
    still_open = words("still_open") | {*unique} if is_telling else words("still_open")
    return [_trade(rows[number], latest, still_open) for number in sorted(rows)]


def _trade(rows: list[Record], latest: list[object], still_open: frozenset[str]) -> ListedTrade:
    _check_is_one_trade(rows)
    times = {row: row.time("closed_at") if any(map(str.isdigit, str(row.raw("closed_at")))) else None for row in rows}
    entries = [row for row in rows if _is_entry(row.raw("side"))]
    entry = entries[0] if entries else min(rows[::-1], key=lambda row: (times[row] is None, times[row] or 0))
    leaving = next((row for row in rows if row.raw("side") != entry.raw("side")), None if entries else entry)
    if (
        leaving is None
        or (times[leaving] is None and leaving.sheet.has("closed_at"))
        or (folded(str(leaving.raw("entry_tag"))) in still_open and leaving.raw("closed_at") in latest)
    ):
        return ListedTrade(0.0, None, times[entry], None, is_open=True)
    stated = entry if leaving.raw("net_pnl") is None else leaving
    profit = stated.number("net_pnl")
    if profit is None:
        raise leaving.fault("is missing", "net_pnl")
    tags = TradeTags(None, side_in(entry.raw("side")), *(cut_label(row.raw("entry_tag")) for row in (entry, leaving)))
    return ListedTrade(profit, stated.fraction("return_on_stake"), times[entry], times[leaving], tags=tags)


def _check_is_one_trade(rows: list[Record]) -> None:
    """Every export counts from 1, so of two in one file only the first would be read."""
    first: dict[str | None, tuple[object, ...]] = {}
    for row in rows:
        said = (row.raw("closed_at"), row.raw("net_pnl"))
        if first.setdefault(row.text("side"), said) != said or len(first) > 2:
            raise row.fault("is also the number of another trade; keep each export in a file of its own", "id")


def _balance(sheet: Sheet) -> float | None:
    """The opening capital, from the cumulative profit in money and in percent.

    Older exports state each trade's own share of the equity in that column, so the two are only
    believed if the capital that they imply explains every row.
    """
    profits = {row.count("id") or 0: row.figure("net_pnl") or 0 for row in sheet}
    running = dict(zip(sorted(profits), accumulate(profits[number] for number in sorted(profits)), strict=True))
    whole = 1 if sheet.units.get("return_on_stake") is Unit.FRACTION else 100
    columns = {*range(len(sheet.headings))} - {*sheet.columns("net_pnl")}
    beside = [(at + step, at) for at in sorted(columns, reverse=True) if sheet.percent[at] for step in (-1, 1)]
    for money, percent in (pair for pair in beside if pair[0] in columns and not sheet.percent[pair[0]]):
        before = [each - running[row.count("id") or 0] for row in sheet if (each := row.figure(money)) is not None]
        # In a language that we do not know, the column is the one that sums the profits, from any start.
        is_named = sheet.keys[money][:3] == sheet.keys[percent][:3] == "cum"
        if not is_named and (len(profits) < 2 or not before or max(before) - min(before) > 0.01 * len(sheet)):
            continue
        pairs = [(row.figure(money), row.figure(percent)) for row in sheet]
        known = [(amount, share / whole) for amount, share in pairs if amount is not None and share is not None]
        amount, share = max(known, key=lambda pair: abs(pair[1]), default=(0.0, 0.0))
        # The percentages are rounded, and the capital usually is round.
        for balance in (float(f"{amount / share:.2g}"), amount / share) if amount * share > 0 else ():
            if balance and all(abs(each / balance - part) <= 2e-4 for each, part in known):
                return balance
    return None


def _summary(document: Document, listing: Sheet) -> Sheet | None:
    """The workbook's other sheets. Each row has a label, a value for all trades, and that value in percent."""
    rows = [line.cells for page in document.pages if page.name != listing.name for line in page.lines[1:]]
    stated = {f"{row[0]}{unit}": cell for row in rows for unit, cell in zip(("", " %"), row[1:], strict=False) if cell}
    # The script's inputs lie between the chart's properties and the tester's.
    after = [*dropwhile(lambda label: label != "Precision", (row[0] for row in rows))][1:]
    inputs = [*takewhile(lambda label: label != "Initial capital", after)]
    figures: dict[str, object] = {label: cell for label, cell in stated.items() if label not in inputs}
    if not any(map(meanings_of, figures)):
        return None
    if inputs:
        figures["Parameters"] = {label: stated.get(label) for label in inputs[:MOST_PARAMETERS]}
    if span := next(filter(None, map(_RANGE.fullmatch, stated.values())), None):
        figures |= {"Start": span[1], "End": span[2]} if date_or_none(span[1]) and date_or_none(span[2]) else {}
    summary = table_of(figures, "The workbook")
    # In any language, the return is beside the sum of the closed trades.
    made = sum(trade.profit for trade in _trades(listing))
    sums = (
        row[0]
        for row in rows
        if len(row) > 2 and row[2] and abs((number_or_none(row[1]) or 0) - made) < 0.01 * len(listing)
    )
    if made and (label := next(sums, None)):
        summary.choose({"total_return": f"{label} %"})
    summary.shown_in_percent = document.shown_in_percent
    return summary
