"""Carries out a plan's steps in one transaction, and records each as a decision with its reasons."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from forven_tui.approvals.rules import dethrone_denials, muted_until
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import UNTESTABLE, Stage
from forven_tui.core.store import Transaction
from forven_tui.decisions.records import BrainDecision, Move
from forven_tui.decisions.store import record_decision
from forven_tui.lessons.rules import LessonContent, situation_key
from forven_tui.pipeline import requests, rules
from forven_tui.pipeline.assessments import Planned
from forven_tui.pipeline.moves import Transition, move
from forven_tui.pipeline.outcomes import Death, lesson_from
from forven_tui.pipeline.pipeline import Pipeline
from forven_tui.pipeline.rules import Plan, StrategyFacts
from forven_tui.pipeline.store import add_death, attached_runs
from forven_tui.strategies.gate_records import Gate
from forven_tui.strategies.records import Strategy
from forven_tui.tasks.rules import NewTask, TaskStatus, display_id
from forven_tui.tasks.store import next_task_id, update_task

#: Gives the cycle's id and the hash of the memory that it ran with.
CycleName = Callable[[], tuple[str, str | None]]


class StepRunner:
    """Serves one transaction. Call `write_lessons` before that ends."""

    def __init__(self, pipeline: Pipeline, tx: Transaction, cycle: CycleName) -> None:
        self._pipeline = pipeline
        self._approvals = pipeline.approvals
        self._tasks = pipeline.tasks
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
        facts, plan = planned.facts, planned.plan
        for step in plan.steps:
            match step:
                case rules.Promote():
                    self._promote(facts, plan, step)
                    facts = replace(facts, strategy=replace(facts.strategy, stage=step.to))
                case rules.End():
                    self.end(facts.strategy, step, Actor.BRAIN)
                case rules.AskForEvidence():
                    task = requests.evidence_task(facts.strategy, step.task_type, step.gates)
                    self._assign(facts.strategy, task, _lines(step.gates))
                case rules.EvidenceArrived():
                    self._close_task(facts.strategy, step)
                case rules.AskToPromote():
                    self._ask_to_promote(facts, plan, step)
                case rules.AskToDethrone():
                    self._ask_to_dethrone(facts, plan, step)
        planned.save(self._tx)

    def end(self, strategy: Strategy, step: rules.End, actor: Actor) -> None:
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
        move(self._pipeline, self._tx, strategy, transition)
        task = requests.post_mortem_task(strategy, step.failed, step.gates)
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
            self._pipeline.lessons.write_or_strengthen(first, Actor.BRAIN)
            if others:
                evidence = tuple(number for lesson in others for number in lesson.evidence_decisions)
                more = replace(first, evidence_decisions=evidence)
                self._pipeline.lessons.write_or_strengthen(more, Actor.BRAIN, times=len(others))

    def _about(
        self, strategy: Strategy, action: Move, summary: str, reasons: Iterable[str], approval_id: int | None = None
    ) -> BrainDecision:
        situation = f"{strategy.title} in {strategy.stage.label}"
        return self.record(action, situation, summary, reasons, strategy_id=strategy.id, approval_id=approval_id)

    def _promote(self, facts: StrategyFacts, plan: Plan, step: rules.Promote) -> None:
        strategy, approval_id = facts.strategy, None
        reason = f"Passed all {len(step.gates)} gates into {step.to.label}"
        if step.to is Stage.PAPER:
            request = requests.promotion_request(facts, plan.figures, rules.AskToPromote(step.to, step.gates))
            approval_id = self._approvals.record_automatic(request).id
            reason += "; approved by auto_approve_promotions"
        summary = f"Promoted {strategy.title} to {step.to.label}."
        self._about(strategy, Move.PROMOTE, summary, _lines(step.gates), approval_id)
        move(
            self._pipeline,
            self._tx,
            strategy,
            Transition(to=step.to, actor=Actor.BRAIN, reason=reason, gates=step.gates),
        )

    def _assign(self, strategy: Strategy, task: NewTask, reasons: Iterable[str]) -> int:
        summary = f"Assigned {display_id(next_task_id(self._tx))} to the {task.role}: {task.title}."
        decision = self._about(strategy, Move.ASSIGN_TASK, summary, reasons)
        return self._tasks.queue(self._tx, task, Actor.BRAIN, decision.id)

    def _close_task(self, strategy: Strategy, step: rules.EvidenceArrived) -> None:
        task = self._tasks.get(step.task_id)
        self._tasks.close(self._tx, task, TaskStatus.DONE, "The gates no longer lack this evidence.")
        # So that it is asked for again if it goes missing.
        update_task(self._tx, task.id, for_evidence=0)
        self._about(strategy, Move.CLOSE_TASK, f"Closed {task.display_id}, no longer needed: {task.title}.", ())

    def _ask_to_promote(self, facts: StrategyFacts, plan: Plan, step: rules.AskToPromote) -> None:
        strategy = facts.strategy
        if approval := self._approvals.request(requests.promotion_request(facts, plan.figures, step), Actor.BRAIN):
            summary = f"Asked to promote {strategy.title} to {step.to.label}: approval {approval.id}."
            self._about(strategy, Move.REQUEST_PROMOTION, summary, _lines(step.gates), approval.id)
            if step.import_error and not facts.standing:
                self._assign(strategy, requests.import_fix_task(strategy, step.import_error), [step.import_error])

    def _ask_to_dethrone(self, facts: StrategyFacts, plan: Plan, step: rules.AskToDethrone) -> None:
        strategy, approvals = facts.strategy, self._approvals
        if approval := approvals.request(requests.dethrone_request(facts, plan.figures, step), Actor.BRAIN):
            summary = f"Asked to dethrone {strategy.title}: approval {approval.id}."
            self._about(strategy, Move.REQUEST_DETHRONE, summary, [step.breach.line], approval.id)
        elif until := muted_until(dethrone_denials(approvals.about("strategy", strategy.id))):
            self.muted_until.append(until)


def _lines(gates: Sequence[Gate]) -> list[str]:
    return [gate.line for gate in gates]
