"""Reads a backtest of Forven's as a run. Its figures, trades and curves cover only the out-of-sample part."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from forven_tui.core.families import OTHER_FAMILY, family_from, stated_family
from forven_tui.core.periods import period_between
from forven_tui.core.times import SECONDS_PER_DAY, parse_time
from forven_tui.core.values import as_float, as_int, as_object, as_text, load_object
from forven_tui.evidence.trials import Trial
from forven_tui.mirror.records import Result, Setting
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import FORVEN, ParamValue, RunFigures, clean_timeframe, cut_label
from forven_tui.runs.rules import completed
from forven_tui.runs.series import RunSeries, TradeList, TradeTags
from forven_tui.strategies.forven_verdicts import DRAWDOWN_KEYS, first_figure

#: What every backtest starts with.
_BALANCE = 10_000.0
_COSTS = {"fee_bps": 4.5, "slippage_bps": 2.0}
_MODE = "trade_mode"
#: Where a backtest was run otherwise, that is kept among its parameters.
_USUAL: dict[str, ParamValue] = {**_COSTS, _MODE: "long_only"}
_UNFINISHED = ("queued", "pending", "running")
#: How far a curve's growth may lie from the stated return, and still be that run's.
_SAME_RETURN = 0.005
_EVEN_SHARE = 0.9

#: Seconds since 1970, and the account's value.
Point = tuple[float, float]


class Reading(NamedTuple):
    """What a row says. Only a finished backtest has `figures`."""

    figures: RunFigures | None = None
    is_unfinished: bool = False
    #: How many parameters an optimisation chose.
    optimised: int = 0
    whole_start: datetime | None = None
    in_sample_sharpe: float | None = None
    in_sample_trades: int | None = None
    leverage: float | None = None


class Parts(NamedTuple):
    """A run's long parts as Forven gives them. Any may be empty."""

    trades: Sequence[Mapping[str, Any]]
    equity: Sequence[Point]
    benchmark: Sequence[Point]


def filed_as(result: Result, setting: Setting | None) -> tuple[str, str]:
    """A strategy's name, which always holds its id, and its family as the pipeline has it."""
    config = load_object(result.config_json)
    name = cut_label(setting.name if setting else config.get("strategy_name")) or ""
    kind = setting.type if setting else as_text(config.get("strategy_type"))
    family = stated_family(family_from(None, kind, name)) or OTHER_FAMILY
    return cut_label(name if result.strategy_id in name else f"{result.strategy_id} {name}") or "unnamed", family


def read_result(result: Result) -> Reading:
    if result.result_type not in ("backtest", "optimization"):
        return Reading()
    metrics, config = load_object(result.metrics_json), load_object(result.config_json)
    if metrics.get("status") in _UNFINISHED:
        return Reading(is_unfinished=True)
    if result.result_type == "optimization":
        return Reading(optimised=len(as_object(metrics.get("best_params") or config.get("best_params"))))
    tested = as_object(metrics.get("out_of_sample")) | metrics
    fitted = as_object(metrics.get("in_sample"))
    unusual = {name: config[name] for name, usual in _USUAL.items() if config.get(name) not in (None, usual)}
    params = as_object(config.get("params")) | unusual
    figures = RunFigures(
        tool=FORVEN,
        asset=_asset(result.symbol),
        timeframe=clean_timeframe(cut_label(result.timeframe)),
        params=_parameters(params),
        **_dates(tested),
        **_figures(tested),
    )
    if (figures.trades, figures.sharpe, figures.total_return) == (None, None, None):
        return Reading()
    return Reading(
        replace(figures, **completed(figures, RunSeries())[0]),
        whole_start=parse_time(result.start_date),
        in_sample_sharpe=as_float(fitted.get("sharpe")),
        in_sample_trades=as_int(fitted.get("total_trades")),
        leverage=as_float(config.get("leverage")),
    )


