"""Deciding an approval through Forven, and reading its subject before and after.

Forven marks an approval first and applies it second, so `approved` proves nothing by itself.
"""

from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from forven_tui.approvals.records import Idea, Routine
from forven_tui.approvals.rules import (
    GO_LIVE_PHRASE,
    Approval,
    ApprovalType,
    Decision,
    DecisionResult,
    Verdict,
    approval_from,
    check_operators_decision,
)
from forven_tui.approvals.store import ApprovalStore
from forven_tui.approvals.wording import obstacle_to, require_as_seen, too_late
from forven_tui.core.errors import ConflictError, LabError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_object
from forven_tui.forven.api import AUTHOR, Attempt, ForvenApi, Reply
from forven_tui.forven.connection import RefusedError
from forven_tui.forven.promotable import require_promotable
from forven_tui.skills.index_store import SkillFiles
from forven_tui.skills.proposals import SkillProposal
from forven_tui.skills.rules import skill_name
from forven_tui.skills.store import skills_named
from forven_tui.skills.sweep import sweep
from forven_tui.strategies.store import StrategyStore
from forven_tui.tasks.rules import parse_task_id
from forven_tui.tasks.store import TaskStore

#: A strategy's stage, a skill's version, a task's status, an idea or a routine. None if there is no such record.
SubjectState = Stage | int | str | Idea | Routine | None
#: Whether a decision did what it should, and what it did: a sentence if so, else a clause to follow "but".
Effect = tuple[bool, str]

#: In the 409 for an approval that was closed before our request came. Any other 409 comes from applying it.
_WAS_CLOSED = "could not transition"


def decide(
    api: ForvenApi, store: Store, read: Callable[[int], Approval], seen: Approval, decision: Decision, actor: Actor
) -> DecisionResult:
    check_operators_decision(seen, decision, actor)  # A bad phrase or ceiling would use up the approval.
    api.confirm_home()
    context = api.find(f"/api/approvals/{seen.id}/context") or {}
    served = approval_from(as_object(context.get("approval")))
    # Forven would send back an approval that is already decided.
    require_as_seen(read(seen.id), seen.revision, store.clock())
    if (served.revision, served.created_at) != (seen.revision, seen.created_at):
        raise api.other_home(f"approval {seen.id}")
    before = _refuse_if_doomed(api, store, seen) if decision.verdict is Verdict.APPROVE else None
    attempt = _send(api, seen, decision)
    after = read(seen.id)
    conflict = attempt.error if attempt.refused_with == HTTPStatus.CONFLICT else None
    if after.is_open:
        if conflict:
            raise ConflictError(f"{conflict}. Approval {seen.id} is still open.")
        api.fail(attempt, f"{decision.verdict.past} approval {seen.id}")
    result = _what_happened(store, after, decision.verdict, before, attempt)
    # Two operators may both use forven-tui, so the author alone does not say whose decision stands.
    overtaken = conflict and (after.actor not in (AUTHOR, None) or _WAS_CLOSED in str(conflict) or result.applied)
    if overtaken or after.status != decision.verdict.status:
        cause = f" Forven says: {attempt.error.cause}." if isinstance(attempt.error, RefusedError) else ""
        raise ConflictError(f"{too_late(after, store.clock())}{cause}")
    return result


def _send(api: ForvenApi, approval: Approval, decision: Decision) -> Attempt:
    body: Reply = {"actor": AUTHOR}
    if decision.note:
        body["feedback"] = decision.note  # `reason` would overwrite the requester's
    if approval.goes_live and decision.verdict is Verdict.APPROVE:
        body |= {"confirm": GO_LIVE_PHRASE, "live_notional_ceiling_usd": decision.ceiling_usd}
    verb = "user-complete" if decision.verdict is Verdict.COMPLETE else decision.verdict
    return api.send("POST", f"/api/approvals/{approval.id}/{verb}", body)


def _refuse_if_doomed(api: ForvenApi, store: Store, approval: Approval) -> SubjectState:
    """Keep Forven from using up an approval that it cannot apply, and return the subject's state."""
    state = _subject_state(store, approval)
    target, kept = approval.target_id, f"Nothing was sent, and approval {approval.id} is still pending: deny it."
    needs_subject = (ApprovalType.SKILL_UPDATE, ApprovalType.IDEA_DETHRONE)
    if state is None and (approval.moves_strategy or approval.approval_type in needs_subject):
        raise ConflictError(f"{target} is gone or cannot be read. {kept}")
    if isinstance(state, Stage) and approval.from_stage not in (None, state):
        raise ConflictError(f"{target} has moved to {state.label} since this was requested. {kept}")
    if obstacle := obstacle_to(approval, state if isinstance(state, Routine) else None):
        raise ConflictError(f"{obstacle} {kept}")
    # Forven explains only active stages, and a rejected strategy may go straight to paper.
    if approval.approval_type == ApprovalType.PROMOTION and isinstance(state, Stage) and state.is_active:
        require_promotable(api, approval, store.clock())
    return state


