"""A task, its states and roles, and the checks on what is asked and reported."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from forven_tui.approvals.rules import ApprovalRequest, ApprovalType
from forven_tui.core.errors import InvalidInputError, UnavailableError
from forven_tui.core.values import dump_json


class AgentRole(StrEnum):
    DEVELOPER = "strategy-developer"
    SIMULATION = "simulation-agent"
    RISK = "risk-manager"
    RESEARCHER = "quant-researcher"


class TaskStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Clearance(StrEnum):
    """Where a task stands with the operator. It is `pending` while waiting, and when refused."""

    NOT_NEEDED = "not_needed"
    WAITING = "waiting"
    APPROVED = "approved"
    DENIED = "denied"


CLEARED = (Clearance.NOT_NEEDED, Clearance.APPROVED)
POST_MORTEM = "post_mortem"
REVISION = "revision"
CODE_FIX = "code_fix"
LONGEST_OUTPUT = 1_000_000
_HIGHEST_COST = 1_000_000
_LONGEST_TYPE = 64
_LONGEST_TITLE = 500
#: Forven's `blocked` and `paused_manual` are open too.
OPEN_STATUSES = ("pending", "running", "blocked", "paused_manual")

_TYPES_OF_ROLE = {
    AgentRole.DEVELOPER: "develop_candidate provide_module code_change code_fix config_change",
    AgentRole.SIMULATION: "backtest out_of_sample walk_forward perturbation trade_list",
    AgentRole.RISK: "paper_review live_review strategy_archive",
    AgentRole.RESEARCHER: "post_mortem research",
}
_ROLE_OF_TYPE = {kind: role for role, kinds in _TYPES_OF_ROLE.items() for kind in kinds.split()}


class CapReachedError(UnavailableError):
    """Today's cost has reached the daily cap, so no task starts."""


def role_for(kind: str) -> AgentRole:
    """Who does a type of task when nobody is named."""
    return _ROLE_OF_TYPE.get(kind, AgentRole.RESEARCHER)


def display_id(task_id: int) -> str:
    return f"T{task_id:05d}"


def parse_task_id(reference: int | str) -> int:
    """`39` or `T00039`."""
    digits = str(reference).strip().upper().removeprefix("T")
    if not re.fullmatch(r"[0-9]{1,18}", digits):
        raise InvalidInputError(f"{str(reference)[:40]!r} is not a task's id, which looks like 39 or T00039.")
    return int(digits)


def task_type(text: str) -> str:
    """One spelling, so that `Code-Change` cannot slip past a gate on `code_change`."""
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))


def parse_agent_role(text: str) -> AgentRole:
    try:
        return AgentRole(text.strip().lower().replace("_", "-").replace(" ", "-"))
    except ValueError:
        roles = ", ".join(AgentRole)
        raise InvalidInputError(f"{text!r} is not an agent's role. Use one of: {roles}.") from None


