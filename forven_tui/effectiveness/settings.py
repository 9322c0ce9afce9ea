"""The `[effectiveness]` section: what it takes to call a skill proven, or helpful."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EffectivenessSettings:
    """Judging skills by the closed trades of the strategies that cite them."""

    #: Closed trades needed before a skill can be proven or underperforming.
    min_applications: int = 5
    #: The success rate that a proven skill must reach and keep.
    min_rate: float = 0.55
    #: The Wilson lower bound that a skill must reach to be proven.
    min_bound: float = 0.45
    #: The z value of the Wilson bound. 1.645 is 95%, one-sided.
    wilson_z: float = 1.645
    #: Losses in a row that demote a proven skill whose bound is under `min_bound`.
    demotion_streak: int = 3
    #: A trade this many days old weighs 1/e in the weighted rate.
    decay_days: float = 30.0
    #: Strategies needed on each side, citing and not citing, for a lift.
    lift_min_strategies: int = 3
    #: The size of lift that the test is most sensitive to.
    lift_prior_width: float = 0.15
    #: The odds against "no difference" that a verdict needs. 20 allows 5% false verdicts.
    lift_threshold: float = 20.0

    def __post_init__(self) -> None:
        for name in ("min_applications", "demotion_streak"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be 1 or more")
        for name in ("min_rate", "min_bound", "lift_prior_width"):
            if not 0.01 <= getattr(self, name) <= 0.99:
                raise ValueError(f"{name} must be from 0.01 to 0.99")
        if not 0 < self.wilson_z <= 10:
            raise ValueError("wilson_z must be above 0 and at most 10")
        if not 0.01 <= self.decay_days <= 36500:
            raise ValueError("decay_days must be from 0.01 to 36500")
        if self.lift_min_strategies < 2:
            raise ValueError("lift_min_strategies must be 2 or more")
        if not 1 < self.lift_threshold <= 1e9:
            raise ValueError("lift_threshold must be above 1 and at most 1e9")
