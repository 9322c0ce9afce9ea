"""Outcomes that wait for their skill's file to be readable, or restored from the archive."""

from forven_tui.core.database import Database
from forven_tui.core.store import Transaction
from forven_tui.pipeline.closure import Closure
from forven_tui.skills.outcomes import NEGATIVE
from forven_tui.strategies.models import OwedOutcome as Row

_COLUMNS = [getattr(Row, name) for name in Closure._fields]


def owe(tx: Transaction, closure: Closure) -> None:
    tx.db.insert_many(_COLUMNS, [closure], on_conflict="IGNORE")


def owed(database: Database) -> list[Closure]:
    return [Closure(*values) for values in database.rows(Row.select(*_COLUMNS).order_by(Row.id))]


def cancel_penalty(tx: Transaction, skill: str, strategy_id: str) -> None:
    tx.db.run(Row.delete().where(Row.skill_name == skill, Row.strategy_id == strategy_id, Row.outcome == NEGATIVE))


def paid(tx: Transaction, closure: Closure) -> None:
    tx.db.run(
        "DELETE FROM owed_outcomes WHERE skill_name = ? AND strategy_id = ? AND triggered_by = ?",
        (closure.skill_name, closure.strategy_id, closure.triggered_by),
    )
