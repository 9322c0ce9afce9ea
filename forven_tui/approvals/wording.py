"""An approval in plain words, the same in the dashboard and on the command line."""

from datetime import datetime, timedelta
from enum import StrEnum

from forven_tui.approvals.records import Routine
from forven_tui.approvals.rules import DONE_BY_HAND, WITHDRAWN, Approval, ApprovalStatus, ApprovalType, Verdict
from forven_tui.core.errors import ConflictError
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.stages import Stage
from forven_tui.core.text import counted


class Stakes(StrEnum):
    """What a decision puts at risk."""

    CAPITAL = "CAPITAL"
    PAPER = "paper"
    WORK = "agent time"
    IDEA = "an idea"
    WORDING = "wording"
    NONE = "none"
    UNKNOWN = "UNKNOWN"


_STAKES: dict[str, Stakes] = {
    ApprovalType.TASK: Stakes.WORK,
    ApprovalType.ROUTINE: Stakes.WORK,
    ApprovalType.SKILL_UPDATE: Stakes.WORDING,
    ApprovalType.LIVE_RECOMMENDATION: Stakes.NONE,
    ApprovalType.IDEA_DETHRONE: Stakes.IDEA,
}
_REQUESTS: dict[str, str] = {
    ApprovalType.SKILL_UPDATE: "reword skill",
    ApprovalType.ROUTINE: "new routine",
    ApprovalType.LIVE_RECOMMENDATION: "advice: go live",
    ApprovalType.IDEA_DETHRONE: "archive idea",
    ApprovalType.CHAMPIONS: "regime champions",
}
_WHO: dict[str | None, str] = {
    None: "someone unrecorded",
    Actor.AGENT: "an agent",
    Actor.BOT: "a bot",
    Actor.API: "the operator's key",
    Actor.SYSTEM: "a watched folder",
}


def who(actor: str | None) -> str:
    return _WHO.get(actor, "the operator")


def request_of(approval: Approval) -> str:
    if approval.moves_strategy:
        stages = (approval.from_stage, approval.target_stage)
        return " → ".join(stage.label if stage else "?" for stage in stages)
    if approval.approval_type == ApprovalType.TASK:
        return f"run {(approval.text('task_type') or 'task').replace('_', ' ')}"
    return _REQUESTS.get(approval.approval_type) or approval.approval_type.replace("_", " ")


def subject_of(approval: Approval) -> str:
    target = approval.target_id or "?"
    if approval.approval_type == ApprovalType.TASK and approval.reason:
        return f"{target} {approval.reason}"
    snapshot = approval.payload.get("strategy_snapshot")
    name = snapshot.get("name") if isinstance(snapshot, dict) else None
    if not isinstance(name, str):
        return target
    return f"{target} {name.removesuffix(f'-{target}')}" if name != target else target


def stakes_of(approval: Approval) -> Stakes:
    if approval.goes_live or (approval.moves_strategy and approval.from_stage is Stage.LIVE):
        return Stakes.CAPITAL
    if approval.moves_strategy:
        return Stakes.PAPER
    return _STAKES.get(approval.approval_type, Stakes.UNKNOWN)


def status_of(approval: Approval, now: datetime) -> str:
    if approval.is_open:
        return "overdue" if approval.is_overdue(now) else "pending"
    if approval.status == ApprovalStatus.REVISED:
        return "sent back"
    if approval.decision == WITHDRAWN:
        return "withdrawn"
    if approval.status == ApprovalStatus.APPROVED and approval.decision == DONE_BY_HAND:
        return "done by hand"
    if approval.status == ApprovalStatus.APPROVED and approval.auto_approved:
        return "auto-approved"
    return approval.status


def too_late(closed: Approval, now: datetime) -> str:
    if closed.status == ApprovalStatus.EXPIRED:
        state = f"was withdrawn ({closed.feedback})" if closed.decision == WITHDRAWN else "has expired"
    else:
        state = f"was already {status_of(closed, now)}" + (f" by {actor_text(closed.actor)}" if closed.actor else "")
    return f"Approval {closed.id} {state}. Your decision was not recorded."


