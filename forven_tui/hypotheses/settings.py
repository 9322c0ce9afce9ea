"""The `[learning]` section: how backtests become hypotheses and skills."""

from typing import Annotated, Literal

from msgspec import Meta

from forven_tui.core.settings import LARGEST, Count, Fraction, Number, Positive, Section, Share, Whole


class LearningSettings(Section, frozen=True):
    #: Runs with fewer trades than this teach nothing. They still count as trials.
    min_trades: Whole = 10
    #: "period" pools runs by calendar day. "run" is the plain rule: `promote_at` supporting runs make a
    #: skill, which learns noise from parameter sweeps.
    count_by: Literal["period", "run"] = "period"
    #: A run can lead its setting in the test of luck if it is at least this share as long as the longest.
    same_period_overlap: Share = 0.9
    #: A run is new evidence for what was put away if it shares at most this much of its dates with earlier runs.
    independent_overlap: Fraction = 0.1
    #: A backtest supports "works" with a Sharpe ratio above this, once the market's part is taken off.
    works_above_sharpe: Number = 0.5
    #: A backtest supports "fails" with a Sharpe ratio below this.
    fails_below_sharpe: Number = 0.0
    #: Supporting backtests, or years that they cover, that a hypothesis needs to become a skill.
    promote_at: Count = 3
    #: Days that a hypothesis's runs must cover.
    min_days: Count = 90
    #: The strength that a hypothesis needs, in standard errors. 1.645 is reached by chance one time in twenty.
    min_strength: Positive = 1.645
    #: A skill says that a setting holds across periods if it held in this share of them.
    min_support_share: Share = 0.75
    #: A market that gained more than this a year was in TREND_UP.
    trend_up_return: Number = 0.1
    #: A market that returned less than this a year was in TREND_DOWN.
    trend_down_return: Annotated[float, Meta(gt=-1, le=LARGEST)] = -0.1
    #: Imagined years on each side, which keep a score with little evidence near 0.5.
    prior_votes: Positive = 2.0
    #: Days over which the weight of evidence falls from 1 to `min_vote_weight`.
    vote_fade_days: Positive = 90.0
    #: What the oldest evidence still weighs.
    min_vote_weight: Share = 0.3

    def __post_init__(self) -> None:
        if self.independent_overlap >= self.same_period_overlap:
            raise ValueError("independent_overlap must be below same_period_overlap")
        if self.fails_below_sharpe > self.works_above_sharpe:
            raise ValueError("fails_below_sharpe must not be above works_above_sharpe")
        if self.trend_down_return > self.trend_up_return:
            raise ValueError("trend_down_return must not be above trend_up_return")
