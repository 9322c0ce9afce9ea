"""freqtrade: its printed report, and the table of `hyperopt-list --export-csv`."""

import re
from dataclasses import replace
from itertools import accumulate

from forven_tui.importers import choosing
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.tables import boxed_lines, table_of
from forven_tui.importers.reading.vocabulary import words, words_of
from forven_tui.importers.run_tables import Reading, read_runs
from forven_tui.importers.tools.freqtrade import NO_RATIO, on_daily_scale
from forven_tui.importers.trade_lists import asset_of
from forven_tui.runs.columns import Choices, Columns, Unit
from forven_tui.runs.parameters import MOST_PARAMETERS, parameter_value
from forven_tui.runs.records import FREQTRADE, ParamValue, RunResult

_REPORT = re.compile(r"Result for strategy (\w+)")
#: The `Drawdown` of 2021 and before is a sum of trades' ratios, and says nothing of the account.
_FALLS = re.compile(r"max % of account underwater.*|absolute drawdown.*|drawdown \(account\)", re.IGNORECASE)
_PERCENT = re.compile(r"[\d.]{1,12} ?%")
_PRINTED = {"start": "Backtesting from", "end": "Backtesting to", "sharpe": "Sharpe (closed trades)"}
_PRINTED |= dict.fromkeys(("best_trade", "worst_trade", "sortino"), "")
_PROFILE = Profile(tool=FREQTRADE, units={"total_return": Unit.PERCENT})
_OF_WALLET = "Sharpe (daily wallet balance)"
_OF_AN_EPOCH = {"best", "trades", "avgprofit", "medianprofit", "totalprofit", "stakecurrency", "profit", "avgduration"}
_OF_AN_EPOCH |= {"tradecountlong", "tradecountshort", "maxdrawdown", "objective", "strategy"}
_ROI_MINUTES, _ROI_STEPS = ("roi_t3", "roi_t2", "roi_t1"), ("roi_p1", "roi_p2", "roi_p3")


def read(document: Document, choices: Choices) -> Reading | None:
    if not any(
        mark in document.text for mark in ("SUMMARY METRICS", "BACKTESTING REPORT", "| Total/Daily", "│ Total/Daily")
    ):
        return None
    before, *parts = _REPORT.split(document.text)
    reports = [*zip(parts[::2], parts[1::2], strict=True)] or [("", before)]
    read = [*filter(None, (_report(name, text, choices) for name, text in reports))]
    return Reading([run for run, _ in read], columns=[read[0][1]]) if read else None


def _report(name: str, text: str, choices: Choices) -> tuple[RunResult, Columns] | None:
    rows = [line.cells for line in boxed_lines(text)]
    stated = {row[0]: row[1] for row in rows if len(row) == 2 and row[0] != "Metric"}
    falls = {
        key: found[0] for key, each in stated.items() if _FALLS.fullmatch(key) and (found := _PERCENT.search(each))
    }
    figures = {"Strategy": name, **stated, **falls}
    # Only the first table has every trade once. The last compares the strategies.
    header = next((at for at, row in enumerate(rows) if row[0] in ("Pair", "Strategy") and len(row) > 5), len(rows))
    last = next((at for at, row in enumerate(rows) if row[0] == "TOTAL" and at > header), header + 1)
    if last < len(rows) and len(rows[last]) == len(rows[header]):
        total = dict(zip(rows[header], rows[last], strict=True))
        figures |= {"Strategy": name or total.get("Strategy", ""), "Trades": rows[last][1]}
        figures["Wins"] = total.get("Wins") or next(
            (each.split()[0] for key, each in total.items() if key[:4] == "Win "), ""
        )
        # In 2020 the metric is a sum of trades' percentages.
        if "Total profit %" not in figures:
            figures |= {"Total Profit %": total.get("Tot Profit %", "")}
    elif counted := stated.get("Total/Daily Avg Trades"):
        figures["Trades"] = counted.partition("/")[0]
    else:
        return None
    sheet = table_of(figures, f"The report of {name or 'the strategy'}")
    sheet.choose(_PRINTED | {"max_drawdown": max(falls, key=lambda key: number_or_none(falls[key]) or 0, default="")})
    choosing.apply(sheet, _PROFILE, choices)
    (run,), columns = read_runs(sheet, _PROFILE)
    sharpe = None if run.sharpe == NO_RATIO or not run.trades else run.sharpe
    daily = number_or_none(stated.get(_OF_WALLET))
    if daily is not None:
        unread = [each for each in columns.unread if each != _OF_WALLET]
        columns = columns._replace(read={**columns.read, "daily_sharpe": _OF_WALLET}, unread=unread)
    if daily in (None, NO_RATIO):
        daily = sharpe and run.period and on_daily_scale(sharpe, run.period, run.trades or 1)
    pairs = asset_of(row[0] for row in rows[header + 1 : last])
    return replace(run, asset=pairs, sharpe=sharpe, daily_sharpe=daily), choosing.to_remember(sheet, columns, choices)


def prepare_epochs(sheet: Sheet) -> None:
    """Until 2021.4, when durations were in minutes, `Total profit` was money."""
    if any(str(sheet.first(column)).endswith("m") for column in sheet.columns("avgduration")):
        sheet.choose({"total_return": ""})
    if not any(sheet.unit_of(column) is Unit.PERCENT for column in sheet.columns("max_drawdown")):
        sheet.choose({"max_drawdown": ""})
    sheet.settings = [
        column
        for column, heading in enumerate(sheet.headings)
        if sheet.keys[column] not in _OF_AN_EPOCH and not {*words_of(heading)} <= words("aside", "bookkeeping")
    ][:MOST_PARAMETERS]


def refine_epoch(record: Record, run: RunResult) -> RunResult:
    # It leaves a profit of zero blank.
    gain = run.total_return or (0.0 if record.sheet.has("total_return") else None)
    return replace(run, total_return=gain, params=_with_roi_table({**run.params}))


def _with_roi_table(params: dict[str, ParamValue]) -> dict[str, ParamValue]:
    """The six steps that hyperopt searches, as the table that a backtest states."""
    numbers = [value for name in (*_ROI_MINUTES, *_ROI_STEPS) if isinstance(value := params.get(name), int | float)]
    if len(numbers) < 6:
        return params
    minutes, profits = accumulate(numbers[:3], initial=0), [*accumulate(numbers[3:], initial=0)][::-1]
    table = parameter_value(dict(zip(minutes, profits, strict=True)))
    rest = {name: value for name, value in params.items() if name not in (*_ROI_MINUTES, *_ROI_STEPS)}
    return dict(sorted((rest | {"minimal_roi": table}).items()))
