"""Undoes a death's penalties, lessons and requests, once its strategy is revived and its evidence withdrawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from forven_tui.approvals.rules import WITHDRAWN, ApprovalStatus, ApprovalType
from forven_tui.approvals.service import Approvals
from forven_tui.approvals.store import close_approval
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import listed
from forven_tui.decisions import store as decisions
from forven_tui.gates.settings import GatesSettings
from forven_tui.lessons.service import Lessons
from forven_tui.pipeline.closure import refund
from forven_tui.pipeline.deaths import Death, runs_withdrawn, trades_withdrawn
from forven_tui.pipeline.gate_inputs import GateInputs
from forven_tui.pipeline.moves import close_or_owe
from forven_tui.pipeline.policy import Case
from forven_tui.pipeline.post_mortems import cause_of, lesson_from
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.pipeline.store import cancel_penalty, death_by, deaths_of, remove_death
from forven_tui.skills import outcome_store as outcomes
from forven_tui.strategies.gate_results import Gate
from forven_tui.strategies.records import EvidenceRun, Strategy
from forven_tui.strategies.store import StrategyStore, add_event
from forven_tui.tasks.rules import TaskStatus
from forven_tui.tasks.service import Tasks


@dataclass(frozen=True)
class Revivals:
    _store: Store
    _gates: GatesSettings
    _rules: BrainSettings
    _inputs: GateInputs
    _approvals: Approvals
    _tasks: Tasks
    _lessons: Lessons

    def take_back_deaths(self, strategy_ids: Sequence[str]) -> None:
        # Judging can be slow the first time, so that is done before the lock is taken.
        if self._withdrawn(strategy_ids):
            with self._store.write() as tx:
                for strategy, death in self._withdrawn(strategy_ids):
                    self._take_back(tx, strategy, death)

    def _withdrawn(self, strategy_ids: Sequence[str]) -> list[tuple[Strategy, Death]]:
        if not (standing := deaths_of(self._store.own, strategy_ids)):
            return []
        died = StrategyStore(self._store).many(death.strategy_id for death in standing)
        revived = self._inputs.gather([strategy for strategy in died if strategy.stage.is_active])
        return [
            (case.strategy, death)
            for case in revived
            for death in standing
            if death.strategy_id == case.strategy.id and self._is_withdrawn(case, death)
        ]

    def _is_withdrawn(self, case: Case, death: Death) -> bool:
        def judge(runs: Sequence[EvidenceRun]) -> list[Gate]:
            resampled = self._inputs.resampled({death.strategy_id: runs})[death.strategy_id]
            evidence = replace(case.evidence, runs=runs, resampled_drawdown=resampled)
            return evidence.gates_into(Stage.PAPER, self._gates)

        if death.stage.is_trading:
            return trades_withdrawn(death, case.evidence, self._rules.dethrone_drawdown)
        return runs_withdrawn(death, case.evidence.runs, judge)

    def _take_back(self, tx: Transaction, strategy: Strategy, death: Death) -> None:
        remove_death(tx, death)
        why = f"The evidence behind the death of {strategy.id} was withdrawn ({death.summary})."
        undone = [
            *self._refund_skills(tx, death),
            *self._weaken_lessons(death),
            *self._withdraw_requests(tx, death, why),
        ]
        reason = f"Its death was taken back, since the evidence behind it was withdrawn ({death.summary})"
        details = {"takes_back": death.decision_id}
        add_event(tx, strategy.id, strategy.stage, strategy.stage, Actor.BRAIN, "; ".join((reason, *undone)), details)

    def _refund_skills(self, tx: Transaction, death: Death) -> list[str]:
        """A skill pays once for a strategy, however often that dies, so its penalty stays while any death does."""
        if not death.costs_skills:
            return []
        others = [each for each in deaths_of(tx.db, [death.strategy_id]) if each.costs_skills]
        if not others:
            decisions.reopen_promotions(tx, death.strategy_id)
        refunded = []
        for skill in death.skills:
            if not any(skill in each.skills for each in others):
                cancel_penalty(tx, skill, death.strategy_id)
                if penalty := outcomes.take_back_penalty(tx.db, skill, death.strategy_id):
                    close_or_owe(tx, refund(penalty, death.summary))
                    refunded.append(f"{skill} gets back {abs(penalty.confidence_delta):g}")
        return [listed(refunded)] if refunded else []

    def _weaken_lessons(self, death: Death) -> list[str]:
        undone, strategies = [], StrategyStore(self._store)
        for lesson in list(self._lessons.listing.rows(Query(f"decision:{death.decision_id}"))):
            # Any other lesson cites the decision because its author chose to.
            if (
                lesson.created_by == Actor.BRAIN
                or cause_of(death.gate).casefold() in lesson.situation_pattern.casefold()
            ):
                others = (each for each in lesson.evidence_decisions if each != death.decision_id)
                first = death_by(self._store.own, next(others, 0))
                text = lesson_from(strategies.many([first.strategy_id])[0], first).lesson_text if first else None
                after = self._lessons.take_back(lesson.id, death.decision_id, text)
                undone.append(f"lesson {lesson.id} {'is retired' if after.deleted_at else 'no longer rests on it'}")
        return undone

    def _withdraw_requests(self, tx: Transaction, death: Death, why: str) -> list[str]:
        undone = []
        if (task := self._tasks.get(death.post_mortem_id)).is_open:
            self._tasks.close(tx, task, TaskStatus.CANCELLED, why)
            undone.append(f"{task.display_id} is cancelled")
        for approval in list(self._approvals.pending.rows(Query(f"type={ApprovalType.SKILL_UPDATE}"))):
            if death.decision_id in approval.payload.get("evidence_decisions", ()):
                close_approval(tx, approval.id, ApprovalStatus.EXPIRED, decision=WITHDRAWN, feedback=why)
                undone.append(f"approval {approval.id} is withdrawn")
        return undone
