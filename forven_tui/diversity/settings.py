"""The `[diversity]` section: when a family counts as crowded or dead."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Count, Days, Section, Share


class DiversitySettings(Section, frozen=True):
    """The diversity guard."""

    #: How many of the latest strategies a family's share is taken from.
    recent_strategies: Annotated[int, Meta(ge=1, le=1_000_000)] = 80
    #: The share of the latest strategies at which a family is saturated.
    soft_share: Share = 0.35
    #: The share at which agents are told to stop proposing the family.
    hard_share: Share = 0.55
    #: A family with fewer of the latest strategies is never saturated, however young the lab.
    min_family_size: Count = 3
    #: How many days back attempts and survivors are counted.
    window_days: Days = 90
    #: This many attempts with no survivor make a family a dead region.
    dead_after_attempts: Count = 8

    def __post_init__(self) -> None:
        if self.soft_share > self.hard_share:
            raise ValueError("soft_share must not be above hard_share")
