"""The `[memory]` section: the brain's note and its lessons."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MemorySettings:
    """The brain's memory and lessons."""

    #: The most characters that the note may have. Attached, Forven's own cap of 2000 applies.
    cap: int = 2000
    #: When a post-mortem confirms a lesson, its confidence closes this share of the gap to 1.
    lesson_step: float = 0.2

    def __post_init__(self) -> None:
        if self.cap < 1:
            raise ValueError("cap must be 1 or more")
        if not 0 <= self.lesson_step <= 1:
            raise ValueError("lesson_step must be from 0 to 1")
