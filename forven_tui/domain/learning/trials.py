"""A run as learning sees it: only the figures that votes and their wording need."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from forven_tui.domain.families import family_of, stated_family
from forven_tui.domain.learning.periods import Period
from forven_tui.domain.runs import ParamValue
from forven_tui.domain.settings.learning import LearningSettings

_DAYS_A_YEAR = 365.25
_WIPED_OUT = 1e-9
_ROUNDING = 1e-12


class Trial(NamedTuple):
    """A tuple, because a family's trials are all rebuilt whenever one of them changes."""

    run_id: int
    recorded_at: datetime
    trades: int | None
    sharpe: float | None
    period: Period | None = None
    timeframe: str | None = None
    #: The run's parameters in one spelling, such as "fast=10, slow=20"; "" if it has none.
    setting: str = ""
    given_regime: str | None = None
    total_return: float | None = None
    market_return: float | None = None
    exposure: float | None = None
    max_drawdown: float | None = None
    win_rate: float | None = None
    strategy: str | None = None
    asset: str | None = None
    excluded: bool = False

    @property
    def excess_return(self) -> float | None:
        """Log growth beyond what holding the market for the same share of the time would give."""
        if self.total_return is None or self.market_return is None:
            return None
        exposure = 1.0 if self.exposure is None else self.exposure
        return _log_growth(self.total_return) - exposure * _log_growth(self.market_return)

    def regime(self, rules: LearningSettings) -> str | None:
        if self.given_regime:
            return self.given_regime
        if self.period is None or self.market_return is None:
            return None
        # Compared as logarithms: a wild week overflows when it is raised to a year.
        yearly = _log_growth(self.market_return) * _DAYS_A_YEAR / self.period.days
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
        if self.sharpe is None or not math.isfinite(self.sharpe):
            return "no usable Sharpe ratio"
        return None


def run_family(given: str | None, name: str | None) -> str:
    """The family that the file or the user gave, else the one in the name; "" with neither."""
    return stated_family(given or "") or family_of(name or "")


def setting_text(params: Mapping[str, ParamValue]) -> str:
    """One spelling for one setting, whatever order and number style the tool wrote it in."""
    return ", ".join(f"{name}={_value_text(params[name])}" for name in sorted(params))


def _value_text(value: ParamValue) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _log_growth(fraction: float) -> float:
    return math.log(max(1 + fraction, _WIPED_OUT))