def _dates(tested: Mapping[str, Any]) -> dict[str, Any]:
    """Never the row's own, which are those of the whole window."""
    start, end = parse_time(tested.get("start_date")), parse_time(tested.get("end_date"))
    return {"start": start, "end": end} if period_between(start, end) else {}


def _figures(tested: Mapping[str, Any]) -> dict[str, Any]:
    first = partial(first_figure, tested)
    trades = as_int(tested.get("total_trades"))
    fall, won = first(*DRAWDOWN_KEYS), first("win_rate")
    fall = fall and abs(fall)
    # Despite their names these are fractions. Old rows hold percent, and then the return's unit cannot be told.
    is_old = max(fall or 0, won or 0) > 1
    fall, won = (each / 100 if each and each > 1 else each for each in (fall, won))
    # Without a trade or a loss Forven writes a placeholder.
    has_factor = trades != 0 and not tested.get("profit_factor_is_infinite")
    return {
        "trades": trades,
        "sharpe": first("sharpe", "oos_sharpe", "sharpe_ratio"),
        "sortino": first("sortino") if trades != 0 else None,
        "max_drawdown": fall,
        "win_rate": won if trades != 0 else None,
        "total_return": None if is_old else first("total_return_pct"),
        "profit_factor": first("profit_factor") if has_factor else None,
    }


def _asset(symbol: str) -> str | None:
    """Forven writes `BTC` in some places and `BTC/USDT` in others."""
    return cut_label(symbol.partition("/")[0].upper())


def _parameters(params: object) -> dict[str, ParamValue]:
    try:
        return read_parameters(as_object(params))
    except (ValueError, RecursionError):
        return {}


def of_setting(trials: Sequence[Trial], setting: Setting, same_period: float) -> list[Trial]:
    """The runs that test a strategy as it is now: on its market, with just its parameters, at no less than usual costs.

    Of those that share `same_period` of their days, only the newest stands, so that no rerun is picked for its result.
    """
    asset, timeframe = _asset(setting.symbol), clean_timeframe(cut_label(setting.timeframe))
    stated = _parameters(setting.params)
    alike = [
        trial
        for trial in trials
        if asset in (None, trial.asset) and timeframe in (None, trial.timeframe) and not trial.excluded
    ]
    # Where Forven does not say what its parameters are, they are known only if it never tried others.
    if isinstance(setting.params, dict) or any(_own(each.params) != _own(alike[0].params) for each in alike):
        alike = [each for each in alike if _own(each.params) == _own(stated)]
    # Forven's own first backtest of it tells which sides it trades.
    mode = stated.get(_MODE) or (alike[0].params.get(_MODE) if alike else None) or _USUAL[_MODE]
    alike = [each for each in alike if each.params.get(_MODE, _USUAL[_MODE]) == mode and not _is_cheaper(each)]
    standing: list[Trial] = []
    for trial in reversed([each for each in alike if each.params.keys().isdisjoint(_COSTS)] or alike):
        shared = (trial.period.shared_days(newer.period) for newer in standing if trial.period and newer.period)
        if trial.period and all(days < same_period * trial.days for days in shared):
            standing.append(trial)
    return standing


def _own(params: Mapping[str, ParamValue]) -> dict[str, ParamValue]:
    return {name: value for name, value in params.items() if name not in _USUAL}


def _is_cheaper(trial: Trial) -> bool:
    return any((as_float(trial.params[name]) or 0) < usual for name, usual in _COSTS.items() if name in trial.params)


def is_file_name(result_id: str) -> bool:
    return re.fullmatch(r"\w[\w.-]{0,200}", result_id) is not None


def point_of(stored: object) -> Point | None:
    moment, value = parse_time(as_object(stored).get("timestamp")), as_float(as_object(stored).get("equity"))
    return None if moment is None or value is None else (moment.timestamp(), value)


