"""vectorbt: `Portfolio.stats()` for one run or a grid, and `trades.records_readable`."""

import math
import re
from datetime import datetime

from forven_tui.core.periods import DAYS_A_YEAR
from forven_tui.core.times import SECONDS_PER_DAY, days_between
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.summaries import (
    has_dates,
    is_in_fractions,
    labels_of,
    parameter_columns,
    parameters_in,
    percent_of,
    ratio_of,
    share_of,
)
from forven_tui.importers.trade_lists import ListedTrade, required_number, run_of_trades, side_in
from forven_tui.runs.records import RunResult
from forven_tui.runs.series import TradeTags

TOOL = "vectorbt"

_OURS_ALONE = ("totalclosedtrades", "startvalue", "endvalue", "maxgrossexposure", "totalfeespaid")
_STATISTICS = frozenset(
    {*_OURS_ALONE, "period", "totaltrades", "totalreturn", "benchmarkreturn", "sharperatio"}
    | {"maxdrawdown", "winrate", "besttrade", "worsttrade", "positioncoverage"}
)
_ENTRY = ("entrytimestamp", "entryindex", "entrydate")
_EXIT = ("exittimestamp", "exitindex", "exitdate")
HEADINGS = _STATISTICS | {"pnl", "return", "status", "column", "avgentryprice", *_ENTRY, *_EXIT}

#: As pandas prints a length of time, or writes it in ISO 8601.
_DAYS = re.compile(r"P?(\d{1,6}) ?(?:days?|D)[ ,T]*(?:(\d\d?)[:H])?.*")
_MILLISECONDS_A_DAY = SECONDS_PER_DAY * 1000
_YEARS = (DAYS_A_YEAR, 252)


def read(document: Document) -> list[RunResult] | None:
    sheet = document.sheet
    if sheet is None:
        return None
    if sheet.has("pnl") and sheet.has("avgentryprice", "exittradeid"):
        return _trade_lists(sheet)
    if not _is_statistics(sheet) or is_in_fractions(sheet):
        return None
    grid = parameter_columns(sheet, _STATISTICS)
    return [_run(record, grid) for record in sheet]


def _is_statistics(sheet: Sheet) -> bool:
    # Its percent sign sets vectorbt's return apart from that of a table of the user's own.
    in_percent = any(sheet.percent[column] for column in sheet.columns("totalreturn"))
    return (in_percent and sheet.has("totaltrades", "sharperatio") and not sheet.has("trades")) or (
        sheet.has("totaltrades") and sheet.has(*_OURS_ALONE)
    )


def _run(record: Record, grid: list[int]) -> RunResult:
    labels = labels_of(record)
    labels["params"] = labels["params"] or parameters_in(record, grid)
    trades = record.count("totaltrades")
    none_closed = 0 in (trades, record.count("totalclosedtrades"))
    drawdown, gain = percent_of(record, "maxdrawdown"), percent_of(record, "totalreturn")
    sharpe, sortino = record.number("sharperatio", "sharpe"), ratio_of(record, "sortinoratio")
    scale = _scale(record, labels["start"], labels["end"], gain, drawdown)
    return RunResult(
        tool=TOOL,
        **labels,
        trades=trades,
        sharpe=sharpe,
        daily_sharpe=scale and sharpe and sharpe * scale,
        max_drawdown=drawdown and abs(drawdown),
        win_rate=None if none_closed else share_of(record, "winrate"),
        total_return=gain,
        market_return=percent_of(record, "benchmarkreturn"),
        # Max Gross Exposure is the size of the largest position, not time in the market.
        exposure=share_of(record, "positioncoverage"),
        best_trade=percent_of(record, "besttrade"),
        worst_trade=percent_of(record, "worsttrade"),
        profit_factor=ratio_of(record, "profitfactor"),
        sortino=sortino,
        daily_sortino=scale and sortino and sortino * scale,
        balance=ratio_of(record, "startvalue", "initcash"),
    )


def _scale(
    record: Record, start: datetime | None, end: datetime | None, gain: float | None, drawdown: float | None
) -> float | None:
    """What puts its ratios on the calendar. It counts 365 days of bars as a year, in a market that closes too."""
    if not (start and end) or (calendar := days_between(start, end)) < 7:
        return None
    bars = _days_of_bars(record.raw("period"))
    # The Calmar ratio holds the annual return, and so tells how many years it counted.
    yearly = (ratio_of(record, "calmarratio") or 0) * abs(drawdown or 0)
    years = math.log1p(gain) / math.log1p(yearly) if gain and min(gain, yearly) > -1 and gain * yearly > 1e-6 else None
    if bars:
        years = min((bars / days for days in _YEARS), key=lambda each: abs(each - years) if years else 0)
    ratio = years and years * DAYS_A_YEAR / calendar
    # The last bar adds its own length to the dates.
    return None if not ratio or ratio > 2 else 1.0 if 1 < ratio < 1.15 else math.sqrt(ratio)


def _days_of_bars(period: object) -> float | None:
    if isinstance(period, str) and (match := _DAYS.fullmatch(period)):
        return int(match[1]) + int(match[2] or 0) / 24
    number = number_or_none(period) or 0
    return number / _MILLISECONDS_A_DAY if number >= _MILLISECONDS_A_DAY else None


def _trade_lists(sheet: Sheet) -> list[RunResult]:
    """One run for each column of the portfolio."""
    by_column: dict[str, list[ListedTrade]] = {}
    dated = has_dates(sheet, *_ENTRY)
    for record in sheet:
        units, price = ratio_of(record, "size"), ratio_of(record, "avgentryprice")
        trade = ListedTrade(
            profit=required_number(record, "pnl"),
            gain=record.fraction("return"),
            opened=record.time(*_ENTRY) if dated else None,
            closed=record.time(*_EXIT) if dated else None,
            is_open=(record.text("status") or "").lower().startswith("open"),
            tags=TradeTags(side=side_in(record.raw("direction"))),
            size=units * price if units and price else None,
        )
        by_column.setdefault(str(record.raw("column")), []).append(trade)
    return [run_of_trades(TOOL, trades) for trades in by_column.values() or [[]]]
