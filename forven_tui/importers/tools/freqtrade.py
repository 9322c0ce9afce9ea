"""freqtrade: backtest results of every era since 2019, loose or out of their zip, and hyperopt's epochs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import repeat
from operator import itemgetter, mul
from typing import Any

from forven_tui.core.periods import Period, period_between
from forven_tui.importers.limits import NotAResultError
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.document import Document, Fields
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.trade_lists import ListedTrade, asset_of, run_of_trades
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import FREQTRADE, ParamValue, RunResult, clean_label, clean_timeframe, cut_label
from forven_tui.runs.series import RunSeries, TradeList, TradeTags, day_of, is_finite, ratios_of, returns_by_day

#: What it writes for a ratio that it could not compute.
NO_RATIO = -100
_RESULT_KEYS = ("total_trades", "results_per_pair", "trades")
_META_KEYS = {"run_id", "backtest_start_time"}
_TRAILING = ("trailing_stop", "trailing_stop_positive", "trailing_stop_positive_offset")

_TAGS = (("pair",), ("enter_tag", "buy_tag"), ("exit_reason", "sell_reason"))
_MOST_SECONDS = 7e9

Trades = Sequence[dict[str, Any]]


def read(document: Document) -> list[RunResult] | None:
    value = document.value
    epochs = value if isinstance(value, list) else [value]
    if epochs and isinstance(epochs[0], dict) and epochs[0].keys() >= {"results_metrics", "params_details"}:
        return [_epoch(Fields(epoch, f"Epoch {number}, ")) for number, epoch in enumerate(epochs, 1)]
    if isinstance(value, list):
        return [_run_of_rows(value)] if value and _is_trade_row(value[0]) else None
    if not isinstance(value, dict):
        return None
    strategies = value.get("strategy")
    if isinstance(strategies, dict) and any(map(_is_result, strategies.values())):
        return [_backtest(name, Fields(strategies).part(name), document) for name in strategies]
    if "ft_stratparam_v" in value:
        raise NotAResultError("A freqtrade strategy's parameters.")
    if "latest_backtest" in value or "latest_hyperopt" in value:
        raise NotAResultError("freqtrade's note of its latest result.")
    if value and all(isinstance(each, dict) and each.keys() >= _META_KEYS for each in value.values()):
        raise NotAResultError("freqtrade's details of when a backtest was run.")
    return None


def _is_result(value: object) -> bool:
    return isinstance(value, dict) and any(key in value for key in _RESULT_KEYS)


def _backtest(name: str, stats: Fields, document: Document) -> RunResult:
    """Indicator settings are only in a zip's copy of the parameter file."""
    spaces = Fields(document.sibling(f"{document.path.stem}_{name}.json")).part("params")
    return _run(stats.label(name), stats, _parameters(stats, stats.values, spaces))


def _epoch(epoch: Fields) -> RunResult:
    """The exit settings among an epoch's figures are the strategy's own, not the ones that it tried."""
    stats, fixed, tried = map(epoch.part, ("results_metrics", "params_not_optimized", "params_details"))
    if not _is_result(stats.values):
        raise epoch.fault("results_metrics", "is missing, or from before freqtrade 2021.5")
    exits = stats.values | tried.part("stoploss").values | tried.part("trailing").values
    exits["minimal_roi"] = tried.raw("roi") or stats.raw("minimal_roi")
    others = tried.part("protection").values | tried.part("max_open_trades").values
    params = _parameters(stats, exits, fixed, tried) | stats.convert(read_parameters, others, "parameters")
    return _run(stats.read(clean_label, "strategy_name"), stats, dict(sorted(params.items())))


def _run(name: str | None, stats: Fields, params: dict[str, ParamValue]) -> RunResult:
    total, wallet = _total_row(stats), stats.part("wallet_stats")
    listed = stats.items("trades")
    count = stats.count("total_trades", otherwise=total.count("trades", otherwise=len(listed)))
    start = stats.time("backtest_start", "backtest_start_ts")
    end = stats.time("backtest_end", "backtest_end_ts")
    period = period_between(start, end, ends_at_midnight=True)
    balance = stats.number("starting_balance", "dry_run_wallet") or 0.0
    # Part of the list would give other figures than the whole.
    trades = _read_trades(listed if len(listed) >= (count or 0) else [])
    daily = _daily_returns(stats, period, balance, trades) if period and balance and count else []
    sharpe = _ratio(stats, "sharpe") if count else None
    daily_sharpe, daily_sortino = ratios_of(daily)
    if sharpe is not None and count and period and not daily:
        daily_sharpe = on_daily_scale(sharpe, period, count)
    return RunResult(
        tool=FREQTRADE,
        strategy=name,
        asset=asset_of(stats.items("pairlist")),
        timeframe=stats.read(clean_timeframe, "timeframe", "ticker_interval"),
        start=start,
        end=end,
        params=params,
        trades=count,
        sharpe=sharpe,
        # The wallet also shows the losses of trades that were still open.
        daily_sharpe=_ratio(wallet, "sharpe") or daily_sharpe if count else None,
        max_drawdown=_drawdown(stats, wallet, balance),
        win_rate=_win_rate(stats, total, trades.profits) if count else None,
        total_return=_total_return(stats, total, balance),
        market_return=stats.number("market_change"),
        profit_factor=stats.number("profit_factor") or None,
        sortino=_ratio(stats, "sortino") if count else None,
        daily_sortino=_ratio(wallet, "sortino") or daily_sortino if count else None,
        annual_return=stats.number("cagr"),
        balance=balance or None,
        series=RunSeries(daily_returns=daily, trades=trades),
    )


