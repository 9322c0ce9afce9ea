"""freqtrade: backtest results of every era since 2019, loose or out of their zip."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from operator import itemgetter
from typing import Any

from forven_tui.domain.run_labels import clean_label, clean_timeframe
from forven_tui.domain.runs import ParamValue, RunResult, RunSeries
from forven_tui.importers.errors import NotAResultError
from forven_tui.importers.parameters import read_parameters
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.fields import Fields
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.series import (
    DAY,
    series_of,
    series_of_profits,
    sharpe_of_daily_profits,
)
from forven_tui.importers.summaries import asset_of
from forven_tui.importers.trade_lists import ListedTrade, run_of_trades

TOOL = "freqtrade"
HEADINGS: frozenset[str] = frozenset()

#: What it writes for a Sharpe ratio that it could not compute.
_NO_SHARPE = -100
_RESULT_KEYS = ("total_trades", "results_per_pair", "trades")
_META_KEYS = {"run_id", "backtest_start_time"}
_TRAILING = ("trailing_stop", "trailing_stop_positive", "trailing_stop_positive_offset")


def read(document: Document) -> list[RunResult] | None:
    value = document.value
    if isinstance(value, list):
        return [_run_of_rows(value)] if value and _is_trade_row(value[0]) else None
    if not isinstance(value, dict):
        return None
    strategies = value.get("strategy")
    if isinstance(strategies, dict) and any(map(_is_result, strategies.values())):
        return [_run(name, Fields(strategies).part(name), document) for name in strategies]
    if "latest_backtest" in value:
        raise NotAResultError("freqtrade's note of its latest result.")
    if value and all(isinstance(each, dict) and each.keys() >= _META_KEYS for each in value.values()):
        raise NotAResultError("freqtrade's details of when a backtest was run.")
    return None


def _is_result(value: object) -> bool:
    return isinstance(value, dict) and any(key in value for key in _RESULT_KEYS)


def _run(name: str, stats: Fields, document: Document) -> RunResult:
    total = _total_row(stats)
    listed = stats.items("trades")
    trades = stats.count("total_trades", otherwise=total.count("trades", otherwise=len(listed)))
    start = stats.time("backtest_start", "backtest_start_ts")
    end = stats.time("backtest_end", "backtest_end_ts")
    balance = stats.number("starting_balance", "dry_run_wallet") or 0.0
    # Part of the list would give other figures than the whole.
    times, profits = _closings(listed if len(listed) >= (trades or 0) else [])
    return RunResult(
        tool=TOOL,
        strategy=stats.label(name),
        asset=asset_of(stats.items("pairlist")),
        timeframe=stats.read(clean_timeframe, "timeframe", "ticker_interval"),
        start=start,
        end=end,
        params=_parameters(stats, document.sibling(f"{document.path.stem}_{name}.json")),
        trades=trades,
        sharpe=_sharpe(stats) if trades else None,
        daily_sharpe=_daily_sharpe(stats, balance, start, end, times, profits) if trades else None,
        max_drawdown=_drawdown(stats, balance),
        win_rate=_win_rate(stats, total, profits) if trades else None,
        total_return=_total_return(stats, total, balance),
        market_return=stats.number("market_change"),
        series=_series(balance, start, times, profits),
    )


def _total_row(stats: Fields) -> Fields:
    rows = reversed(stats.items("results_per_pair"))
    total = next((row for row in rows if isinstance(row, dict) and row.get("key") == "TOTAL"), {})
    return Fields(total, f"{stats.where}TOTAL.")


def _sharpe(stats: Fields) -> float | None:
    sharpe = stats.number("sharpe")
    return None if sharpe == _NO_SHARPE else sharpe


def _win_rate(stats: Fields, total: Fields, profits: Sequence[float]) -> float | None:
    if (stated := stats.number("winrate")) is not None:
        return stated
    # The top-level count of wins has been known to contradict the trades, so it comes last.
    wins, trades = total.count("wins"), total.count("trades")
    if wins is None and profits:
        wins, trades = sum(profit > 0 for profit in profits), len(profits)
    elif wins is None:
        wins, trades = stats.count("wins"), stats.count("total_trades")
    return wins / trades if wins is not None and trades else None


def _total_return(stats: Fields, total: Fields, balance: float) -> float | None:
    if balance and (stated := stats.number("profit_total")) is not None:
        return stated
    # Before there was a starting balance, only the TOTAL row held the account's return.
    if (stated := total.number("profit_total")) is not None:
        return stated
    percent = total.number("profit_total_pct")
    return stats.number("profit_total") if percent is None else percent / 100


def _drawdown(stats: Fields, balance: float) -> float | None:
    if (stated := stats.number("max_drawdown_account", "max_relative_drawdown")) is not None:
        return abs(stated)
    # The old `max_drawdown` is a sum of trades' ratios, and says nothing of the account.
    fall, peak = stats.number("max_drawdown_abs"), balance + (stats.number("max_drawdown_high") or 0)
    return abs(fall) / peak if fall is not None and balance and peak > 0 else None


def _closings(trades: list[Any]) -> tuple[list[float], list[float]]:
    """When each trade closed, in seconds, and its profit in money, in closing order."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        times = [stamp / 1000 for stamp in map(itemgetter("close_timestamp"), trades)]
        return _sorted(times, [*map(float, map(itemgetter("profit_abs"), trades))])
    times, profits = [], []
    for trade in trades:
        fields = trade if isinstance(trade, dict) else {}
        closed = date_or_none(fields.get("close_date") or fields.get("close_time"))
        profit = number_or_none(fields.get("profit_abs"))
        if closed is None or profit is None:
            return [], []
        times.append(closed.timestamp())
        profits.append(profit)
    return _sorted(times, profits)


