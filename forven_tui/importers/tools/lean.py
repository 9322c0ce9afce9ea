"""QuantConnect Lean: a backtest's result or its summary, in either case of keys."""

from __future__ import annotations

from datetime import datetime
from pathlib import PurePath
from typing import Any

from forven_tui.domain.run_labels import clean_label
from forven_tui.domain.runs import RunResult
from forven_tui.importers.errors import NotAResultError
from forven_tui.importers.parameters import read_parameters
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.fields import Fields
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.series import series_of, series_of_profits, sharpe_of_equity
from forven_tui.importers.summaries import asset_of

TOOL = "lean"
HEADINGS: frozenset[str] = frozenset()

_OURS_ALONE = ("runtimeStatistics", "totalPerformance", "rollingWindow", "algorithmConfiguration")
_UNFINISHED = frozenset({"running", "inprogress", "inqueue", "initializing", "loggingin"})
_CUT_SHORT = frozenset({"stopped", "liquidated", "deleted"})


def read(document: Document) -> list[RunResult] | None:
    result = Fields(document.value)
    # The cloud's API wraps the same result.
    result = next((p for key in ("backtest", "results") if (p := result.part(key)).values), result)
    statistics = result.part("statistics")
    if not isinstance(result.raw("statistics"), dict) or not (
        ("Sharpe Ratio" in statistics.values and "Net Profit" in statistics.values)
        or any(result.raw(key) is not None for key in _OURS_ALONE)
    ):
        return None
    status = _status(result)
    if status == "runtimeerror" or result.part("state").raw("runtimeError") or result.raw("error"):
        raise NotAResultError("A Lean backtest that stopped with an error.")
    if status in _UNFINISHED or result.raw("completed") is False or not statistics.values:
        raise NotAResultError("A Lean backtest that did not finish.")
    return [_run(result, statistics, document.path)]


def _status(result: Fields) -> str:
    """The cloud spells it for people: "In Progress..."."""
    stated = result.part("state").raw("status") or result.raw("status")
    return "".join(filter(str.isalpha, str(stated).lower()))


def _run(result: Fields, statistics: Fields, path: PurePath) -> RunResult:
    performance, setup = result.part("totalPerformance"), result.part("algorithmConfiguration")
    portfolio = performance.part("portfolioStatistics")
    closed = [Fields(each) for each in performance.items("closedTrades")]
    # The `Total Trades` of the statistics counts orders.
    trades = performance.part("tradeStatistics").count("totalNumberOfTrades", len(closed) or None)
    times, equity = _chart(result, "Strategy Equity", "Equity")
    # The statistics' win rate is rounded to a whole percent.
    win_rate = portfolio.number("winRate") or _percent(statistics, "Win Rate")
    drawdown = _percent(statistics, "Drawdown")
    orders = result.part("orders").values.values() or result.items("orders")
    planned_end = setup.time("endDate") or result.time("backtestEnd")
    reached = _moment(times[-1:])
    return RunResult(
        tool=TOOL,
        name_hint=_project(path),
        asset=asset_of(_symbol(Fields(order)) for order in orders),
        start=setup.time("startDate") or result.time("backtestStart") or _moment(times[:1]),
        end=reached if reached and _status(result) in _CUT_SHORT else planned_end or reached,
        params=setup.read(read_parameters, "parameters")
        or result.convert(read_parameters, result.part("parameterSet").values, "parameterSet"),
        trades=trades,
        sharpe=statistics.number("Sharpe Ratio") if _has_traded(statistics) else None,
        daily_sharpe=sharpe_of_equity(times, equity),
        max_drawdown=drawdown and abs(drawdown),
        win_rate=None if trades == 0 else win_rate,
        total_return=_percent(statistics, "Net Profit"),
        market_return=_market_return(result),
        series=series_of(_trade_returns(closed, equity) if len(closed) >= (trades or 0) else (), equity, times),
    )


def _has_traded(statistics: Fields) -> bool:
    """Without a single order, its Sharpe ratio of 0 is a placeholder."""
    return statistics.number("Total Orders", "Total Trades") != 0


def _percent(statistics: Fields, label: str) -> float | None:
    number = statistics.number(label)
    return None if number is None else number / 100


def _chart(result: Fields, chart: str, series: str) -> tuple[list[float], list[float]]:
    """Times and values. A point is {x, y}, [time, value] or [time, open, high, low, close]."""
    points = []
    for point in result.part("charts").part(chart).part("series").part(series).items("values"):
        cells = [point.get("x"), point.get("y")] if isinstance(point, dict) else point
        if isinstance(cells, list) and len(cells) > 1:
            time, value = number_or_none(cells[0]), number_or_none(cells[-1])
            if time is not None and value is not None:
                points.append((time, value))
    points.sort()
    return [time for time, _ in points], [value for _, value in points]


def _market_return(result: Fields) -> float | None:
    # Without data for the benchmark, its chart is all zeros.
    prices = [price for price in _chart(result, "Benchmark", "Benchmark")[1] if price > 0]
    return prices[-1] / prices[0] - 1 if len(set(prices)) > 1 else None


def _trade_returns(closed: list[Fields], equity: list[float]) -> list[float]:
    profits = [(trade.number("profitLoss") or 0.0) - abs(trade.number("totalFees") or 0.0) for trade in closed]
    return [*series_of_profits(equity[0], profits).trade_returns] if equity else []


def _symbol(order: Fields) -> Any:
    return order.part("symbol").raw("value")


def _moment(times: list[float]) -> datetime | None:
    return date_or_none(times[0]) if times else None


def _project(path: PurePath) -> str | None:
    """Lean's command line writes to PROJECT/backtests/TIME/, and names no strategy. Its launcher names the file."""
    if (name := path.stem.removesuffix("-summary")).endswith("Algorithm"):
        return clean_label(name)
    parts = path.parts
    return clean_label(parts[-4]) if len(parts) > 4 and parts[-3] == "backtests" else None