def on_daily_scale(sharpe: float, period: Period, trades: int) -> float:
    """Its closed-trade ratio divides the profit of a day by the deviation of a trade."""
    return sharpe * math.sqrt(period.days / trades)


def _total_row(stats: Fields) -> Fields:
    rows = reversed(stats.items("results_per_pair"))
    total = next((row for row in rows if isinstance(row, dict) and row.get("key") == "TOTAL"), {})
    return Fields(total, f"{stats.where}TOTAL.")


def _ratio(stats: Fields, key: str) -> float | None:
    ratio = stats.number(key)
    return None if ratio == NO_RATIO else ratio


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


def _drawdown(stats: Fields, wallet: Fields, balance: float) -> float | None:
    """`max_drawdown_account` belongs to the largest fall in money, which need not be the deepest."""
    falls = (part.number(key) for part in (stats, wallet) for key in ("max_drawdown_account", "max_relative_drawdown"))
    if stated := [abs(fall) for fall in falls if fall is not None]:
        return max(stated)
    # The old `max_drawdown` is a sum of trades' ratios, and says nothing of the account.
    fall, peak = stats.number("max_drawdown_abs"), balance + (stats.number("max_drawdown_high") or 0)
    return abs(fall) / peak if fall is not None and balance and peak > 0 else None


def _daily_returns(stats: Fields, period: Period, balance: float, trades: TradeList) -> list[float]:
    with suppress(TypeError, ValueError, OverflowError):
        days, profits = zip(*stats.items("daily_profit"), strict=True)
        ordinals = [*map(date.toordinal, map(date.fromisoformat, days))]
        return returns_by_day(period, balance, ordinals, [*map(float, profits)])
    return returns_by_day(period, balance, [*map(day_of, trades.closed)], trades.profits) if trades else []


def _parameters(stats: Fields, exits: dict[str, Any], *spaces: Fields) -> dict[str, ParamValue]:
    names = ("stoploss", "minimal_roi", *(_TRAILING if exits.get("trailing_stop") else ()))
    found = {name: value for name in names if (value := exits.get(name)) not in (None, {})}
    for each in spaces:
        for space in ("buy", "sell", "enter", "exit"):
            found |= each.part(space).values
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
    trades = []
    for number, row in enumerate(rows, 1):
        cells = zip(("pair", "profit", "opened", "closed"), row, strict=False) if isinstance(row, list) else ()
        trade = Fields(dict(cells), f"Trade {number}, ")
        gain = trade.number("profit")
        if gain is None:
            raise trade.fault("profit", "is missing")
        tags = TradeTags(trade.read(clean_label, "pair"), "long")
        trades.append(ListedTrade(gain, gain, trade.time("opened"), trade.time("closed"), tags=tags))
    return run_of_trades(FREQTRADE, trades)


def _read_trades(trades: list[Any]) -> TradeList:
    """Under the keys of every era. Each column is read in one pass, for speed."""
    if {*map(type, trades)} != {dict}:
        return TradeList()
    closed = _times(trades, "close")
    if closed != sorted(closed):
        trades = [trades[at] for at in sorted(range(len(closed)), key=closed.__getitem__)]
        closed.sort()
    if not (closed and (profits := _numbers(trades, "profit_abs"))):
        return TradeList()
    sides = ["short" if is_short else "long" for is_short in _cells(trades, "is_short")]
    markets, entries, exits = (_labels(trades, *keys) for keys in _TAGS)
    tags = [*zip(markets, sides, entries, exits, strict=True)]
    positions = _numbers(trades, "max_stake_amount") or _numbers(trades, "stake_amount")
    if leverage := _numbers(trades, "leverage"):
        positions = [*map(mul, positions, leverage)]
    if "short" in sides:
        positions = [-size if side == "short" else size for size, side in zip(positions, sides, strict=False)]
    gains = _numbers(trades, "profit_ratio") or _numbers(trades, "profit_percent")
    return TradeList(profits, tags, _times(trades, "open"), closed, gains, positions)


def _cells(trades: Trades, *keys: str) -> list[Any]:
    key = next((key for key in keys if key in trades[0]), keys[0])
    return [*map(dict.get, trades, repeat(key))]


def _numbers(trades: Trades, key: str) -> list[float]:
    """Whole, or not at all."""
    if key not in trades[0]:
        return []
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        numbers = [*map(float, map(itemgetter(key), trades))]
        return numbers if is_finite(numbers) else []
    known = [number for number in map(number_or_none, _cells(trades, key)) if number is not None]
    return known if len(known) == len(trades) else []


def _times(trades: Trades, event: str) -> list[float]:
    times = [stamp / 1000 for stamp in _numbers(trades, f"{event}_timestamp")]
    if times and min(times) > 0 and max(times) < _MOST_SECONDS:
        return times
    moments = map(date_or_none, _cells(trades, f"{event}_date", f"{event}_time"))
    times = [moment.timestamp() for moment in moments if moment]
    return times if len(times) == len(trades) else []


def _labels(trades: Trades, *keys: str) -> list[str | None]:
    cells = _cells(trades, *keys)
    try:
        cleaned = {cell: cut_label(cell) for cell in {*cells}}
    except TypeError:
        return [None] * len(cells)
    return cells if [*cleaned] == [*cleaned.values()] else [*map(cleaned.__getitem__, cells)]
