"""Reads what Forven's tables say of its strategies: test results, ceilings, probation, and what holds each one."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

from peewee import SQL, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import OPEN_STATUSES, ApprovalType
from forven_tui.core.database import Database
from forven_tui.core.kv import read_value
from forven_tui.core.models import KeyValue
from forven_tui.core.queries import Node, among
from forven_tui.core.stages import Stage, stored_stage
from forven_tui.core.values import as_float, as_object, as_text
from forven_tui.strategies.forven_explanation import words
from forven_tui.strategies.forven_records import Probation
from forven_tui.strategies.forven_verdicts import (
    TEST_TYPES,
    Rejection,
    TestRun,
    is_refusal,
    latest_refusal,
    recorded_figures,
)
from forven_tui.strategies.models import (
    ForvenBacktest,
    ForvenProbation,
    ForvenRejection,
    ForvenTrade,
    ForvenTrashedBacktest,
    StrategyRow,
)
from forven_tui.strategies.records import TimelineEvent
from forven_tui.strategies.wording import ON_PROBATION, WAITS

_CEILINGS = "forven:live:asset_ceilings"
_LATEST_RESULTS = 200
_FIGURES_FOLLOW = re.compile(r"\. (?:Robustness reading|Metric snapshot|Snapshot at retirement)")


class ForvenAssessments:
    """Reads at once what a page of strategies needs."""

    def __init__(self, database: Database, ids: Sequence[str], last_events: Mapping[str, TimelineEvent]) -> None:
        self._events = last_events
        self._ceilings = as_object(read_value(database, _CEILINGS)) if database.has(KeyValue) else {}
        self._waiting = _requested_moves(database, ids)
        self._rejections = last_rejections(database, ids)
        self._probations = _probations(database, among(ForvenProbation.strategy_id, ids))

    def of(self, row: StrategyRow, stage: Stage) -> dict[str, Any]:
        """The fields of a `Strategy` that a standalone lab keeps in columns."""
        ceiling = as_object(self._ceilings.get(row.id)).get("ceiling_usd")
        return asdict(recorded_figures(as_object(row.metrics))) | {
            "blocker": self._blocker(row, stage),
            "ceiling_usd": as_float(ceiling) if stage is Stage.LIVE else None,
            "revision": zlib.crc32(f"{stage} {row.stage_changed_at}".encode()),
            "probation": self._probations.get(row.id),
        }

    def _blocker(self, row: StrategyRow, stage: Stage) -> str:
        event, probation = self._events.get(row.id), self._probations.get(row.id)
        if not stage.is_active:
            return _cause(event.reason) if event else ""
        if row.id in self._waiting:
            return self._waiting[row.id]
        if stage is Stage.LIVE and probation and not probation.is_over:
            return ON_PROBATION + probation.summary
        refused = event if event and is_refusal(event) else None
        refusal = latest_refusal(refused, self._rejections.get(row.id), row.stage_changed_at)
        return _cause(refusal.reason) if refusal else ""


def _cause(reason: str) -> str:
    """Forven wraps the cause in a sentence about the move, and follows it with every figure."""
    return _FIGURES_FOLLOW.split(reason.partition("Trigger: ")[2] or reason.partition("Reason: ")[2] or reason)[0]


class Basis(NamedTuple):
    """What an explanation of a strategy rests on. Once any of it changes, the explanation is stale."""

    stage: Stage
    stage_changed_at: datetime | None
    updated_at: datetime | None
    #: The open ones. None if they cannot be read.
    approvals: frozenset[int] | None
    #: Its results, trades and open trades.
    counts: tuple[int, ...]
    #: Differs once its newest result has ended or gone to the trash.
    newest_result: object


def bases(database: Database, ids: Sequence[str]) -> dict[str, Basis]:
    """The counts come from indexes, so only one large row is read for each strategy."""
    if not ids:
        return {}
    result, trade = ForvenBacktest, ForvenTrade
    counts = [
        _counts(database, result, ids),
        _counts(database, trade, ids),
        _counts(database, trade, ids, database.optional(trade.status) == "OPEN"),
    ]
    newest = _newest_results(database, ids)
    waiting: dict[str, set[int]] | None = None
    if {"id", "target_id", "status"} <= database.columns(ApprovalRow):
        waiting = {}
        for approval in _open_approvals(database, ids):
            waiting.setdefault(approval.target_id, set()).add(approval.id)
    rows = database.select(
        StrategyRow.id, StrategyRow.stage, StrategyRow.status, StrategyRow.stage_changed_at, StrategyRow.updated_at
    ).where(among(StrategyRow.id, ids))
    return {
        row.id: Basis(
            stored_stage(as_text(row.stage).strip() or row.status),
            row.stage_changed_at,
            row.updated_at,
            None if waiting is None else frozenset(waiting.get(row.id, ())),
            tuple(each.get(row.id, 0) for each in counts),
            newest.get(row.id),
        )
        for row in rows
    }


def _counts(database: Database, model: Any, ids: Sequence[str], *conditions: Node) -> dict[str, int]:
    if "strategy_id" not in database.columns(model):
        return {}
    query = model.select(model.strategy_id, fn.count(SQL("*"))).where(among(model.strategy_id, ids), *conditions)
    return dict(query.group_by(model.strategy_id).tuples().execute(database))


def _newest_results(database: Database, ids: Sequence[str]) -> dict[str, object]:
    result, optional = ForvenBacktest, database.optional
    if "strategy_id" not in database.columns(result):
        return {}
    newest = result.select(fn.max(SQL("rowid"))).where(among(result.strategy_id, ids)).group_by(result.strategy_id)
    sizes = (fn.length(optional(column)).coerce(False) for column in (result.metrics_json, result.deleted_at))
    query = result.select(result.strategy_id, *sizes).where(SQL("rowid").in_(newest))
    return {strategy_id: state for strategy_id, *state in query.tuples().execute(database)}


def stored_metrics(database: Database, strategy_id: str) -> dict[str, Any]:
    return as_object(database.select(StrategyRow.metrics).where(StrategyRow.id == strategy_id).scalar())


def latest_tests(database: Database, strategy_id: str) -> dict[str, list[TestRun]]:
    """By type of test, newest first, down to the latest that has ended. Like Forven's gates, it skips the trash."""
    result = ForvenBacktest
    if not {"result_id", "strategy_id", "result_type", "metrics_json"} <= database.columns(result):
        return {}
    query = (
        result.select(result.result_type, result.result_id)
        .where(result.strategy_id == strategy_id, result.result_type.in_(TEST_TYPES))
        .where(fn.coalesce(database.optional(result.deleted_at), "") == "")
        .order_by(fn.julianday(database.optional(result.created_at)).desc(), SQL("rowid").desc())
        .limit(_LATEST_RESULTS)
    )
    if "result_id" in database.columns(ForvenTrashedBacktest):
        trashed = ForvenTrashedBacktest.select(SQL("1")).where(ForvenTrashedBacktest.result_id == result.result_id)
        query = query.where(~fn.EXISTS(trashed))
    found: dict[str, list[TestRun]] = {}
    for listed in list(query.execute(database)):
        runs = found.setdefault(listed.result_type, [])
        if not runs or runs[-1].is_running:
            stored = database.select(result.metrics_json, result.config_json)
            for row in stored.where(result.result_id == listed.result_id):
                runs.append(TestRun(as_object(row.metrics_json), words(as_object(row.config_json).get("error"))))
    return found


