"""One pass of the brain over some strategies.

They are taken in batches. Each is read and planned with no lock held, so that resampling and imports keep no
writer waiting, and is then carried out in one short transaction.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

from forven_tui.approvals.service import Approvals
from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.decisions.records import BrainDecision, Move
from forven_tui.pipeline import brain_store
from forven_tui.pipeline.assessments import Assessments, Planned
from forven_tui.pipeline.gate_inputs import GateInputs
from forven_tui.pipeline.ledger import Ledger, NewLedger
from forven_tui.pipeline.modules import ImportResult
from forven_tui.pipeline.moves import pay_owed_outcomes
from forven_tui.pipeline.policy import Case, TryImport
from forven_tui.pipeline.post_mortems import SharedDeath
from forven_tui.pipeline.revivals import Revivals
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.pipeline.store import deaths_of, own_proposals, shared_deaths
from forven_tui.strategies.store import StrategyStore
from forven_tui.tasks.service import Tasks
from forven_tui.tasks.store import TaskStore

BATCH = 100
#: A proposal names the decisions behind this many of its latest deaths.
_MOST_EVIDENCE = 20


class Cycle:
    def __init__(
        self,
        store: Store,
        rules: BrainSettings,
        *,
        inputs: GateInputs,
        assessments: Assessments,
        revivals: Revivals,
        approvals: Approvals,
        tasks: Tasks,
        new_ledger: NewLedger,
        fence_hash: Callable[[], str],
        patient: bool,
    ) -> None:
        self._store = store
        self._db = store.own
        self._rules = rules
        self._inputs = inputs
        self._assessments = assessments
        self._revivals = revivals
        self._approvals = approvals
        self._tasks = tasks
        self._new_ledger = new_ledger
        self._fence_hash = fence_hash
        self._patient = patient
        self._strategies = StrategyStore(store)
        self._imports: dict[str, ImportResult] = {}
        self._name: tuple[str, str] | None = None
        self.decisions: list[BrainDecision] = []
        self.muted_until: list[datetime] = []

    def name(self) -> tuple[str, str]:
        """Its id and the hash of the memory fence. The first call counts it as a cycle."""
        if self._name is None:
            with self._store.write() as tx:
                fence_hash = self._fence_hash()
                self._name = f"B{brain_store.count_cycle(tx, fence_hash):04d}", fence_hash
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
        self._revivals.take_back_deaths(ids)
        version = self._db.data_version
        planned = self._plan(ids)
        if modules := {case.strategy.module for case, plan, *_ in planned if TryImport() in plan.steps}:
            self._imports |= {module: self._inputs.modules.try_import(module) for module in modules if module}
            planned = self._plan(ids)
        if not planned and not self._inputs.has_unsaved:
            return
        with self._ledger() as ledger:
            if self._db.data_version != version:
                planned = self._plan([each.case.strategy.id for each in planned])
            for each in planned:
                ledger.carry_out(each)

    def _plan(self, ids: Sequence[str]) -> list[Planned]:
        """The strategies for which there is something to do."""
        active = [strategy for strategy in self._strategies.many(ids) if strategy.stage.is_active]
        cases = [*map(self._with_import, self._inputs.gather(active))]
        return [each for each in self._assessments.plans_for(cases, patient=self._patient) if each.is_news]

    def _with_import(self, case: Case) -> Case:
        tried = self._imports.get(case.strategy.module or "")
        is_current = tried and tried.digest == case.evidence.module.digest
        return replace(case, import_error=tried.problem) if tried and is_current else case

    @contextmanager
    def _ledger(self) -> Iterator[Ledger]:
        with self._store.write() as tx:
            self._inputs.save(tx)
            ledger = self._new_ledger(tx, self.name)
            yield ledger
            ledger.write_lessons()
        self.decisions += ledger.decisions
        self.muted_until += ledger.muted_until

    def _ask_again_about_tasks(self) -> None:
        tasks = TaskStore(self._store)
        if not tasks.waiting_unasked():
            return
        with self._ledger() as ledger:
            for task in tasks.waiting_unasked():
                if approval := self._tasks.ask_for_clearance(task, Actor.BRAIN):
                    ledger.record(
                        Move.REQUEST_TASK_APPROVAL,
                        f"The approval of {task.display_id} expired",
                        f"Asked again about {task.display_id}: approval {approval.id}.",
                        strategy_id=task.strategy_id,
                        approval_id=approval.id,
                    )

    def _propose_rewordings(self) -> None:
        if self._unproposed():
            with self._ledger() as ledger:
                for death in self._unproposed():
                    # The skill is gone or unreadable, or it says this already.
                    with suppress(NotFoundError, InvalidInputError, ConflictError):
                        self._propose(ledger, death)

    def _unproposed(self) -> list[SharedDeath]:
        deaths = shared_deaths(self._db, self._rules.deaths_before_proposal)
        proposals = own_proposals(self._db) if deaths else {}
        return [death for death in deaths if death.is_news(proposals.get(death.skill, ()))]

    def _propose(self, ledger: Ledger, death: SharedDeath) -> None:
        latest = deaths_of(self._db, death.strategy_ids[-_MOST_EVIDENCE:])
        approval = self._approvals.propose_skill_update(
            death.skill,
            Actor.BRAIN,
            add_what_doesnt_work=[death.warning],
            rationale=death.rationale,
            evidence_decisions=[each.decision_id for each in latest if each.gate == death.gate],
            evidence_key=death.evidence_key,
        )
        summary = f"Proposed a warning for {death.skill}: approval {approval.id}."
        ledger.record(Move.PROPOSE_SKILL_UPDATE, death.rationale, summary, [death.warning], approval_id=approval.id)
