"""Changes a strategy's stage, with all that follows from it, and undoes a death whose evidence was withdrawn."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import WITHDRAWN, ApprovalStatus, ApprovalType
from forven_tui.approvals.store import close_approval
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage, is_untestable
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import listed
from forven_tui.decisions import store as decisions
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.pipeline.outcomes import (
    Death,
    DueOutcome,
    cause_of,
    due_outcomes,
    lesson_from,
    outcome_of_move,
    refund,
    runs_withdrawn,
    trades_withdrawn,
)
from forven_tui.pipeline.rules import StrategyFacts
from forven_tui.pipeline.store import (
    cancel_penalty,
    death_by,
    deaths_of,
    owe_outcome,
    owed_outcomes,
    remove_death,
    remove_owed_outcome,
    save_pending_end,
)
from forven_tui.risk.store import kill_switch_active
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills.rules import numbered
from forven_tui.skills.service import Outcomes
from forven_tui.strategies.gate_records import Gate
from forven_tui.strategies.records import EvidenceRun, Strategy
from forven_tui.strategies.store import StrategyStore, add_event, update_strategy
from forven_tui.tasks.rules import TaskStatus
from forven_tui.tasks.store import forget_evidence_tasks

if TYPE_CHECKING:
    from forven_tui.pipeline.pipeline import Pipeline

HALTED = "The kill switch is tripped, which refuses every promotion. Reset it first."


@dataclass(frozen=True, slots=True, kw_only=True)
class Transition:
    to: Stage
    actor: Actor
    reason: str
    #: By hand, whatever the gates say.
    forced: bool = False
    gates: Sequence[Gate] = ()
    #: The gate that ends it.
    failed: Gate | None = None
    ceiling_usd: float | None = None


def move(pipeline: Pipeline, tx: Transaction, strategy: Strategy, transition: Transition) -> None:
    """The one way that a strategy changes stage."""
    old, new, reason = strategy.stage, transition.to, transition.reason
    if new is Stage.LIVE and not (transition.actor.is_operator and transition.ceiling_usd):
        raise ForbiddenError("Only an operator can take a strategy live, with a ceiling.")
    if old.is_trading and not transition.actor.is_operator:
        raise ForbiddenError(f"Only an operator can take a strategy out of {old.label}.")
    if new.is_beyond(old) and kill_switch_active(tx.db):
        raise ConflictError(HALTED)
    untestable = is_untestable(new, reason)
    failed = transition.failed and transition.failed.name
    update_strategy(
        tx,
        strategy.id,
        stage=new.value,
        stage_changed_at=tx.now,
        status_reason=None if new.is_active else reason,
        failed_gate=None if untestable else failed,
        blocking_gate=failed,
        blocker="" if new.is_active else reason,
        ceiling_usd=transition.ceiling_usd,
    )
    if transition.forced or not new.is_active:
        save_pending_end(tx, strategy.id, None)
    details = {"force": transition.forced, "gates": transition.gates, "ceiling_usd": transition.ceiling_usd}
    add_event(tx, strategy.id, old, new, transition.actor, reason, details)
    overtaken = f"{strategy.id} moved to {new.label}."
    if old is not Stage.QUICK_SCREEN:
        pipeline.approvals.withdraw(strategy.id, overtaken)
    for task_id in forget_evidence_tasks(tx, strategy.id):
        pipeline.tasks.close(tx, pipeline.tasks.get(task_id), TaskStatus.CANCELLED, overtaken)
    if new.is_active and not old.is_active:
        decisions.overturn_end(tx, strategy.id)
    if outcome := outcome_of_move(old, new, forced=transition.forced, untestable=untestable):
        decisions.settle_promotions(tx, strategy.id, SUCCESS if new is Stage.LIVE else FAILURE)
        for due in due_outcomes(strategy, new, outcome, reason, pipeline.rules):
            earlier = outcomes.count_taken_back(tx.db, due.skill_name, strategy.id, due.outcome)
            _close_or_owe(tx, due._replace(triggered_by=numbered(due.triggered_by, earlier + 1)))


def _close_or_owe(tx: Transaction, due: DueOutcome) -> None:
    if _awaits_restoring(tx.store, due) or not _close(tx.store, due):
        owe_outcome(tx, due)


def pay_owed_outcomes(store: Store) -> None:
    """Close the outcomes whose skill could not be read before. One that still cannot costs no write."""
    unreadable = set()
    for due in owed_outcomes(store.own):
        if due.skill_name not in unreadable and not _awaits_restoring(store, due):
            with store.write() as tx:
                if _close(store, due):
                    remove_owed_outcome(tx, due)
                else:
                    unreadable.add(due.skill_name)


def _awaits_restoring(store: Store, due: DueOutcome) -> bool:
    """A refund is not passed over: an archived skill would come back with the penalty still in it."""
    return due.is_refund and not os.path.isdir(store.skills_folder / due.skill_name)


def _close(store: Store, due: DueOutcome) -> bool:
    """False if the skill's file cannot be read. A skill that the lab does not have is passed over."""
    try:
        Outcomes(store).close(*due)
    except InvalidInputError:
        return False
    return True


