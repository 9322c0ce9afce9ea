"""Writes and reads the log of consolidations."""

from dataclasses import asdict
from typing import Any

from forven_tui.consolidation.models import ConsolidationRun
from forven_tui.consolidation.rules import Archival, ConsolidationPlan, ConsolidationRecord, Pruning, Reageing
from forven_tui.core.database import Database
from forven_tui.core.store import Transaction


def record_consolidation(transaction: Transaction, done: ConsolidationPlan, by: str) -> None:
    parts = {name: [asdict(each) for each in getattr(done, name)] for name in ("archive", "prune", "reage")}
    ConsolidationRun.insert(created_at=transaction.now, created_by=by, done=parts).execute(transaction.db)


def consolidations(database: Database, limit: int | None) -> list[ConsolidationRecord]:
    """Newest first."""
    rows = ConsolidationRun.select().order_by(ConsolidationRun.id.desc()).limit(limit).execute(database)
    return [ConsolidationRecord(row.created_at, row.created_by, _plan(row.done)) for row in rows]


def _plan(parts: dict[str, Any]) -> ConsolidationPlan:
    return ConsolidationPlan(
        archive=tuple(Archival(**each) for each in parts["archive"]),
        prune=tuple(Pruning(**each) for each in parts["prune"]),
        reage=tuple(Reageing(**each) for each in parts["reage"]),
    )
