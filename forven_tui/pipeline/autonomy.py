"""Runs a cycle over the strategies whose facts have changed, at almost no cost while none has."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Protocol

from forven_tui.approvals.service import Approvals
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.decisions.records import CycleReport
from forven_tui.gates.settings import GatesSettings
from forven_tui.pipeline import brain_store
from forven_tui.pipeline.assessments import Assessments
from forven_tui.pipeline.modules import ModuleChecks
from forven_tui.pipeline.moves import pay_owed_outcomes
from forven_tui.pipeline.records import Facts
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.risk.store import kill_switch_active
from forven_tui.strategies.store import StrategyStore

if TYPE_CHECKING:
    from forven_tui.pipeline.cycle import Cycle

#: No commit announces a saved file, so files are looked at on a timer: more seldom when there are many.
_FILE_CHECK_SECONDS = 5
_FILES_PER_SECOND = 200


class NewCycle(Protocol):
    def __call__(self, *, patient: bool) -> Cycle: ...


class Autonomy:
    def __init__(
        self,
        store: Store,
        gates: GatesSettings,
        rules: BrainSettings,
        *,
        approvals: Approvals,
        assessments: Assessments,
        module_checks: ModuleChecks,
        new_cycle: NewCycle,
    ) -> None:
        self._store = store
        self._rules = rules
        self._approvals = approvals
        self._assessments = assessments
        self._module_checks = module_checks
        self._new_cycle = new_cycle
        self._db = store.own
        self._automatic = rules.is_automatic
        self._settings = hashlib.sha256(repr((gates, rules)).encode()).hexdigest()[:16]
        self._seen: Facts | None = None
        self._modules = ""
        self._next_file_check: datetime | None = None

    def run_whole(self, progress: Callable[[Progress], None] | None, *, patient: bool) -> CycleReport:
        self._approvals.expire_overdue()
        self._check_modules()
        now = self._facts()
        ids = StrategyStore(self._store).active_ids()
        cycle = self._new_cycle(patient=patient)
        cycle_id, _ = cycle.name()
        cycle.run(ids, progress)
        self._keep(now, [moment.timestamp() for moment in cycle.muted_until])
        halted = kill_switch_active(self._db)
        return CycleReport(cycle_id=cycle_id, examined=len(ids), decisions=tuple(cycle.decisions), halted=halted)

    def catch_up(self) -> None:
        """Look at the strategies whose facts have changed. In manual mode that only refreshes what lists show."""
        moment = self._store.clock()
        if self._next_file_check is None or moment >= self._next_file_check:
            self._check_modules()
            if self._automatic:
                pay_owed_outcomes(self._store)
        now = self._facts()
        seen = self._seen = self._seen or brain_store.facts_acted_on(self._db)
        waking = bool(seen and seen.wake_at and seen.wake_at <= moment.timestamp())
        if seen and seen._replace(wake_at=None) == now and not (waking or (now.ends_due and self._automatic)):
            return
        if seen is None:
            ids = StrategyStore(self._store).active_ids()
        else:
            ids = brain_store.affected_strategies(self._db, seen, now, waking=waking)
        wake_at = [seen.wake_at] if seen and seen.wake_at and not waking else []
        if not self._automatic:
            self._assessments.reassess(ids)
        elif ids or seen is None or seen._replace(runs=now.runs, trades=now.trades, wake_at=None) != now:
            cycle = self._new_cycle(patient=True)
            cycle.run(ids)
            wake_at += [each.timestamp() for each in cycle.muted_until]
        self._keep(now, wake_at, for_others=bool(ids))

    def _facts(self) -> Facts:
        rules = f"{self._settings}/{kill_switch_active(self._db):d}"
        quiet_since = self._store.clock() - self._rules.wait_before_ending
        return brain_store.current_facts(self._db, rules, self._modules, quiet_since)

    def _check_modules(self) -> None:
        modules = brain_store.gated_modules(self._db)
        self._modules = self._module_checks.signature(modules)
        pause = max(_FILE_CHECK_SECONDS, len(modules) / _FILES_PER_SECOND)
        self._next_file_check = self._store.clock() + timedelta(seconds=pause)

    def _keep(self, found: Facts, wake_at: list[float], *, for_others: bool = True) -> None:
        """The facts are those from before the cycle, so whatever arrived during it is still news."""
        self._seen = found._replace(wake_at=min(wake_at, default=None))
        if for_others:
            with self._store.write() as tx:
                brain_store.save_facts_acted_on(tx, self._seen)
