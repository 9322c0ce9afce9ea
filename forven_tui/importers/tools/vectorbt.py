"""vectorbt: `Portfolio.stats()` for one run or a grid, and `trades.records_readable`."""

from __future__ import annotations

from forven_tui.domain.runs import RunResult
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.summaries import (
    has_dates,
    is_in_fractions,
    labels_of,
    parameter_columns,
    parameters_in,
    percent_of,
    share_of,
)
from forven_tui.importers.trade_lists import ListedTrade, required_number, run_of_trades

TOOL = "vectorbt"

_OURS_ALONE = ("totalclosedtrades", "startvalue", "endvalue", "maxgrossexposure", "totalfeespaid")
_STATISTICS = frozenset(
    {*_OURS_ALONE, "period", "totaltrades", "totalreturn", "benchmarkreturn", "sharperatio"}
    | {"maxdrawdown", "winrate", "besttrade", "worsttrade", "positioncoverage"}
)
_ENTRY = ("entrytimestamp", "entryindex", "entrydate")
_EXIT = ("exittimestamp", "exitindex", "exitdate")
HEADINGS = _STATISTICS | {"pnl", "return", "status", "column", "avgentryprice", *_ENTRY, *_EXIT}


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
    drawdown = percent_of(record, "maxdrawdown")
    return RunResult(
        tool=TOOL,
        **labels,
        trades=trades,
        sharpe=record.number("sharperatio", "sharpe"),
        max_drawdown=drawdown and abs(drawdown),
        win_rate=None if none_closed else share_of(record, "winrate"),
        total_return=percent_of(record, "totalreturn"),
        market_return=percent_of(record, "benchmarkreturn"),
        # Max Gross Exposure is the size of the largest position, not time in the market.
        exposure=share_of(record, "positioncoverage"),
        best_trade=percent_of(record, "besttrade"),
        worst_trade=percent_of(record, "worsttrade"),
    )


def _trade_lists(sheet: Sheet) -> list[RunResult]:
    """One run for each column of the portfolio."""
    by_column: dict[str, list[ListedTrade]] = {}
    dated = has_dates(sheet, *_ENTRY)
    for record in sheet:
        trade = ListedTrade(
            profit=required_number(record, "pnl"),
            gain=record.fraction("return"),
            opened=record.time(*_ENTRY) if dated else None,
            closed=record.time(*_EXIT) if dated else None,
            is_open=(record.text("status") or "").lower().startswith("open"),
        )
        by_column.setdefault(str(record.raw("column")), []).append(trade)
    return [run_of_trades(TOOL, trades) for trades in by_column.values() or [[]]]