def last_rejections(database: Database, ids: Sequence[str]) -> dict[str, Rejection]:
    rejection = ForvenRejection
    if not {"id", "strategy_id"} <= database.columns(rejection):
        return {}
    latest = rejection.select(fn.max(rejection.id)).where(among(rejection.strategy_id, ids))
    return {
        row.strategy_id: Rejection(words(row.reason_text) or words(row.reason_code) or "refused", row.created_at)
        for row in database.select(rejection).where(rejection.id.in_(latest.group_by(rejection.strategy_id)))
    }


def has_probation(database: Database) -> bool:
    return database.has(ForvenProbation)


def probation_ids(database: Database) -> list[str]:
    return [key for key, each in _probations(database, SQL("1")).items() if not each.is_over]


def _probations(database: Database, condition: Node) -> dict[str, Probation]:
    if "strategy_id" not in database.columns(ForvenProbation):
        return {}
    return {
        row.strategy_id: Probation(
            state=words(row.state).lower(),
            size_pct=row.size_pct,
            size_locked=bool(row.size_locked),
            entered_at=row.entered_at,
            reason=words(row.status_reason),
        )
        for row in database.select(ForvenProbation).where(condition)
    }


def _open_approvals(database: Database, ids: Sequence[str]) -> list[ApprovalRow]:
    columns = ApprovalRow.id, ApprovalRow.target_id, ApprovalRow.approval_type, ApprovalRow.requested_status
    query = database.select(*columns).where(ApprovalRow.status.in_(OPEN_STATUSES), among(ApprovalRow.target_id, ids))
    return list(query.order_by(ApprovalRow.id))


def _requested_moves(database: Database, ids: Sequence[str]) -> dict[str, str]:
    if not {"id", "approval_type", "target_id", "requested_status", "status"} <= database.columns(ApprovalRow):
        return {}
    return {
        row.target_id: f"{WAITS} {row.id} to move to {stored_stage(row.requested_status).label}"
        for row in _open_approvals(database, ids)
        if row.approval_type in (ApprovalType.PROMOTION, ApprovalType.DETHRONE)
    }
