"""Outcomes: what happened to strategies, as changes to the skills they cited."""

from datetime import datetime
from typing import NamedTuple

POSITIVE = "positive"
NEGATIVE = "negative"
NEUTRAL = "neutral"


class Outcome(NamedTuple):
    id: int
    skill_name: str
    strategy_id: str
    outcome: str
    confidence_delta: float
    confidence_before: float
    confidence_after: float
    triggered_by: str
    notes: str
    evidence_task_id: str | None
    created_at: datetime | None

    @property
    def story(self) -> str:
        """`S00014 went live`."""
        stage = self.triggered_by.removeprefix("transition_stage:")
        if stage == self.triggered_by:
            return f"{self.strategy_id}: {stage.replace('_', ' ')}"
        told = {"live_graduated": "went live", "archived": "was archived", "rejected": "was rejected"}
        return f"{self.strategy_id} {told.get(stage, 'moved to ' + stage)}"


class OutcomeSum(NamedTuple):
    """Some of a skill's outcomes, added up."""

    events: int
    change: float
    #: The confidence before the first of them.
    start: float | None


class Decline(NamedTuple):
    """A skill whose recent outcomes add up to a loss."""

    skill_name: str
    total_delta: float
    event_count: int
    last_event_at: datetime | None
    confidence: float | None
    version: int | None
