"""Writes in a standalone lab, which our own engine carries out."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval, Decision, DecisionResult
    from forven_tui.consolidation.rules import ConsolidationPlan
    from forven_tui.core.permissions import Action, Actor
    from forven_tui.hypotheses.rules import Hypothesis
    from forven_tui.lab.lab import Lab
    from forven_tui.memory.rules import MemoryNote, Mutation


class LocalActions:
    last_api_state = None

    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def api_state(self) -> None:
        return None

    def why_not(self, action: Action) -> None:
        return None

    def save_memory(self, body: str, seen: MemoryNote, actor: Actor, mutation: Mutation) -> None:
        self._lab.memory.write_here(body, seen, actor, mutation)

    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        return self._lab.learning.promote(seen, actor)

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None:
        self._lab.learning.dismiss(seen)

    def consolidate(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        return self._lab._consolidator.apply(seen, actor)

    def set_paused(self, paused: bool, actor: Actor) -> None:
        self._lab.risk.switch.set_paused(paused, actor)

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        return self._lab.approvals.decide_here(seen, decision, actor)
