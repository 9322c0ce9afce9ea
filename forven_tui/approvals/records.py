"""Subjects of approvals that only Forven has."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Idea:
    """A trading idea, which Forven also calls a crucible. Its table, `hypotheses`, is unrelated to our hypotheses."""

    id: str
    display_id: str
    title: str
    market_thesis: str
    mechanism: str
    #: Its assets, then its timeframes.
    markets: tuple[str, ...]
    status: str
    manager_state: str
    protection_status: str
    operator_notes: str
    #: The newest of the strategies built on it.
    strategies: tuple[str, ...]

    @property
    def is_archived(self) -> bool:
        return "archived" in (self.manager_state, self.status)

    @property
    def standing(self) -> str:
        return " and ".join(filter(None, (self.manager_state, self.protection_status))) or "in no stated state"


@dataclass(frozen=True, slots=True)
class Routine:
    """A prompt that Forven's brain runs on a schedule. No two share a name."""

    name: str
    created_at: datetime | None
