"""Plans for strategies, and stores the figures and the blocker that lists show.

A plan holds back a strategy's end while its evidence may still be arriving.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from forven_tui.core.errors import StoreError
from forven_tui.core.stages import ENDS_AFTER
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import day_text
from forven_tui.gates.settings import GatesSettings
from forven_tui.pipeline.gate_inputs import GateInputs
from forven_tui.pipeline.policy import Case, End, Plan, as_it_stands, plan_for
from forven_tui.pipeline.records import PendingEnd
from forven_tui.pipeline.revivals import Revivals
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.pipeline.store import pending_ends, save_pending_end
from forven_tui.strategies.store import StrategyStore, save_assessment

_BATCH = 200


class Planned(NamedTuple):
    case: Case
    plan: Plan
    #: The wait to store with the plan, and whether another is stored now.
    pending: PendingEnd | None
    wait_changed: bool

    @property
    def is_news(self) -> bool:
        return self.wait_changed or self.plan.changes(self.case.strategy)

    def save(self, tx: Transaction) -> None:
        """What lists show, and the wait."""
        save_assessment(tx, self.case.strategy.id, self.plan.figures, self.plan.blocking_gate, self.plan.blocker)
        if self.wait_changed:
            save_pending_end(tx, self.case.strategy.id, self.pending)


@dataclass(frozen=True)
class Assessments:
    _store: Store
    _gates: GatesSettings
    _rules: BrainSettings
    _inputs: GateInputs
    _revivals: Revivals

    def reassess_when_free(self, ids: Sequence[str]) -> None:
        """New evidence can be slow to judge, so inside a write this waits until that has committed."""

        def follow_up() -> None:
            # The change itself is stored, and must not look as if it failed. The next cycle catches up.
            with suppress(StoreError):
                self.reassess(ids)

        if self._store.writing:
            with self._store.write() as tx:
                tx.after_commit(follow_up)
        else:
            follow_up()

    def reassess(self, ids: Sequence[str]) -> None:
        for start in range(0, len(ids), _BATCH):
            self._revivals.take_back_deaths(ids[start : start + _BATCH])
            version = self._store.own.data_version
            if (stale := self._stale(ids[start : start + _BATCH])) or self._inputs.has_unsaved:
                with self._store.write() as tx:
                    if tx.db.data_version != version:
                        stale = self._stale([each.case.strategy.id for each in stale])
                    self._inputs.save(tx)
                    for each in stale:
                        each.save(tx)

    def plans_for(self, cases: list[Case], *, patient: bool, acting: bool = True) -> Iterable[Planned]:
        """A `patient` plan ends a strategy only once its evidence has stayed the same for the whole wait.

        One that is not `acting` has no steps, and says what holds the strategy where it is.
        """
        rules, now = self._rules, self._store.clock()
        stored = pending_ends(self._store.own, (case.strategy.id for case in cases))
        for case in cases:
            plan = plan_for(case, self._gates, rules)
            before, pending = stored.get(case.strategy.id), None
            if patient and plan.steps and isinstance(plan.steps[-1], End):
                digest = _digest(case)
                pending = before if before and before.evidence == digest else PendingEnd(digest, now)
                due = pending.since + rules.wait_before_ending
                if now >= due and acting:
                    pending = None
                else:
                    blocker = f"{plan.blocker}{ENDS_AFTER}{due:%H:%M} UTC on {day_text(due, now)}"
                    plan = replace(plan, steps=plan.steps[:-1], blocker=blocker)
            if plan.steps and not acting:
                plan = as_it_stands(case, self._gates, rules)
            yield Planned(case, plan, pending, pending != before)

    def _stale(self, ids: Iterable[str]) -> list[Planned]:
        active = [strategy for strategy in StrategyStore(self._store).many(ids) if strategy.stage.is_active]
        cases = self._inputs.gather(active)
        plans = self.plans_for(cases, patient=self._rules.is_automatic, acting=False)
        return [each for each in plans if each.is_news]


def _digest(case: Case) -> str:
    runs = sorted((run.run_id, run.role.value, run.revision) for run in case.evidence.runs)
    marks = (runs, case.evidence.module.digest, case.strategy.family)
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]
