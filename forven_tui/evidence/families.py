"""Runs sorted into families, and the families that wait to be judged or reviewed."""

import json
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Literal

from msgspec import structs

from forven_tui.core import kv
from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database
from forven_tui.core.families import family_of_run
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import name_key
from forven_tui.evidence.owners import names_touched_by
from forven_tui.hypotheses.settings import LearningSettings

#: A family waits for each of these while its count of changes is ahead of the column of that name.
Duty = Literal["judged", "reviewed"]

#: The revision of the last run that was sorted.
_SORTED_TO = "learning:revision"
#: The rules under which the runs were last judged.
_RULES = "learning:rules"
_CHANGED_RUNS = """
    SELECT runs.id, runs.revision, runs.family, coalesce(runs.strategy, runs.name_hint), sorted.family, sorted.name
    FROM runs LEFT JOIN run_decisions AS sorted ON sorted.run_id = runs.id
    WHERE runs.revision > ?
"""
_STRATEGIES_OF_CHANGED_RUNS = f"""
    SELECT strategy_id FROM strategy_runs JOIN runs ON runs.id = run_id WHERE revision > ?
    UNION SELECT id FROM strategies WHERE name_key IN {GIVEN}
"""
_MARK = "INSERT INTO learning_families (family) VALUES (?) ON CONFLICT (family) DO UPDATE SET changes = changes + 1"
_HAS_NO_RUNS = "NOT EXISTS (SELECT 1 FROM run_decisions WHERE name = ?1)"
#: Trials that were declared follow a strategy to its new name.
_CARRY_DECLARED = f"""
    INSERT INTO declared_trials SELECT ?2, count FROM declared_trials WHERE name = ?1 AND {_HAS_NO_RUNS}
    ON CONFLICT (name) DO UPDATE SET count = count + excluded.count
"""


class Queue:
    """The families that wait for one duty."""

    def __init__(self, store: Store, rules: LearningSettings, duty: Duty) -> None:
        self._db = store.own
        self._rules = structs.asdict(rules)
        self._duty = duty

    def has_work(self) -> bool:
        return bool(self._rules_are_new or has_unsorted(self._db) or self.waiting())

    def fill(self, transaction: Transaction) -> None:
        if self._rules_are_new or kv.read_value(self._db, _RULES) is None:
            self._db.run("UPDATE learning_families SET changes = changes + 1")
            kv.write_value(transaction, _RULES, self._rules)
        sort_runs(transaction)
        transaction.after_commit(lambda: setattr(self, "_rules_are_new", False))

    def waiting(self) -> list[str]:
        query = f"SELECT family FROM learning_families WHERE changes > {self._duty} ORDER BY family"
        return [family for (family,) in self._db.rows(query)]

    @cached_property
    def _rules_are_new(self) -> bool:
        """Asked once, or a process with older settings would undo what a newer one has done."""
        return kv.read_value(self._db, _RULES) not in (None, self._rules)


def has_unsorted(database: Database) -> bool:
    return database.one("SELECT 1 FROM runs WHERE revision > ?", (_sorted_to(database),)) is not None


def sort_runs(transaction: Transaction) -> None:
    """Every run that is new or changed loses its decision, and the families it is in or has left wait."""
    database, since = transaction.db, (_sorted_to(transaction.db),)
    changed = database.rows(_CHANGED_RUNS, since)
    if not changed:
        return
    sort = cache(lambda given, name: (family_of_run(given, name), name_key(name or "")))
    rows = [(run_id, *sort(given, name)) for run_id, _, given, name, _, _ in changed]
    database.run_many("INSERT OR REPLACE INTO run_decisions (run_id, family, name) VALUES (?, ?, ?)", rows)
    touched = {row[-2:] for row in (*rows, *changed) if row[-2] is not None}
    mark_waiting(database, {family for family, _ in touched})
    names = {name for _, name in touched if name}
    mark_names(database, names)
    strategies = database.rows(_STRATEGIES_OF_CHANGED_RUNS, (*since, json.dumps([*names])))
    mark_strategies(database, (each for (each,) in strategies))
    renamed = {before[-1]: after[-1] for before, after in zip(changed, rows, strict=True) if before[-1] and after[-1]}
    for old, new in renamed.items():
        database.run(_CARRY_DECLARED, (old, new))
        database.run(f"DELETE FROM declared_trials WHERE name = ?1 AND {_HAS_NO_RUNS}", (old,))
    kv.write_value(transaction, _SORTED_TO, max(row[1] for row in changed))


def mark_waiting(database: Database, families: Iterable[str]) -> None:
    database.run_many(_MARK, [(family,) for family in families])


def mark_names(database: Database, names: Iterable[str]) -> None:
    """Names as `name_key` spells them."""
    rows = database.rows(f"SELECT DISTINCT family FROM run_decisions WHERE name IN {GIVEN}", (json.dumps([*names]),))
    mark_waiting(database, (family for (family,) in rows))


def mark_strategies(database: Database, strategy_ids: Iterable[str]) -> None:
    """When their trades or their attached runs change: after additions, and before removals."""
    mark_names(database, names_touched_by(database, strategy_ids))


def with_runs(database: Database, families: Iterable[str]) -> frozenset[str]:
    query = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM run_decisions WHERE family = value)"
    return frozenset(family for (family,) in database.rows(query, (json.dumps([*families]),)))


def changes_of(database: Database, family: str) -> int:
    return int(database.scalar("SELECT changes FROM learning_families WHERE family = ?", (family,)) or 0)


def mark_done(database: Database, family: str, duty: Duty) -> None:
    database.run(f"UPDATE learning_families SET {duty} = changes WHERE family = ?", (family,))


def _sorted_to(database: Database) -> int:
    return int(kv.read_value(database, _SORTED_TO) or 0)
