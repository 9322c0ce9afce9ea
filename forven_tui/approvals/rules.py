"""An approval, a decision on it, and the checks on going live and on asking again."""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import takewhile
from typing import Any

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage, stored_stage
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_int, as_text, fields_of, load_json

GO_LIVE_PHRASE = "GO LIVE"
MAX_NOTE_LENGTH = 4000
MAX_CEILING_USD = 1e12

# Each denial of a dethrone in a row mutes the next request for longer.
DETHRONE_COOLDOWNS = (timedelta(hours=24), timedelta(hours=72), timedelta(hours=168))


class ApprovalType(StrEnum):
    """The types we understand. Forven may store others, so records hold plain text."""

    PROMOTION = "strategy_promotion_approval"
    DETHRONE = "strategy_dethrone_recommendation"
    TASK = "task_approval"
    SKILL_UPDATE = "skill_update_proposal"
    ROUTINE = "routine_create"
    LIVE_RECOMMENDATION = "strategy_live_graduation_recommendation"
    IDEA_DETHRONE = "crucible_dethrone"
    CHAMPIONS = "regime_champion_promotion"


class ApprovalStatus(StrEnum):
    PENDING = "pending_approval"
    APPROVED = "approved"
    DENIED = "denied"
    REVISED = "revised"
    EXPIRED = "expired"


OPEN_STATUSES = ("pending_approval", "pending", "in_progress")
#: Values of `decision` that say more than the status does.
WITHDRAWN = "withdrawn"
DONE_BY_HAND = "completed_by_user"
AUTOMATIC = "auto-approved"

_TARGET_TYPES = {
    ApprovalType.TASK: "task",
    ApprovalType.SKILL_UPDATE: "quant_skill",
    ApprovalType.ROUTINE: "brain_routine",
}


@dataclass(frozen=True, slots=True)
class Approval:
    """One row of the queue, with Forven's column names."""

    id: int
    approval_type: str
    target_type: str = "strategy"
    target_id: str | None = None
    requested_status: str | None = None
    status: str = ApprovalStatus.PENDING
    #: The requester while the row is open; the decider afterwards.
    actor: str | None = None
    reason: str | None = None
    #: Parsed JSON; text that is not a JSON object is kept under "raw".
    payload: Mapping[str, Any] = field(default_factory=dict)
    feedback: str | None = None
    decision: str | None = None
    #: Why the last attempt to apply a decision failed.
    error: str | None = None
    owner: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    decided_at: datetime | None = None
    expires_at: datetime | None = None
    classifier_recommendation: str | None = None
    classifier_reasoning: str | None = None
    classifier_model: str | None = None
    auto_approved: bool = False
    requested_by: str | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def is_familiar(self) -> bool:
        return self.approval_type in tuple(ApprovalType)

    @property
    def is_about_strategy(self) -> bool:
        """The type decides where it can, since "strategy" is also the column's default."""
        others = (ApprovalType.IDEA_DETHRONE, ApprovalType.CHAMPIONS)
        return self.target_type == "strategy" and self.approval_type not in others

    @property
    def routine_name(self) -> str:
        return (self.text("name") or self.target_id or "").strip()

    @property
    def goes_live(self) -> bool:
        """Whether approving puts real money at stake, and so needs the phrase and a ceiling."""
        stages = (self.requested_status, self.text("recommended_target_stage"))
        return self.moves_strategy and Stage.LIVE in map(stored_stage, stages)

    @property
    def moves_strategy(self) -> bool:
        return self.approval_type in (ApprovalType.PROMOTION, ApprovalType.DETHRONE)

    @property
    def from_stage(self) -> Stage | None:
        named = self.text("current_stage")
        return stored_stage(named) if named else None

    @property
    def target_stage(self) -> Stage | None:
        named = self.requested_status or self.text("recommended_target_stage")
        return stored_stage(named) if named and self.is_about_strategy else None

    @property
    def requester(self) -> str | None:
        """Who asked. Forven overwrites `actor` on deciding, so the payload is tried first."""
        named = self.requested_by or self.text("trigger_actor") or self.text("proposed_by")
        undecided = self.is_open or self.status == ApprovalStatus.EXPIRED
        return named or (self.actor if undecided else None)

    @property
    def revision(self) -> str:
        """Changes whenever the request, or its status, is no longer what an operator saw."""
        seen = [self.id, self.approval_type, self.target_id, self.requested_status, self.status]
        content = json.dumps([*seen, self.payload], sort_keys=True, default=str)
        return f"{zlib.crc32(content.encode()):08x}"

    def is_overdue(self, now: datetime) -> bool:
        return self.is_open and self.expires_at is not None and self.expires_at <= now

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "revision") | {"requested_by": self.requester}

    def text(self, key: str) -> str | None:
        """A payload value, if it is text that says something."""
        value = self.payload.get(key)
        return value if isinstance(value, str) and value.strip() else None


def approval_from(stored: Mapping[str, Any]) -> Approval:
    """Read a database row, or the same row in a reply of Forven's, whatever its values hold."""
    values: dict[str, Any] = {}
    for column in fields(Approval):
        value = stored.get(column.name)
        values[column.name] = parse_time(value) if column.name.endswith("_at") else as_text(value) or None
    payload = load_json(raw := stored.get("payload"))
    if not isinstance(payload, dict):
        payload = {} if raw in (None, "", "null") else {"raw": as_text(raw)}
    values |= {name: values[name] or "" for name in ("approval_type", "target_type", "status")}
    values |= {"id": as_int(stored.get("id")) or 0, "auto_approved": bool(as_int(stored.get("auto_approved")))}
    values["payload"] = payload
    return Approval(**values)


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    """What the brain or an agent asks for."""

    approval_type: ApprovalType
    target_id: str
    requested_status: str | None = None
    reason: str = ""
    payload: Mapping[str, Any] = field(default_factory=dict)
    #: Identifies the evidence. A refused request is asked again only with a different key.
    evidence_key: str = ""

    @property
    def target_type(self) -> str:
        return _TARGET_TYPES.get(self.approval_type, "strategy")


