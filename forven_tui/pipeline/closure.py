"""What a strategy's fate does to the skills that it cites."""

from __future__ import annotations

from typing import NamedTuple

from forven_tui.core.stages import Stage
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.skills.rules import NEGATIVE, NEUTRAL, POSITIVE, TAKEN_BACK, Outcome
from forven_tui.strategies.records import Strategy

_LONGEST_NOTE = 200


class Closure(NamedTuple):
    skill_name: str
    strategy_id: str
    outcome: str
    delta: float
    triggered_by: str
    notes: str

    @property
    def is_refund(self) -> bool:
        return self.triggered_by.startswith(TAKEN_BACK)


def closures(strategy: Strategy, to: Stage, outcome: str, reason: str, rules: BrainSettings) -> list[Closure]:
    delta = rules.positive_outcome if outcome == POSITIVE else rules.negative_outcome
    trigger = f"transition_stage:{to}"
    return [
        Closure(skill, strategy.id, outcome, delta, trigger, reason[:_LONGEST_NOTE]) for skill in strategy.cited_skills
    ]


def refund(penalty: Outcome, failure: str) -> Closure:
    """What the skill lost, which near 0 is less than the rule's figure."""
    trigger = TAKEN_BACK + "".join(penalty.triggered_by.partition("#")[1:])
    notes = f"No longer holds: {failure}"[:_LONGEST_NOTE]
    return Closure(penalty.skill_name, penalty.strategy_id, NEUTRAL, -penalty.confidence_delta, trigger, notes)


def outcome_of_move(old: Stage, new: Stage, *, forced: bool, untestable: bool) -> str | None:
    """The outcome that cited skills get from a move, or None if the move does not count."""
    if forced or untestable:
        return None
    if new is Stage.LIVE:
        return POSITIVE
    if not new.is_active and old in (Stage.GAUNTLET, Stage.PAPER, Stage.LIVE):
        return NEGATIVE
    return None