def _what_happened(
    store: Store, approval: Approval, verdict: Verdict, before: SubjectState, attempt: Attempt
) -> DecisionResult:
    """Report on an approval that Forven has marked, from its subject as it now stands."""
    error: LabError | None = attempt.error
    details = {key: value for key, value in attempt.reply.items() if key not in ("ok", "approval_id", "status")}
    opening = f"Approval {approval.id} {verdict.past}"
    try:
        if verdict is Verdict.APPROVE:
            applied, effect = _effect_of_approving(store, approval, before, attempt)
        else:
            applied, effect = _effect_of_refusing(store, approval, verdict, attempt.reply)
    except LabError as unreadable:
        applied, effect, error = False, "its effect could not be checked", error or unreadable
    if applied:
        trouble = str(error) if error and verdict is not Verdict.APPROVE else ""
        return DecisionResult(approval, True, " ".join(filter(None, (f"{opening}.", effect, trouble))), details)
    if isinstance(error, RefusedError):
        cause = f": {error.cause}. The approval is used up; put it right in Forven."
    else:
        cause = f" so far. {error} Look again shortly." if error else ". Forven gave no cause."
    return DecisionResult(approval, False, f"{opening}, but {effect}{cause}", details)


def _effect_of_approving(store: Store, approval: Approval, before: SubjectState, attempt: Attempt) -> Effect:
    target, after = approval.target_id, _subject_state(store, approval)
    match approval.approval_type:
        case ApprovalType.PROMOTION | ApprovalType.DETHRONE:
            if isinstance(after, Stage) and after is approval.target_stage:
                return True, f"{target} moved to {after.label}."
            if isinstance(after, Stage) and after is not before:
                return False, f"the strategy went to {after.label} instead"
            return False, "the strategy did not move"
        case ApprovalType.SKILL_UPDATE:
            reworded = isinstance(after, int) and after != before
            return (True, f"{target} is now at version {after}.") if reworded else (False, "the skill was not reworded")
        case ApprovalType.TASK:
            released = after not in (None, "blocked")
            return (True, f"{target} is {after}.") if released else (False, "the task was not released")
        case ApprovalType.IDEA_DETHRONE:
            return _idea_effect(after, isinstance(after, Idea) and after.is_archived)
        # After a refusal, a routine of that name is someone else's.
        case ApprovalType.ROUTINE if attempt.refused_with or ApprovalStore(store).lists_routines:
            if after and not attempt.refused_with:
                return True, f"The routine {approval.routine_name} was created."
            return False, "the routine was not created"
        case ApprovalType.LIVE_RECOMMENDATION if not attempt.refused_with:
            return True, f"That only records that you agree: it does not take {target} live."
        case ApprovalType.CHAMPIONS if not attempt.error:
            return True, "Forven says that it installed the champions, which cannot be checked from here."
    return (False, "Forven has not confirmed applying it") if attempt.error else (True, "")


def _effect_of_refusing(store: Store, approval: Approval, verdict: Verdict, reply: Reply) -> Effect:
    target = approval.target_id
    if approval.approval_type == ApprovalType.IDEA_DETHRONE:
        if not isinstance(idea := _subject_state(store, approval), Idea):
            return True, f"The idea {target} is gone or cannot be read."
        return _idea_effect(idea, verdict is Verdict.REVISE or idea.protection_status == "protected")
    if approval.approval_type == ApprovalType.TASK and verdict is not Verdict.COMPLETE:
        if (status := _subject_state(store, approval)) != "blocked":
            return True, f"{target} is {status or 'gone'}."
        if waiting := [each.id for each in ApprovalStore(store).about(approval.target_type, target) if each.is_open]:
            return True, f"{target} stays blocked, and waits for approval {waiting[0]}."
        return True, f"{target} stays blocked, with no open approval."
    until = parse_time(reply.get("cooldown_until"))
    return True, f"Forven will not ask again before {until:%Y-%m-%d %H:%M} UTC." if until else ""


def _idea_effect(idea: SubjectState, as_decided: bool) -> Effect:
    if not isinstance(idea, Idea):
        return False, "the idea is gone"
    state = f"idea {idea.display_id or idea.id} is {idea.standing}"
    return (True, f"The {state}.") if as_decided else (False, f"the {state}")


def _subject_state(store: Store, approval: Approval) -> SubjectState:
    with suppress(NotFoundError):
        if approval.moves_strategy:
            strategy = StrategyStore(store).find(approval.target_id or "")
            return strategy.stage if strategy else None
        if approval.approval_type == ApprovalType.TASK:
            task = TaskStore(store).get(parse_task_id(approval.target_id or ""))
            return task.status if task else None
        if approval.approval_type == ApprovalType.IDEA_DETHRONE:
            return ApprovalStore(store).idea(approval.target_id)
        if approval.approval_type == ApprovalType.ROUTINE:
            return ApprovalStore(store).routine(approval.routine_name)
        if approval.approval_type == ApprovalType.SKILL_UPDATE:
            name = skill_name(SkillProposal.from_payload(approval.payload, approval.target_id).skill_name)
            sweep(store, SkillFiles(store))
            skill = skills_named(store.own, [name]).get(name)
            return skill.version if skill else None
    return None
