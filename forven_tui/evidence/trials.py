"""A run as evidence: the figures that the rules read, and how much of its Sharpe ratio it is credited with."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from forven_tui.core.periods import Period
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.runs.records import ParamValue

#: By run id: see `pooling.swings_of`.
Swings = Callable[[int], Sequence[float]]

#: No honest backtest keeps a Sharpe ratio above this, once two standard errors are taken off.
TOO_GOOD_SHARPE = 5
_TOO_GOOD_TRADES, _TOO_GOOD_DAYS = 10, 28
#: The two ends of a longer run say nothing of what its market did between them.
_LONGEST_REGIME_DAYS = 400
_WIPED_OUT = 1e-9
_ROUNDING = 1e-12


class Trial(NamedTuple):
    """A tuple, because a family's trials are all rebuilt whenever one of them changes."""

    run_id: int
    recorded_at: datetime
    trades: int | None
    #: On the conventional scale.
    sharpe: float | None
    period: Period | None = None
    params: Mapping[str, ParamValue] = {}
    #: `params` in one spelling, such as "fast=10, slow=20".
    setting: str = ""
    timeframe: str | None = None
    given_regime: str | None = None
    total_return: float | None = None
    market_return: float | None = None
    exposure: float | None = None
    max_drawdown: float | None = None
    win_rate: float | None = None
    #: See `runs.series.smoothing_of`. Known only where daily returns are kept.
    smoothing: float | None = None
    asset: str | None = None
    excluded: bool = False
    tool: str = ""
    strategy: str | None = None
    #: `strategy`, as `name_key` spells it.
    name: str = ""
    family: str = ""

    @property
    def days(self) -> int:
        return self.period.days if self.period else 0

    def reaches_beyond(self, other: "Trial") -> bool:
        return bool(self.period and other.period and self.period.shared_days(other.period) < self.period.days)

    def may_be_setting_of(self, run: "Trial") -> bool:
        """Files differ in how much they state. What both state must agree."""
        if self.timeframe and run.timeframe and self.timeframe != run.timeframe:
            return False
        shared = self.params.keys() & run.params.keys()
        return all(self.params[name] == run.params[name] for name in shared) if shared else not self.params

    @property
    def credited(self) -> float:
        """Its Sharpe ratio less what smooth profits, the market and a lack of losses may explain. A loss stands."""
        if self.sharpe is None or self.sharpe <= 0:
            return self.sharpe or 0.0
        earned = self.sharpe / (self.smoothing or 1) * self.own_share
        return earned / (1 + self.doubt_about_losses(earned))

    @property
    def own_share(self) -> float:
        """The share of its growth that holding as much of the market would not have given."""
        if self.total_return is not None and self.total_return <= 0:
            return 0.0
        if self.total_return is None or self.market_return is None:
            return 1.0
        from_market = (1.0 if self.exposure is None else self.exposure) * _log_growth(self.market_return)
        return min(1.0, max(0.0, 1 - from_market / math.log1p(self.total_return)))

    def doubt_about_losses(self, sharpe: float) -> float:
        """Many small wins can hide a rare large loss that has not come yet."""
        if not (self.trades and self.period) or self.win_rate is None:
            return 0.0
        wins = (min(max(self.win_rate, 0), 1) * self.trades + 1) / (self.trades + 2)
        skew = max(0.0, (2 * wins - 1) / math.sqrt(wins * (1 - wins)))
        return skew * sharpe * math.sqrt(self.period.years / self.trades) / 2

    @property
    def is_too_good(self) -> bool:
        """It points to look-ahead or unreal fills, which no test of luck can see."""
        if self.sharpe is None or self.sharpe <= TOO_GOOD_SHARPE or self.period is None or self.excluded:
            return False
        is_long_enough = (self.trades or 0) >= _TOO_GOOD_TRADES and self.period.days >= _TOO_GOOD_DAYS
        return is_long_enough and self.sharpe - 2 / math.sqrt(self.period.years) > TOO_GOOD_SHARPE

    def regime(self, rules: LearningSettings) -> str | None:
        if self.given_regime:
            return self.given_regime
        if self.period is None or self.market_return is None or self.period.days > _LONGEST_REGIME_DAYS:
            return None
        # Compared as logarithms: a wild week overflows when it is raised to a year.
        yearly = _log_growth(self.market_return) / self.period.years
        if yearly > _log_growth(rules.trend_up_return) + _ROUNDING:
            return "TREND_UP"
        if yearly < _log_growth(rules.trend_down_return) - _ROUNDING:
            return "TREND_DOWN"
        return "RANGE_BOUND"

    def why_unusable(self, rules: LearningSettings) -> str | None:
        if self.excluded:
            return "excluded by the operator"
        if self.trades is None:
            return "the number of trades is not stated"
        if self.trades < rules.min_trades:
            return f"under {rules.min_trades} trades"
        if self.sharpe is None:
            return "no usable Sharpe ratio"
        return None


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


class Family(NamedTuple):
    name: str
    #: How often it had changed when it was read.
    changes: int
    trials: list[Trial]
    #: Runs of its strategies that were labelled with another family.
    namesakes: list[Trial]
    #: By strategy name: trials that were never imported, and the trades of those that have traded.
    declared: dict[str, int]
    traded: dict[str, Traded]
    swings: Swings


def usable_among(trials: Iterable[Trial], rules: LearningSettings) -> list[Trial]:
    return [trial for trial in trials if trial.period and not trial.why_unusable(rules)]


def by_name(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    found: dict[str, list[Trial]] = {}
    for trial in trials:
        found.setdefault(trial.name, []).append(trial)
    return found


def names_too_good(trials: Iterable[Trial]) -> set[str]:
    return {trial.name for trial in trials if trial.is_too_good}


def _log_growth(fraction: float) -> float:
    return math.log(max(1 + fraction, _WIPED_OUT))
