"""What the brain has already asked the operator."""

from collections import defaultdict
from collections.abc import Iterable

from forven_tui.approvals.models import ApprovalRow as Row
from forven_tui.approvals.rules import ApprovalType, PastRequest
from forven_tui.core.conditions import among
from forven_tui.core.database import Database
from forven_tui.core.permissions import Actor
from forven_tui.pipeline.policy import RequestKind

_STANDING = (Row.id, Row.status, Row.evidence_key)


def latest_requests(database: Database, strategy_ids: Iterable[str]) -> dict[str, dict[RequestKind, PastRequest]]:
    """By strategy, its latest request of each kind."""
    query = Row.select(Row.target_id, Row.approval_type, Row.requested_status, *_STANDING).where(
        Row.target_type == "strategy", among(Row.target_id, strategy_ids)
    )
    latest: dict[str, dict[RequestKind, PastRequest]] = defaultdict(dict)
    for strategy_id, kind, stage, *standing in database.rows(query.order_by(Row.id)):
        latest[strategy_id][kind, stage] = PastRequest(*standing)
    return dict(latest)


def own_proposals(database: Database) -> dict[str, list[PastRequest]]:
    """By skill, the rewordings that the brain has proposed."""
    query = Row.select(Row.target_id, *_STANDING).where(
        Row.target_type == "quant_skill",
        Row.approval_type == ApprovalType.SKILL_UPDATE,
        Row.requested_by == Actor.BRAIN,
    )
    proposals = defaultdict(list)
    for skill, *standing in database.rows(query):
        proposals[skill].append(PastRequest(*standing))
    return dict(proposals)
