"""Strategies that an automatic cycle will end, unless their evidence changes first."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso


class PendingEnd(NamedTuple):
    #: A digest of the evidence that fails, and when it became so.
    evidence: str
    since: datetime


def pending_ends(database: Database, ids: Iterable[str]) -> dict[str, PendingEnd]:
    query = f"SELECT strategy_id, evidence, since FROM pending_ends WHERE strategy_id IN {GIVEN}"
    rows = database.rows(query, (json.dumps([*ids]),))
    return {strategy_id: PendingEnd(evidence, datetime.fromisoformat(since)) for strategy_id, evidence, since in rows}


def save_pending_end(tx: Transaction, strategy_id: str, pending: PendingEnd | None) -> None:
    if pending is None:
        tx.db.run("DELETE FROM pending_ends WHERE strategy_id = ?", (strategy_id,))
    else:
        values = (strategy_id, pending.evidence, iso(pending.since))
        tx.db.run("INSERT OR REPLACE INTO pending_ends VALUES (?, ?, ?)", values)
