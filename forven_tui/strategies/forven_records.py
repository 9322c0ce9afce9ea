"""What Forven has recorded about its strategies: figures, verdicts, and why each stands where it does."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from peewee import fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import OPEN_STATUSES, ApprovalType
from forven_tui.core.conditions import among
from forven_tui.core.database import Database
from forven_tui.core.kv import read_value
from forven_tui.core.models import KeyValue
from forven_tui.core.stages import Stage, stored_stage
from forven_tui.core.values import as_float, as_object, load_object
from forven_tui.strategies.gate_results import Gate
from forven_tui.strategies.models import ForvenBacktest, ForvenTrashedBacktest, StrategyRow
from forven_tui.strategies.recorded import TEST_TYPES, is_refusal, recorded_figures, recorded_gates
from forven_tui.strategies.timeline import last_events

_CEILINGS = "forven:live:asset_ceilings"
_LATEST_RESULTS = 200
_FIGURES_FOLLOW = re.compile(r"\. (?:Robustness reading|Metric snapshot|Snapshot at retirement)")


class ForvenRecords:
    """Reads at once what a page of strategies needs."""

    def __init__(self, database: Database, ids: Sequence[str]) -> None:
        self._events = last_events(database, ids)
        self._ceilings = as_object(read_value(database, _CEILINGS)) if database.has(KeyValue) else {}
        self._waiting = _open_approvals(database, ids)

    def assessment(self, strategy_id: str, stage: Stage, metrics: object) -> dict[str, Any]:
        """The fields of a `Strategy` that a standalone lab keeps in columns."""
        ceiling = as_object(self._ceilings.get(strategy_id)).get("ceiling_usd")
        return asdict(recorded_figures(load_object(metrics))) | {
            "blocker": self._blocker(strategy_id, stage),
            "ceiling_usd": as_float(ceiling) if stage is Stage.LIVE else None,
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


def forven_gates(database: Database, strategy_id: str) -> list[Gate]:
    metrics = database.scalar(
        StrategyRow.select(database.optional(StrategyRow.metrics)).where(StrategyRow.id == strategy_id)
    )
    last = last_events(database, [strategy_id]).get(strategy_id)
    return recorded_gates(load_object(metrics), _latest_tests(database, strategy_id), last)


def _latest_tests(database: Database, strategy_id: str) -> dict[str, dict[str, Any]]:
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
    latest: dict[str, str] = dict(reversed(database.rows(query)))
    chosen = result.select(result.result_type, result.metrics_json).where(among(result.result_id, latest.values()))
    return {kind: load_object(stored) for kind, stored in database.rows(chosen)}


def _open_approvals(database: Database, ids: Sequence[str]) -> dict[str, str]:
    row = ApprovalRow
    if not {"id", "approval_type", "target_id", "requested_status", "status"} <= database.columns(row):
        return {}
    query = (
        row.select(row.target_id, row.id, row.requested_status)
        .where(row.status.in_(OPEN_STATUSES), among(row.target_id, ids))
        .where(row.approval_type.in_((ApprovalType.PROMOTION, ApprovalType.DETHRONE)))
        .order_by(row.id)
    )
    return {
        target: f"waits for approval {number} to move to {stored_stage(stage).label}"
        for target, number, stage in database.rows(query)
    }
