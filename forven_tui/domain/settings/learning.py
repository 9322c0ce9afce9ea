"""The `[learning]` section: how backtests become votes, hypotheses and skills."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class LearningSettings:
    #: Runs with fewer trades than this teach nothing and are skipped.
    min_trades: int = 10
    #: "period" gives one vote to each independent period. "run" makes every run a vote, which
    #: learns noise from parameter sweeps.
    count_by: Literal["period", "run"] = "period"
    #: Two periods are the same when they share at least this much of the longer one.
    same_period_overlap: float = 0.9
    #: Two periods are independent when they share at most this much of the shorter one.
    independent_overlap: float = 0.1
    #: A vote supports "works" only with a Sharpe ratio above this.
    works_above_sharpe: float = 0.5
    #: A vote supports "fails" only with a Sharpe ratio below this.
    fails_below_sharpe: float = 0.0
    #: Supporting votes at which a hypothesis becomes a skill.
    promote_at: int = 3
    #: The share of its votes that must support a hypothesis; a skill below it is contested.
    min_support_share: float = 0.75
    #: A market that gained more than this a year was in TREND_UP.
    trend_up_return: float = 0.1
    #: A market that returned less than this a year was in TREND_DOWN.
    trend_down_return: float = -0.1
    #: Imagined votes on each side, which keep a score with little evidence near 0.5.
    prior_votes: float = 2.0
    #: Days over which a vote's weight falls from 1 to `min_vote_weight`.
    vote_fade_days: float = 90.0
    #: What the oldest vote still weighs.
    min_vote_weight: float = 0.3

    def __post_init__(self) -> None:
        if self.min_trades < 0:
            raise ValueError("min_trades must be 0 or more")
        if self.promote_at < 1:
            raise ValueError("promote_at must be 1 or more")
        for name in ("same_period_overlap", "min_support_share", "min_vote_weight"):
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1")
        for name in ("prior_votes", "vote_fade_days"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        if not 0 <= self.independent_overlap < self.same_period_overlap:
            raise ValueError("independent_overlap must be from 0 to below same_period_overlap")
        if not self.fails_below_sharpe <= self.works_above_sharpe:
            raise ValueError("fails_below_sharpe must not be above works_above_sharpe")
        if not -1 < self.trend_down_return <= self.trend_up_return:
            raise ValueError("trend_down_return must be above -1 and not above trend_up_return")
