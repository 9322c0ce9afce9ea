"""Carries out a plan's steps in one transaction, and records each as a decision with its reasons."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from forven_tui.approvals.rules import dethrone_denials, muted_until
from forven_tui.approvals.service import Approvals
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import UNTESTABLE, Stage
from forven_tui.core.store import Transaction
from forven_tui.decisions.records import BrainDecision, Move
from forven_tui.decisions.store import record_decision
from forven_tui.lessons.rules import LessonContent, situation_key
from forven_tui.lessons.service import Lessons
from forven_tui.pipeline import briefs, policy
from forven_tui.pipeline.assessments import Planned
from forven_tui.pipeline.deaths import Death
from forven_tui.pipeline.moves import Moves, Transition
from forven_tui.pipeline.policy import Case, Plan
from forven_tui.pipeline.post_mortems import lesson_from
from forven_tui.pipeline.requests import dethrone_request, promotion_request
from forven_tui.pipeline.store import add_death, attached_runs
from forven_tui.strategies.gate_results import Gate
from forven_tui.strategies.records import Strategy
from forven_tui.tasks.rules import NewTask, TaskStatus, display_id
from forven_tui.tasks.service import Tasks
from forven_tui.tasks.store import next_task_id, update_task

#: Gives the cycle's id and the hash of the memory that it ran with.
CycleName = Callable[[], tuple[str, str | None]]


class Ledger:
    """Serves one transaction. Call `write_lessons` before that ends."""

    def __init__(
        self, moves: Moves, approvals: Approvals, tasks: Tasks, lessons: Lessons, tx: Transaction, cycle: CycleName
    ) -> None:
        self._moves = moves
        self._approvals = approvals
        self._tasks = tasks
        self._lessons = lessons
        self._tx = tx
        self._cycle = cycle
        self._unwritten: dict[str, list[LessonContent]] = defaultdict(list)
        self.decisions: list[BrainDecision] = []
        #: When requests that the operator has muted may be made again.
        self.muted_until: list[datetime] = []

    def record(
        self,
        action: Move,
        situation: str,
        summary: str,
        reasons: Iterable[str] = (),
        *,
        strategy_id: str | None = None,
        approval_id: int | None = None,
    ) -> BrainDecision:
        cycle_id, fence_hash = self._cycle()
        decision = BrainDecision(
            id=0,
            cycle_id=cycle_id,
            situation=situation,
            action=action,
            summary=summary,
            reasons=tuple(reasons),
            strategy_id=strategy_id,
            approval_id=approval_id,
            prompt_hash=fence_hash,
        )
        self.decisions.append(record_decision(self._tx, decision))
        return self.decisions[-1]

    def carry_out(self, planned: Planned) -> None:
        case, plan = planned.case, planned.plan
        for step in plan.steps:
            match step:
                case policy.Promote():
                    self._promote(case, plan, step)
                    case = replace(case, strategy=replace(case.strategy, stage=step.to))
                case policy.End():
                    self.end(case.strategy, step, Actor.BRAIN)
                case policy.AskForEvidence():
                    task = briefs.evidence_task(case.strategy, step.task_type, step.gates)
                    self._assign(case.strategy, task, _lines(step.gates))
                case policy.EvidenceArrived():
                    self._close_task(case.strategy, step)
                case policy.AskToPromote():
                    self._ask_to_promote(case, plan, step)
                case policy.AskToDethrone():
                    self._ask_to_dethrone(case, plan, step)
        planned.save(self._tx)

    def end(self, strategy: Strategy, step: policy.End, actor: Actor) -> None:
        """End a strategy at a gate, queue its post-mortem and note its lesson."""
        reason = f"{UNTESTABLE}broken_code: {step.failed.note}" if step.untestable else step.failed.summary
        rejected = step.to is Stage.REJECTED
        decision = self._about(
            strategy,
            Move.REJECT if rejected else Move.ARCHIVE,
            f"{'Rejected' if rejected else 'Archived'} {strategy.title}: {reason}.",
            _lines(step.gates),
        )
        transition = Transition(to=step.to, actor=actor, reason=reason, gates=step.gates, failed=step.failed)
        self._moves.move(self._tx, strategy, transition)
        task = briefs.post_mortem_task(strategy, step.failed, step.gates)
        runs = attached_runs(self._tx.db, [strategy.id]).get(strategy.id, ())
        death = Death(
            decision_id=decision.id,
            strategy_id=strategy.id,
            stage=strategy.stage,
            gate=step.failed.name,
            value=step.failed.value,
            summary=step.failed.summary,
            post_mortem_id=self._assign(replace(strategy, stage=step.to), task, [reason]),
            run_ids=[run.run_id for run in runs],
            skills=strategy.cited_skills,
        )
        add_death(self._tx, death)
        lesson = lesson_from(strategy, death)
        self._unwritten[situation_key(lesson.situation_pattern)].append(lesson)

    def write_lessons(self) -> None:
        """Deaths of one kind go in together, since a lesson's evidence grows with each."""
        while self._unwritten:
            first, *others = self._unwritten.pop(next(iter(self._unwritten)))
            self._lessons.write_or_strengthen(first, Actor.BRAIN)
            if others:
                evidence = tuple(number for lesson in others for number in lesson.evidence_decisions)
                more = replace(first, evidence_decisions=evidence)
                self._lessons.write_or_strengthen(more, Actor.BRAIN, times=len(others))

    def _about(
        self, strategy: Strategy, action: Move, summary: str, reasons: Iterable[str], approval_id: int | None = None
    ) -> BrainDecision:
        situation = f"{strategy.title} in {strategy.stage.label}"
        return self.record(action, situation, summary, reasons, strategy_id=strategy.id, approval_id=approval_id)

    def _promote(self, case: Case, plan: Plan, step: policy.Promote) -> None:
        strategy, approval_id = case.strategy, None
        reason = f"Passed all {len(step.gates)} gates into {step.to.label}"
        if step.to is Stage.PAPER:
            request = promotion_request(case, plan.figures, policy.AskToPromote(step.to, step.gates))
            approval_id = self._approvals.record_automatic(request).id
            reason += "; approved by auto_approve_promotions"
        summary = f"Promoted {strategy.title} to {step.to.label}."
        self._about(strategy, Move.PROMOTE, summary, _lines(step.gates), approval_id)
        self._moves.move(self._tx, strategy, Transition(to=step.to, actor=Actor.BRAIN, reason=reason, gates=step.gates))

    def _assign(self, strategy: Strategy, task: NewTask, reasons: Iterable[str]) -> int:
        summary = f"Assigned {display_id(next_task_id(self._tx))} to the {task.role}: {task.title}."
        decision = self._about(strategy, Move.ASSIGN_TASK, summary, reasons)
        return self._tasks.queue(self._tx, task, Actor.BRAIN, decision.id)

    def _close_task(self, strategy: Strategy, step: policy.EvidenceArrived) -> None:
        task = self._tasks.get(step.task_id)
        self._tasks.close(self._tx, task, TaskStatus.DONE, "The gates no longer lack this evidence.")
        # So that it is asked for again if it goes missing.
        update_task(self._tx, task.id, for_evidence=0)
        self._about(strategy, Move.CLOSE_TASK, f"Closed {task.display_id}, no longer needed: {task.title}.", ())

    def _ask_to_promote(self, case: Case, plan: Plan, step: policy.AskToPromote) -> None:
        strategy = case.strategy
        if approval := self._approvals.request(promotion_request(case, plan.figures, step), Actor.BRAIN):
            summary = f"Asked to promote {strategy.title} to {step.to.label}: approval {approval.id}."
            self._about(strategy, Move.REQUEST_PROMOTION, summary, _lines(step.gates), approval.id)
            if step.import_error and not case.standing:
                self._assign(strategy, briefs.import_fix_task(strategy, step.import_error), [step.import_error])

    def _ask_to_dethrone(self, case: Case, plan: Plan, step: policy.AskToDethrone) -> None:
        strategy, approvals = case.strategy, self._approvals
        if approval := approvals.request(dethrone_request(case, plan.figures, step), Actor.BRAIN):
            summary = f"Asked to dethrone {strategy.title}: approval {approval.id}."
            self._about(strategy, Move.REQUEST_DETHRONE, summary, [step.breach.line], approval.id)
        elif until := muted_until(dethrone_denials(approvals.about("strategy", strategy.id))):
            self.muted_until.append(until)


#: Makes the ledger of a transaction.
NewLedger = Callable[[Transaction, CycleName], Ledger]


def _lines(gates: Sequence[Gate]) -> list[str]:
    return [gate.line for gate in gates]
