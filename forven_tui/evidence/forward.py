"""Whether paper and live trades bear a backtest out. It works in days, since one day's trades move together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from forven_tui.runs.series import deviation_of

#: A record that matches its backtest is called below it, ever, with a chance of at most one in this many.
BELOW_AT = 20
_BETS = (0.05, 0.1, 0.2, 0.4)
#: The backtest's own mean is uncertain, so this many standard errors are taken off it.
_DOUBT = 1.25
_FEWEST_DAYS = 5


class ForwardDay(NamedTuple):
    """The trades that a strategy's bots closed on one day."""

    day: int
    trades: int
    pnl: float
    #: Their mean return on the stake, and on equity. None where no trade states it.
    gain: float | None
    equity_return: float | None


class Traded(NamedTuple):
    """All of a strategy's paper and live trades, added up."""

    trades: int = 0
    pnl: float = 0.0


class Trading(NamedTuple):
    """The same, a day at a time."""

    days: Sequence[ForwardDay]
    #: How long each source of them ran, from its first closed trade to its last, added up.
    bot_days: float


def day_means(days: Iterable[int], returns: Iterable[float]) -> list[float]:
    by_day = defaultdict(list)
    for day, each in zip(days, returns, strict=True):
        by_day[day].append(each)
    return [sum(each) / len(each) for each in by_day.values()]


def can_compare(backtest: Sequence[float]) -> bool:
    return len(backtest) >= _FEWEST_DAYS and deviation_of(backtest) is not None


def drift(backtest: Sequence[float], forward: Iterable[float]) -> Iterator[float]:
    """After each forward day, the winnings of one unit bet on falling short of the backtest's mean day."""
    mean, deviation = sum(backtest) / len(backtest), deviation_of(backtest)
    assert deviation
    doubted = mean - _DOUBT * deviation / math.sqrt(len(backtest))
    bets = [min(share / deviation, 0.5 / (max(backtest) - mean)) for share in _BETS]
    purses = [1.0] * len(bets)
    for day in forward:
        purses = [purse * max(0.0, 1 + bet * (doubted - day)) for purse, bet in zip(purses, bets, strict=True)]
        yield sum(purses) / len(purses)


def days_until_below(backtest: Sequence[float], forward: Iterable[float]) -> int | None:
    return next((days for days, reached in enumerate(drift(backtest, forward), 1) if reached >= BELOW_AT), None)
