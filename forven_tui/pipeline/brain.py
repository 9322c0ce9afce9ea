"""The brain: deterministic routing and policy. In a Forven home, only the record of Forven's own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.errors import NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.times import parse_time
from forven_tui.decisions.records import BrainDecision, CycleReport
from forven_tui.decisions.store import DecisionStore
from forven_tui.pipeline import state
from forven_tui.pipeline.state import BrainStatus

if TYPE_CHECKING:
    from forven_tui.core.status import Progress
    from forven_tui.lab.lab import Lab
    from forven_tui.pipeline.autonomy import Autonomy


class Brain:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._decisions = DecisionStore(lab.store)
        self._cycling = threading.Lock()

    @property
    def decisions(self) -> Listing[BrainDecision]:
        """Newest first."""
        return self._decisions.listing

    def decision(self, decision_id: int) -> BrainDecision:
        if (found := self._decisions.get(decision_id)) is None:
            raise NotFoundError(f"There is no decision {decision_id}. See forven-tui brain decisions.")
        return found

    def status(self) -> BrainStatus:
        lab, rules, database = self._lab, self._lab.settings.brain, self._lab.store.source
        theirs = lab.attached
        return BrainStatus(
            autonomy=state.forven_autonomy(database) if theirs else rules.autonomy,
            auto_approve_promotions=(
                state.forven_approves_promotions(database) if theirs else rules.auto_approve_promotions
            ),
            cache=state.cache_record(database),
            risk=lab.risk.state(),
            stages=lab.strategies.counts(),
            tasks=lab.tasks.counts(),
            pending_approvals=lab.approvals.pending_count(),
            spent_today_usd=lab.tasks.spent_today(),
            daily_cap_usd=None if theirs else rules.agent_daily_cost_cap_usd or None,
            last_cycle_at=parse_time(self._decisions.latest_time()) if theirs else state.last_cycle_at(database),
        )

    def run(self, progress: Callable[[Progress], None] | None = None, actor: Actor = Actor.USER) -> CycleReport:
        """One cycle, which takes every strategy as far as it can go. Only an operator's ends one without waiting."""
        if not self._lab.settings.brain.is_automatic:
            self._lab.require_operator(actor, "run a cycle in manual autonomy")
        self._lab.require(Action.CHANGE)
        with self._cycling:
            return self._autonomy.run_whole(progress, patient=not actor.is_operator)

    def tick(self) -> None:
        if not self._lab.attached and self._cycling.acquire(blocking=False):
            try:
                self._autonomy.catch_up()
            finally:
                self._cycling.release()

    @cached_property
    def _autonomy(self) -> Autonomy:
        from forven_tui.pipeline.autonomy import Autonomy

        return Autonomy(self._lab)
