"""The deaths that stand: those that have not been taken back."""

import json
from collections.abc import Iterable

from peewee import JOIN, fn

from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database, Tuple
from forven_tui.core.stages import Stage
from forven_tui.core.store import Transaction
from forven_tui.pipeline.deaths import Death
from forven_tui.pipeline.post_mortems import SharedDeath
from forven_tui.strategies.models import Citation, StrategyRow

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


def shared_deaths(database: Database, at_least: int) -> list[SharedDeath]:
    """Each skill and gate at which that many of the strategies citing the skill have died."""
    cause = (Citation.skill_name, StrategyRow.failed_gate)
    deaths = (
        StrategyRow.select(*cause, fn.group_concat(StrategyRow.id))
        .join(Citation, JOIN.CROSS)  # makes SQLite start from the dead, who have an index
        .where(StrategyRow.failed_gate.is_null(False), Citation.strategy_id == StrategyRow.id)
        .group_by(*cause)
        .having(fn.count(StrategyRow.id) >= at_least)
        .order_by(*cause)
    )
    return [SharedDeath(skill, gate, sorted(ids.split(","))) for skill, gate, ids in database.rows(deaths)]
