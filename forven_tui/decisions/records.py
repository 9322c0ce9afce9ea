"""The brain's decisions: what it decided and why, and how a cycle went."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from forven_tui.core.values import fields_of


class Move(StrEnum):
    """The kinds of thing that the brain decides."""

    PROMOTE = "promote"
    REJECT = "reject"
    ARCHIVE = "archive"
    ASSIGN_TASK = "assign_task"
    CLOSE_TASK = "close_task"
    REQUEST_PROMOTION = "request_promotion"
    REQUEST_DETHRONE = "request_dethrone"
    REQUEST_TASK_APPROVAL = "request_task_approval"
    PROPOSE_SKILL_UPDATE = "propose_skill_update"
    TRIP_KILL_SWITCH = "trip_kill_switch"
    RESET_KILL_SWITCH = "reset_kill_switch"


SUCCESS = "success"
FAILURE = "failure"

_COUNTED_AS = {
    Move.PROMOTE: ("promotion", "promotions"),
    Move.REJECT: ("rejected", "rejected"),
    Move.ARCHIVE: ("archived", "archived"),
    Move.ASSIGN_TASK: ("task assigned", "tasks assigned"),
    Move.CLOSE_TASK: ("task closed", "tasks closed"),
    Move.REQUEST_PROMOTION: ("promotion to approve", "promotions to approve"),
    Move.REQUEST_DETHRONE: ("dethroning to approve", "dethronings to approve"),
    Move.REQUEST_TASK_APPROVAL: ("task to approve", "tasks to approve"),
    Move.PROPOSE_SKILL_UPDATE: ("skill proposal", "skill proposals"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class BrainDecision:
    id: int
    cycle_id: str
    #: What the brain saw.
    situation: str
    #: A `Move`, or in a Forven home the first action or tool that Forven recorded.
    action: str
    #: What it did, in a sentence.
    summary: str
    reasons: tuple[str, ...] = ()
    strategy_id: str | None = None
    approval_id: int | None = None
    #: `SUCCESS`, `FAILURE`, or None while unknown. The first one sticks.
    outcome: str | None = None
    outcome_at: datetime | None = None
    prompt_hash: str | None = None
    created_at: datetime | None = None
    #: The two JSON columns as stored, which in a Forven home may be cut short.
    decision_json: str = ""
    action_taken: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class CycleReport:
    cycle_id: str
    examined: int
    decisions: tuple[BrainDecision, ...] = ()
    #: Promotions were held back because the kill switch is tripped.
    halted: bool = False

    @property
    def summary(self) -> str:
        counts = Counter(decision.action for decision in self.decisions)
        done = [f"{counts[move]} {words[counts[move] != 1]}" for move, words in _COUNTED_AS.items() if counts[move]]
        looked = f"Looked at {self.examined} {'strategy' if self.examined == 1 else 'strategies'}"
        halted = " The kill switch holds back every promotion." if self.halted else ""
        return f"{looked}: {', '.join(done) or 'nothing to change'}.{halted}"

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "summary")
