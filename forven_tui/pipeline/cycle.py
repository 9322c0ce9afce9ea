"""A cycle, which is one pass of the brain over some strategies, and the scheduler that says over which.

They are taken in batches. Each is read and planned with no lock held, so that resampling and imports keep no
writer waiting, and is then carried out in one short transaction.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.core.status import Progress
from forven_tui.decisions.records import BrainDecision, CycleReport, Move
from forven_tui.pipeline import counter_store
from forven_tui.pipeline.assessments import Planned, plans_for, reassess
from forven_tui.pipeline.module_checks import ImportResult
from forven_tui.pipeline.moves import pay_owed_outcomes, take_back_deaths
from forven_tui.pipeline.outcomes import SharedDeath
from forven_tui.pipeline.pipeline import Pipeline
from forven_tui.pipeline.records import Counters
from forven_tui.pipeline.rules import StrategyFacts, TryImport
from forven_tui.pipeline.steps import StepRunner
from forven_tui.pipeline.store import deaths_of, own_proposals, shared_deaths
from forven_tui.risk.store import kill_switch_active
from forven_tui.runs.store import is_partly_imported
from forven_tui.strategies.store import StrategyStore
from forven_tui.tasks.store import TaskStore

BATCH = 100
#: A proposal names the decisions behind this many of its latest deaths.
_MOST_EVIDENCE = 20
#: No commit announces a saved file, so files are looked at on a timer: more seldom when there are many.
_FILE_CHECK_SECONDS = 5
_FILES_PER_SECOND = 200


class Cycle:
    def __init__(self, pipeline: Pipeline, *, patient: bool) -> None:
        self._pipeline = pipeline
        self._store = pipeline.store
        self._db = pipeline.store.own
        self._inputs = pipeline.inputs
        self._patient = patient
        self._imports: dict[str, ImportResult] = {}
        self._name: tuple[str, str] | None = None
        self.decisions: list[BrainDecision] = []
        self.muted_until: list[datetime] = []

    def name(self) -> tuple[str, str]:
        """Its id and the hash of the memory fence. The first call counts it as a cycle."""
        if self._name is None:
            with self._store.write() as tx:
                fence_hash = self._pipeline.memory.fence_hash()
                self._name = f"B{counter_store.count_cycle(tx, fence_hash):04d}", fence_hash
        return self._name

    def run(self, ids: Sequence[str], progress: Callable[[Progress], None] | None = None) -> None:
        pay_owed_outcomes(self._store)
        for start in range(0, len(ids), BATCH):
            if progress:
                progress(Progress("Checking gates", start, len(ids)))
            self._run_batch(ids[start : start + BATCH])
        self._ask_again_about_tasks()
        self._propose_rewordings()

    def _run_batch(self, ids: Sequence[str]) -> None:
        take_back_deaths(self._pipeline, ids)
        version = self._db.data_version
        planned = self._plan(ids)
        if modules := {facts.strategy.module for facts, plan, *_ in planned if TryImport() in plan.steps}:
            self._imports |= {module: self._inputs.modules.try_import(module) for module in modules if module}
            planned = self._plan(ids)
        if not planned and not self._inputs.has_unsaved:
            return
        with self._runner() as runner:
            if self._db.data_version != version:
                planned = self._plan([each.facts.strategy.id for each in planned])
            for each in planned:
                runner.carry_out(each)

    def _plan(self, ids: Sequence[str]) -> list[Planned]:
        """The strategies for which there is something to do."""
        active = [strategy for strategy in StrategyStore(self._store).many(ids) if strategy.stage.is_active]
        gathered = [*map(self._with_import, self._inputs.gather(active))]
        return [each for each in plans_for(self._pipeline, gathered, patient=self._patient) if each.is_news]

    def _with_import(self, facts: StrategyFacts) -> StrategyFacts:
        tried = self._imports.get(facts.strategy.module or "")
        is_current = tried and tried.digest == facts.evidence.module.digest
        return replace(facts, import_error=tried.problem) if tried and is_current else facts

    @contextmanager
    def _runner(self) -> Iterator[StepRunner]:
        with self._store.write() as tx:
            self._inputs.save(tx)
            runner = StepRunner(self._pipeline, tx, self.name)
            yield runner
            runner.write_lessons()
        self.decisions += runner.decisions
        self.muted_until += runner.muted_until

    def _ask_again_about_tasks(self) -> None:
        tasks = TaskStore(self._store)
        if not tasks.waiting_unasked():
            return
        with self._runner() as runner:
            for task in tasks.waiting_unasked():
                if approval := self._pipeline.tasks.ask_for_clearance(task, Actor.BRAIN):
                    runner.record(
                        Move.REQUEST_TASK_APPROVAL,
                        f"The approval of {task.display_id} expired",
                        f"Asked again about {task.display_id}: approval {approval.id}.",
                        strategy_id=task.strategy_id,
                        approval_id=approval.id,
                    )

    def _propose_rewordings(self) -> None:
        if self._unproposed():
            with self._runner() as runner:
                for death in self._unproposed():
                    # The skill is gone or unreadable, or it says this already.
                    with suppress(NotFoundError, InvalidInputError, ConflictError):
                        self._propose(runner, death)

    def _unproposed(self) -> list[SharedDeath]:
        deaths = shared_deaths(self._db, self._pipeline.rules.deaths_before_proposal)
        proposals = own_proposals(self._db) if deaths else {}
        return [death for death in deaths if death.is_news(proposals.get(death.skill, ()))]

    def _propose(self, runner: StepRunner, death: SharedDeath) -> None:
        latest = deaths_of(self._db, death.strategy_ids[-_MOST_EVIDENCE:])
        approval = self._pipeline.approvals.propose_skill_update(
            death.skill,
            Actor.BRAIN,
            add_what_doesnt_work=[death.warning],
            rationale=death.rationale,
            evidence_decisions=[each.decision_id for each in latest if each.gate == death.gate],
            evidence_key=death.evidence_key,
        )
        summary = f"Proposed a warning for {death.skill}: approval {approval.id}."
        runner.record(Move.PROPOSE_SKILL_UPDATE, death.rationale, summary, [death.warning], approval_id=approval.id)


class Scheduler:
    """Compares counters with those of the last cycle, so that a tick costs almost nothing while nothing changes."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._store = pipeline.store
        self._db = pipeline.store.own
        self._rules = pipeline.rules
        self._settings_digest = hashlib.sha256(repr((pipeline.gates, pipeline.rules)).encode()).hexdigest()[:16]
        self._seen: Counters | None = None
        self._modules = ""
        self._next_file_check: datetime | None = None

    def run_whole(self, progress: Callable[[Progress], None] | None, *, patient: bool) -> CycleReport:
        self._pipeline.approvals.expire_overdue()
        self._check_modules()
        now = self._counters()
        ids = StrategyStore(self._store).active_ids()
        cycle = Cycle(self._pipeline, patient=patient)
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
            if self._rules.is_automatic:
                pay_owed_outcomes(self._store)
        now = self._counters()
        seen = self._seen = self._seen or counter_store.counters_acted_on(self._db)
        waking = bool(seen and seen.wake_at and seen.wake_at <= moment.timestamp())
        if seen and seen._replace(wake_at=None) == now and not (waking or (now.ends_due and self._rules.is_automatic)):
            return
        if seen is None:
            ids = StrategyStore(self._store).active_ids()
        else:
            ids = counter_store.affected_strategies(self._db, seen, now, waking=waking)
        wake_at = [seen.wake_at] if seen and seen.wake_at and not waking else []
        if not self._rules.is_automatic:
            reassess(self._pipeline, ids)
        elif ids or seen is None or seen._replace(runs=now.runs, trades=now.trades, wake_at=None) != now:
            cycle = Cycle(self._pipeline, patient=True)
            cycle.run(ids)
            wake_at += [each.timestamp() for each in cycle.muted_until]
        self._keep(now, wake_at, for_others=bool(ids))

    def _counters(self) -> Counters:
        rules = f"{self._settings_digest}/{kill_switch_active(self._db):d}" + "/partly" * is_partly_imported(self._db)
        quiet_since = self._store.clock() - self._rules.wait_before_ending
        return counter_store.current_counters(self._db, rules, self._modules, quiet_since)

    def _check_modules(self) -> None:
        modules = counter_store.gated_modules(self._db)
        self._modules = self._pipeline.inputs.modules.signature(modules)
        pause = max(_FILE_CHECK_SECONDS, len(modules) / _FILES_PER_SECOND)
        self._next_file_check = self._store.clock() + timedelta(seconds=pause)

    def _keep(self, found: Counters, wake_at: list[float], *, for_others: bool = True) -> None:
        """The counters are those from before the cycle, so whatever arrived during it is still news."""
        self._seen = found._replace(wake_at=min(wake_at, default=None))
        if for_others:
            with self._store.write() as tx:
                counter_store.save_counters_acted_on(tx, self._seen)