def _sorted(times: list[float], profits: list[float]) -> tuple[list[float], list[float]]:
    ordered = sorted(times)
    if ordered == times:
        return times, profits
    return ordered, [profits[at] for at in sorted(range(len(times)), key=times.__getitem__)]


def _daily_sharpe(
    stats: Fields,
    balance: float,
    start: datetime | None,
    end: datetime | None,
    times: list[float],
    profits: list[float],
) -> float | None:
    if wallet := _sharpe(stats.part("wallet_stats")):
        return wallet
    if not (start and end):
        return None
    # The day on which a run ends at midnight has not begun.
    days = int(-(-end.timestamp() // DAY) - start.timestamp() // DAY)
    return sharpe_of_daily_profits(balance, _daily_profits(stats, times, profits), days)


def _daily_profits(stats: Fields, times: list[float], profits: list[float]) -> list[float]:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        if stated := [*map(float, map(itemgetter(1), stats.items("daily_profit")))]:
            return stated
    by_day: dict[float, float] = {}
    for time, profit in zip(times, profits, strict=True):
        by_day[time // DAY] = by_day.get(time // DAY, 0.0) + profit
    return [*by_day.values()]


def _series(balance: float, start: datetime | None, times: list[float], profits: list[float]) -> RunSeries:
    if not balance or not times:
        return series_of()
    return series_of_profits(balance, profits, [start.timestamp() if start else times[0], *times])


def _parameters(stats: Fields, parameter_file: Any) -> dict[str, ParamValue]:
    """The exit settings. Indicator settings are only in a zip's copy of the parameter file."""
    names = ("stoploss", "minimal_roi", *(_TRAILING if stats.raw("trailing_stop") else ()))
    found = {name: value for name in names if (value := stats.raw(name)) not in (None, {})}
    if isinstance(parameter_file, dict):
        spaces = Fields(parameter_file).part("params")
        for space in ("buy", "sell", "enter", "exit"):
            found |= spaces.part(space).values
    return stats.convert(read_parameters, found, "parameters")


def _is_trade_row(row: object) -> bool:
    """2019: pair, profit ratio, opening time, closing time, and more."""
    return (
        isinstance(row, list)
        and len(row) >= 8
        and isinstance(row[0], str)
        and "/" in row[0]
        and number_or_none(row[1]) is not None
        and date_or_none(row[2]) is not None
    )


def _run_of_rows(rows: list[Any]) -> RunResult:
    trades, pairs = [], set()
    for number, row in enumerate(rows, 1):
        cells = zip(("pair", "profit", "opened", "closed"), row, strict=False) if isinstance(row, list) else ()
        trade = Fields(dict(cells), f"Trade {number}, ")
        gain = trade.number("profit")
        if gain is None:
            raise trade.fault("profit", "is missing")
        pairs.add(trade.read(clean_label, "pair"))
        trades.append(ListedTrade(gain, gain, trade.time("opened"), trade.time("closed")))
    return run_of_trades(TOOL, trades, asset=asset_of(pairs))
