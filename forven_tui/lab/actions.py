"""The writes that both modes take, and the standalone lab's way of making them. Forven's is in `forven.actions`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval, Decision, DecisionResult
    from forven_tui.consolidation.rules import ConsolidationPlan
    from forven_tui.consolidation.service import Consolidation
    from forven_tui.core.permissions import Action, Actor
    from forven_tui.core.status import ApiState
    from forven_tui.hypotheses.rules import Hypothesis
    from forven_tui.learning.service import Learning
    from forven_tui.memory.rules import MemoryNote, Mutation
    from forven_tui.memory.service import Memory
    from forven_tui.pipeline.deciding import Decider


class Actions(Protocol):
    """Each write takes the record as the operator saw it, and raises `ConflictError` if that has changed."""

    @property
    def last_api_state(self) -> ApiState | None:
        """What the last request found; None where there is no API. No I/O."""

    def api_state(self) -> ApiState | None:
        """Ask now."""

    def why_not(self, action: Action) -> str | None:
        """The reason that an action is unavailable, as far as is known. No I/O."""

    def save_memory(self, body: str, seen: MemoryNote, actor: Actor, mutation: Mutation) -> None: ...

    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        """Return the skill's name."""

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None: ...

    def consolidate(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        """Return what was really done."""

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult: ...


@dataclass(frozen=True)
class LocalActions:
    """Hands each write to the service that carries it out, which is built only then."""

    memory: Callable[[], Memory]
    learning: Callable[[], Learning]
    consolidation: Callable[[], Consolidation]
    decider: Callable[[], Decider]

    last_api_state = None

    def api_state(self) -> None:
        return None

    def why_not(self, action: Action) -> None:
        return None

    def save_memory(self, body: str, seen: MemoryNote, actor: Actor, mutation: Mutation) -> None:
        self.memory().write_here(body, seen, actor, mutation)

    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        return self.learning().promote(seen, actor)

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None:
        self.learning().dismiss(seen)

    def consolidate(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        return self.consolidation().apply_here(seen, actor)

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        return self.decider().decide(seen, decision, actor)
