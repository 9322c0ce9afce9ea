"""The rules of an import: checks a run's dates, derives figures from its series, and recognises it in another form."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import accumulate
from operator import mul, sub, truediv
from typing import Any

from forven_tui.core.decoding import CODE_PAGES, garbled
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import Period, is_placeholder
from forven_tui.core.times import SECONDS_PER_DAY, parse_time
from forven_tui.runs.records import (
    FIGURE_NAMES,
    FORVEN,
    FREQTRADE,
    OWN_FORMAT,
    ParamValue,
    RunFigures,
    RunResult,
    cut_label,
)
from forven_tui.runs.series import (
    RunSeries,
    TradeList,
    daily_closes,
    deepest_fall,
    is_finite,
    is_solvent,
    points_to_keep,
    ratios_of_closes,
    returns_by_day,
    smoothing_of,
)

#: Allows for time zones, and for an end that names the day after the last.
_LEEWAY = timedelta(days=1)

#: An equity curve is kept for drawing, and no terminal is this wide.
EQUITY_POINTS = 500
_FEWEST_DAYS_TO_ANNUALISE = 28
#: Lean states a drawdown to a tenth of a percent, and the others to a hundredth.
_DRAWDOWN_ROUNDING = {"lean": 5e-4, "tradingview": 5e-5, "metatrader": 5e-5, FORVEN: 1e-5}
#: The share of a run's growth that its listed trades may leave unexplained.
_UNLISTED_SHARE = 0.1

#: Printed statistics keep five decimals.
_ROUNDING = 1e-5
_MEASURES = ("sharpe", "total_return", "max_drawdown", "win_rate", "market_return", "exposure")
#: One form of a run may show a deeper fall than another, or more of its time in the market.
_OF_CURVES = ("max_drawdown", "exposure")
_NAMES = ("strategy", "family", "asset", "timeframe", "regime")
_OF_TRADES = ("win_rate", "best_trade", "worst_trade")
#: A stored return above 10,000% was more likely money, which the first release took for a return.
_MOST_RETURN = 100
_OF_DAYS = ("daily_sharpe", "daily_sortino", "smoothing")
#: freqtrade's printed report has two decimals, of a ratio or of a percentage.
_PRINTED_RATIO, _PRINTED_FRACTION = 5.1e-3, 5.1e-5
_EVERY_MEASURE = (*_MEASURES, "best_trade", "worst_trade")


def without_placeholders(run: RunResult) -> RunResult:
    """A column of times that holds one is dropped whole, as is one with a gap."""
    start = None if run.start and is_placeholder(run.start) else run.start
    end = None if run.end and is_placeholder(run.end, start) else run.end

    def real(times: Sequence[float]) -> Sequence[float]:
        extremes = map(parse_time, (min(times), max(times)) if times else ())
        return () if any(each is None or is_placeholder(each, start) for each in extremes) else times

    series, trades = run.series, run.series.trades
    if trades or series.equity_times:
        trades = trades._replace(opened=real(trades.opened), closed=real(trades.closed))
        series = replace(series, trades=trades, equity_times=real(series.equity_times))
    if (start, end, series) == (run.start, run.end, run.series):
        return run
    return replace(run, start=start, end=end, series=series)


def why_ahead(runs: Sequence[RunResult], now: datetime) -> str | None:
    """Why a file of these runs is refused, if any of them reaches into the future."""
    latest = now + _LEEWAY
    for number, run in enumerate(runs, 1):
        closed = parse_time(max(run.series.trades.closed, default=None))
        for what, moment in (("ends", run.end), ("starts", run.start), ("lists a trade that closes", closed)):
            if moment and moment > latest:
                which = "The backtest" if len(runs) == 1 else f"Run {number:,} of {len(runs):,}"
                return f"{which} {what} on {_ahead(moment, now)} Correct the file's dates, or this machine's clock."
    return None


def check_dates(labels: Mapping[str, Any], now: datetime) -> None:
    """Refuse a start or an end that the user gave, if it is in the future."""
    for name in ("start", "end"):
        if (moment := labels.get(name)) and moment > now + _LEEWAY:
            raise InvalidInputError(f"The {name} is {_ahead(moment, now)} Give the dates that the backtest covered.")


def _ahead(moment: datetime, now: datetime) -> str:
    return f"{moment.date()}, which is in the future: today is {now.date()}."


def completed(run: RunFigures, series: RunSeries, *, is_whole: bool = True) -> tuple[dict[str, Any], RunSeries]:
    """The figures to change, and the series to store. A curve that was thinned is not `is_whole`, and gives no days."""
    found: dict[str, Any] = {}
    period, trades = run.period, series.trades
    returns, equity, times, daily = series.trade_returns, series.equity, series.equity_times, series.daily_returns
    if not is_finite(equity):
        equity, times = (), ()
    if is_whole and not daily and (closes := daily_closes(times, equity)):
        found["daily_sharpe"], found["daily_sortino"] = ratios_of_closes(closes)
        daily = _returns_of_closes(period, closes) if period else ()
    if trades and run.balance:
        balances = [*accumulate(trades.profits, initial=run.balance)]
        if is_solvent(balances[:-1]):
            returns = [*map(truediv, trades.profits, balances)]
            found["net_exposure"] = _net_exposure(run, trades, balances)
            found["exposure"] = found["net_exposure"] if run.tool == FREQTRADE else None
        if not equity:
            equity = balances
            times = trades.closed and [run.start.timestamp() if run.start else trades.closed[0], *trades.closed]
    elif returns and not equity:
        equity = [*accumulate((1 + each for each in returns), mul, initial=1.0)]
    # A list of trades alone shows nothing of the falls while they were open, and a part of one is no curve.
    is_partial = not (trades or series.equity) and len(returns) < (run.trades or 0)
    fall = None if run.is_trade_list or is_partial else deepest_fall(equity)
    if fall is not None and (
        run.max_drawdown is None or fall > run.max_drawdown + _DRAWDOWN_ROUNDING.get(run.tool, 1e-6)
    ):
        found["max_drawdown"] = fall
    if run.profit_factor is None:
        found["profit_factor"] = _profit_factor(trades.profits or (returns if run.tool == OWN_FORMAT else ()))
    if run.annual_return is None:
        found["annual_return"] = _annual_return(run.total_return, period)
    found["smoothing"] = smoothing_of(daily)
    market = [series.market[at] for at in points_to_keep([price for _, price in series.market], EQUITY_POINTS)]
    kept = RunSeries(_if_finite(returns), *_thinned(equity, times), daily if found["smoothing"] else (), trades, market)
    return {name: value for name, value in found.items() if value is not None and math.isfinite(value)}, kept


def merged(run: RunFigures, kept: RunSeries, new: RunSeries) -> RunSeries:
    """Of two forms of one run, the fuller of each part."""
    # A tool's curve that starts at 1 was compounded by an earlier reader, from returns on the position.
    if run.tool != OWN_FORMAT and not (kept.trades or kept.equity_times) and kept.equity and kept.equity[0] == 1:
        kept = RunSeries()
    curve = max(kept, new, key=lambda each: (bool(each.equity_times), len(each.equity)))
    # The days of a list of trades begin with its first trade, and so may not be the run's.
    days = [each for each in (kept.daily_returns, new.daily_returns) if run.period and len(each) == run.period.days]
    return RunSeries(
        kept.trade_returns or new.trade_returns,
        curve.equity,
        curve.equity_times,
        days[0] if days else (),
        kept.trades or new.trades,
        kept.market or new.market,
    )


def _returns_of_closes(period: Period, closes: dict[int, float]) -> list[float]:
    values = [*closes.values()]
    return returns_by_day(period, values[0], [*closes][1:], [*map(sub, values[1:], values)])


def _net_exposure(run: RunFigures, trades: TradeList, balances: Sequence[float]) -> float | None:
    period = run.period
    if not (period and trades.positions and trades.opened and trades.closed) or run.total_return is None:
        return None
    # A trade that was still open at the end is in the return, and not in the list.
    unlisted = run.total_return - (balances[-1] / balances[0] - 1)
    if unlisted > _UNLISTED_SHARE * abs(run.total_return) + 1e-4:
        return None
    shares = map(truediv, trades.positions, balances)
    held: float = sum(map(mul, shares, map(sub, trades.closed, trades.opened)))
    return held / (period.days * SECONDS_PER_DAY)


def _profit_factor(profits: Sequence[float]) -> float | None:
    lost = -sum([each for each in profits if each < 0])
    return max(0.0, (sum(profits) + lost) / lost) if lost else None


def _annual_return(total_return: float | None, period: Period | None) -> float | None:
    if total_return is None or total_return <= -1 or period is None or period.days < _FEWEST_DAYS_TO_ANNUALISE:
        return None
    return math.expm1(min(math.log1p(total_return) / period.years, 700))


def _thinned(equity: Sequence[float], times: Sequence[float]) -> tuple[Sequence[float], Sequence[float]]:
    equity = _if_finite(equity)
    times = _if_finite(times) if len(times) == len(equity) else ()
    if len(equity) <= EQUITY_POINTS:
        return equity, times
    kept = points_to_keep(equity, EQUITY_POINTS)
    return [equity[at] for at in kept], times and [times[at] for at in kept]


def _if_finite(values: Sequence[float]) -> Sequence[float]:
    return values if is_finite(values) else ()


# When two readings are the same run. Identity comes from what a file says, never from its name or from labels that
# the user adds. The same words give the same fingerprint. One run saved in several forms (rounded, without its name,
# as a summary, as a list of trades) is recognised by figures that agree and labels that do not disagree.


def fingerprint(run: RunResult) -> str:
    # Tools write one run to several precisions. Our own format means each of its digits.
    digits = 12 if run.tool == OWN_FORMAT else 7
    returns = run.series.trade_returns
    measures = [getattr(run, name) for name in _EVERY_MEASURE]
    said = (
        run.tool,
        [_folded(getattr(run, name)) for name in _NAMES],
        [moment and moment.timestamp() for moment in (run.start, run.end)],
        sorted(run.params.items()),
        run.trades,
        len(returns),
        [each if each is None else round(each, digits) + 0.0 for each in measures],
        [round(each, digits) for each in returns] if run.tool == OWN_FORMAT else (),
    )
    # Trades in money alone give no other figure that tells two such runs apart.
    is_bare = run.series.trades and (run.sharpe, run.total_return, run.best_trade) == (None, None, None)
    made = [round(sum(run.series.trades.profits), 6)] if is_bare else []
    return form_of(*said, *made)


def form_of(*said: object) -> str:
    return hashlib.blake2b(ascii(said).encode(), digest_size=12).hexdigest()


def garbled_forms(run: RunResult) -> tuple[str, ...]:
    """Its fingerprint, had its file been saved in each code page and read as Windows-1252."""
    names = {name: text for name in _NAMES if (text := getattr(run, name)) and not text.isascii()}
    if not names and ascii(run.params) == repr(run.params):
        return ()

    def misread(value: Any, code_page: str) -> Any:
        return cut_label(garbled(value, code_page)) if isinstance(value, str) else value

    def form(page: str) -> str:
        params = {misread(name, page) or name: misread(value, page) for name, value in run.params.items()}
        return fingerprint(replace(run, params=params, **{name: misread(text, page) for name, text in names.items()}))

    return tuple({*map(form, CODE_PAGES[1:])})


def anchor(run: RunFigures) -> float | None:
    """The figure by which other forms of this run are looked up. None if it can have none."""
    if run.tool == OWN_FORMAT:
        return None
    return next((f for f in (run.total_return, run.sharpe, run.best_trade) if f is not None), None)


def margin(figure: float) -> float:
    """How far from this figure another form's may lie."""
    return max(_PRINTED_FRACTION, _ROUNDING * abs(figure) * 1.01)


