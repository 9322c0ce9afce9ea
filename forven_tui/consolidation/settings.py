"""The `[consolidation]` section: what a standalone lab tidies away, and when."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ConsolidationSettings:
    #: A skill below this confidence is archived, once it has `archive_min_samples`.
    archive_below_confidence: float = 0.3
    #: A skill with fewer samples is never archived for low confidence.
    archive_min_samples: int = 20
    #: A hypothesis is pruned when its last support is more than this many days old.
    prune_after_days: int = 90
    #: A score that has drifted with age is rewritten when it has moved at least this far.
    reage_min_change: float = 0.01
    #: Whether long-running processes consolidate by themselves once a week.
    weekly: bool = True
    #: The day of the weekly consolidation: 1 is Monday, 7 is Sunday.
    weekday: int = 7
    #: Its hour, in UTC.
    hour: int = 19

    def __post_init__(self) -> None:
        for name in ("archive_below_confidence", "reage_min_change"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1")
        if self.archive_min_samples < 0:
            raise ValueError("archive_min_samples must be 0 or more")
        if not 1 <= self.prune_after_days <= 36500:
            raise ValueError("prune_after_days must be from 1 to 36500")
        if not 1 <= self.weekday <= 7:
            raise ValueError("weekday must be from 1 (Monday) to 7 (Sunday)")
        if not 0 <= self.hour <= 23:
            raise ValueError("hour must be from 0 to 23")
