"""A run's facts in words, the same on the command line and in the dashboard."""

import re
from collections.abc import Callable
from datetime import timedelta

from forven_tui.domain.learning.trials import setting_text
from forven_tui.domain.runs import Run

UNKNOWN = "-"
_ABSURD = 1e4
_MOST_OF_A_YEAR = 330
_MORE_ASSETS = re.compile(r" and ([0-9]+) more$")
SIDES = {"for": "For", "against": "Against", "uncounted": "No vote on"}


def percent(fraction: float | None, *, signed: bool = False) -> str:
    if fraction is None:
        return UNKNOWN
    if abs(fraction) >= _ABSURD:
        return f"{fraction:.0e}x"
    return format(fraction, f"{'+' * signed}z,.{0 if abs(fraction) >= 9.9995 else 1}%")


def ratio(value: float | None) -> str:
    return UNKNOWN if value is None else format(value, "z.2f" if abs(value) < _ABSURD else ".0e")


def market(run: Run) -> str:
    return " ".join(part for part in (run.asset, run.timeframe) if part) or UNKNOWN


def brief_market(run: Run) -> str:
    """Several assets are only counted: `24 assets 5m`."""
    if not run.asset or ", " not in run.asset:
        return market(run)
    more = _MORE_ASSETS.search(run.asset)
    count = run.asset.count(", ") + 1 + (int(more[1]) if more else 0)
    return f"{count} assets {run.timeframe or ''}".strip()


def months(run: Run) -> str:
    """`2019-01..2020-12`."""
    ends = [f"{moment.year:04}-{moment.month:02}" if moment else "?" for moment in (run.start, run.end)]
    return "..".join(ends) if run.start or run.end else UNKNOWN


def years(run: Run) -> str:
    """`2019-2020`, `2019`, or the month in which a run of under a year began."""
    if not (run.start and run.end):
        return UNKNOWN
    if (run.end - run.start).days < _MOST_OF_A_YEAR:
        return f"{run.start:%b} {run.start.year}"
    # A run that ends as a year begins holds nothing of that year.
    return "-".join(dict.fromkeys((str(run.start.year), str((run.end - timedelta(seconds=1)).year))))


def brief_setting(run: Run) -> str:
    """`10/20`: enough to tell the runs of a sweep apart. Stops are left out, since every freqtrade run has one."""
    values = (value for name, value in run.params.items() if "stop" not in name)
    return "/".join(f"{value:g}" for value in values if isinstance(value, int | float))


def setting(run: Run) -> str:
    return setting_text(run.params)


def period(run: Run) -> str:
    ends = [moment.date().isoformat() if moment else "?" for moment in (run.start, run.end)]
    return " to ".join(ends) if run.start or run.end else UNKNOWN


def standing(run: Run) -> str:
    """Whether it is counted, in a word. In a list of one pattern's runs, which way."""
    if run.excluded:
        return "excluded"
    if run.side:
        return "overlaps" if run.side == "uncounted" else run.side
    return {True: "yes", False: "no", None: "waiting"}[run.counted]


def why(run: Run) -> str:
    if run.excluded:
        return "Excluded by the operator: it is evidence for nothing."
    if run.counted is None:
        return "Not judged yet."
    return f"{run.reason[:1].upper()}{run.reason[1:]}." if run.counted else f"Not counted: {run.reason}."


def _name(run: Run) -> str:
    return run.strategy or (f"{run.name_hint} (guessed)" if run.name_hint else UNKNOWN)


#: Everything that two runs are compared by, in the order shown.
FACTS: dict[str, Callable[[Run], str]] = {
    "Strategy": _name,
    "Setting": lambda run: setting(run) or UNKNOWN,
    "Sharpe, stated": lambda run: ratio(run.sharpe),
    "Sharpe, daily": lambda run: ratio(run.daily_sharpe),
    "Return": lambda run: percent(run.total_return, signed=True),
    "Drawdown": lambda run: percent(run.max_drawdown),
    "Trades": lambda run: UNKNOWN if run.trades is None else f"{run.trades:,}",
    "Win rate": lambda run: percent(run.win_rate),
    "Market return": lambda run: percent(run.market_return, signed=True),
    "Exposure": lambda run: percent(run.exposure),
    "Market": market,
    "Period": period,
    "Regime": lambda run: run.regime or UNKNOWN,
    "Family": lambda run: run.judged_family or run.family or UNKNOWN,
    "Tool": lambda run: run.tool,
    "Counted": standing,
}

#: The facts of which more, or less, is better. Tools' own Sharpe ratios compare only within a tool.
_MERITS = {
    "Sharpe, stated": ("sharpe", max),
    "Sharpe, daily": ("daily_sharpe", max),
    "Return": ("total_return", max),
    "Drawdown": ("max_drawdown", min),
    "Win rate": ("win_rate", max),
}


def better(fact: str, one: Run, other: Run) -> Run | None:
    """The run that did better by one of the `FACTS`, where that can be said."""
    if fact not in _MERITS:
        return None
    name, best = _MERITS[fact]
    if None in (getattr(one, name), getattr(other, name)) or (name == "sharpe" and one.tool != other.tool):
        return None
    return best(one, other, key=lambda run: getattr(run, name))
