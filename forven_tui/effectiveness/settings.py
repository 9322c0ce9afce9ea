"""The `[effectiveness]` section: what it takes to call a skill proven, or helpful."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import LARGEST, Count, Section


class EffectivenessSettings(Section, frozen=True):
    """Judging skills by the closed trades of the strategies that cite them."""

    #: Closed trades needed before a skill can be proven or underperforming.
    min_applications: Count = 5
    #: The success rate that a proven skill must reach and keep.
    min_rate: Annotated[float, Meta(ge=0.01, le=0.99)] = 0.55
    #: The Wilson lower bound that a skill must reach to be proven.
    min_bound: Annotated[float, Meta(ge=0.01, le=0.99)] = 0.45
    #: The z value of the Wilson bound. 1.645 is 95%, one-sided.
    wilson_z: Annotated[float, Meta(gt=0, le=10)] = 1.645
    #: Losses in a row that demote a proven skill whose bound is under `min_bound`.
    demotion_streak: Count = 3
    #: A trade this many days old weighs 1/e in the weighted rate.
    decay_days: Annotated[float, Meta(ge=0.01, le=36_500)] = 30.0
    #: Strategies needed on each side, citing and not citing, for a lift.
    lift_min_strategies: Annotated[int, Meta(ge=2, le=LARGEST)] = 3
    #: The size of lift that the test is most sensitive to.
    lift_prior_width: Annotated[float, Meta(ge=0.01, le=0.99)] = 0.15
    #: The odds against "no difference" that a verdict needs. 20 allows 5% false verdicts.
    lift_threshold: Annotated[float, Meta(gt=1, le=LARGEST)] = 20.0
