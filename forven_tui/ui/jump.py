"""Where a link, the open key or the back key leads."""

from __future__ import annotations

from dataclasses import dataclass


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
