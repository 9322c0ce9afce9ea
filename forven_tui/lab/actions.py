"""The writes that both modes take. One implementation is chosen when the lab opens."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval, Decision, DecisionResult
    from forven_tui.consolidation.rules import ConsolidationPlan
    from forven_tui.core.api_state import ApiState
    from forven_tui.core.permissions import Action, Actor
    from forven_tui.hypotheses.rules import Hypothesis
    from forven_tui.memory.rules import MemoryNote, Mutation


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

    def set_paused(self, paused: bool, actor: Actor) -> None: ...

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult: ...