def with_parts(run: RunFigures, parts: Parts, leverage: float | None) -> tuple[dict[str, Any], RunSeries] | None:
    """The figures that they add, and the series to store. None if they are empty or of another run.

    Homes can share one folder of results, and their ids repeat.
    """
    times, equity = (list(column) for column in zip(*parts.equity, strict=True)) if parts.equity else ([], [])
    stated = None if run.total_return is None else 1 + run.total_return
    balance = _BALANCE
    if equity and not math.isclose(equity[-1], _BALANCE * (stated or 0), rel_tol=_SAME_RETURN):
        balance = equity[0]
    trades = _trade_list(parts.trades, balance, leverage) if len(parts.trades) == run.trades else TradeList()
    if balance <= 0 or not (equity or trades):
        return None
    growth = (equity[-1] if equity else balance + sum(trades.profits)) / balance
    is_as_stated = stated is None or math.isclose(growth, stated, rel_tol=_SAME_RETURN)
    if not (is_as_stated and _lies_within(times or trades.closed, run)):
        return None
    found: dict[str, Any] = {"balance": balance, "total_return": growth - 1 if run.total_return is None else None}
    if (market := parts.benchmark) and market[0][1] > 0:
        found["market_return"] = market[-1][1] / market[0][1] - 1
    found = {name: value for name, value in found.items() if value is not None}
    # The balance stands as the close of the day before, so that the first day has its return too.
    whole = RunSeries(equity=equity, equity_times=times, trades=trades)
    opened = (
        replace(whole, equity=[balance, *equity], equity_times=[times[0] - SECONDS_PER_DAY, *times]) if times else whole
    )
    derived, series = completed(replace(run, **found), opened, is_whole=_is_even(times))
    drawn = completed(replace(run, **found), whole, is_whole=False)[1]
    return found | derived, replace(drawn, daily_returns=series.daily_returns)


def _lies_within(times: Sequence[float], run: RunFigures) -> bool:
    if not (run.start and run.end):
        return True
    return run.start.timestamp() - SECONDS_PER_DAY <= min(times) and max(times) <= run.end.timestamp() + SECONDS_PER_DAY


def _is_even(times: Sequence[float]) -> bool:
    """The API thins a dense curve, and what it leaves may not hold each day's close."""
    gaps = Counter(later - earlier for earlier, later in pairwise(times))
    return bool(gaps) and max(gaps.values()) >= _EVEN_SHARE * gaps.total()


def _trade_list(stored: Sequence[Mapping[str, Any]], balance: float, leverage: float | None) -> TradeList:
    """Empty unless every trade has its closing time and its return."""
    dated = [(parse_time(each.get("exit_time")), _return_of(each), each) for each in stored]
    rows = [(at.timestamp(), gain, each) for at, gain, each in dated if at and gain is not None]
    if not rows or len(rows) < len(stored):
        return TradeList()
    closed, returns, trades = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
    balances = [*accumulate(returns, lambda before, gain: before * (1 + gain), initial=balance)]
    opened = [at.timestamp() for each in trades if (at := parse_time(each.get("entry_time")))]
    shares = [share for each in trades if (share := as_float(each.get("size_fraction")) or 0) > 0]
    sides = [side if (side := as_text(each.get("direction")).lower()) in ("long", "short") else None for each in trades]
    is_sized = len(shares) == len(trades)
    return TradeList(
        profits=[before * gain for before, gain in zip(balances, returns, strict=False)],
        tags=[
            TradeTags(None, side, cut_label(each.get("regime")), cut_label(each.get("exit_reason")))
            for side, each in zip(sides, trades, strict=True)
        ],
        opened=opened if len(opened) == len(trades) else (),
        closed=closed,
        gains=[gain / share for gain, share in zip(returns, shares, strict=True)] if is_sized else (),
        positions=[
            before * share * leverage * (-1 if side == "short" else 1)
            for before, share, side in zip(balances, shares, sides, strict=False)
        ]
        if is_sized and leverage and all(sides)
        else (),
    )


def _return_of(trade: Mapping[str, Any]) -> float | None:
    """As a fraction of equity, after costs."""
    fraction, percent = as_float(trade.get("pnl_pct")), as_float(trade.get("return_pct"))
    return fraction if percent is None else percent / 100
