"""Outcomes: what happened to strategies, as changes to the skills they cited."""

from datetime import datetime
from typing import NamedTuple

POSITIVE = "positive"
NEGATIVE = "negative"
NEUTRAL = "neutral"
#: The trigger of an outcome that gives a penalty back.
TAKEN_BACK = "death_taken_back"


def numbered(trigger: str, number: int) -> str:
    """A trigger counts once, so a death after one that was taken back needs a name of its own."""
    return trigger if number == 1 else f"{trigger}#{number}"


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
    #: A penalty that no longer counts.
    taken_back: bool = False

    @property
    def story(self) -> str:
        """`S00014 went live`."""
        trigger = self.triggered_by.partition("#")[0]
        if trigger == TAKEN_BACK:
            return f"{self.strategy_id} was revived: the evidence against it was withdrawn"
        stage = trigger.removeprefix("transition_stage:")
        if stage == trigger:
            return f"{self.strategy_id}: {stage.replace('_', ' ')}"
        told = {"live_graduated": "went live", "archived": "was archived", "rejected": "was rejected"}
        return f"{self.strategy_id} {told.get(stage, 'moved to ' + stage)}" + " (taken back)" * self.taken_back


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
