"""Holding back a strategy's end while its evidence may still be arriving."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from forven_tui.core.stages import ENDS_AFTER
from forven_tui.core.times import day_text
from forven_tui.pipeline.pending_ends import PendingEnd, pending_ends, save_pending_end
from forven_tui.pipeline.policy import Case, End, Plan, as_it_stands, plan_for
from forven_tui.strategies.writer import save_assessment

if TYPE_CHECKING:
    from forven_tui.core.store import Transaction
    from forven_tui.lab.lab import Lab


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


def plans_for(lab: Lab, cases: list[Case], *, patient: bool, acting: bool = True) -> Iterable[Planned]:
    """A `patient` plan ends a strategy only once its evidence has stayed the same for the whole wait.

    One that is not `acting` has no steps, and says what holds the strategy where it is.
    """
    rules, now = lab.settings.brain, lab.clock()
    stored = pending_ends(lab.store.own, (case.strategy.id for case in cases))
    for case in cases:
        plan = plan_for(case, lab.settings.gates, rules)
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
            plan = as_it_stands(case, lab.settings.gates, rules)
        yield Planned(case, plan, pending, pending != before)


def _digest(case: Case) -> str:
    runs = sorted((run.run_id, run.role.value, run.revision) for run in case.evidence.runs)
    marks = (runs, case.evidence.module.digest, case.strategy.family)
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]
