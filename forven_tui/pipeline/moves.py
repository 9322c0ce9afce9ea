"""The one way that a strategy changes stage, with all that follows from it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage, is_untestable
from forven_tui.core.times import iso
from forven_tui.decisions import store as decisions
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.pipeline import owed_outcomes
from forven_tui.pipeline.closure import Closure, closures, outcome_of_move
from forven_tui.pipeline.pending_ends import save_pending_end
from forven_tui.risk.store import kill_switch_active
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills.outcomes import numbered
from forven_tui.strategies.gate_results import Gate
from forven_tui.strategies.records import Strategy
from forven_tui.strategies.timeline import add_event
from forven_tui.strategies.writer import update_strategy
from forven_tui.tasks.assignments import close_task
from forven_tui.tasks.rules import TaskStatus
from forven_tui.tasks.writer import forget_evidence_tasks

if TYPE_CHECKING:
    from forven_tui.core.store import Transaction
    from forven_tui.lab.lab import Lab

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


def move(lab: Lab, tx: Transaction, strategy: Strategy, transition: Transition) -> None:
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
        stage_changed_at=iso(tx.now),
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
        lab.approvals.withdraw(strategy.id, overtaken)
    for task_id in forget_evidence_tasks(tx, strategy.id):
        close_task(lab, tx, lab.tasks.get(task_id), TaskStatus.CANCELLED, overtaken)
    if new.is_active and not old.is_active:
        decisions.overturn_end(tx, strategy.id)
    if outcome := outcome_of_move(old, new, forced=transition.forced, untestable=untestable):
        decisions.settle_promotions(tx, strategy.id, SUCCESS if new is Stage.LIVE else FAILURE)
        for closure in closures(strategy, new, outcome, reason, lab.settings.brain):
            earlier = outcomes.count_taken_back(tx.db, closure.skill_name, strategy.id, closure.outcome)
            close_or_owe(lab, tx, closure._replace(triggered_by=numbered(closure.triggered_by, earlier + 1)))


def close_or_owe(lab: Lab, tx: Transaction, closure: Closure) -> None:
    if _awaits_restoring(lab, closure) or not _close(lab, closure):
        owed_outcomes.owe(tx, closure)


def pay_owed_outcomes(lab: Lab) -> None:
    """Close the outcomes whose skill could not be read before. One that still cannot costs no write."""
    unreadable = set()
    for closure in owed_outcomes.owed(lab.store.own):
        if closure.skill_name not in unreadable and not _awaits_restoring(lab, closure):
            with lab.store.write() as tx:
                if _close(lab, closure):
                    owed_outcomes.paid(tx, closure)
                else:
                    unreadable.add(closure.skill_name)


def _awaits_restoring(lab: Lab, closure: Closure) -> bool:
    """A refund is not passed over: an archived skill would come back with the penalty still in it."""
    return closure.is_refund and not os.path.isdir(lab.store.skills_folder / closure.skill_name)


def _close(lab: Lab, closure: Closure) -> bool:
    """False if the skill's file cannot be read. A skill that the lab does not have is passed over."""
    try:
        lab.outcomes.close(*closure)
    except InvalidInputError:
        return False
    return True
