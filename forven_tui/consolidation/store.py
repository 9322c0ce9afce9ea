"""The record of what each consolidation did."""

import json
from dataclasses import asdict
from datetime import datetime

from forven_tui.consolidation.models import ConsolidationRun
from forven_tui.consolidation.rules import Archival, ConsolidationPlan, ConsolidationRecord, Pruning, Reageing
from forven_tui.core.database import Database
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso


def record_consolidation(transaction: Transaction, done: ConsolidationPlan, by: str) -> None:
    parts = {name: [asdict(each) for each in getattr(done, name)] for name in ("archive", "prune", "reage")}
    row = ConsolidationRun.insert(created_at=iso(transaction.now), created_by=by, done=json.dumps(parts))
    transaction.db.insert(row)


def consolidations(database: Database, limit: int | None) -> list[ConsolidationRecord]:
    """Newest first."""
    query = ConsolidationRun.select(ConsolidationRun.created_at, ConsolidationRun.created_by, ConsolidationRun.done)
    rows = database.rows(query.order_by(ConsolidationRun.id.desc()).limit(limit))
    return [ConsolidationRecord(datetime.fromisoformat(at), by, _plan(done)) for at, by, done in rows]


def _plan(stored: str) -> ConsolidationPlan:
    parts = json.loads(stored)
    return ConsolidationPlan(
        archive=tuple(Archival(**each) for each in parts["archive"]),
        prune=tuple(Pruning(**each) for each in parts["prune"]),
        reage=tuple(Reageing(**each) for each in parts["reage"]),
    )
