"""Sorting runs into families, the queues of families to judge or review, and which name a strategy stands for."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from sqlite3 import Row
from typing import Literal

from msgspec import structs
from peewee import JOIN, SQL, Select, fn

from forven_tui.core import kv
from forven_tui.core.database import Database
from forven_tui.core.families import family_of_run
from forven_tui.core.queries import Node, PreparedQuery, among, list_param, param, stored_rows
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import name_key
from forven_tui.evidence.models import DeclaredTrials, LearningFamily
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.runs.models import RunDecisionRow, RunRow
from forven_tui.strategies.models import StrategyRow, StrategyRun
from forven_tui.strategies.records import Role
from forven_tui.trades.models import TradeRow
from forven_tui.trades.rules import bot_strategy, is_outside, outside_id, outside_name

#: A family waits for each of these while its count of changes is ahead of the column of that name.
Duty = Literal["judged", "reviewed"]

#: The revision of the last run that was sorted.
_SORTED_TO = "learning:revision"
#: The rules under which the runs were last judged.
_RULES = "learning:rules"


def _name_clues() -> Node:
    """A strategy's own name and whether runs have it, the names of its attached runs, and the id of one trade."""
    namesakes = RunDecisionRow.select(SQL("1")).where(RunDecisionRow.name == StrategyRow.name_key)
    attached = (
        StrategyRun.select(fn.json_group_array(RunDecisionRow.name.distinct()))
        .join(RunDecisionRow, on=RunDecisionRow.run_id == StrategyRun.run_id)
        .where(StrategyRun.strategy_id == StrategyRow.id, StrategyRun.role != Role.PERTURBATION)
        .where(RunDecisionRow.name != "")
    )
    trade = TradeRow.select(TradeRow.external_id).where(TradeRow.strategy_id == StrategyRow.id).limit(1)
    return StrategyRow.select(
        StrategyRow.id,
        StrategyRow.name_key,
        fn.EXISTS(namesakes).alias("has_runs"),
        attached.alias("attached"),
        trade.alias("trade_id"),
    )


# Learning, review and the brain run these for each family or strategy.
_MAY_STAND_FOR = PreparedQuery(
    _name_clues().where(
        StrategyRow.name_key.in_(list_param("names"))
        | StrategyRow.id.in_(
            RunDecisionRow.select(StrategyRun.strategy_id)
            .join(StrategyRun, on=StrategyRun.run_id == RunDecisionRow.run_id)
            .where(RunDecisionRow.name.in_(list_param("names")))
        )
        | SQL("trade_id").is_null(False)
    )
)
_CLUES_BY_ID = PreparedQuery(_name_clues().where(StrategyRow.id.in_(list_param("ids"))))
_MARK_WAITING = PreparedQuery(
    LearningFamily.insert(family=param("family")).on_conflict(
        conflict_target=[LearningFamily.family], update={LearningFamily.changes: LearningFamily.changes + 1}
    )
)
_FAMILIES_OF_NAMES = PreparedQuery(
    RunDecisionRow.select(RunDecisionRow.family).where(RunDecisionRow.name.in_(list_param("names"))).distinct()
)
_CHANGES = PreparedQuery(LearningFamily.select(LearningFamily.changes).where(LearningFamily.family == param("family")))
_ANY_CHANGED_RUN = PreparedQuery(RunRow.select(SQL("1")).where(RunRow.revision > param("since")).limit(1))
_WITH_RUNS = PreparedQuery(
    Select([fn.json_each(param("families", json.dumps))], [SQL("value")]).where(
        fn.EXISTS(RunDecisionRow.select(SQL("1")).where(RunDecisionRow.family == SQL("value")))
    )
)


class FamilyQueue:
    """The families that wait for one duty."""

    def __init__(self, store: Store, rules: LearningSettings, duty: Duty) -> None:
        self._db = store.own
        self._rules = structs.asdict(rules)
        self._duty = duty

    def has_work(self) -> bool:
        rules_differ = kv.read_value(self._db, _RULES) not in (None, self._rules)
        return bool(rules_differ or has_unsorted(self._db) or self.waiting())

    def fill(self, transaction: Transaction) -> None:
        self.claim(transaction)
        sort_runs(transaction)

    def claim(self, transaction: Transaction) -> None:
        """Record whose rules judge, in each write of results. Work under other rules is then done again."""
        if kv.read_value(self._db, _RULES) != self._rules:
            LearningFamily.update(changes=LearningFamily.changes + 1).execute(self._db)
            kv.write_value(transaction, _RULES, self._rules)

    def waiting(self) -> list[str]:
        is_waiting = LearningFamily.changes > getattr(LearningFamily, self._duty)
        query = LearningFamily.select(LearningFamily.family).where(is_waiting)
        return list(query.order_by(LearningFamily.family).scalars(self._db))


def has_unsorted(database: Database) -> bool:
    return _ANY_CHANGED_RUN.scalar(database, since=_sorted_to(database)) is not None


