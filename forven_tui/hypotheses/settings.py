"""The `[learning]` section: how backtests become hypotheses and skills."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class LearningSettings:
    #: Runs with fewer trades than this teach nothing. They still count as trials.
    min_trades: int = 10
    #: "period" pools runs by calendar day. "run" is the plain rule: `promote_at` supporting runs make a
    #: skill, which learns noise from parameter sweeps.
    count_by: Literal["period", "run"] = "period"
    #: A run can lead its setting in the test of luck if it is at least this share as long as the longest.
    same_period_overlap: float = 0.9
    #: A run is new evidence for what was put away if it shares at most this much of its dates with earlier runs.
    independent_overlap: float = 0.1
    #: A backtest supports "works" with a Sharpe ratio above this, once the market's part is taken off.
    works_above_sharpe: float = 0.5
    #: A backtest supports "fails" with a Sharpe ratio below this.
    fails_below_sharpe: float = 0.0
    #: Supporting backtests, or years that they cover, that a hypothesis needs to become a skill.
    promote_at: int = 3
    #: Days that its runs must cover.
    min_days: int = 90
    #: The strength that it needs, in standard errors. 1.645 is reached by chance one time in twenty.
    min_strength: float = 1.645
    #: A skill says that a setting holds across periods if it held in this share of them.
    min_support_share: float = 0.75
    #: A market that gained more than this a year was in TREND_UP.
    trend_up_return: float = 0.1
    #: A market that returned less than this a year was in TREND_DOWN.
    trend_down_return: float = -0.1
    #: Imagined years on each side, which keep a score with little evidence near 0.5.
    prior_votes: float = 2.0
    #: Days over which the weight of evidence falls from 1 to `min_vote_weight`.
    vote_fade_days: float = 90.0
    #: What the oldest evidence still weighs.
    min_vote_weight: float = 0.3

    def __post_init__(self) -> None:
        if self.min_trades < 0:
            raise ValueError("min_trades must be 0 or more")
        if self.promote_at < 1:
            raise ValueError("promote_at must be 1 or more")
        for name in ("same_period_overlap", "min_support_share", "min_vote_weight"):
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1")
        for name in ("prior_votes", "vote_fade_days", "min_days", "min_strength"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        if not 0 <= self.independent_overlap < self.same_period_overlap:
            raise ValueError("independent_overlap must be from 0 to below same_period_overlap")
        if not self.fails_below_sharpe <= self.works_above_sharpe:
            raise ValueError("fails_below_sharpe must not be above works_above_sharpe")
        if not -1 < self.trend_down_return <= self.trend_up_return:
            raise ValueError("trend_down_return must be above -1 and not above trend_up_return")
