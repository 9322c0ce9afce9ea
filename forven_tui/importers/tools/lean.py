"""QuantConnect Lean: a backtest's result or its summary, in either case of keys."""

from bisect import bisect_left
from datetime import datetime
from pathlib import PurePath
from statistics import median

from forven_tui.importers.limits import NotAResultError
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.document import Document, Fields
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.trade_lists import ListedTrade, asset_of, trade_list
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import RunResult, clean_label, cut_label
from forven_tui.runs.series import RunSeries, TradeTags

TOOL = "lean"

_OURS_ALONE = ("runtimeStatistics", "totalPerformance", "rollingWindow", "algorithmConfiguration")
_UNFINISHED = frozenset({"running", "inprogress", "inqueue", "initializing", "loggingin"})
_DEFAULT_BENCHMARK = "SPY"
#: How far a fill may lie from the nearest daily price of its own market.
_SAME_PRICE = 0.05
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
    orders = [*map(Fields, result.part("orders").values.values() or result.items("orders"))]
    planned_end = setup.time("endDate") or result.time("backtestEnd")
    whole_list = closed if len(closed) >= (trades or 0) else []
    market = _market(result, orders)
    reached = _moment(times[-1:])
    return RunResult(
        tool=TOOL,
        name_hint=_project(path),
        asset=asset_of(map(_symbol, orders)),
        start=setup.time("startDate") or result.time("backtestStart") or _moment(times[:1]),
        end=reached if reached and _status(result) in _CUT_SHORT else planned_end or reached,
        params=setup.read(read_parameters, "parameters")
        or result.convert(read_parameters, result.part("parameterSet").values, "parameterSet"),
        trades=trades,
        sharpe=statistics.number("Sharpe Ratio") if _has_traded(statistics) else None,
        max_drawdown=drawdown and abs(drawdown),
        win_rate=None if trades == 0 else win_rate,
        total_return=_percent(statistics, "Net Profit"),
        market_return=market[-1][1] / market[0][1] - 1 if market else None,
        sortino=number_or_none(statistics.raw("Sortino Ratio")) if _has_traded(statistics) else None,
        annual_return=_percent(statistics, "Compounding Annual Return"),
        balance=equity[0] if equity else number_or_none(statistics.raw("Start Equity")),
        series=RunSeries(equity=equity, equity_times=times, trades=trade_list(map(_trade, whole_list)), market=market),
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


def _market(result: Fields, orders: list[Fields]) -> list[tuple[float, float]]:
    """The result does not name its benchmark, so it is believed only where it has the prices that were traded."""
    # Without data for the benchmark, its chart is all zeros.
    points = [point for point in zip(*_chart(result, "Benchmark", "Benchmark"), strict=True) if point[1] > 0]
    symbols = {*map(_symbol, orders)}
    if len({price for _, price in points}) < 2 or len(symbols) != 1:
        return []
    gaps = []
    for order in orders:
        filled, price = date_or_none(order.raw("time")), number_or_none(order.raw("price"))
        if filled and price:
            at = bisect_left(points, (filled.timestamp(), 0))
            gaps.append(min(abs(price / near - 1) for _, near in points[max(0, at - 1) : at + 1]))
    is_traded = symbols == {_DEFAULT_BENCHMARK} or (gaps and median(gaps) < _SAME_PRICE)
    return points if is_traded else []


def _trade(trade: Fields) -> ListedTrade:
    profit = (trade.number("profitLoss") or 0.0) - abs(trade.number("totalFees") or 0.0)
    size = abs((number_or_none(trade.raw("quantity")) or 0) * (number_or_none(trade.raw("entryPrice")) or 0)) or None
    side = "short" if str(trade.raw("direction")).lower() in ("1", "short") else "long"
    opened, closed = (date_or_none(trade.raw(key)) for key in ("entryTime", "exitTime"))
    return ListedTrade(profit, size and profit / size, opened, closed, tags=TradeTags(_symbol(trade), side), size=size)


def _symbol(holder: Fields) -> str | None:
    symbol = Fields(holder.raw("symbol") or next(iter(holder.items("symbols")), None)).raw("value")
    return cut_label(symbol) if isinstance(symbol, str) else None


def _moment(times: list[float]) -> datetime | None:
    return date_or_none(times[0]) if times else None


def _project(path: PurePath) -> str | None:
    """Lean's command line writes to PROJECT/backtests/TIME/, and names no strategy. Its launcher names the file."""
    if (name := path.stem.removesuffix("-summary")).endswith("Algorithm"):
        return clean_label(name)
    parts = path.parts
    return clean_label(parts[-4]) if len(parts) > 4 and parts[-3] == "backtests" else None