@dataclass(frozen=True, slots=True, kw_only=True)
class NewTask:
    type: str
    title: str
    role: AgentRole
    description: str = ""
    strategy_id: str | None = None
    input: Mapping[str, Any] = field(default_factory=dict)
    #: It asks for evidence that a gate lacks, and is closed when that arrives.
    for_evidence: bool = False

    def check(self) -> None:
        if not 0 < len(self.type) <= _LONGEST_TYPE:
            raise InvalidInputError(f"A task needs a type of at most {_LONGEST_TYPE} characters, such as backtest.")
        if not 0 < len(self.title) <= _LONGEST_TITLE:
            raise InvalidInputError(f"A task needs a title of at most {_LONGEST_TITLE} characters.")
        if len(self.description) + len(dump_json(self.input)) > LONGEST_OUTPUT:
            raise InvalidInputError(f"A task's description and input take at most {LONGEST_OUTPUT:,} characters.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    id: int
    #: "T00039": what people see, and what an approval's `target_id` holds.
    display_id: str
    type: str
    #: A `TaskStatus`, or in a Forven home one of Forven's own.
    status: str
    #: An `AgentRole`, or in a Forven home one of Forven's agents.
    role: str
    title: str
    description: str = ""
    strategy_id: str | None = None
    assigned_by: str = ""
    clearance: Clearance = Clearance.NOT_NEEDED
    #: Both are loaded for a single task only, since they can be large.
    input: Mapping[str, Any] = field(default_factory=dict)
    output: Mapping[str, Any] = field(default_factory=dict)
    error: str = ""
    cost_usd: float = 0.0
    provider: str | None = None
    model_id: str | None = None
    decision_id: int | None = None
    claimed_by: str | None = None
    #: How often it has been claimed. An agent hands this number back with its result.
    claim: int = 0
    lease_expires_at: datetime | None = None
    created_at: datetime | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    def is_abandoned(self, now: datetime) -> bool:
        """Whether its agent has been silent for so long that another may claim it."""
        expiry = self.lease_expires_at
        return self.status == TaskStatus.RUNNING and expiry is not None and expiry <= now

    def is_claimable(self, now: datetime) -> bool:
        return self.is_abandoned(now) or (self.status == TaskStatus.PENDING and self.clearance in CLEARED)

    def state(self, now: datetime) -> str:
        """The status for people, which also says why a pending task cannot start."""
        if self.status == TaskStatus.PENDING and self.clearance is Clearance.WAITING:
            return "needs approval"
        if self.status == TaskStatus.PENDING and self.clearance is Clearance.DENIED:
            return "denied"
        return "abandoned" if self.is_abandoned(now) else self.status


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskReport:
    """What an agent hands back to the brain."""

    output: str = ""
    cost_usd: float = 0.0
    #: Anything here marks the task as failed.
    error: str = ""
    #: The number of the claim being answered, so that a superseded agent cannot overwrite another.
    claim: int | None = None
    provider: str | None = None
    model_id: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    def check(self) -> None:
        if not 0 <= self.cost_usd <= _HIGHEST_COST:
            raise InvalidInputError(f"A task's cost must be from 0 to {_HIGHEST_COST:,} USD, not {self.cost_usd}.")
        if not all(0 <= tokens < 10**12 for tokens in (self.input_tokens, self.output_tokens)):
            raise InvalidInputError("A count of tokens must be 0 or more, and under a trillion.")
        if len(self.output) + len(self.error) > LONGEST_OUTPUT:
            raise InvalidInputError(f"A task's output takes at most {LONGEST_OUTPUT:,} characters.")


@dataclass(frozen=True, slots=True)
class EvidenceTask:
    id: int
    type: str
    status: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Spend:
    """Since midnight, UTC."""

    usd: float
    cap_usd: float | None
    #: Tokens that Forven recorded no cost for. It counts an estimate for them against its cap, at a rate unknown here.
    unpriced_tokens: int = 0
    by_agent: Mapping[str, float] = field(default_factory=dict)

    @property
    def cap_reached(self) -> bool:
        return self.cap_usd is not None and self.usd >= self.cap_usd

    def __str__(self) -> str:
        spent = f"{'at least ' * bool(self.unpriced_tokens)}{self.usd:,.2f}"
        if self.cap_usd is None:
            return f"{spent} USD"
        return f"{spent} of {self.cap_usd:,.2f} USD{', cap reached' * self.cap_reached}"

    @property
    def caveat(self) -> str | None:
        if not self.unpriced_tokens:
            return None
        return (
            f"{self.unpriced_tokens:,} tokens have no price. Forven counts an estimate for them too, "
            "so it can reach its cap before this figure does."
        )


def task_request(task: Task, last_approval_id: int) -> ApprovalRequest:
    """Each submission is a question of its own, so a denial never answers the next."""
    payload = {
        "task_id": task.id,
        "task_display_id": task.display_id,
        "agent_id": task.role,
        "task_type": task.type,
        "strategy_id": task.strategy_id,
    }
    key = f"after:{last_approval_id}"
    return ApprovalRequest(ApprovalType.TASK, task.display_id, TaskStatus.PENDING, task.title, payload, key)