def sort_runs(transaction: Transaction) -> None:
    """Every run that is new or changed loses its decision, and the families it is in or has left wait."""
    database = transaction.db
    is_changed = RunRow.revision > _sorted_to(database)
    query = RunRow.select(
        *(RunRow.id, RunRow.revision, RunRow.family, fn.coalesce(RunRow.strategy, RunRow.name_hint).alias("stated")),
        *(RunDecisionRow.family.alias("old_family"), RunDecisionRow.name.alias("old_name")),
    ).join(RunDecisionRow, JOIN.LEFT_OUTER, on=RunDecisionRow.run_id == RunRow.id)
    if not (changed := list(stored_rows(database, query.where(is_changed)))):
        return
    sort = cache(lambda given, name: {"family": family_of_run(given, name), "name": name_key(name or "")})
    places = [sort(run["family"], run["stated"]) for run in changed]
    rows = ({"run_id": run["id"], **place} for run, place in zip(changed, places, strict=True))
    database.bulk_insert(RunDecisionRow, rows, "REPLACE")
    touched = {(place["family"], place["name"]) for place in places}
    touched |= {(run["old_family"], run["old_name"]) for run in changed if run["old_family"] is not None}
    mark_waiting(database, {family for family, _ in touched})
    names = {name for _, name in touched if name}
    mark_names(database, names)
    attached = StrategyRun.select(StrategyRun.strategy_id).join(RunRow, on=RunRow.id == StrategyRun.run_id)
    namesakes = StrategyRow.select(StrategyRow.id).where(among(StrategyRow.name_key, names))
    mark_strategies(database, {*attached.where(is_changed).distinct().scalars(database), *namesakes.scalars(database)})
    renamed = {run["old_name"]: place["name"] for run, place in zip(changed, places, strict=True) if place["name"]}
    for old, new in renamed.items():
        if old and old != new:
            _carry_declared_trials(database, old, new)
    kv.write_value(transaction, _SORTED_TO, max(run["revision"] for run in changed))


def _carry_declared_trials(database: Database, old: str, new: str) -> None:
    """They follow a strategy to its new name, once no run has the old one."""
    count = DeclaredTrials.select(DeclaredTrials.count).where(DeclaredTrials.name == old).scalar(database)
    if count is not None and not RunDecisionRow.select().where(RunDecisionRow.name == old).exists(database):
        DeclaredTrials.insert(name=new, count=count).on_conflict(
            conflict_target=[DeclaredTrials.name], update={DeclaredTrials.count: DeclaredTrials.count + count}
        ).execute(database)
        DeclaredTrials.delete().where(DeclaredTrials.name == old).execute(database)


def mark_waiting(database: Database, families: Iterable[str]) -> None:
    for family in families:
        _MARK_WAITING.execute(database, family=family)


def mark_names(database: Database, names: Iterable[str]) -> None:
    """Names as `name_key` spells them."""
    mark_waiting(database, _FAMILIES_OF_NAMES.scalars(database, names=names))


def mark_strategies(database: Database, strategy_ids: Iterable[str]) -> None:
    """When their trades or their attached runs change: after additions, and before removals."""
    mark_names(database, names_touched_by(database, strategy_ids))


def with_runs(database: Database, families: Iterable[str]) -> frozenset[str]:
    return frozenset(_WITH_RUNS.scalars(database, families=list(families)))


def changes_of(database: Database, family: str) -> int:
    return int(_CHANGES.scalar(database, family=family) or 0)


def mark_done(database: Database, family: str, duty: Duty) -> None:
    LearningFamily.update({duty: LearningFamily.changes}).where(LearningFamily.family == family).execute(database)


def mark_reviewed_up_to(database: Database, family: str, changes: int) -> None:
    """If it has changed since, it waits again, even where another process has reviewed it meanwhile."""
    LearningFamily.update(reviewed=changes).where(LearningFamily.family == family).execute(database)


def _sorted_to(database: Database) -> int:
    return int(kv.read_value(database, _SORTED_TO) or 0)


# Which strategy name in the runs a registered strategy, and so its trades, stands for.


def registered_for(database: Database, names: Collection[str]) -> dict[str, list[str]]:
    """The ids of the strategies that stand for each of these names."""
    found = defaultdict(list)
    for clues in _MAY_STAND_FOR.iterator(database, names=names):
        if (name := _stands_for(clues)) in names:
            found[name].append(clues["id"])
    return found


def traders_of(database: Database, names: Collection[str]) -> dict[str, str]:
    """Each id that trades of these names may be under, with its name."""
    registered = {each: name for name, ids in registered_for(database, names).items() for each in ids}
    return {outside_id(name): name for name in names} | registered


def name_in_runs(database: Database, registered: str) -> str:
    """The name that the strategy registered under this one stands for. With no such strategy, the name itself."""
    found = list(stored_rows(database, _name_clues().where(StrategyRow.name_key == name_key(registered))))
    return _stands_for(found[0]) if found else name_key(registered)


def names_touched_by(database: Database, strategy_ids: Iterable[str]) -> set[str]:
    """Every name that these strategies stand for, or might after a change."""
    ids = [*strategy_ids]
    names = set(map(outside_name, filter(is_outside, ids)))
    for clues in _CLUES_BY_ID.iterator(database, ids=ids):
        names |= {clues["name_key"], *json.loads(clues["attached"]), name_key(bot_strategy(clues["trade_id"]))}
    return names - {""}


def _stands_for(clues: Row) -> str:
    """Its own name if runs have it, else the one name of its attached runs, else the name that its bot gave."""
    own: str = clues["name_key"]
    names: list[str] = json.loads(clues["attached"])
    return (
        own if clues["has_runs"] else names[0] if len(names) == 1 else name_key(bot_strategy(clues["trade_id"])) or own
    )