def is_same_run(one: RunFigures, other: RunFigures) -> bool:
    """Both must carry the labels that their files gave them, not the user's."""
    return one.tool == other.tool and figures_agree(one, other) and _labels_agree(one, other)


def is_read_again(outdated: RunFigures, new: RunFigures) -> bool:
    """Whether a run that an earlier reader stored is this one, going by what every reader takes alike."""
    same = ("tool", "trades", "sharpe", "win_rate", "best_trade", *_NAMES)
    if any(_folded(getattr(outdated, name)) != _folded(getattr(new, name)) for name in same):
        return False
    # Only quantstats may write a return in either unit.
    return (
        (new.tool == "quantstats" or _close(outdated.total_return, new.total_return, if_unknown=True))
        and _days(outdated) in (_days(new), (None, None))
        and new.params.items() <= outdated.params.items()
    )


def was_misread(earlier: RunFigures, new: RunFigures) -> bool:
    """Whether an earlier reader made that run of this one, by losing columns, mistaking units or garbling a name."""
    pairs = {name: (getattr(earlier, name), getattr(new, name)) for name in _EVERY_MEASURE}
    if abs(earlier.total_return or 0) > _MOST_RETURN or earlier.tool == FREQTRADE:
        # It was money.
        del pairs["total_return"]
    known = [(one, other) for one, other in pairs.values() if one is not None and other is not None]
    has_settings = bool(earlier.params) and earlier.params.items() <= new.params.items()
    unsure: dict[str, Any] = {name: None for name in _NAMES if not (getattr(earlier, name) or "").isascii()}
    return (
        len(known) + has_settings + (earlier.trades is not None) >= 2
        and all(any(_close(one * scale, other, if_unknown=False) for scale in (1, 100, 0.01)) for one, other in known)
        and _labels_agree(replace(earlier, **unsure), new)
        and _days(earlier) in (_days(new), (None, None))
    )


