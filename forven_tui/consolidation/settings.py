"""The `[consolidation]` section: what a standalone lab tidies away, and when."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Days, Fraction, Section, Whole


class ConsolidationSettings(Section, frozen=True):
    #: A skill below this confidence is archived, once it has `archive_min_samples`.
    archive_below_confidence: Fraction = 0.3
    #: A skill with fewer samples is never archived for low confidence.
    archive_min_samples: Whole = 20
    #: A hypothesis is pruned when its last support is more than this many days old.
    prune_after_days: Days = 90
    #: A score that has drifted with age is rewritten when it has moved at least this far.
    reage_min_change: Fraction = 0.01
    #: Whether long-running processes consolidate by themselves once a week.
    weekly: bool = True
    #: The day of the weekly consolidation: 1 is Monday, 7 is Sunday.
    weekday: Annotated[int, Meta(ge=1, le=7)] = 7
    #: The hour of the weekly consolidation, in UTC.
    hour: Annotated[int, Meta(ge=0, le=23)] = 19
