"""Which skills each strategy cites."""

import json
from collections.abc import Callable, Collection, Iterable

from peewee import Case, fn

from forven_tui.core.conditions import Node, among
from forven_tui.core.database import Database
from forven_tui.core.store import Store
from forven_tui.core.values import as_text, load_object
from forven_tui.skills.rules import skill_name
from forven_tui.strategies.models import Citation, TaskRow


def cited_skills(store: Store, ids: Iterable[str] | None = None) -> dict[str, tuple[str, ...]]:
    """By strategy id, for those that cite any; for all strategies if `ids` is None."""
    cited: dict[str, dict[str, None]] = {}
    for strategy_id, name in _from_tasks(store.source, ids) if store.attached else _stated(store.own, ids):
        cited.setdefault(strategy_id, {})[name] = None
    return {strategy_id: tuple(names) for strategy_id, names in cited.items()}


def add_citations(store: Store, strategy_id: str, names: Iterable[str], source: str | None = None) -> None:
    """Call inside a write. With a `source` they come from that file of trades, and can go with its trades."""
    if not (cited := dict.fromkeys(filter(None, map(skill_name, names)))):
        return
    for number, name, sources in _imported(store.own, strategy_id):
        if name in cited and source not in sources:
            _set_sources(store.own, number, None if source is None else [*sources, source])
    origin = None if source is None else json.dumps([source])
    columns = (Citation.strategy_id, Citation.skill_name, Citation.imported_from)
    store.own.insert_many(columns, [(strategy_id, name, origin) for name in cited], on_conflict="IGNORE")


def forget_sources(
    database: Database, strategy_id: str, sources: Collection[str | None], remaining: Callable[[], set[str]]
) -> None:
    """Drop the citations that came only from `sources`, unless they are among those with trades `remaining`."""
    if not (imported := _imported(database, strategy_id)):
        return
    left = remaining()
    for number, _, cited_by in imported:
        if kept := [each for each in cited_by if left and (each in left or each not in sources)]:
            _set_sources(database, number, kept)
        else:
            database.run(Citation.delete().where(Citation.id == number))


def _imported(database: Database, strategy_id: str) -> list[tuple[int, str, list[str]]]:
    query = "SELECT id, skill_name, imported_from FROM strategy_citations WHERE strategy_id = ?"
    rows = database.rows(query, (strategy_id,))
    return [(number, name, json.loads(sources)) for number, name, sources in rows if sources]


def _set_sources(database: Database, citation_id: int, sources: list[str] | None) -> None:
    stored = None if sources is None else json.dumps(sources)
    database.run("UPDATE strategy_citations SET imported_from = ? WHERE id = ?", (stored, citation_id))


def cites(store: Store, strategy_id: Node, skill: str) -> Node:
    """The condition that the strategy in this column cites a skill."""
    name = skill_name(skill)
    if store.attached:
        return among(strategy_id, (each for each, names in cited_skills(store).items() if name in names))
    return strategy_id.in_(Citation.select(Citation.strategy_id).where(Citation.skill_name == name))


def _stated(database: Database, ids: Iterable[str] | None) -> list[tuple[str, str]]:
    query = Citation.select(Citation.strategy_id, Citation.skill_name).order_by(Citation.id)
    return database.rows(query if ids is None else query.where(among(Citation.strategy_id, ids)))


def _from_tasks(database: Database, ids: Iterable[str] | None) -> list[tuple[str, str]]:
    """Forven has no column for citations: they are in the output of a strategy's tasks, newest first."""
    if not {"strategy_id", "output_data"} <= database.columns(TaskRow):
        return []
    output = TaskRow.output_data
    # Outputs can be large, so SQLite cuts out the list. JSON with a NaN in it is left for Python.
    cut = fn.json_object("cited_skills", fn.json_extract(output, "$.cited_skills"))
    query = (
        TaskRow.select(TaskRow.strategy_id, Case(None, [(fn.json_valid(output), cut)], output))
        .where(TaskRow.strategy_id != "", fn.instr(output, "cited_skills") > 0)
        .order_by(fn.julianday(database.optional(TaskRow.created_at)).desc(), TaskRow.id.desc())
    )
    found = database.rows(query if ids is None else query.where(among(TaskRow.strategy_id, ids)))
    return [
        (as_text(strategy_id), name)
        for strategy_id, stored in found
        if isinstance(listed := load_object(stored).get("cited_skills"), list)
        for text in listed
        if isinstance(text, str) and (name := skill_name(text))
    ]