def _labels_agree(one: RunFigures, other: RunFigures) -> bool:
    for name in _NAMES:
        first, second = _folded(getattr(one, name)), _folded(getattr(other, name))
        if first and second and first != second:
            return False
    return all(other.params.get(name, value) == value for name, value in one.params.items())


def figures_agree(one: RunFigures, other: RunFigures) -> bool:
    if one.trades != other.trades:
        return False
    if one.is_trade_list != other.is_trade_list:
        listed, stated = (one, other) if one.is_trade_list else (other, one)
        return _lies_within(listed, stated) and all(
            _close(getattr(one, name), getattr(other, name), if_unknown=False) for name in _OF_TRADES
        )
    has_returns = one.total_return is not None and other.total_return is not None
    # freqtrade's table of epochs has their settings and no dates.
    is_epoch = one.tool == FREQTRADE and not (one.start and other.start) and one.params.keys() & other.params.keys()
    # And its printed report has dates and no settings.
    is_printed = one.tool == FREQTRADE and any(each.start and not each.params for each in (one, other))
    within = dict.fromkeys(_MEASURES, _PRINTED_FRACTION) | {"sharpe": _PRINTED_RATIO} if is_printed else {}
    return bool(is_epoch or _days(one) == _days(other)) and all(
        _close(getattr(one, name), getattr(other, name), if_unknown=True, within=within.get(name, _ROUNDING))
        for name in _MEASURES
        if not (has_returns and name in _OF_CURVES)
    )


