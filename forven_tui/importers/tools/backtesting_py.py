"""backtesting.py: statistics as CSV, JSON or printed text, tables of them, and trade lists."""

import math
import re
from typing import Any

from forven_tui.importers.limits import NotAResultError
from forven_tui.importers.parameters import read_parameters
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.json_tables import find_json_table
from forven_tui.importers.reading.numbers import has_percent_sign, number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet, heading_key
from forven_tui.importers.summaries import (
    LABEL_HEADINGS,
    STRATEGY,
    has_dates,
    is_in_fractions,
    labels_of,
    parameter_columns,
    parameters_in,
    percent_of,
    ratio_of,
    share_of,
)
from forven_tui.importers.trade_lists import ListedTrade, required_number, run_of_trades, trade_list
from forven_tui.runs.records import RunResult, clean_label, cut_label
from forven_tui.runs.series import RunSeries, TradeList, TradeTags

TOOL = "backtesting.py"

_OURS_ALONE = ("#trades", "buyholdreturn", "exposuretime", "equityfinal", "_strategy")
_FIGURES = frozenset({"sharperatio", "return", "winrate", "maxdrawdown"})
#: What else `optimize` may have maximised, as it heads them. SQN is its default.
_GOALS = {"SQN", "Equity Final [$]", "Sortino Ratio", "Calmar Ratio", "Profit Factor", "Kelly Criterion"}
_GOALS |= {"Return (Ann.) [%]", "CAGR [%]", "Expectancy [%]"}
_STATISTICS = _FIGURES | {*_OURS_ALONE, *map(heading_key, _GOALS), "besttrade", "worsttrade", "_trades", "_equitycurve"}
_GAIN = ("returnpct", "return")
_TRADES = frozenset({"pnl", *_GAIN, "entrytime", "exittime", "entrybar", "exitbar"})
_EQUITY = frozenset({"equity", "drawdownpct"})
HEADINGS = _STATISTICS | _TRADES | _EQUITY

_EXPLAINED_SHARE = 0.75
_GRID = re.compile(r"([A-Za-z]\w{0,40})([,;\t])-?[\d.]{1,12}(?:\2-?[\d.]{1,12}){1,200}\r?\n")
_TIMES = ("year", "month", "week", "day", "date", "time", "hour")
_CALL = re.compile(r"(?:<Strategy )?([^(<>]+?)(?:\((.*)\))?>?", re.DOTALL)


def read(document: Document) -> list[RunResult] | None:
    sheet = document.sheet
    if sheet is None:
        return _grid_cells(document.text)
    if sheet.has("pnl") and sheet.has("entrybar", "returnpct"):
        return [run_of_trades(TOOL, _trades(sheet))]
    if sheet.has("equity") and sheet.has("drawdownpct"):
        raise NotAResultError("An equity curve, without the statistics of its run.")
    grid = parameter_columns(sheet, _STATISTICS)
    if (sheet.has(*_OURS_ALONE) and sheet.has(*_FIGURES)) or (grid and _is_heatmap(sheet, grid)):
        return None if is_in_fractions(sheet) else [_run(record, grid) for record in sheet]
    return None


def _grid_cells(text: str) -> list[RunResult] | None:
    """A heatmap that was unstacked names one of its two parameters and not its figure, so its cells are only trials."""
    if not (heading := _GRID.match(text)) or heading[1].lower() in _TIMES:
        return None
    (name, *across), *rows = filter(any, (line.split(heading[2]) for line in text.splitlines()))
    if len(rows) < 2 or any(len(row) != len(across) + 1 or number_or_none(row[0]) is None for row in rows):
        return None
    return [
        RunResult(tool=TOOL, params=read_parameters({name: number_or_none(row[0]), "column": number_or_none(column)}))
        for row in rows
        for column, cell in zip(across, row[1:], strict=True)
        if number_or_none(cell) is not None
    ] or None


def _is_heatmap(sheet: Sheet, grid: list[int]) -> bool:
    """What `optimize` returns: the parameters, and the one figure that was maximised."""
    others = [k for at, k in enumerate(sheet.keys) if at not in grid and k not in LABEL_HEADINGS]
    if len(others) == 1 and sheet.headings[-1] in _GOALS:
        return True
    figures = [key for key in others if key in _FIGURES]
    if len(figures) != 1 or len([key for key in others if key]) > 2 or sheet.has("trades", "pnl"):
        return False
    return figures == ["sharperatio"] or "[%]" in sheet.headings[sheet.columns(*figures)[0]]


