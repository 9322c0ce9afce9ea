"""Tasks, hub and spoke: the brain or the operator assigns them, and agents claim them and report back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, timedelta
from typing import TYPE_CHECKING, Any

from forven_tui.core.errors import ConflictError, ForbiddenError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import one_line, storable
from forven_tui.core.times import iso
from forven_tui.tasks.assignments import ask_for_clearance, close_task, needs_approval, queue_task
from forven_tui.tasks.rules import (
    CLEARED,
    CapReachedError,
    Clearance,
    NewTask,
    Task,
    TaskReport,
    TaskStatus,
    parse_agent_role,
    parse_task_id,
    role_for,
    task_type,
)
from forven_tui.tasks.store import TaskStore
from forven_tui.tasks.writer import book_cost, update_task

if TYPE_CHECKING:
    from forven_tui.core.store import Transaction
    from forven_tui.lab.lab import Lab

_LONGEST_NAME = 200
#: An agent that gave one of these as its name would pass for that author.
_AUTHORS = {"operator", *Actor} - {Actor.AGENT}
_UNCLAIMED = {"status": TaskStatus.PENDING.value, "claimed_by": None, "started_at": None, "lease_expires_at": None}


class Tasks:
    """A task is named by its number or as `T00039`. Each write returns the task as it then is."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._rows = TaskStore(lab.store)

    @property
    def listing(self) -> Listing[Task]:
        return self._rows.listing

    def get(self, reference: int | str) -> Task:
        if (found := self._rows.get(parse_task_id(reference))) is None:
            raise NotFoundError(f"There is no task {reference}. See forven-tui tasks list.")
        return found

    def counts(self) -> dict[str, int]:
        return self._rows.count_by_status()

    def spent_today(self) -> float:
        """Tasks and model calls since midnight, UTC."""
        midnight = self._lab.clock().astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        calls = 0.0 if self._lab.attached else self._lab.models.spent_since(midnight)
        return round(self._rows.cost_since(midnight) + calls, 9)

    def cap_reached(self) -> bool:
        cap = self._lab.settings.brain.agent_daily_cost_cap_usd
        return cap > 0 and self.spent_today() >= cap

    def add(
        self,
        type: str,
        title: str,
        actor: Actor,
        *,
        role: str | None = None,
        description: str = "",
        strategy: str | None = None,
        input: Mapping[str, Any] | None = None,
    ) -> Task:
        """An agent cannot task another. All that it can do is ask for work that the operator must approve."""
        self._lab.require(Action.CHANGE)
        kind = task_type(type)
        if not (actor.is_operator or actor is Actor.BRAIN or needs_approval(self._lab, kind, actor)):
            raise ForbiddenError("An agent cannot task another. Report to the brain by finishing your own task.")
        task = NewTask(
            type=kind,
            title=one_line(title),
            role=parse_agent_role(role) if role else role_for(kind),
            description=storable(description),
            strategy_id=self._lab.strategies.get(strategy).id if strategy else None,
            input=input or {},
        )
        task.check()
        with self._lab.store.write() as tx:
            return self.get(queue_task(self._lab, tx, task, actor))

    def claim(
        self, role: str, agent: str = "", *, types: Sequence[str] = (), task: int | str | None = None
    ) -> Task | None:
        """Start the role's oldest task that may start, or the one named. None if there is none."""
        self._lab.require(Action.CHANGE)
        own_role, kinds = parse_agent_role(role), [task_type(kind) for kind in types]
        # Agents poll, and finding nothing should not cost the lock.
        if task is None and self._rows.next_claimable(own_role, kinds, self._lab.clock()) is None:
            return None
        with self._lab.store.write() as tx:
            if (reference := self._rows.next_claimable(own_role, kinds, tx.now) if task is None else task) is None:
                return None
            found = self.get(reference)
            if found.role != own_role:
                raise ForbiddenError(f"{found.display_id} is for the {found.role}. An agent claims only its role's.")
            if not found.is_claimable(tx.now):
                raise ConflictError(f"{found.display_id} cannot be claimed ({found.state(tx.now)}).")
            if self.cap_reached():
                cap = self._lab.settings.brain.agent_daily_cost_cap_usd
                raise CapReachedError(
                    f"Today's cost, {self.spent_today():,.2f} USD, has reached the daily cap of {cap:,.2f}. "
                    "No task starts before midnight, UTC."
                )
            started = {"status": TaskStatus.RUNNING.value, "started_at": iso(tx.now), "claim": found.claim + 1}
            claimed_by = one_line(agent)[:_LONGEST_NAME] or own_role.value
            if claimed_by.casefold() in _AUTHORS:
                claimed_by = f"{own_role} ({claimed_by})"
            update_task(tx, found.id, claimed_by=claimed_by, lease_expires_at=self._lease(tx), **started)
            return self.get(found.id)

    def renew(self, reference: int | str, claim: int | None = None) -> Task:
        """Say that the agent is still at work, so that no other takes its task."""
        self._lab.require(Action.CHANGE)
        with self._lab.store.write() as tx:
            task = self.get(reference)
            if refusal := _not_held(task, claim):
                raise refusal
            update_task(tx, task.id, lease_expires_at=self._lease(tx))
            return self.get(task.id)

    def finish(self, reference: int | str, report: TaskReport, actor: Actor) -> Task:
        """An operator may also finish a task that nobody has claimed."""
        self._lab.require(Action.CHANGE)
        report.check()
        with self._lab.store.write() as tx:
            task = self.get(reference)
            by_hand = actor.is_operator and report.claim is None and task.status == TaskStatus.PENDING
            refusal = None if by_hand and task.clearance in CLEARED else _not_held(task, report.claim)
            if by_hand and not refusal:
                update_task(tx, task.id, claim=task.claim + 1, claimed_by=actor.value)
            self._book(tx, self.get(task.id), report)
            if not refusal:
                status = TaskStatus.FAILED if report.error else TaskStatus.DONE
                close_task(self._lab, tx, task, status, storable(report.output), storable(report.error))
                update_task(tx, task.id, provider=_label(report.provider), model_id=_label(report.model_id))
        if refusal:
            raise refusal
        return self.get(task.id)

    def release(self, reference: int | str, report: TaskReport) -> Task:
        """Hand a claimed task back unfinished."""
        self._lab.require(Action.CHANGE)
        report.check()
        with self._lab.store.write() as tx:
            task = self.get(reference)
            self._book(tx, task, report)
            if not (refusal := _not_held(task, report.claim)):
                update_task(tx, task.id, **_UNCLAIMED)
        if refusal:
            raise refusal
        return self.get(task.id)

    def resubmit(self, reference: int | str, actor: Actor) -> Task:
        """Queue a denied, failed or cancelled task again. One that was not approved asks for that anew."""
        self._lab.require_operator(actor, "resubmit a task")
        with self._lab.store.write() as tx:
            task = self.get(reference)
            if task.state(tx.now) not in (Clearance.DENIED, TaskStatus.FAILED, TaskStatus.CANCELLED):
                raise ConflictError(
                    f"Only a denied, failed or cancelled task can be resubmitted: not {task.display_id} "
                    f"({task.state(tx.now)})."
                )
            update_task(tx, task.id, error=None, completed_at=None, **_UNCLAIMED)
            if task.clearance not in CLEARED:
                update_task(tx, task.id, clearance=Clearance.WAITING.value)
                ask_for_clearance(self._lab, task, actor)
            return self.get(task.id)

    def cancel(self, reference: int | str, actor: Actor) -> Task:
        self._lab.require_operator(actor, "cancel a task")
        with self._lab.store.write() as tx:
            task = self.get(reference)
            if not task.is_open:
                raise ConflictError(f"{task.display_id} is {task.status} already.")
            close_task(self._lab, tx, task, TaskStatus.CANCELLED, "")
            return self.get(task.id)

    def _lease(self, tx: Transaction) -> str:
        return iso(tx.now + timedelta(minutes=self._lab.settings.brain.task_lease_minutes))

    def _book(self, tx: Transaction, task: Task, report: TaskReport) -> None:
        """Money is spent even when the work comes too late to count.

        A claim is booked once, so a report without figures, such as an operator's release, leaves it open.
        """
        claim = task.claim if report.claim is None else report.claim
        if 0 < claim <= task.claim and (report.cost_usd or report.input_tokens or report.output_tokens):
            book_cost(tx, task.id, claim, report)


def _not_held(task: Task, claim: int | None) -> ConflictError | None:
    if task.status != TaskStatus.RUNNING:
        return ConflictError(f"{task.display_id} is {task.status}, not running, so the report was not taken.")
    if claim not in (None, task.claim):
        return ConflictError(f"{task.display_id} is now with {task.claimed_by} (claim {task.claim}, not {claim}).")
    return None


def _label(text: str | None) -> str | None:
    return one_line(text or "")[:_LONGEST_NAME] or None