def additions(kept: RunFigures, new: RunFigures) -> dict[str, Any]:
    """The fields that `new` knows and `kept` does not. Of two drawdowns, the deeper stands."""
    found = {
        name: value
        for name in FIGURE_NAMES
        if getattr(kept, name) is None and (value := getattr(new, name)) is not None
    }
    if (new.max_drawdown or 0) > (kept.max_drawdown or 0) + _ROUNDING:
        # The form that saw the deeper fall saw the losses of open trades, and its daily ratios did too.
        deeper = {name: getattr(new, name) for name in ("max_drawdown", "daily_sharpe", "daily_sortino")}
        found |= {name: value for name, value in deeper.items() if value is not None}
    # Closed trades alone hide the swings of open ones, so their ratios give way to any that are stated.
    if kept.is_trade_list and not new.is_trade_list:
        found |= {name: getattr(new, name) for name in ("start", "end", *_OF_DAYS)}
    elif new.is_trade_list and not kept.is_trade_list:
        found = {name: value for name, value in found.items() if name not in _OF_DAYS}
    elif new.smoothing and not kept.smoothing:
        found |= {name: getattr(new, name) for name in _OF_DAYS}
    if kept.tool == FREQTRADE and kept.start and new.start and new.params and not kept.params:
        # Its printed report is rounded.
        found |= {name: value for name in _MEASURES if name not in _OF_CURVES and (value := getattr(new, name))}
    if new.params.keys() - kept.params.keys():
        found["params"] = dict(sorted({**new.params, **kept.params}.items()))
    return found


def setting_values(params: Mapping[str, ParamValue]) -> tuple[str, ...]:
    """What a heatmap's cell shares with its run, even where the heatmap has lost a parameter's name."""
    return tuple(sorted(map(repr, params.values())))


def corrections(new: RunFigures) -> dict[str, Any]:
    """What today's reading puts in the place of an earlier reader's, even where it now finds nothing."""
    found = {name: getattr(new, name) for name in ("max_drawdown", "exposure", "total_return", "market_return")}
    return found if new.daily_sharpe is None else found | {"daily_sharpe": new.daily_sharpe}


def _folded(label: object) -> object:
    return label.casefold() if isinstance(label, str) else label


def _days(run: RunFigures) -> tuple[object, object]:
    return run.start and run.start.date(), run.end and run.end.date()


def _lies_within(listed: RunFigures, stated: RunFigures) -> bool:
    if not (listed.start and listed.end and stated.start and stated.end):
        return True
    return stated.start.date() <= listed.start.date() and listed.end.date() <= stated.end.date()


def _close(one: float | None, other: float | None, *, if_unknown: bool, within: float = _ROUNDING) -> bool:
    if one is None or other is None:
        return if_unknown
    return math.isclose(one, other, rel_tol=_ROUNDING, abs_tol=within)
