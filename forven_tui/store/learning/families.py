"""Runs sorted into families, and the families that wait to be judged."""

from collections.abc import Iterable

from forven_tui.domain.learning.trials import run_family
from forven_tui.store import kv
from forven_tui.store.database import Database
from forven_tui.store.models.learning import RunVerdict
from forven_tui.store.store import Transaction

#: The revision of the last run that was sorted.
_SORTED_TO = "learning:revision"

_CHANGED_RUNS = """
    SELECT runs.id, runs.revision, runs.family, coalesce(runs.strategy, runs.name_hint), sorted.family
    FROM runs LEFT JOIN run_decisions AS sorted ON sorted.run_id = runs.id
    WHERE runs.revision > ?
"""
_MARK = "INSERT INTO learning_families (family) VALUES (?) ON CONFLICT DO UPDATE SET changes = changes + 1"


def has_unsorted_runs(database: Database) -> bool:
    return database.one("SELECT 1 FROM runs WHERE revision > ?", (_sorted_to(database),)) is not None


def sort_runs(transaction: Transaction) -> None:
    """Every run that is new or changed loses its verdict, and the families it is in or has left wait."""
    database = transaction.db
    changed = database.rows(_CHANGED_RUNS, (_sorted_to(database),))
    if not changed:
        return
    rows = [(run_id, run_family(given, name)) for run_id, _, given, name, _ in changed]
    database.insert_many((RunVerdict.run_id, RunVerdict.family), rows, on_conflict="REPLACE")
    mark_waiting(database, {family for _, family in rows} | {row[-1] for row in changed if row[-1] is not None})
    kv.write_value(transaction, _SORTED_TO, max(row[1] for row in changed))


def mark_waiting(database: Database, families: Iterable[str]) -> None:
    database.run_many(_MARK, [(family,) for family in families])


def mark_all_waiting(database: Database) -> None:
    database.run("UPDATE learning_families SET changes = changes + 1")


def waiting(database: Database) -> list[str]:
    query = "SELECT family FROM learning_families WHERE changes > judged ORDER BY family"
    return [family for (family,) in database.rows(query)]


def changes_of(database: Database, family: str) -> int:
    return int(database.scalar("SELECT changes FROM learning_families WHERE family = ?", (family,)) or 0)


def mark_judged(database: Database, family: str) -> None:
    database.run("UPDATE learning_families SET judged = changes WHERE family = ?", (family,))


def _sorted_to(database: Database) -> int:
    return int(kv.read_value(database, _SORTED_TO) or 0)