def take_back_deaths(pipeline: Pipeline, strategy_ids: Sequence[str]) -> None:
    """Undo the penalties, lessons and requests of those that were revived, and whose evidence was withdrawn."""
    # Judging can be slow the first time, so that is done before the lock is taken.
    if _withdrawn(pipeline, strategy_ids):
        with pipeline.store.write() as tx:
            for strategy, death in _withdrawn(pipeline, strategy_ids):
                _take_back(pipeline, tx, strategy, death)


def _withdrawn(pipeline: Pipeline, strategy_ids: Sequence[str]) -> list[tuple[Strategy, Death]]:
    if not (standing := deaths_of(pipeline.store.own, strategy_ids)):
        return []
    died = StrategyStore(pipeline.store).many(death.strategy_id for death in standing)
    revived = pipeline.inputs.gather([strategy for strategy in died if strategy.stage.is_active])
    return [
        (facts.strategy, death)
        for facts in revived
        for death in standing
        if death.strategy_id == facts.strategy.id and _is_withdrawn(pipeline, facts, death)
    ]


def _is_withdrawn(pipeline: Pipeline, facts: StrategyFacts, death: Death) -> bool:
    def judge(runs: Sequence[EvidenceRun]) -> list[Gate]:
        resampled = pipeline.inputs.resampled({death.strategy_id: runs})[death.strategy_id]
        evidence = replace(facts.evidence, runs=runs, resampled_drawdown=resampled)
        return evidence.gates_into(Stage.PAPER, pipeline.gates)

    if death.stage.is_trading:
        return trades_withdrawn(death, facts.evidence, pipeline.rules.dethrone_drawdown)
    return runs_withdrawn(death, facts.evidence.runs, judge)


def _take_back(pipeline: Pipeline, tx: Transaction, strategy: Strategy, death: Death) -> None:
    remove_death(tx, death)
    why = f"The evidence behind the death of {strategy.id} was withdrawn ({death.summary})."
    undone = [
        *_refund_skills(tx, death),
        *_weaken_lessons(pipeline, death),
        *_withdraw_requests(pipeline, tx, death, why),
    ]
    reason = f"Its death was taken back, since the evidence behind it was withdrawn ({death.summary})"
    details = {"takes_back": death.decision_id}
    add_event(tx, strategy.id, strategy.stage, strategy.stage, Actor.BRAIN, "; ".join((reason, *undone)), details)


def _refund_skills(tx: Transaction, death: Death) -> list[str]:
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
                _close_or_owe(tx, refund(penalty, death.summary))
                refunded.append(f"{skill} gets back {abs(penalty.confidence_delta):g}")
    return [listed(refunded)] if refunded else []


def _weaken_lessons(pipeline: Pipeline, death: Death) -> list[str]:
    undone, strategies = [], StrategyStore(pipeline.store)
    for lesson in list(pipeline.lessons.listing.rows(Query(f"decision:{death.decision_id}"))):
        # Any other lesson cites the decision because its author chose to.
        if lesson.created_by == Actor.BRAIN or cause_of(death.gate).casefold() in lesson.situation_pattern.casefold():
            others = (each for each in lesson.evidence_decisions if each != death.decision_id)
            first = death_by(pipeline.store.own, next(others, 0))
            text = lesson_from(strategies.many([first.strategy_id])[0], first).lesson_text if first else None
            after = pipeline.lessons.take_back(lesson.id, death.decision_id, text)
            undone.append(f"lesson {lesson.id} {'is retired' if after.deleted_at else 'no longer rests on it'}")
    return undone


def _withdraw_requests(pipeline: Pipeline, tx: Transaction, death: Death, why: str) -> list[str]:
    undone = []
    if (task := pipeline.tasks.get(death.post_mortem_id)).is_open:
        pipeline.tasks.close(tx, task, TaskStatus.CANCELLED, why)
        undone.append(f"{task.display_id} is cancelled")
    for approval in list(pipeline.approvals.pending.rows(Query(f"type={ApprovalType.SKILL_UPDATE}"))):
        if death.decision_id in approval.payload.get("evidence_decisions", ()):
            close_approval(tx, approval.id, ApprovalStatus.EXPIRED, decision=WITHDRAWN, feedback=why)
            undone.append(f"approval {approval.id} is withdrawn")
    return undone
