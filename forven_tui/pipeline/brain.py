"""The brain's status and decisions, and starting its cycles. Forven's own is in `forven.brain`."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.approvals.service import Approvals
from forven_tui.core.errors import NotFoundError, UnavailableError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import AUTONOMY_IS_A_SETTING, Action, Actor, Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.decisions.records import BrainDecision, CycleReport
from forven_tui.decisions.store import DecisionStore
from forven_tui.pipeline import counter_store
from forven_tui.pipeline.records import BrainStatus
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.risk.store import risk_state
from forven_tui.strategies.store import StrategyStore
from forven_tui.tasks.service import Tasks

if TYPE_CHECKING:
    from forven_tui.pipeline.cycle import Scheduler
    from forven_tui.pipeline.pipeline import Pipeline


class Brain:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        rules: BrainSettings,
        approvals: Approvals,
        tasks: Tasks,
        pipeline: Callable[[], Pipeline],
    ) -> None:
        """Only a cycle needs the rest of the pipeline, which is slow to load."""
        self._store = store
        self._permissions = permissions
        self._rules = rules
        self._approvals = approvals
        self._tasks = tasks
        self._pipeline = pipeline
        self._decisions = DecisionStore(store)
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
        return BrainStatus(
            autonomy=self.autonomy(),
            auto_approve_promotions=self._rules.auto_approve_promotions,
            cache=counter_store.cache_record(self._store.source),
            risk=risk_state(self._store),
            stages=StrategyStore(self._store).count_by_stage(),
            tasks=self._tasks.counts(),
            pending_approvals=self._approvals.pending_count(),
            spend=self._tasks.spend(),
            last_cycle_at=counter_store.last_cycle_at(self._store.source),
        )

    def autonomy(self) -> str:
        return self._rules.autonomy

    def set_autonomy(self, mode: str, actor: Actor, seen: str | None = None) -> None:
        raise UnavailableError(AUTONOMY_IS_A_SETTING)

    def run(self, progress: Callable[[Progress], None] | None = None, actor: Actor = Actor.USER) -> CycleReport:
        """One cycle, which takes every strategy as far as it can go. Only an operator's ends one without waiting."""
        if not self._rules.is_automatic:
            self._permissions.require_operator(actor, "run a cycle in manual autonomy")
        self._permissions.require(Action.CHANGE)
        with self._cycling:
            return self._scheduler.run_whole(progress, patient=not actor.is_operator)

    def tick(self, *, wait: bool = False) -> None:
        """It leaves the work to a cycle that is running, unless told to `wait` for that and then look again."""
        if self._permissions.allows(Action.CHANGE) and self._cycling.acquire(blocking=wait):
            try:
                self._scheduler.catch_up()
            finally:
                self._cycling.release()

    @cached_property
    def _scheduler(self) -> Scheduler:
        """Built under the lock, so only once."""
        from forven_tui.pipeline.cycle import Scheduler

        return Scheduler(self._pipeline())
