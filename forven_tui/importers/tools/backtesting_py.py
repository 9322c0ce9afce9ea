"""backtesting.py: the heatmaps of `optimize`, and what its statistics hold beyond a table's."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.json_tables import find_json_table
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.vocabulary import meanings_of
from forven_tui.importers.run_tables import FIGURES
from forven_tui.importers.trade_lists import listed_trades, trade_list
from forven_tui.importers.trades.profit import Profits
from forven_tui.importers.trades.row_kinds import RowKinds
from forven_tui.runs.columns import Columns, Unit
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import RunResult, clean_label
from forven_tui.runs.series import RunSeries, TradeList

TOOL = "backtesting.py"

#: What `optimize` may have maximised, as it heads them. SQN is its default.
_GOALS = {
    "SQN",
    "Equity Final [$]",
    "Sharpe Ratio",
    "Sortino Ratio",
    "Calmar Ratio",
    "Profit Factor",
    "Kelly Criterion",
}
_GOALS |= {"Return [%]", "Return (Ann.) [%]", "CAGR [%]", "Expectancy [%]", "Win Rate [%]", "Max. Drawdown [%]"}
_EXPLAINED_SHARE = 0.75
_GRID = re.compile(r"([A-Za-z]\w{0,40})([,;\t])-?[\d.]{1,12}(?:\2-?[\d.]{1,12}){1,200}\r?\n")
_TIMES = ("year", "month", "week", "day", "date", "time", "hour")


def is_heatmap(sheet: Sheet) -> bool:
    """What `optimize` returns: the parameters, and the one figure that was maximised."""
    *settings, goal = sheet.headings
    is_goal = goal in _GOALS or sheet.columns("sharpe") == [len(settings)]
    numeric = [at for at, name in enumerate(settings) if name and number_or_none(sheet.first(at)) is not None]
    return (
        is_goal and len(sheet) > 1 and bool(numeric) and not any(at < len(settings) for at in sheet.columns(*FIGURES))
    )


def grid_cells(text: str) -> list[RunResult] | None:
    """A heatmap that was unstacked names one of its two parameters and not its figure, so its cells are only trials."""
    if not (heading := _GRID.match(text)) or heading[1].lower() in _TIMES:
        return None
    (name, *across), *rows = filter(any, (line.split(heading[2]) for line in text.splitlines()))
    is_oblong = len(rows) > 1 and all(len(row) == len(across) + 1 for row in rows)
    if not (is_oblong and _is_an_axis(across) and _is_an_axis([row[0] for row in rows])):
        return None
    return [
        RunResult(tool=TOOL, params=read_parameters({name: number_or_none(row[0]), "column": number_or_none(column)}))
        for row in rows
        for column, cell in zip(across, row[1:], strict=True)
        if number_or_none(cell) is not None
    ] or None


def _is_an_axis(labels: list[str]) -> bool:
    """Unstacking sorts a parameter's values. 0, 1, 2, 3 is how pandas labels any array."""
    values = [value for label in labels if (value := number_or_none(label)) is not None]
    is_sorted = sorted({*values}) in (values, values[::-1])
    return len(values) == len(labels) and is_sorted and (len(values) < 4 or values != [*range(len(values))])


def refine(record: Record, run: RunResult) -> RunResult:
    times, equity = _equity_curve(record.raw("_equitycurve"))
    final, gain = record.figure("final_balance"), run.total_return
    return replace(
        run,
        **_cut_name(record.raw("strategy")),
        daily_sharpe=_losing_sharpe(record) if run.sharpe == 0 else None,
        exposure=_exposure(record, run),
        balance=equity[0] if equity else final / (1 + gain) if final and gain is not None and gain > -1 else None,
        series=RunSeries(equity=equity, equity_times=times, trades=_listed(record.raw("_trades"))),
    )


def with_nested(columns: Columns, runs: Sequence[RunResult]) -> Columns:
    """The report, in which the tables that `refine` found inside a cell count as read."""
    gave = {
        "_trades": any(run.series.trades for run in runs),
        "_equity_curve": any(run.series.equity_times for run in runs),
    }
    return columns._replace(unread=[heading for heading in columns.unread if not gave.get(heading)])


def _losing_sharpe(record: Record) -> float | None:
    """Version 0.3.3 writes 0 for a negative ratio, which would leave a sweep only its winners. This is its formula."""
    yearly, volatility = record.figure("returnann"), record.figure("volatilityann")
    return yearly / volatility if yearly and volatility and yearly < 0 < volatility else None


def _exposure(record: Record, run: RunResult) -> float | None:
    """The stated time leaves out a trade that is still open. Where the closed ones cannot have made the
    return, the run's beta to its market says how much of that market it held."""
    stated, trades, gain = run.exposure, run.trades, run.total_return
    typical = record.figure("avgtrade", "besttrade")
    if stated is None or trades is None or gain is None or gain <= 0 or (trades and typical is None):
        return stated
    explained = trades * math.log(max(1 + (typical or 0) / 100, 1e-9))
    if explained >= _EXPLAINED_SHARE * math.log1p(gain):
        return stated
    beta = record.figure("beta")
    return None if beta is None else max(stated, min(1.0, beta))


def _cut_name(value: Any) -> dict[str, Any]:
    """Printing cuts `SmaCross(fast=10,slow=20)` short."""
    if not (isinstance(value, str) and value.endswith(("...", "…"))):
        return {}
    name, bracket, _ = value.rstrip(".…").partition("(")
    return {"strategy": clean_label(name)} if bracket else {"strategy": None, "name_hint": clean_label(name)}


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
    sheet = find_json_table(value, lambda heading: heading == "ReturnPct" or bool(meanings_of(heading)))
    if sheet is None or sheet.column_headed("PnL") is None:
        return TradeList()
    sheet.choose({"net_pnl": "PnL", "return_on_stake": "ReturnPct"})
    sheet.units["return_on_stake"] = Unit.FRACTION
    profits = Profits(sheet)
    return trade_list(listed_trades(sheet, profits, RowKinds(sheet, profits)))
