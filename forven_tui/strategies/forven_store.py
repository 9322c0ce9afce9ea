"""Reads what Forven's tables say of its strategies: test results, ceilings, and what holds each one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from peewee import fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import OPEN_STATUSES, ApprovalType
from forven_tui.core.database import Database
from forven_tui.core.kv import read_value
from forven_tui.core.models import KeyValue
from forven_tui.core.queries import among
from forven_tui.core.stages import Stage, stored_stage
from forven_tui.core.values import as_float, as_object
from forven_tui.strategies.forven_verdicts import TEST_TYPES, is_refusal, recorded_figures
from forven_tui.strategies.models import ForvenBacktest, ForvenTrashedBacktest, StrategyRow
from forven_tui.strategies.records import TimelineEvent

_CEILINGS = "forven:live:asset_ceilings"
_LATEST_RESULTS = 200
_FIGURES_FOLLOW = re.compile(r"\. (?:Robustness reading|Metric snapshot|Snapshot at retirement)")


class ForvenAssessments:
    """Reads at once what a page of strategies needs."""

    def __init__(self, database: Database, ids: Sequence[str], last_events: Mapping[str, TimelineEvent]) -> None:
        self._events = last_events
        self._ceilings = as_object(read_value(database, _CEILINGS)) if database.has(KeyValue) else {}
        self._waiting = _open_approvals(database, ids)

    def of(self, row: StrategyRow, stage: Stage) -> dict[str, Any]:
        """The fields of a `Strategy` that a standalone lab keeps in columns."""
        ceiling = as_object(self._ceilings.get(row.id)).get("ceiling_usd")
        return asdict(recorded_figures(as_object(row.metrics))) | {
            "blocker": self._blocker(row.id, stage),
            "ceiling_usd": as_float(ceiling) if stage is Stage.LIVE else None,
            "revision": 0,
        }

    def _blocker(self, strategy_id: str, stage: Stage) -> str:
        if stage.is_active and strategy_id in self._waiting:
            return self._waiting[strategy_id]
        event = self._events.get(strategy_id)
        if event is None or (stage.is_active and not is_refusal(event)):
            return ""
        # Forven wraps the cause in a sentence about the move, and follows it with every figure.
        cause = event.reason.partition("Trigger: ")[2] or event.reason.partition("Reason: ")[2] or event.reason
        return _FIGURES_FOLLOW.split(cause)[0]


def latest_tests(database: Database, strategy_id: str) -> dict[str, dict[str, Any]]:
    """By type of test, the metrics of the latest that is not deleted."""
    result = ForvenBacktest
    if not {"result_id", "strategy_id", "result_type", "metrics_json"} <= database.columns(result):
        return {}
    query = (
        result.select(result.result_type, result.result_id)
        .where(result.strategy_id == strategy_id, result.result_type.in_(TEST_TYPES))
        .where(fn.coalesce(database.optional(result.deleted_at), "") == "")
        .order_by(fn.julianday(database.optional(result.created_at)).desc())
        .limit(_LATEST_RESULTS)
    )
    if database.has(ForvenTrashedBacktest):
        query = query.where(result.result_id.not_in(ForvenTrashedBacktest.select(ForvenTrashedBacktest.result_id)))
    latest = {row.result_type: row.result_id for row in reversed(list(query.execute(database)))}
    chosen = result.select(result.result_type, result.metrics).where(among(result.result_id, latest.values()))
    return {row.result_type: as_object(row.metrics) for row in chosen.execute(database)}


def _open_approvals(database: Database, ids: Sequence[str]) -> dict[str, str]:
    if not {"id", "approval_type", "target_id", "requested_status", "status"} <= database.columns(ApprovalRow):
        return {}
    query = (
        ApprovalRow.select(ApprovalRow.target_id, ApprovalRow.id, ApprovalRow.requested_status)
        .where(ApprovalRow.status.in_(OPEN_STATUSES), among(ApprovalRow.target_id, ids))
        .where(ApprovalRow.approval_type.in_((ApprovalType.PROMOTION, ApprovalType.DETHRONE)))
        .order_by(ApprovalRow.id)
    )
    return {
        row.target_id: f"waits for approval {row.id} to move to {stored_stage(row.requested_status).label}"
        for row in query.execute(database)
    }