def require_as_seen(current: Approval, revision: str | None, now: datetime) -> None:
    """Refuse to decide an approval that is closed, or is no longer the one the operator read."""
    if not current.is_open:
        raise ConflictError(too_late(current, now))
    if revision not in (None, current.revision):
        raise ConflictError(f"Approval {current.id} changed after you read it. Read it again, then decide.")


def obstacle_to(approval: Approval, namesake: Routine | None) -> str | None:
    """Why Forven would fail to apply a routine or champions, after it has marked the request as approved."""
    if namesake:
        return f"Forven already has a routine named {namesake.name}."
    if approval.approval_type == ApprovalType.CHAMPIONS and not approval.payload.get("container_payloads"):
        return "Its payload holds no champion to install."
    return None


def consequence_of(approval: Approval, verdict: Verdict, *, attached: bool, cooldown: timedelta) -> str:
    """What that verdict would do. `cooldown` is the one that denying a dethrone would start."""
    target = approval.target_id or "its subject"
    match verdict:
        case Verdict.APPROVE:
            return _approving(approval, target, attached)
        case Verdict.DENY:
            return _denying(approval, target, attached, cooldown)
        case Verdict.COMPLETE:
            return f"This records that you did {target} yourself. No agent will run it."
        case Verdict.REVISE if attached and approval.approval_type == ApprovalType.TASK:
            return f"Sending it back closes the request for good. {target} stays blocked, with no open approval."
        case Verdict.REVISE if approval.approval_type == ApprovalType.IDEA_DETHRONE:
            return "Sending it back closes the request for good. The idea stays contested."
        case Verdict.REVISE if attached:
            return "Sending it back closes the request for good. Forven keeps your note with it."
        case Verdict.REVISE:
            return "Sending it back closes the request, and your note becomes a task for an agent."


def _approving(approval: Approval, target: str, attached: bool) -> str:
    stage = approval.target_stage.label if approval.target_stage else "a stage that is not stated"
    if approval.goes_live:
        return f"Approving lets {target} trade real money, up to a ceiling you set."
    if approval.approval_type == ApprovalType.DETHRONE:
        real = " real money" if approval.from_stage is Stage.LIVE else ""
        blame = "" if attached else " The skills it cites lose confidence."
        return f"Approving stops {target} trading{real} and moves it to {stage}.{blame}"
    effects: dict[str, str] = {
        ApprovalType.PROMOTION: f"Approving moves {target} to {stage}, if its gates still pass.",
        ApprovalType.TASK: f"Approving lets {approval.text('agent_id') or 'an agent'} run {target}.",
        ApprovalType.SKILL_UPDATE: f"Approving rewords {target}. Its confidence and samples stay.",
        ApprovalType.ROUTINE: f"Approving makes Forven's brain run {target} on a schedule.",
        ApprovalType.LIVE_RECOMMENDATION: f"Approving only records that you agree: {target} does not go live.",
        ApprovalType.IDEA_DETHRONE: f"Approving archives the trading idea {target} and removes its protection.",
        ApprovalType.CHAMPIONS: f"Approving installs the regime champions of model version {target}.",
    }
    unknown = "This kind of request is unfamiliar, so what approving does is UNKNOWN."
    return effects.get(approval.approval_type, unknown)


def _denying(approval: Approval, target: str, attached: bool, cooldown: timedelta) -> str:
    if approval.approval_type == ApprovalType.DETHRONE:
        return f"Denying keeps {target} trading, and mutes this request for {counted(cooldown.days, 'day')}."
    if approval.approval_type == ApprovalType.TASK:
        fate = "marks {} as failed" if attached else "holds {} until it is resubmitted or cancelled"
        return f"Denying {fate.format(target)}."
    if approval.approval_type == ApprovalType.IDEA_DETHRONE:
        return "Denying keeps the idea, and protects it again."
    if approval.approval_type == ApprovalType.CHAMPIONS:
        return "Denying closes the request without installing its champions."
    again = "" if attached else " It is asked again only on new evidence."
    return f"Denying leaves {target} as it is.{again}"
