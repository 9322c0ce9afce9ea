"""The most useful thing to test next. Its command is text for the user to paste, and is never run."""

import re
import shlex
from datetime import date

from forven_tui.core.periods import DAYS_A_YEAR, Period
from forven_tui.review.records import ALL_EXCLUDED, Next, Review, Verdict
from forven_tui.runs.records import FREQTRADE

_FEWEST_DAYS = 60
_MOST_DAYS = 3 * DAYS_A_YEAR
_TIMEFRAME = re.compile(r"\d+[smhdwM]")


def next_test(review: Review, today: date) -> Next:
    if review.suspect:
        if review.tool == FREQTRADE:
            text = "Check whether it reads future candles, and then whether its fills are real."
            return Next(text, _command(review, "lookahead-analysis", review.suspect.period))
        return Next("Check whether it reads future prices: delay every signal by one bar, add costs, and run it again.")
    if review.lacks == ALL_EXCLUDED:
        return Next("Include one of its runs again, or import another.")
    if review.lacks == "dates":
        return Next("Give its runs their dates: import them again with --start and --end.")
    if review.seen is None:
        return Next(
            f"Import a whole backtest of it, with dates and {review.lacks}.", _command(review, "backtesting", None)
        )
    forward = review.forward
    if forward and forward.verdict != "on_track" and not forward.period.shared_days(review.seen):
        text = (
            f"Backtest the dates that it traded, {_dates(forward.period)}. If that loses too, the edge has gone; "
            "if it wins, the backtest's fills are not real."
        )
        return Next(text, _command(review, "backtesting", forward.period))
    period = _unseen(review.seen, review.days_needed or 0, today)
    return Next(
        _advice(review).format(f"dates that it has not seen: {_dates(period)}"), _command(review, "backtesting", period)
    )


def unseen_dates(seen: Period, days: int, today: date) -> str:
    return _dates(_unseen(seen, days, today))


def _advice(review: Review) -> str:
    if review.verdict is Verdict.TOO_LITTLE:
        return f"Get a run with {review.lacks}, on {{}}."
    if review.verdict is Verdict.LOSES:
        return "Drop it. If you change it, test the change on {}."
    if review.forward and review.forward.verdict != "on_track":
        return "Risk no money on it until it passes, unchanged, on {}."
    if review.verdict is Verdict.HOLDS and not review.forward:
        return "Test it, unchanged, on {}. Then trade it on paper."
    return "Test it, unchanged, on {}."


def _unseen(seen: Period, days: int, today: date) -> Period:
    """What came after, if enough has, and else what came before."""
    days = min(max(days, DAYS_A_YEAR), _MOST_DAYS)
    after = Period(seen.stop, min(seen.stop + days, today.toordinal()))
    return after if after.days >= _FEWEST_DAYS else Period(seen.first - days, seen.first)


def _dates(period: Period) -> str:
    return "{} to {}".format(*period.dates)


def _command(review: Review, command: str, period: Period | None) -> str | None:
    if review.tool != FREQTRADE:
        return None
    name = review.strategy
    words = [FREQTRADE, command, *([f"--strategy={name}"] if name.startswith("-") else ["--strategy", name])]
    if review.timeframe and _TIMEFRAME.fullmatch(review.timeframe):
        words += ["--timeframe", review.timeframe]
    if period:
        words += ["--timerange", "-".join(f"{date.fromordinal(day):%Y%m%d}" for day in period)]
    return shlex.join(words)
