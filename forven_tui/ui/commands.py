"""What a key, a hint or a menu entry does. One list of these feeds all three, and the help."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    #: A name from `domain.keymap.KEYS`, or "" for a command that is only in the menu.
    key: str
    #: Lower case and short, as it reads in the hints: "send back".
    label: str
    run: Callable[[], object]
    #: Why it cannot be done now. The key then says so instead of doing nothing.
    why_not: str | None = None
    #: Whether it is among the hints at the foot of the screen.
    hinted: bool = True


@dataclass(frozen=True)
class Jump:
    """A place to go: a pane, and optionally one of its views, a filter, a row and a section."""

    pane: str
    key: object = None
    filter: str | None = None
    view: str | None = None
    section: str | None = None
    #: How it is offered when there is a choice: "runs against".
    label: str = ""
