"""What a strategy's fate does to the skills that it cites."""

from typing import NamedTuple

from forven_tui.domain.outcomes import POSITIVE
from forven_tui.domain.pipeline.stages import Stage
from forven_tui.domain.pipeline.strategies import Strategy
from forven_tui.domain.settings.brain import BrainSettings

_LONGEST_NOTE = 200


class Closure(NamedTuple):
    skill_name: str
    strategy_id: str
    outcome: str
    delta: float
    triggered_by: str
    notes: str


def closures(strategy: Strategy, to: Stage, outcome: str, reason: str, rules: BrainSettings) -> list[Closure]:
    delta = rules.positive_outcome if outcome == POSITIVE else rules.negative_outcome
    trigger = f"transition_stage:{to}"
    return [
        Closure(skill, strategy.id, outcome, delta, trigger, reason[:_LONGEST_NOTE]) for skill in strategy.cited_skills
    ]
