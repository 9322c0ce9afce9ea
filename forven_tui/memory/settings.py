"""The `[memory]` section: the brain's note and its lessons."""

from forven_tui.core.settings import Count, Fraction, Section


class MemorySettings(Section, frozen=True):
    """The brain's memory and lessons."""

    #: The most characters that the note may have. Attached, Forven's own cap of 2000 applies.
    cap: Count = 2000
    #: When a post-mortem confirms a lesson, its confidence closes this share of the gap to 1.
    lesson_step: Fraction = 0.2
