"""Runs the brain's cycles: over every strategy when asked, and on each tick over those whose counters have changed.

In a Forven home, it only reads the record of Forven's own brain.
"""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from forven_tui.core.errors import NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.status import Progress
from forven_tui.decisions.records import BrainDecision, CycleReport
from forven_tui.decisions.store import DecisionStore
from forven_tui.pipeline import store
from forven_tui.pipeline.assessments import reassess
from forven_tui.pipeline.cycle import Cycle
from forven_tui.pipeline.moves import pay_owed_outcomes
from forven_tui.pipeline.pipeline import Pipeline
from forven_tui.pipeline.records import BrainStatus, Counters
from forven_tui.risk.store import kill_switch_active, risk_state
from forven_tui.strategies.store import StrategyStore

#: No commit announces a saved file, so files are looked at on a timer: more seldom when there are many.
_FILE_CHECK_SECONDS = 5
_FILES_PER_SECOND = 200


class Brain:
    def __init__(self, pipeline: Pipeline, permissions: Permissions) -> None:
        self._pipeline = pipeline
        self._permissions = permissions
        self._store = pipeline.store
        self._db = pipeline.store.own
        self._rules = pipeline.rules
        self._decisions = DecisionStore(pipeline.store)
        self._cycling = threading.Lock()
        self._settings_digest = hashlib.sha256(repr((pipeline.gates, pipeline.rules)).encode()).hexdigest()[:16]
        self._seen: Counters | None = None
        self._modules = ""
        self._next_file_check: datetime | None = None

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
            autonomy=self._rules.autonomy,
            auto_approve_promotions=self._rules.auto_approve_promotions,
            cache=store.cache_record(self._store.source),
            risk=risk_state(self._store),
            stages=StrategyStore(self._store).count_by_stage(),
            tasks=self._pipeline.tasks.counts(),
            pending_approvals=self._pipeline.approvals.pending_count(),
            spent_today_usd=self._pipeline.tasks.spent_today(),
            daily_cap_usd=self._pipeline.tasks.daily_cap_usd or None,
            last_cycle_at=store.last_cycle_at(self._store.source),
        )

    def run(self, progress: Callable[[Progress], None] | None = None, actor: Actor = Actor.USER) -> CycleReport:
        """One cycle, which takes every strategy as far as it can go. Only an operator's ends one without waiting."""
        if not self._rules.is_automatic:
            self._permissions.require_operator(actor, "run a cycle in manual autonomy")
        self._permissions.require(Action.CHANGE)
        with self._cycling:
            self._pipeline.approvals.expire_overdue()
            self._check_modules()
            now = self._counters()
            ids = StrategyStore(self._store).active_ids()
            cycle = Cycle(self._pipeline, patient=not actor.is_operator)
            cycle_id, _ = cycle.name()
            cycle.run(ids, progress)
            self._keep(now, [moment.timestamp() for moment in cycle.muted_until])
            halted = kill_switch_active(self._db)
            return CycleReport(cycle_id=cycle_id, examined=len(ids), decisions=tuple(cycle.decisions), halted=halted)

    def tick(self) -> None:
        if self._permissions.allows(Action.CHANGE) and self._cycling.acquire(blocking=False):
            try:
                self._catch_up()
            finally:
                self._cycling.release()

    def _catch_up(self) -> None:
        """Look at the strategies whose facts have changed. In manual mode that only refreshes what lists show."""
        moment = self._store.clock()
        if self._next_file_check is None or moment >= self._next_file_check:
            self._check_modules()
            if self._rules.is_automatic:
                pay_owed_outcomes(self._store)
        now = self._counters()
        seen = self._seen = self._seen or store.counters_acted_on(self._db)
        waking = bool(seen and seen.wake_at and seen.wake_at <= moment.timestamp())
        if seen and seen._replace(wake_at=None) == now and not (waking or (now.ends_due and self._rules.is_automatic)):
            return
        if seen is None:
            ids = StrategyStore(self._store).active_ids()
        else:
            ids = store.affected_strategies(self._db, seen, now, waking=waking)
        wake_at = [seen.wake_at] if seen and seen.wake_at and not waking else []
        if not self._rules.is_automatic:
            reassess(self._pipeline, ids)
        elif ids or seen is None or seen._replace(runs=now.runs, trades=now.trades, wake_at=None) != now:
            cycle = Cycle(self._pipeline, patient=True)
            cycle.run(ids)
            wake_at += [each.timestamp() for each in cycle.muted_until]
        self._keep(now, wake_at, for_others=bool(ids))

    def _counters(self) -> Counters:
        rules = f"{self._settings_digest}/{kill_switch_active(self._db):d}"
        quiet_since = self._store.clock() - self._rules.wait_before_ending
        return store.current_counters(self._db, rules, self._modules, quiet_since)

    def _check_modules(self) -> None:
        modules = store.gated_modules(self._db)
        self._modules = self._pipeline.inputs.modules.signature(modules)
        pause = max(_FILE_CHECK_SECONDS, len(modules) / _FILES_PER_SECOND)
        self._next_file_check = self._store.clock() + timedelta(seconds=pause)

    def _keep(self, found: Counters, wake_at: list[float], *, for_others: bool = True) -> None:
        """The counters are those from before the cycle, so whatever arrived during it is still news."""
        self._seen = found._replace(wake_at=min(wake_at, default=None))
        if for_others:
            with self._store.write() as tx:
                store.save_counters_acted_on(tx, self._seen)


class ForvenBrain(Brain):
    def status(self) -> BrainStatus:
        database = self._store.source
        return replace(
            super().status(),
            autonomy=store.forven_autonomy(database),
            auto_approve_promotions=store.forven_approves_promotions(database),
            daily_cap_usd=None,
            last_cycle_at=self._decisions.latest_time(),
        )
