"""When two readings are the same run, and what the second adds to the first.

Identity comes from what a file says, never from its name or from labels that the user adds. The
same words give the same fingerprint. One run saved in several forms (rounded, without its name,
as a summary, as a list of trades) is recognised by figures that agree and labels that do not
disagree.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from typing import Any

from forven_tui.runs.records import FIGURE_NAMES, FREQTRADE, OWN_FORMAT, ParamValue, RunFigures, RunResult

#: Printed statistics keep five decimals.
_ROUNDING = 1e-5
_MEASURES = ("sharpe", "total_return", "max_drawdown", "win_rate", "market_return", "exposure")
#: One form of a run may show a deeper fall than another, or more of its time in the market.
_OF_CURVES = ("max_drawdown", "exposure")
_NAMES = ("strategy", "family", "asset", "timeframe", "regime")
_OF_TRADES = ("win_rate", "best_trade", "worst_trade")
_EVERY_MEASURE = (*_MEASURES, "best_trade", "worst_trade")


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
    return hashlib.blake2b(ascii(said).encode(), digest_size=12).hexdigest()


def anchor(run: RunFigures) -> float | None:
    """The figure by which other forms of this run are looked up. None if it can have none."""
    if run.tool == OWN_FORMAT:
        return None
    return next((f for f in (run.total_return, run.sharpe, run.best_trade) if f is not None), None)


def margin(figure: float) -> float:
    """How far from this figure another form's may lie."""
    return _ROUNDING * max(1.0, abs(figure)) * 1.01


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
    return bool(is_epoch or _days(one) == _days(other)) and all(
        _close(getattr(one, name), getattr(other, name), if_unknown=True)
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
    if kept.is_trade_list and not new.is_trade_list:
        found |= {"start": new.start, "end": new.end}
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


def _close(one: float | None, other: float | None, *, if_unknown: bool) -> bool:
    if one is None or other is None:
        return if_unknown
    return math.isclose(one, other, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
