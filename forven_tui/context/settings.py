"""The `[context]` section: what agents are given to read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContextSettings:
    """The agents' context."""

    #: How many skills it holds. Attached, it is always Forven's five.
    skills: int = 5
    #: How many lessons it holds, the most confident first.
    lessons: int = 5
    #: Leave out skills that are not proven. A skill that no agent reads is never cited, and so
    #: can never become proven.
    proven_only: bool = False

    def __post_init__(self) -> None:
        for name in ("skills", "lessons"):
            if not 0 <= getattr(self, name) <= 1000:
                raise ValueError(f"{name} must be from 0 to 1000")
