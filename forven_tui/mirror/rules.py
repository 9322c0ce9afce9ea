"""Reads a backtest of Forven's as a run. Its figures, trades and curves cover only the out-of-sample part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from forven_tui.core.families import OTHER_FAMILY, family_from, stated_family
from forven_tui.core.periods import period_between
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_int, as_object, as_text, load_object
from forven_tui.evidence.trials import Trial
from forven_tui.mirror.records import Result, Setting
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import FORVEN, ParamValue, RunFigures, clean_timeframe, cut_label
from forven_tui.runs.rules import completed
from forven_tui.runs.series import RunSeries
from forven_tui.strategies.forven_verdicts import DRAWDOWN_KEYS, first_figure

_COSTS = {"fee_bps": 4.5, "slippage_bps": 2.0}
_MODE = "trade_mode"
#: Where a backtest was run otherwise, that is kept among its parameters.
_USUAL: dict[str, ParamValue] = {**_COSTS, _MODE: "long_only"}
_UNFINISHED = ("queued", "pending", "running")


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