@dataclass(frozen=True, slots=True)
class PastRequest:
    """An earlier request, as far as it bears on asking again."""

    id: int
    status: str
    evidence_key: str

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    def blocks(self, has_grown_since: Callable[[str], bool]) -> bool:
        """Whether asking again would only repeat the question. The test is given this request's evidence key."""
        refused = self.status in (ApprovalStatus.DENIED, ApprovalStatus.REVISED)
        return self.is_open or (refused and not has_grown_since(self.evidence_key))


class Verdict(StrEnum):
    APPROVE = "approve"
    DENY = "deny"
    REVISE = "revise"
    #: The operator did a task's work by hand, so no agent needs to.
    COMPLETE = "complete"

    @property
    def status(self) -> ApprovalStatus:
        refusals = {Verdict.DENY: ApprovalStatus.DENIED, Verdict.REVISE: ApprovalStatus.REVISED}
        return refusals.get(self, ApprovalStatus.APPROVED)

    @property
    def recorded_as(self) -> str:
        return DONE_BY_HAND if self is Verdict.COMPLETE else self.status

    @property
    def past(self) -> str:
        return _PAST[self]


_PAST = {
    Verdict.APPROVE: "approved",
    Verdict.DENY: "denied",
    Verdict.REVISE: "sent back",
    Verdict.COMPLETE: "marked as done by hand",
}


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    note: str = ""
    confirm: str | None = None
    ceiling_usd: float | None = None


@dataclass(frozen=True, slots=True)
class DecisionResult:
    """What really happened, from reading the records again after the decision."""

    approval: Approval
    #: False when the decision was recorded but did not take effect, as Forven allows.
    applied: bool
    message: str
    #: Keys of Forven's reply that name what changed: `strategy_id`, `new_version`, ...
    details: Mapping[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        state = {"id": self.approval.id, "status": self.approval.status}
        return {**self.details, **state, "applied": self.applied, "message": self.message}


class NotAppliedError(ConflictError):
    """The decision could not be carried out, so the approval is still pending."""


def check_go_live(confirm: str | None, ceiling_usd: float | None) -> float:
    """Return the ceiling if the operator typed the phrase and a usable amount."""
    if (confirm or "").strip().upper() != GO_LIVE_PHRASE:
        raise InvalidInputError(f'Going live needs the typed phrase "{GO_LIVE_PHRASE}". Nothing was changed.')
    if ceiling_usd is None:
        raise InvalidInputError(
            "Going live needs a ceiling: the most, in USD, that the strategy may hold. Nothing was changed."
        )
    if not 0 < ceiling_usd <= MAX_CEILING_USD:  # also false for NaN
        raise InvalidInputError(
            "The ceiling must be an amount above 0 and at most a trillion USD. Nothing was changed."
        )
    return float(ceiling_usd)


def check_operators_decision(approval: Approval, decision: Decision, actor: Actor) -> None:
    """What both modes ask of a decision before anything is written or sent."""
    if not actor.is_operator:
        raise ForbiddenError("Only an operator can decide an approval.")
    if len(decision.note) > MAX_NOTE_LENGTH:
        raise InvalidInputError(f"The note has {len(decision.note):,} characters; the limit is {MAX_NOTE_LENGTH:,}.")
    if decision.verdict is Verdict.COMPLETE and approval.approval_type != ApprovalType.TASK:
        raise InvalidInputError(f"Only a task can be marked as done by hand. Approve or deny approval {approval.id}.")
    if decision.verdict is Verdict.APPROVE and approval.goes_live:
        check_go_live(decision.confirm, decision.ceiling_usd)


def parse_ceiling(text: str) -> float:
    """Read an amount as typed: `500`, `$1,250.50`, `2 500 USD`. Never guesses at `1,5`."""
    digits = text.strip().lower().removesuffix("usd").strip().removeprefix("$").strip()
    whole, point, cents = digits.partition(".")
    groups = whole.replace(" ", ",").replace("_", ",").split(",")
    grouped = len(groups) == 1 or (
        0 < len(groups[0]) <= 3 and not groups[0].startswith("0") and all(len(group) == 3 for group in groups[1:])
    )
    plain = "".join(groups) + cents
    # "1.000" is a thousand in much of the world, so more than two decimals is ambiguous.
    if grouped and plain.isascii() and plain.isdigit() and len(cents) <= 2:
        return check_go_live(GO_LIVE_PHRASE, float("".join(groups) + point + cents))
    raise InvalidInputError("Write the ceiling as an amount in USD above 0, like 500 or 1,250.50.")


def dethrone_cooldown(denials_in_a_row: int) -> timedelta:
    """How long the request is muted after that many denials."""
    return DETHRONE_COOLDOWNS[min(max(denials_in_a_row, 1), len(DETHRONE_COOLDOWNS)) - 1]


def dethrone_denials(newest_first: Iterable[Approval]) -> list[Approval]:
    """The dethrones of one strategy that were denied since it last moved."""
    moves = (each for each in newest_first if each.moves_strategy)
    since = takewhile(lambda each: each.status != ApprovalStatus.APPROVED, moves)
    denied = (ApprovalType.DETHRONE, ApprovalStatus.DENIED)
    return [each for each in since if (each.approval_type, each.status) == denied]


def muted_until(denials: Sequence[Approval]) -> datetime | None:
    last = denials[0].decided_at if denials else None
    return last and last + dethrone_cooldown(len(denials))
