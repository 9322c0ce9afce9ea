"""A run's facts in words, the same on the command line and in the dashboard."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from forven_tui.core.text import counted
from forven_tui.runs.breakdown import Group, TradeRecord
from forven_tui.runs.records import ParamValue, Run

UNKNOWN = "-"
_ABSURD = 1e4
_MOST_OF_A_YEAR = 330
#: Advice that is read both in the dashboard and on the command line.
HOW_TO_NAME = 'choose "correct the labels" in the menu of Runs, or ingest with --strategy'
HOW_TO_DATE = "import them again in the dashboard, which asks, or with --start and --end"

_MORE_ASSETS = re.compile(r" and ([0-9]+) more$")
TRADE_HEADINGS = ("closed", "market", ">profit", ">on stake", "exit", "side", "entry tag", "opened")
SIDES = {"for": "For", "against": "Against"}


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
    return f"{brief_asset(run.asset)} {run.timeframe or ''}".strip() if run.asset else market(run)


def brief_asset(asset: str) -> str:
    if ", " not in asset:
        return asset
    more = _MORE_ASSETS.search(asset)
    return f"{asset.count(', ') + 1 + (int(more[1]) if more else 0)} assets"


@lru_cache(maxsize=4096)
def named_assets(asset: str | None) -> frozenset[str] | None:
    """Each that a run traded. None if its label does not name them all."""
    return frozenset(asset.split(", ")) if asset and not _MORE_ASSETS.search(asset) else None


def money(amount: float, largest: float = 0.0) -> str:
    """With its sign. Where even the `largest` of a table is under 1, as in bitcoin, it has more decimals."""
    return format(amount, "+z,.2f" if max(abs(amount), largest) >= 1 or not (amount or largest) else "+z.6f")


def largest_of(amounts: Iterable[float]) -> float:
    return max(map(abs, amounts), default=0.0)


def months(run: Run) -> str:
    """`2019-01..2020-12`."""
    ends = [f"{moment.year:04}-{moment.month:02}" if moment else "?" for moment in (run.start, run.end)]
    return "..".join(ends) if run.start or run.end else UNKNOWN


def years(run: Run) -> str:
    """`2019-2020`, `2019`, `Jan-Jun 2022`, `Nov'23-Feb'24` or `May 2024`."""
    if run.period is None:
        return UNKNOWN
    first, last = run.period.dates
    if run.period.days >= _MOST_OF_A_YEAR:
        return "-".join(dict.fromkeys((str(first.year), str(last.year))))
    if first.year != last.year:
        return f"{first:%b'%y}-{last:%b'%y}"
    return f"{'-'.join(dict.fromkeys((f'{first:%b}', f'{last:%b}')))} {first.year}"


def brief_setting(run: Run) -> str:
    """`10/20`: enough to tell the runs of a sweep apart. Stops are left out, since every freqtrade run has one."""
    values = (value for name, value in run.params.items() if "stop" not in name)
    return "/".join(f"{value:g}" for value in values if isinstance(value, int | float))


def setting_text(params: Mapping[str, ParamValue]) -> str:
    """One spelling for one setting, whatever order and number style the tool wrote it in."""
    values = ((name, params[name]) for name in sorted(params))
    return ", ".join(
        f"{name}={value:.12g}" if isinstance(value, float) else f"{name}={value}" for name, value in values
    )


def setting(run: Run) -> str:
    return setting_text(run.params)


def period(run: Run) -> str:
    ends = [moment.date().isoformat() if moment else "?" for moment in (run.start, run.end)]
    return " to ".join(ends) if run.start or run.end else UNKNOWN


def standing(run: Run) -> str:
    """Whether it is counted, in a word. In a list of one pattern's runs, which way."""
    if run.excluded:
        return "excluded"
    if run.forven:
        return "trashed" if run.forven.trashed else "erased" if run.forven.erased else "kept"
    if run.side:
        return run.side
    return {True: "yes", False: "no", None: "waiting"}[run.counted]


def why(run: Run) -> str:
    if run.excluded:
        return "Excluded by the operator: it is evidence for nothing."
    if (origin := run.forven) and (origin.trashed or origin.erased):
        fate = " and ".join(word for word, did in (("trashed", origin.trashed), ("erased", origin.erased)) if did)
        return f"Forven {fate} it, but it still counts as a trial. Its figures are of the out-of-sample part."
    if origin:
        return "Its figures are of the out-of-sample part alone."
    if run.counted is None:
        return "Not judged yet."
    return f"{run.reason[:1].upper()}{run.reason[1:]}." if run.counted else f"Not counted: {run.reason}."


def in_sample(run: Run) -> str:
    """The part of a backtest of Forven's that came before its own period. Empty if nothing is known of it."""
    if (origin := run.forven) is None or origin.in_sample_trades is None:
        return ""
    sharpe = origin.in_sample_trades and origin.in_sample_sharpe is not None and ratio(origin.in_sample_sharpe)
    parts = (
        sharpe and f"Sharpe {sharpe} as stated",
        counted(origin.in_sample_trades, "trade"),
        origin.whole_start and f"from {origin.whole_start.date()}",
    )
    return ", ".join(part for part in parts if part)


def trade_cells(trade: TradeRecord, largest: float) -> tuple[str, ...]:
    """Under `TRADE_HEADINGS`."""
    closed, opened = (f"{moment:%Y-%m-%d %H:%M}" if moment else None for moment in (trade.closed, trade.opened))
    gain = UNKNOWN if trade.gain is None else f"{trade.gain:+z.2%}"
    cells = (
        closed,
        trade.market,
        money(trade.pnl, largest),
        gain,
        trade.exit_reason,
        trade.side,
        trade.entry_tag,
        opened,
    )
    return tuple(cell or UNKNOWN for cell in cells)


def _name(run: Run) -> str:
    return run.strategy or (f"{run.name_hint} (guessed)" if run.name_hint else UNKNOWN)


#: Everything that two runs are compared by, in the order shown.
FACTS: dict[str, Callable[[Run], str]] = {
    "Strategy": _name,
    "Setting": lambda run: setting(run) or UNKNOWN,
    "Sharpe, stated": lambda run: ratio(run.sharpe),
    "Sharpe, daily": lambda run: ratio(run.daily_sharpe),
    "Return": lambda run: percent(run.total_return, signed=True),
    "Annual return": lambda run: percent(run.annual_return, signed=True),
    "Drawdown": lambda run: percent(run.max_drawdown),
    "Trades": lambda run: UNKNOWN if run.trades is None else f"{run.trades:,}",
    "Win rate": lambda run: percent(run.win_rate),
    "Sortino, stated": lambda run: ratio(run.sortino),
    "Sortino, daily": lambda run: ratio(run.daily_sortino),
    "Profit factor": lambda run: ratio(run.profit_factor),
    "Market return": lambda run: percent(run.market_return, signed=True),
    "Exposure": lambda run: percent(run.exposure),
    "Net exposure": lambda run: percent(run.net_exposure),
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
    "Sortino, daily": ("daily_sortino", max),
    "Annual return": ("annual_return", max),
    "Profit factor": ("profit_factor", max),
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


def made(group: Group) -> str:
    return f"{money(group.pnl)} over {counted(group.trades, 'trade')}"
