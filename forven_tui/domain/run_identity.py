"""When two readings are the same run, and what the second adds to the first.

Identity comes from what a file says, never from its name or from labels that the user adds. The
same words give the same fingerprint. One run saved in several forms (rounded, without its name,
as a summary, as a list of trades) is recognised by figures that agree and labels that do not
disagree.
"""

from __future__ import annotations

import hashlib
import math
from typing import Any

from forven_tui.domain.runs import (
    FIGURE_NAMES,
    LABEL_NAMES,
    OWN_FORMAT,
    RunFigures,
    RunResult,
    RunSeries,
)

#: Printed statistics keep five decimals.
_ROUNDING = 1e-5
_MEASURES = ("sharpe", "total_return", "max_drawdown", "win_rate", "market_return", "exposure")
_OF_TRADES = ("win_rate", "best_trade", "worst_trade")
_EVERY_MEASURE = (*_MEASURES, "best_trade", "worst_trade")


def fingerprint(run: RunResult) -> str:
    # Tools write one run to several precisions. Our own format means each of its digits.
    digits = 12 if run.tool == OWN_FORMAT else 7
    returns = run.series.trade_returns
    measures = [getattr(run, name) for name in _EVERY_MEASURE]
    said = (
        run.tool,
        [_folded(getattr(run, name)) for name in LABEL_NAMES],
        [moment and moment.timestamp() for moment in (run.start, run.end)],
        sorted(run.params.items()),
        run.trades,
        len(returns),
        [each if each is None else round(each, digits) + 0.0 for each in measures],
        [round(each, digits) for each in returns] if run.tool == OWN_FORMAT else (),
    )
    return hashlib.blake2b(ascii(said).encode(), digest_size=12).hexdigest()


def is_trade_list(run: RunFigures) -> bool:
    """Its dates are those of its first and last trades, not of the backtest."""
    return run.sharpe is None and run.total_return is None and run.best_trade is not None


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
    if one.tool != other.tool or not figures_agree(one, other):
        return False
    for name in LABEL_NAMES:
        first, second = _folded(getattr(one, name)), _folded(getattr(other, name))
        if first and second and first != second:
            return False
    return all(other.params.get(name, value) == value for name, value in one.params.items())


def figures_agree(one: RunFigures, other: RunFigures) -> bool:
    if one.trades != other.trades:
        return False
    if is_trade_list(one) != is_trade_list(other):
        listed, stated = (one, other) if is_trade_list(one) else (other, one)
        return _lies_within(listed, stated) and all(
            _close(getattr(one, name), getattr(other, name), if_unknown=False) for name in _OF_TRADES
        )
    return _days(one) == _days(other) and all(
        _close(getattr(one, name), getattr(other, name), if_unknown=True) for name in _MEASURES
    )


def additions(kept: RunFigures, new: RunFigures) -> dict[str, Any]:
    """The fields that `new` knows and `kept` does not. Nothing known is ever replaced."""
    found = {
        name: value
        for name in FIGURE_NAMES
        if getattr(kept, name) is None and (value := getattr(new, name)) is not None
    }
    if is_trade_list(kept) and not is_trade_list(new):
        found |= {"start": new.start, "end": new.end}
    if new.params.keys() - kept.params.keys():
        found["params"] = dict(sorted({**new.params, **kept.params}.items()))
    return found


def fullness(series: RunSeries) -> tuple[bool, bool, int]:
    """Of two forms' series, the fuller is kept."""
    return bool(series.trade_returns), bool(series.equity_times), len(series.equity)


def _folded(label: str | None) -> str | None:
    return label and label.casefold()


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
