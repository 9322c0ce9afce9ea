"""Runs the strategies in sample_data/strategies through backtesting.py on real prices, and on invented markets."""

import random
import runpy
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from arch.data import nasdaq, sp500
from backtesting import Backtest, Strategy
from backtesting.test import EURUSD

SAMPLE_DATA = Path(__file__).parents[2] / "sample_data"
CASH = 10_000_000

Setting = dict[str, float]


class Market(NamedTuple):
    prices: pd.DataFrame
    timeframe: str
    #: A fraction of each order's value.
    commission: float


def invented_prices(seed: int, first_year: int) -> pd.DataFrame:
    """A market with an edge planted in it: each day takes back a fifth of the last."""
    days = pd.bdate_range(str(first_year), "2018-12-31")
    chance, moves = random.Random(seed), [0.0]
    for _ in days[1:]:
        moves.append(chance.gauss(0.0001, 0.01) - moves[-1] / 5)
    close = 100 * (1 + pd.Series(moves, days)).cumprod()
    ends = pd.DataFrame({"Open": close.shift(fill_value=100), "Close": close})
    return ends.assign(High=ends.max(axis=1), Low=ends.min(axis=1))


MARKETS = {
    "INVENTED": Market(invented_prices(1, 2011), "1d", 0.0001),
    **{f"INVENTED-{n}": Market(invented_prices(n, 2008), "1d", 0.0001) for n in (2, 3)},
    "SP500": Market(sp500.load(), "1d", 0.0003),
    "NASDAQ": Market(nasdaq.load(), "1d", 0.0003),
    "EURUSD": Market(EURUSD, "1h", 0.00003),
}


class FollowPositions(Strategy):  # type: ignore[misc]
    """Trades at the next open, so a rule never sees the price that it gets."""

    def init(self) -> None:
        pass

    def next(self) -> None:
        if self.data.Wanted[-1] and not self.position:
            self.buy(size=0.99)
        elif self.position and not self.data.Wanted[-1]:
            self.position.close()


def backtest(rule: str, setting: Setting, asset: str, first: str, last: str) -> Any:
    """backtesting.py's statistics for the bars from `first` to `last`, such as "2003", "2004"."""
    return _backtest(rule, tuple(setting.items()), asset, first, last)


@cache
def _backtest(rule: str, setting: tuple[tuple[str, float], ...], asset: str, first: str, last: str) -> Any:
    bars = _bars_with_positions(rule, setting, asset).loc[first:last]
    commission = MARKETS[asset].commission
    return Backtest(bars, FollowPositions, cash=CASH, commission=commission, finalize_trades=True).run()


@cache
def _bars_with_positions(rule: str, setting: tuple[tuple[str, float], ...], asset: str) -> pd.DataFrame:
    """Over the whole history, so that no window loses its first bars to a warm-up."""
    positions = runpy.run_path(str(SAMPLE_DATA / "strategies" / f"{rule}.py"))["positions"]
    prices = MARKETS[asset].prices
    return prices.assign(Wanted=positions(prices.Close.tolist(), **dict(setting)))
