"""MetaTrader 4 and 5: tester reports and account histories. Rows are known by their shape, in any language."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, takewhile

from forven_tui.importers import choosing
from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.reading.sheet import Sheet
from forven_tui.importers.reading.tables import Line, table_of
from forven_tui.importers.run_tables import Reading, read_runs
from forven_tui.importers.trade_lists import OF_AN_ACCOUNT, read_lists, with_trades
from forven_tui.runs.columns import Choices
from forven_tui.runs.parameters import MOST_PARAMETERS

_PROFILE = Profile(tool="metatrader")
_TIME = re.compile(r"\d{4}\.\d\d\.\d\d \d\d:\d\d(?::\d\d)?")
_DAY = re.compile(r"\d{4}\.\d\d\.\d\d")
_PERIOD = re.compile(r"(?:[^()]*\()?(\w{2,8})\)? \(?\d{4}\.\d\d\.\d\d[\d: ]* - \d{4}\.\d\d\.\d\d.*")
#: Only the relative drawdowns, which are the deepest, put their percentage first.
_RELATIVE_FALL = re.compile(r"([\d.,]+) ?% \([\d .,]+\)")
_COUNT = re.compile(r"(\d{1,9}) \([\d.,]+ ?%\)")
_INPUT = re.compile(r'\b(\w{1,80})=("[^"]*"|[^;]*)')
_OTHER_SIDE = {"buy": "sell", "sell": "buy"}
_HEADINGS = ("Ticket", "Symbol", "Side", "Open Time", "Close Time", "Net Profit")

_Trade = tuple[int, list[object]]


def read(document: Document, choices: Choices) -> Reading | None:
    lines = _lines(document)
    summary = [*takewhile(lambda line: not any(map(_TIME.fullmatch, line.cells[:2])), lines)]
    at, period = _period(summary)
    if period is None:
        if history(document) is not None:
            raise NotAResultError(OF_AN_ACCOUNT)
        return None
    cells = [cell for line in summary for cell in line.cells]
    # Of the counts with a share, the last two are the wins and the losses. An optimisation has none.
    counts = [int(found[1]) for cell in cells if (found := _COUNT.fullmatch(cell))]
    if not counts:
        return None
    # Version 4 gives the dates of its data, then those that were asked for. The test ran where they overlap.
    days = _DAY.findall(period[0])
    stated: dict[str, object] = {
        "Expert": document.title.partition(": ")[2] or (summary[at - 2].cells[-1] if at > 1 else ""),
        "Symbol": summary[at - 1].cells[-1].partition(" (")[0],
        "Timeframe": period[1],
        "Start": max(days[::2]),
        "End": min(days[1::2]),
    }
    if inputs := [pair for cell in cells if _INPUT.match(cell) for pair in _INPUT.findall(cell)]:
        stated["Inputs"] = dict(inputs[:MOST_PARAMETERS])
    falls = {}
    for label, value in (pair for line in summary for pair in pairwise(line.cells)):
        if not label[:1].isdigit() and number_or_none(value.partition("(")[0]) is not None:
            stated.setdefault(label := label.rstrip(": "), value)
            if found := _RELATIVE_FALL.fullmatch(value):
                falls[f"{label} %"] = number_or_none(found[1]) or 0
    sheet = table_of(stated)
    sheet.choose({"params": "Inputs"} | ({"max_drawdown": max(falls, key=falls.__getitem__)} if falls else {}))
    choosing.apply(sheet, _PROFILE, choices)
    (run,), columns = read_runs(sheet, _PROFILE)
    if run.trades is None and len(counts) > 1:
        run = replace(run, trades=sum(counts[-2:]))
    if run.win_rate is None and run.trades and run.trades == sum(counts[-2:]):
        run = replace(run, win_rate=counts[-2:][0] / run.trades)
    trades, deposit = _tester_trades(lines[len(summary) :], run.asset or "")
    (listed,), _ = read_lists(_sheet(trades), _PROFILE)
    run = replace(run, balance=run.balance or deposit)
    # A report that was cut short lists only some of them.
    if listed.trades == run.trades and run.balance:
        gain = sum(listed.series.trades.profits) / run.balance if run.total_return is None else run.total_return
        run = with_trades(replace(run, total_return=gain), listed.series.trades)
    return Reading([run], columns=[choosing.to_remember(sheet, columns, choices)])


def history(document: Document) -> Sheet | None:
    """An account's positions, each with its profit after commission, taxes and swap."""
    lines = _lines(document)
    if _period(lines[:20])[1]:
        raise UnreadableError("This is a report of MetaTrader's tester. Backtests go to `forven-tui ingest`.")
    # A report begins with labels, such as `Account:`. A bare table is read by its headings.
    if not any(": " in f"{cell} " for line in lines[:6] for cell in line.cells):
        return None
    trades: list[_Trade] = []
    for number, cells in lines:
        times = [at for at, cell in enumerate(cells) if _TIME.fullmatch(cell)]
        side = next((at for at, cell in enumerate(cells[:4]) if cell in _OTHER_SIDE), None)
        if times and cells[2:3] == ["balance"]:
            trades.append((number, ["", "", "balance", "", "", ""]))
        if not times or side is None or side < 2 or len(cells) < 9 or _is_deal(cells):
            continue
        ticket, symbol = (cells[1], cells[2]) if times[0] == 0 else (cells[side - 2], cells[side + 2])
        amounts = _amounts(cells[times[-1] + 2 :])[:4]
        if len(times) == 1:
            trades.append((number, [ticket, symbol, cells[side], cells[times[0]], "", ""]))
        elif len(amounts) >= 3:
            trades.append(
                (number, [ticket, symbol, cells[side], cells[times[0]], cells[times[1]], round(sum(amounts), 8)])
            )
    return _sheet(trades) if trades else None


