"""The deaths that stand: those that have not been taken back."""

import json
from collections.abc import Iterable

from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database, Tuple
from forven_tui.core.store import Transaction
from forven_tui.pipeline.deaths import Death
from forven_tui.strategies.stages import Stage

_COLUMNS = ", ".join(Death._fields)


def add_death(tx: Transaction, death: Death) -> None:
    values = (*death[:-2], json.dumps(death.run_ids), json.dumps(death.skills))
    tx.db.run(f"INSERT INTO deaths ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})", values)


def remove_death(tx: Transaction, death: Death) -> None:
    tx.db.run("DELETE FROM deaths WHERE decision_id = ?", (death.decision_id,))


def deaths_of(database: Database, strategy_ids: Iterable[str]) -> list[Death]:
    """Oldest first."""
    query = f"SELECT {_COLUMNS} FROM deaths WHERE strategy_id IN {GIVEN} ORDER BY decision_id"
    return [*map(_death, database.rows(query, (json.dumps([*strategy_ids]),)))]


def death_by(database: Database, decision_id: int) -> Death | None:
    row = database.one(f"SELECT {_COLUMNS} FROM deaths WHERE decision_id = ?", (decision_id,))
    return _death(row) if row else None


def _death(row: Tuple) -> Death:
    decision_id, strategy_id, stage, *rest, run_ids, skills = row
    return Death._make((decision_id, strategy_id, Stage(stage), *rest, json.loads(run_ids), json.loads(skills)))
