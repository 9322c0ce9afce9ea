"""Tasks, hub and spoke: the brain or the operator assigns them, and agents claim them and report back."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from forven_tui.approvals.rules import Approval, ApprovalType
from forven_tui.approvals.service import Approvals
from forven_tui.core.errors import ConflictError, ForbiddenError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import one_line, storable
from forven_tui.core.values import load_object
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.decisions.store import settle_decision
from forven_tui.strategies.store import StrategyStore
from forven_tui.tasks.rules import (
    CLEARED,
    CapReachedError,
    Clearance,
    NewTask,
    Spend,
    Task,
    TaskReport,
    TaskStatus,
    parse_agent_role,
    parse_task_id,
    role_for,
    task_request,
    task_type,
)
from forven_tui.tasks.store import TaskStore, book_cost, insert_task, update_task

_LONGEST_NAME = 200
#: An agent that gave one of these as its name would pass for that author.
_AUTHORS = {"operator", *Actor} - {Actor.AGENT}
_UNCLAIMED = {"status": TaskStatus.PENDING.value, "claimed_by": None, "started_at": None, "lease_expires_at": None}


class Tasks:
    """A task is named by its number or as `T00039`. Each write returns the task as it then is."""

    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        approvals: Approvals,
        *,
        daily_cap_usd: float,
        lease_minutes: float,
        types_needing_approval: Sequence[str],
        model_cost_since: Callable[[datetime], float],
    ) -> None:
        self._store = store
        self._permissions = permissions
        self._approvals = approvals
        #: 0 is no cap.
        self.daily_cap_usd = daily_cap_usd
        self._lease_minutes = lease_minutes
        self._types_needing_approval = types_needing_approval
        self._model_cost_since = model_cost_since
        self._rows = TaskStore(store)

    @property
    def listing(self) -> Listing[Task]:
        return self._rows.listing

    def get(self, reference: int | str) -> Task:
        if (found := self._rows.get(parse_task_id(reference))) is None:
            raise NotFoundError(f"There is no task {reference}. See forven-tui tasks list.")
        return found

    def counts(self) -> dict[str, int]:
        return self._rows.count_by_status()

    def spend(self) -> Spend:
        """What tasks and model calls have cost today, and the cap. In a Forven home both are Forven's."""
        midnight = self._store.clock().astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        if self._store.attached:
            return self._rows.forven_spend(midnight)
        spent = round(self._rows.cost_since(midnight) + self._model_cost_since(midnight), 9)
        return Spend(usd=spent, cap_usd=self.daily_cap_usd or None)

    def spent_today(self) -> float:
        return self.spend().usd

    def cap_reached(self) -> bool:
        return self.daily_cap_usd > 0 and self.spent_today() >= self.daily_cap_usd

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
        self._permissions.require(Action.CHANGE)
        kind = task_type(type)
        if not (actor.is_operator or actor is Actor.BRAIN or self._needs_approval(kind, actor)):
            raise ForbiddenError("An agent cannot task another. Report to the brain by finishing your own task.")
        task = NewTask(
            type=kind,
            title=one_line(title),
            role=parse_agent_role(role) if role else role_for(kind),
            description=storable(description),
            strategy_id=StrategyStore(self._store).get(strategy).id if strategy else None,
            input=input or {},
        )
        task.check()
        with self._store.write() as tx:
            return self.get(self.queue(tx, task, actor))

    def claim(
        self, role: str, agent: str = "", *, types: Sequence[str] = (), task: int | str | None = None
    ) -> Task | None:
        """Start the role's oldest task that may start, or the one named. None if there is none."""
        self._permissions.require(Action.CHANGE)
        own_role, kinds = parse_agent_role(role), [task_type(kind) for kind in types]
        # Agents poll, and finding nothing should not cost the lock.
        if task is None and self._rows.next_claimable(own_role, kinds, self._store.clock()) is None:
            return None
        with self._store.write() as tx:
            if (reference := self._rows.next_claimable(own_role, kinds, tx.now) if task is None else task) is None:
                return None
            found = self.get(reference)
            if found.role != own_role:
                raise ForbiddenError(f"{found.display_id} is for the {found.role}. An agent claims only its role's.")
            if not found.is_claimable(tx.now):
                raise ConflictError(f"{found.display_id} cannot be claimed ({found.state(tx.now)}).")
            if self.cap_reached():
                cap = self.daily_cap_usd
                raise CapReachedError(
                    f"Today's cost, {self.spent_today():,.2f} USD, has reached the daily cap of {cap:,.2f}. "
                    "No task starts before midnight, UTC."
                )
            started = {"status": TaskStatus.RUNNING.value, "started_at": tx.now, "claim": found.claim + 1}
            claimed_by = one_line(agent)[:_LONGEST_NAME] or own_role.value
            if claimed_by.casefold() in _AUTHORS:
                claimed_by = f"{own_role} ({claimed_by})"
            update_task(tx, found.id, claimed_by=claimed_by, lease_expires_at=self._lease(tx), **started)
            return self.get(found.id)

    def renew(self, reference: int | str, claim: int | None = None) -> Task:
        """Say that the agent is still at work, so that no other takes its task."""
        self._permissions.require(Action.CHANGE)
        with self._store.write() as tx:
            task = self.get(reference)
            if refusal := _not_held(task, claim):
                raise refusal
            update_task(tx, task.id, lease_expires_at=self._lease(tx))
            return self.get(task.id)

    def finish(self, reference: int | str, report: TaskReport, actor: Actor) -> Task:
        """An operator may also finish a task that nobody has claimed."""
        self._permissions.require(Action.CHANGE)
        report.check()
        with self._store.write() as tx:
            task = self.get(reference)
            by_hand = actor.is_operator and report.claim is None and task.status == TaskStatus.PENDING
            refusal = None if by_hand and task.clearance in CLEARED else _not_held(task, report.claim)
            if by_hand and not refusal:
                update_task(tx, task.id, claim=task.claim + 1, claimed_by=actor.value)
            self._book(tx, self.get(task.id), report)
            if not refusal:
                status = TaskStatus.FAILED if report.error else TaskStatus.DONE
                self.close(tx, task, status, storable(report.output), storable(report.error))
                update_task(tx, task.id, provider=_label(report.provider), model_id=_label(report.model_id))
        if refusal:
            raise refusal
        return self.get(task.id)

    def release(self, reference: int | str, report: TaskReport) -> Task:
        """Hand a claimed task back unfinished."""
        self._permissions.require(Action.CHANGE)
        report.check()
        with self._store.write() as tx:
            task = self.get(reference)
            self._book(tx, task, report)
            if not (refusal := _not_held(task, report.claim)):
                update_task(tx, task.id, **_UNCLAIMED)
        if refusal:
            raise refusal
        return self.get(task.id)

    def resubmit(self, reference: int | str, actor: Actor) -> Task:
        """Queue a denied, failed or cancelled task again. One that was not approved asks for that anew."""
        self._permissions.require_operator(actor, "resubmit a task")
        with self._store.write() as tx:
            task = self.get(reference)
            if task.state(tx.now) not in (Clearance.DENIED, TaskStatus.FAILED, TaskStatus.CANCELLED):
                raise ConflictError(
                    f"Only a denied, failed or cancelled task can be resubmitted: not {task.display_id} "
                    f"({task.state(tx.now)})."
                )
            update_task(tx, task.id, error=None, completed_at=None, **_UNCLAIMED)
            if task.clearance not in CLEARED:
                update_task(tx, task.id, clearance=Clearance.WAITING.value)
                self.ask_for_clearance(task, actor)
            return self.get(task.id)

    def cancel(self, reference: int | str, actor: Actor) -> Task:
        self._permissions.require_operator(actor, "cancel a task")
        with self._store.write() as tx:
            task = self.get(reference)
            if not task.is_open:
                raise ConflictError(f"{task.display_id} is {task.status} already.")
            self.close(tx, task, TaskStatus.CANCELLED, "")
            return self.get(task.id)

    def queue(self, tx: Transaction, task: NewTask, actor: Actor, decision_id: int | None = None) -> int:
        gated = self._needs_approval(task.type, actor)
        task_id = insert_task(tx, task, actor, Clearance.WAITING if gated else Clearance.NOT_NEEDED, decision_id)
        if gated:
            self.ask_for_clearance(self.get(task_id), actor)
        return task_id

    def ask_for_clearance(self, task: Task, actor: Actor) -> Approval | None:
        earlier = self._approvals.about("task", task.display_id)
        return self._approvals.request(task_request(task, earlier[0].id if earlier else 0), actor)

    def close(self, tx: Transaction, task: Task, status: TaskStatus, output: str, error: str = "") -> None:
        """Output that is a JSON object is kept as one; any other text goes under `text`."""
        update_task(
            tx,
            task.id,
            status=status.value,
            output_data=(load_object(output) or {"text": output}) if output else None,
            error=error or None,
            completed_at=tx.now,
            lease_expires_at=None,
        )
        if task.clearance is Clearance.WAITING:
            self._approvals.withdraw(task.display_id, f"{task.display_id} is {status}.", ApprovalType.TASK)
        if status is not TaskStatus.CANCELLED:
            settle_decision(tx, task.decision_id, SUCCESS if status is TaskStatus.DONE else FAILURE)

    def _needs_approval(self, kind: str, actor: Actor) -> bool:
        return not actor.is_operator and kind in map(task_type, self._types_needing_approval)

    def _lease(self, tx: Transaction) -> datetime:
        return tx.now + timedelta(minutes=self._lease_minutes)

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