def _lines(document: Document) -> list[Line]:
    """Without the empty cells, which only stand for merged ones."""
    return [Line(line.number, [*filter(None, line.cells)]) for page in document.pages for line in page.lines]


def _period(lines: list[Line]) -> tuple[int, re.Match[str] | None]:
    found = ((at, _PERIOD.fullmatch(line.cells[-1][:120])) for at, line in enumerate(lines[:20]) if at)
    return next(((at, match) for at, match in found if match), (0, None))


def _is_deal(cells: list[str]) -> bool:
    return len(cells) > 11 and cells[3] in _OTHER_SIDE and cells[4] in ("in", "out", "in/out", "inout", "out by")


def _amounts(cells: list[str]) -> list[float]:
    return [each or 0.0 for each in takewhile(lambda each: each is not None, map(number_or_none, cells))]


def _tester_trades(lines: list[Line], symbol: str) -> tuple[list[_Trade], float | None]:
    """The closed trades after costs, and the first deposit."""
    deposits: list[float] = []
    trades: list[_Trade] = []
    orders: dict[str, list[str]] = {}
    # By symbol, the volume that is open and the commission that was paid to open it.
    held: defaultdict[str, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))
    for number, cells in lines:
        if _is_deal(cells) and len(amounts := _amounts(cells[5:12])) == 7:
            volume, net = amounts[0], sum(amounts[3:6])
            open_volume, paid = held[cells[2]]
            if cells[4] == "in":
                held[cells[2]] = open_volume + volume, paid + net
                continue
            share = min(1.0, volume / open_volume) if open_volume > 0 else 1.0
            held[cells[2]] = abs(open_volume - volume), paid * (1 - share)
            trades.append(
                (number, [cells[1], cells[2], _OTHER_SIDE[cells[3]], "", cells[0], round(net + paid * share, 8)])
            )
        elif len(cells) > 7 and _TIME.fullmatch(cells[1]):
            if cells[2] in _OTHER_SIDE:
                orders[cells[3]] = [cells[2], cells[1]]
            elif len(cells) == 10:
                trades.append((number, [cells[3], symbol, *orders.get(cells[3], ["", ""]), cells[1], cells[8]]))
                deposits += [after - made for made, after in pairwise(_amounts(cells[8:]))]
        elif cells[2:3] == ["balance"]:
            deposits += _amounts(cells[3:])[-1:]
    return trades, deposits[0] if deposits and deposits[0] > 0 else None


def _sheet(trades: list[_Trade]) -> Sheet:
    return Sheet(_HEADINGS, [cells for _, cells in trades], place=lambda row, _: f"Line {trades[row][0]}")
