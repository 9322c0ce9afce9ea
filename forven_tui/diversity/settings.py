"""The `[diversity]` section: when a family counts as crowded or dead."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DiversitySettings:
    """The diversity guard."""

    #: How many of the latest strategies a family's share is taken from.
    recent_strategies: int = 80
    #: The share of them at which a family is saturated.
    soft_share: float = 0.35
    #: The share at which agents are told to stop proposing the family.
    hard_share: float = 0.55
    #: A family with fewer of those strategies is never saturated, however young the lab.
    min_family_size: int = 3
    #: How many days back attempts and survivors are counted.
    window_days: int = 90
    #: This many attempts with no survivor make a family a dead region.
    dead_after_attempts: int = 8

    def __post_init__(self) -> None:
        if not 1 <= self.recent_strategies <= 1_000_000:
            raise ValueError("recent_strategies must be from 1 to 1000000")
        if not 0 < self.soft_share <= self.hard_share <= 1:
            raise ValueError("soft_share must be above 0, and hard_share from soft_share to 1")
        if not 1 <= self.window_days <= 36_500:
            raise ValueError("window_days must be from 1 to 36500")
        for name in ("min_family_size", "dead_after_attempts"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be 1 or more")