def _run(record: Record, grid: list[int]) -> RunResult:
    labels = labels_of(record)
    stated = record.read(_strategy, "_strategy") or {}
    if "=" in (labels["strategy"] or ""):
        stated, labels["strategy"] = record.read(_strategy, *STRATEGY) or {}, None
    params = parameters_in(record, grid) | stated.get("params", {}) | labels["params"]
    labels |= {name: value for name, value in stated.items() if not labels[name]}
    labels["params"] = dict(sorted(params.items()))
    trades = record.count("#trades", "trades")
    times, equity = _equity_curve(record.raw("_equitycurve"))
    drawdown, gain = percent_of(record, "maxdrawdown"), percent_of(record, "return")
    final, yearly = ratio_of(record, "equityfinal"), ratio_of(record, "cagr", "returnann")
    sharpe = record.number("sharperatio", "sharpe")
    return RunResult(
        tool=TOOL,
        **labels,
        trades=trades,
        sharpe=sharpe,
        daily_sharpe=_losing_sharpe(record) if sharpe == 0 else None,
        max_drawdown=drawdown and abs(drawdown),
        win_rate=share_of(record, "winrate") if trades != 0 else None,
        total_return=gain,
        market_return=percent_of(record, "buyholdreturn"),
        exposure=_exposure(record, trades, gain),
        best_trade=percent_of(record, "besttrade"),
        worst_trade=percent_of(record, "worsttrade"),
        profit_factor=ratio_of(record, "profitfactor"),
        sortino=ratio_of(record, "sortinoratio"),
        annual_return=yearly and yearly / 100,
        balance=equity[0] if equity else final / (1 + gain) if final and gain is not None and gain > -1 else None,
        series=RunSeries(equity=equity, equity_times=times, trades=_listed(record.raw("_trades"))),
    )


def _losing_sharpe(record: Record) -> float | None:
    """Version 0.3.3 writes 0 for a negative ratio, which would leave a sweep only its winners. This is its formula."""
    yearly, volatility = ratio_of(record, "returnann"), ratio_of(record, "volatilityann")
    return yearly / volatility if yearly and volatility and yearly < 0 < volatility else None


def _exposure(record: Record, trades: int | None, gain: float | None) -> float | None:
    """The stated time leaves out a trade that is still open. Where the closed ones cannot have made the
    return, the run's beta to its market says how much of that market it held."""
    stated, typical = share_of(record, "exposuretime", "exposure"), ratio_of(record, "avgtrade", "besttrade")
    if stated is None or trades is None or gain is None or gain <= 0 or (trades and typical is None):
        return stated
    explained = trades * math.log(max(1 + (typical or 0) / 100, 1e-9))
    if explained >= _EXPLAINED_SHARE * math.log1p(gain):
        return stated
    beta = ratio_of(record, "beta")
    return None if beta is None else max(stated, min(1.0, beta))


def _strategy(value: Any) -> dict[str, Any]:
    """`SmaCross(fast=10,slow=20)`. Printing cuts it short, and plain `to_json` loses it."""
    if not isinstance(value, str):
        return {}
    text = value.strip()
    if text.endswith(("...", "…")):
        name, bracket, _ = text.rstrip(".…").partition("(")
        return {"strategy" if bracket else "name_hint": clean_label(name)}
    call = _CALL.fullmatch(text[:2000])
    if call is None:
        return {"strategy": clean_label(text)}
    return {"strategy": clean_label(call[1]), "params": read_parameters(call[2] or "")}


def _trades(sheet: Sheet) -> list[ListedTrade]:
    dated = has_dates(sheet, "entrytime")
    return [_trade(record, dated) for record in sheet]


def _trade(record: Record, dated: bool) -> ListedTrade:
    units, price, tag = ratio_of(record, "size"), ratio_of(record, "entryprice"), record.raw("tag")
    side = ("long" if units > 0 else "short") if units else None
    return ListedTrade(
        profit=required_number(record, "pnl"),
        gain=_gain(record),
        opened=record.time("entrytime") if dated else None,
        closed=record.time("exittime") if dated else None,
        tags=TradeTags(side=side, entry_tag=cut_label(tag)),
        size=units * price if units and price else None,
    )


def _gain(record: Record) -> float | None:
    """`ReturnPct` is a fraction, whatever its heading says."""
    gain = record.number(*_GAIN)
    return gain and (gain / 100 if has_percent_sign(record.raw(*_GAIN)) else gain)


def _equity_curve(value: Any) -> tuple[list[float], list[float]]:
    """Times and values. Only JSON holds the curve whole; elsewhere it is an abridged printout."""
    if isinstance(value, dict) and isinstance(value.get("Equity"), dict):
        points = [*value["Equity"].items()]
    elif isinstance(value, dict | list):
        rows = value.items() if isinstance(value, dict) else ((None, row) for row in value)
        points = [(time, row.get("Equity")) for time, row in rows if isinstance(row, dict)]
    else:
        return [], []
    known = [(time, equity) for time, cell in points if (equity := number_or_none(cell)) is not None]
    dated = [(time.timestamp(), equity) for raw, equity in known if (time := date_or_none(raw))]
    if len(dated) < len(known):
        return [], [equity for _, equity in known]
    dated.sort()
    return [time for time, _ in dated], [equity for _, equity in dated]


def _listed(value: Any) -> TradeList:
    sheet = find_json_table(value, _TRADES.__contains__)
    return trade_list(_trades(sheet) if sheet and sheet.has("pnl") else ())
