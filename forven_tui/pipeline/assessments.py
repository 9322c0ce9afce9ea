"""Plans for strategies, and stores the figures and the blocker that lists show.

A plan holds back a strategy's end while its evidence may still be arriving.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from forven_tui.core.errors import StoreError
from forven_tui.core.stages import ENDS_AFTER
from forven_tui.core.store import Transaction
from forven_tui.core.times import day_text
from forven_tui.pipeline.moves import take_back_deaths
from forven_tui.pipeline.pipeline import Pipeline
from forven_tui.pipeline.records import PendingEnd
from forven_tui.pipeline.rules import End, Plan, StrategyFacts, as_it_stands, plan_for
from forven_tui.pipeline.store import pending_ends, save_pending_end
from forven_tui.strategies.store import StrategyStore, save_assessment

_BATCH = 200


class Planned(NamedTuple):
    facts: StrategyFacts
    plan: Plan
    #: The wait to store with the plan, and whether another is stored now.
    pending: PendingEnd | None
    wait_changed: bool

    @property
    def is_news(self) -> bool:
        return self.wait_changed or self.plan.changes(self.facts.strategy)

    def save(self, tx: Transaction) -> None:
        """What lists show, and the wait."""
        save_assessment(tx, self.facts.strategy.id, self.plan.figures, self.plan.blocking_gate, self.plan.blocker)
        if self.wait_changed:
            save_pending_end(tx, self.facts.strategy.id, self.pending)


def reassess_when_free(pipeline: Pipeline, ids: Sequence[str]) -> None:
    """New evidence can be slow to judge, so inside a write this waits until that has committed."""

    def follow_up() -> None:
        # The change itself is stored, and must not look as if it failed. The next cycle catches up.
        with suppress(StoreError):
            reassess(pipeline, ids)

    if pipeline.store.writing:
        with pipeline.store.write() as tx:
            tx.after_commit(follow_up)
    else:
        follow_up()


def reassess(pipeline: Pipeline, ids: Sequence[str]) -> None:
    for start in range(0, len(ids), _BATCH):
        take_back_deaths(pipeline, ids[start : start + _BATCH])
        version = pipeline.store.own.data_version
        if (stale := _stale(pipeline, ids[start : start + _BATCH])) or pipeline.inputs.has_unsaved:
            with pipeline.store.write() as tx:
                if tx.db.data_version != version:
                    stale = _stale(pipeline, [each.facts.strategy.id for each in stale])
                pipeline.inputs.save(tx)
                for each in stale:
                    each.save(tx)


def plans_for(
    pipeline: Pipeline, gathered: list[StrategyFacts], *, patient: bool, acting: bool = True
) -> Iterable[Planned]:
    """A `patient` plan ends a strategy only once its evidence has stayed the same for the whole wait.

    One that is not `acting` has no steps, and says what holds the strategy where it is.
    """
    rules, now = pipeline.rules, pipeline.store.clock()
    stored = pending_ends(pipeline.store.own, (facts.strategy.id for facts in gathered))
    for facts in gathered:
        plan = plan_for(facts, pipeline.gates, rules)
        before, pending = stored.get(facts.strategy.id), None
        if patient and plan.steps and isinstance(plan.steps[-1], End):
            digest = _digest(facts)
            pending = before if before and before.evidence == digest else PendingEnd(digest, now)
            due = pending.since + rules.wait_before_ending
            if now >= due and acting:
                pending = None
            else:
                blocker = f"{plan.blocker}{ENDS_AFTER}{due:%H:%M} UTC on {day_text(due, now)}"
                plan = replace(plan, steps=plan.steps[:-1], blocker=blocker)
        if plan.steps and not acting:
            plan = as_it_stands(facts, pipeline.gates, rules)
        yield Planned(facts, plan, pending, pending != before)


def _stale(pipeline: Pipeline, ids: Iterable[str]) -> list[Planned]:
    active = [strategy for strategy in StrategyStore(pipeline.store).many(ids) if strategy.stage.is_active]
    gathered = pipeline.inputs.gather(active)
    plans = plans_for(pipeline, gathered, patient=pipeline.rules.is_automatic, acting=False)
    return [each for each in plans if each.is_news]


def _digest(facts: StrategyFacts) -> str:
    runs = sorted((run.run_id, run.role.value, run.revision) for run in facts.evidence.runs)
    marks = (runs, facts.evidence.module.digest, facts.strategy.family)
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]
