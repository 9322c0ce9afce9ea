"""Which skills each strategy cites: in our table of citations, or in the output of Forven's tasks."""

from collections.abc import Callable, Collection, Iterable

from peewee import Case, fn

from forven_tui.core.database import Database
from forven_tui.core.queries import Node, PreparedQuery, among, list_param
from forven_tui.core.store import Store
from forven_tui.core.values import as_object
from forven_tui.skills.rules import skill_name
from forven_tui.strategies.models import Citation, ForvenTask

_STATED = Citation.select(Citation.strategy_id, Citation.skill_name).order_by(Citation.id)
_STATED_BY = PreparedQuery(_STATED.where(Citation.strategy_id.in_(list_param("ids"))))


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
    for row in _imported(store.own, strategy_id):
        if row.skill_name in cited and source not in row.imported_from:
            _set_sources(store.own, row, None if source is None else [*row.imported_from, source])
    origin = None if source is None else [source]
    rows = ({"strategy_id": strategy_id, "skill_name": name, "imported_from": origin} for name in cited)
    store.own.bulk_insert(Citation, rows, "IGNORE")


def remove_citations(database: Database, strategy_id: str, names: Iterable[str]) -> None:
    Citation.delete().where(Citation.strategy_id == strategy_id, among(Citation.skill_name, names)).execute(database)


def forget_sources(
    database: Database, strategy_id: str, sources: Collection[str | None], remaining: Callable[[], set[str]]
) -> None:
    """Drop the citations that came only from `sources`, unless they are among those with trades `remaining`."""
    if not (imported := _imported(database, strategy_id)):
        return
    left = remaining()
    for row in imported:
        if kept := [each for each in row.imported_from if left and (each in left or each not in sources)]:
            _set_sources(database, row, kept)
        else:
            Citation.delete().where(Citation.id == row.id).execute(database)


def _imported(database: Database, strategy_id: str) -> list[Citation]:
    query = Citation.select().where(Citation.strategy_id == strategy_id, Citation.imported_from.is_null(False))
    return list(query.execute(database))


def _set_sources(database: Database, row: Citation, sources: list[str] | None) -> None:
    Citation.update(imported_from=sources).where(Citation.id == row.id).execute(database)


def cites(store: Store, strategy_id: Node, skill: str) -> Node:
    """The condition that the strategy in this column cites a skill."""
    name = skill_name(skill)
    if store.attached:
        return among(strategy_id, (each for each, names in cited_skills(store).items() if name in names))
    return strategy_id.in_(Citation.select(Citation.strategy_id).where(Citation.skill_name == name))


def _stated(database: Database, ids: Iterable[str] | None) -> list[tuple[str, str]]:
    rows: Node = _STATED.clone().bind(database) if ids is None else _STATED_BY.converted(database, ids=ids)
    return list(rows.tuples())


def _from_tasks(database: Database, ids: Iterable[str] | None) -> list[tuple[str, str]]:
    """Forven has no column for citations: they are in the output of a strategy's tasks, newest first."""
    if not {"strategy_id", "output_data"} <= database.columns(ForvenTask):
        return []
    output = ForvenTask.output
    # Outputs can be large, so SQLite cuts out the list. JSON with a NaN in it is left for Python.
    cut = fn.json_object("cited_skills", fn.json_extract(output, "$.cited_skills"))
    query = (
        ForvenTask.select(ForvenTask.strategy_id, Case(None, [(fn.json_valid(output), cut)], output).alias("output"))
        .where(ForvenTask.strategy_id != "", fn.instr(output, "cited_skills") > 0)
        .order_by(fn.julianday(database.optional(ForvenTask.created_at)).desc(), ForvenTask.id.desc())
    )
    if ids is not None:
        query = query.where(among(ForvenTask.strategy_id, ids))
    return [
        (task.strategy_id, name)
        for task in query.iterator(database)
        if isinstance(listed := as_object(task.output).get("cited_skills"), list)
        for text in listed
        if isinstance(text, str) and (name := skill_name(text))
    ]
