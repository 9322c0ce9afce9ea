"""Asking Forven whether its gates would let a promotion through, since one that they refuse uses up its approval."""

from datetime import datetime

from forven_tui.approvals.rules import Approval
from forven_tui.core.errors import ConflictError, LabError, UnavailableError
from forven_tui.core.values import as_object
from forven_tui.forven.api import ForvenApi
from forven_tui.forven.connection import describe
from forven_tui.forven.explanations import explain_path
from forven_tui.strategies.forven_explanation import explanation_from

_MOST_REASONS = 4


def require_promotable(api: ForvenApi, approval: Approval, now: datetime) -> None:
    """Waiting costs nothing and a used-up approval is lost, so no answer counts as no.

    A build without the route is let through, or nothing could ever be promoted on it. Its gates run all the same.
    """
    target = approval.target_id or ""
    kept = f"Nothing was sent, and approval {approval.id} is still open"
    unknown = f"Forven did not say whether {target} passes its gates."
    try:
        reply = api.find(explain_path(target))
    except LabError as error:
        api.check()  # One failing route must not shut off denying and sending back.
        raise UnavailableError(f"{unknown} {str(error).rstrip('.')}. {kept}: try again.") from error
    if reply is None:
        return
    said = as_object(reply.get("strategy"))
    explained = explanation_from(said, now) if said.get("id") == target else None
    if explained is None or explained.promotable is None:
        raise UnavailableError(f"{unknown} Its explanation cannot be read. {kept}: try again, or approve it in Forven.")
    # Its status cannot tell: any open approval makes that `awaiting_operator`.
    if explained.promotable or (not explained.reasons and explained.pending_approval == approval.id):
        return
    reasons = "; ".join(map(describe, explained.reasons[:_MOST_REASONS] or ["it waits for another approval"]))
    actions = (each.action for each in explained.blockers if each.action and each.kind != "approval")
    advice = next((f" Forven advises: {describe(action)}." for action in actions), "")
    raise ConflictError(f"Forven's gates would refuse {target}: {reasons}. {kept}.{advice}")
