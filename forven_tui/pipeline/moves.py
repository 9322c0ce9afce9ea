"""The one way that a strategy changes stage, with all that follows from it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from forven_tui.approvals.service import Approvals
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage, is_untestable
from forven_tui.core.store import Store, Transaction
from forven_tui.decisions import store as decisions
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.pipeline.closure import Closure, closures, outcome_of_move
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.pipeline.store import owe_outcome, owed_outcomes, remove_owed_outcome, save_pending_end
from forven_tui.risk.store import kill_switch_active
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills.rules import numbered
from forven_tui.skills.service import Outcomes
from forven_tui.strategies.gate_results import Gate
from forven_tui.strategies.records import Strategy
from forven_tui.strategies.store import add_event, update_strategy
from forven_tui.tasks.rules import TaskStatus
from forven_tui.tasks.service import Tasks
from forven_tui.tasks.store import forget_evidence_tasks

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


@dataclass(frozen=True)
class Moves:
    _rules: BrainSettings
    _approvals: Approvals
    _tasks: Tasks

    def move(self, tx: Transaction, strategy: Strategy, transition: Transition) -> None:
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
            self._approvals.withdraw(strategy.id, overtaken)
        for task_id in forget_evidence_tasks(tx, strategy.id):
            self._tasks.close(tx, self._tasks.get(task_id), TaskStatus.CANCELLED, overtaken)
        if new.is_active and not old.is_active:
            decisions.overturn_end(tx, strategy.id)
        if outcome := outcome_of_move(old, new, forced=transition.forced, untestable=untestable):
            decisions.settle_promotions(tx, strategy.id, SUCCESS if new is Stage.LIVE else FAILURE)
            for closure in closures(strategy, new, outcome, reason, self._rules):
                earlier = outcomes.count_taken_back(tx.db, closure.skill_name, strategy.id, closure.outcome)
                close_or_owe(tx, closure._replace(triggered_by=numbered(closure.triggered_by, earlier + 1)))


def close_or_owe(tx: Transaction, closure: Closure) -> None:
    if _awaits_restoring(tx.store, closure) or not _close(tx.store, closure):
        owe_outcome(tx, closure)


def pay_owed_outcomes(store: Store) -> None:
    """Close the outcomes whose skill could not be read before. One that still cannot costs no write."""
    unreadable = set()
    for closure in owed_outcomes(store.own):
        if closure.skill_name not in unreadable and not _awaits_restoring(store, closure):
            with store.write() as tx:
                if _close(store, closure):
                    remove_owed_outcome(tx, closure)
                else:
                    unreadable.add(closure.skill_name)


def _awaits_restoring(store: Store, closure: Closure) -> bool:
    """A refund is not passed over: an archived skill would come back with the penalty still in it."""
    return closure.is_refund and not os.path.isdir(store.skills_folder / closure.skill_name)


def _close(store: Store, closure: Closure) -> bool:
    """False if the skill's file cannot be read. A skill that the lab does not have is passed over."""
    try:
        Outcomes(store).close(*closure)
    except InvalidInputError:
        return False
    return True
