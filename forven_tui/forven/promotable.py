"""Asking Forven whether its gates would let a promotion through, since one that they refuse uses up its approval."""

from forven_tui.approvals.rules import Approval
from forven_tui.core.errors import ConflictError, LabError, UnavailableError
from forven_tui.core.values import as_int, as_object, as_text
from forven_tui.forven.api import ForvenApi, Reply, segment
from forven_tui.forven.connection import describe

_MOST_REASONS = 4


def require_promotable(api: ForvenApi, approval: Approval) -> None:
    """Waiting costs nothing and a used-up approval is lost, so no answer counts as no.

    A build without the route is let through, or nothing could ever be promoted on it. Its gates run all the same.
    """
    target = approval.target_id or ""
    kept = f"Nothing was sent, and approval {approval.id} is still open"
    unknown = f"Forven did not say whether {target} passes its gates."
    try:
        reply = api.find(f"/api/lifecycle/strategies/{segment(target)}/explain")
    except LabError as error:
        api.check()  # One failing route must not shut off denying and sending back.
        raise UnavailableError(f"{unknown} {str(error).rstrip('.')}. {kept}: try again.") from error
    if reply is None:
        return
    said = as_object(reply.get("strategy"))
    if said.get("id") == target:
        if said.get("promotable") is True:
            return
        if said.get("promotable") is False:
            if reasons := _reasons_against(said, approval):
                raise ConflictError(f"Forven's gates would refuse {target}: {reasons}. {kept}.{_advice(said)}")
            return
    raise UnavailableError(f"{unknown} Its explanation cannot be read. {kept}: try again, or approve it in Forven.")


def _reasons_against(said: Reply, approval: Approval) -> str:
    """Empty if only this approval is awaited. `status` cannot tell: any open approval makes it `awaiting_operator`."""
    awaited = as_int(as_object(said.get("pending_approval")).get("id")) == approval.id
    listed, gate = said.get("blockers"), as_text(said.get("gate_reason"))
    blockers = [as_object(each) for each in listed] if isinstance(listed, list) else []
    if awaited and listed == [] and (not gate or "approval" in gate.lower()):
        return ""
    if awaited and blockers and not (blockers := [each for each in blockers if not _is_approval(each)]):
        return ""
    reasons = [describe(each.get("reason") or each.get("code") or gate) for each in blockers] or [describe(gate)]
    return "; ".join(list(dict.fromkeys(reasons))[:_MOST_REASONS])


def _is_approval(blocker: Reply) -> bool:
    return as_object(blocker.get("action")).get("key") == "review_approval"


def _advice(said: Reply) -> str:
    """From the blockers, as `next_action` only points back to the open approval."""
    listed = said.get("blockers")
    blockers = map(as_object, listed if isinstance(listed, list) else [])
    labels = (as_object(each.get("action")).get("label") for each in blockers if not _is_approval(each))
    return next((f" Forven advises: {describe(label)}." for label in labels if label), "")
