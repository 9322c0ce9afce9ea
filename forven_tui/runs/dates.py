"""Dates that no backtest has: a placeholder is dropped, and one in the future is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import is_placeholder
from forven_tui.core.times import parse_time
from forven_tui.runs.records import RunResult

#: Allows for time zones, and for an end that names the day after the last.
_LEEWAY = timedelta(days=1)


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
