"""The `[context]` section: what agents are given to read."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Section


class ContextSettings(Section, frozen=True):
    """The agents' context."""

    #: How many skills it holds. Attached, it is always Forven's five.
    skills: Annotated[int, Meta(ge=0, le=1000)] = 5
    #: How many lessons it holds, the most confident first. Attached, it holds none.
    lessons: Annotated[int, Meta(ge=0, le=1000)] = 5
    #: Leave out skills that are not proven. A skill that no agent reads is never cited, and so
    #: can never become proven.
    proven_only: bool = False
