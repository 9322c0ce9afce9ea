"""Queries on the index of skill files: the listings, the ranking that agents read, and totals."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from peewee import JOIN, SQL, chunked, fn

from forven_tui.core.database import Database
from forven_tui.core.listing import Kind
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import Node, PreparedQuery, among, at_most, bound, param
from forven_tui.core.store import Store
from forven_tui.skills.models import IndexedSkill as Indexed
from forven_tui.skills.models import SkillStanding as Record
from forven_tui.skills.rules import FATAL_TO_FORVEN, Skill, SkillRow, SkillTotals, Standing

_ROW = (
    *(Indexed.name, Indexed.type, Indexed.regime, Indexed.confidence, Indexed.sample_size, Indexed.version),
    *(Indexed.description, Indexed.last_validated, Indexed.periods, Indexed.contested, Indexed.problem),
    *(Indexed.warning, Indexed.archived, Indexed.digest.alias("revision")),
    *(Record.applied, Record.successes, Record.wilson, Record.proven, Record.failing, Record.helps, Record.hurts),
)
_SKILL = (
    *(Indexed.name, Indexed.description, Indexed.type, Indexed.regime, Indexed.confidence, Indexed.sample_size),
    *(Indexed.version, Indexed.last_validated, Indexed.rest),
)
#: Holding all the names of a large lab would add 2 MB to the dashboard at each sweep.
_KEYS_AT_ONCE = 500
_REGIME = Indexed.regime.collate("NOCASE")


class SkillFigures(NamedTuple):
    """The few figures that scoring and consolidation need."""

    name: str
    confidence: float
    sample_size: int
    last_validated: str | None
    forven_sees: bool
    #: How Forven would skip, misread or choke on its file.
    warning: str | None


class FileIndex:
    """A table that keeps the `digest` and the `signature` of each file, by its primary key."""

    def __init__(self, model: Any) -> None:
        self._model, self._key = model, model._meta.primary_key

    def missing(self, database: Database, keys: Iterable[str]) -> Iterator[str]:
        for batch in chunked(keys, _KEYS_AT_ONCE):
            yield from set(batch) - set(self._model.select(self._key).where(among(self._key, batch)).scalars(database))

    def signatures(self, database: Database, only: Collection[str] | None) -> Iterable[tuple[str, str]]:
        query = self._model.select(self._key, self._model.signature)
        if only is not None:
            query = query.where(among(self._key, only))
        yield from query.tuples().iterator(database)

    def known(self, database: Database, keys: Collection[str]) -> dict[str, tuple[str, str]]:
        """The digest and the signature of each that is indexed."""
        query = self._model.select(self._key, self._model.digest, self._model.signature).where(among(self._key, keys))
        return {key: (digest, signature) for key, digest, signature in query.tuples().iterator(database)}

    def remove(self, database: Database, keys: Collection[str]) -> None:
        self._model.delete().where(among(self._key, keys)).execute(database)

    def sign(self, database: Database, signatures_and_keys: Iterable[tuple[str, str]]) -> None:
        database.execute_many(self._model.update(signature=SQL("?")).where(self._key == SQL("?")), signatures_and_keys)


def skill_listing(
    store: Store,
    *,
    archived: bool,
    read_by_agents: Callable[[], Sequence[str]],
    finish: Callable[[list[SkillRow]], Sequence[SkillRow]],
) -> SqlListing[SkillRow]:
    def select() -> Node:
        joined = Indexed.select(*_ROW).join(Record, JOIN.LEFT_OUTER, on=Record.skill == Indexed.name)
        return joined.where(Indexed.archived == archived).dicts()

    by_rank = [Order(Indexed.rank), Order(Indexed.name)]
    return SqlListing(
        store.own,
        store.clock,
        select,
        lambda rows: finish([_row(row, store.attached) for row in rows]),
        key=Indexed.name,
        orders={
            "confidence": by_rank,
            "name": [Order(Indexed.name)],
            "type": [known_first(Indexed.type), *by_rank],
            "samples": [known_first(Indexed.sample_size, descending=True), *by_rank],
            "record": [known_first(Record.wilson, descending=True), *by_rank],
            "validated": [Order(fn.coalesce(Indexed.last_validated, SQL("''")), descending=True), *by_rank],
        },
        search=lambda text: fn.instr(Indexed.words, bound(text)) > 0,
        fields={
            "name": Field(Kind.TEXT, Indexed.name),
            "type": Field(Kind.WORD, Indexed.type),
            "regime": Field(Kind.WORD, Indexed.regime),
            "conf": Field(Kind.NUMBER, Indexed.confidence),
            "samples": Field(Kind.NUMBER, Indexed.sample_size),
            "periods": Field(Kind.NUMBER, Indexed.periods),
            "version": Field(Kind.NUMBER, Indexed.version),
            "age": Field(Kind.AGE, Indexed.last_validated),
        },
        flags={
            "read": lambda: Indexed.name.in_([] if archived else list(read_by_agents())),
            "cited": Record.applied > 0,
            "proven": Record.proven == 1,
            "failing": Record.failing == 1,
            "helps": Record.helps == 1,
            "hurts": Record.hurts == 1,
            "contested": Indexed.contested == 1,
            "unreadable": Indexed.problem.is_null(False),
        },
    )


def skills_named(database: Database, names: Sequence[str]) -> dict[str, Skill]:
    return {skill.name: skill for skill in _skills(_readable().where(among(Indexed.name, names)), database)}


def figures_of(database: Database, names: Sequence[str]) -> dict[str, tuple[float | None, int | None]]:
    """The confidence and the version of those that are in use."""
    query = Indexed.select(Indexed.name, Indexed.confidence, Indexed.version).where(among(Indexed.folder, names))
    return {row.name: (row.confidence, row.version) for row in query.execute(database)}


def readable_skills(database: Database) -> list[SkillFigures]:
    query = _readable().select(*(getattr(Indexed, name) for name in SkillFigures._fields)).order_by(Indexed.name)
    return list(query.objects(SkillFigures).iterator(database))


def skill_at(database: Database, name: str, *, archived: bool) -> Skill | None:
    rows = database.for_schema(_skill_at).converted(database, name=name, archived=archived).dicts()
    return next((_skill(**row) for row in rows), None)


def for_agents(store: Store, regime: str | None, limit: int, *, proven_only: bool) -> list[Skill]:
    """Those of the regime first. Then Forven takes all others, and we take those with no regime."""
    query = _readable()
    if store.attached:
        query = query.where(Indexed.forven_sees)
    if proven_only:
        query = query.where(Indexed.name.in_(Record.select(Record.skill).where(Record.proven)))
    if not regime:
        return _ranked(query, limit, store.own)
    skills = _ranked(query.where(regime == _REGIME), limit, store.own)
    others = Indexed.regime.is_null() | (regime != _REGIME) if store.attached else Indexed.regime.is_null()
    return skills + _ranked(query.where(others), limit - len(skills), store.own)


def fatal_to_forven(database: Database) -> tuple[str, str] | None:
    """A skill whose file makes Forven's reader raise, with its warning."""
    fatal = Indexed.select(Indexed.name, Indexed.warning).where(
        Indexed.archived == 0, Indexed.warning.startswith(FATAL_TO_FORVEN)
    )
    return next(iter(fatal.limit(1).tuples().execute(database)), None)


def best(database: Database, regime: str | None, kind: str | None, min_confidence: float, limit: int) -> list[Skill]:
    """A skill with no regime suits any."""
    query = _readable().where(Indexed.rank <= -min_confidence)
    if regime:
        query = query.where(fn.coalesce(Indexed.regime, regime).collate("NOCASE") == regime)
    if kind:
        query = query.where(Indexed.type.collate("NOCASE") == kind)
    return _ranked(query, limit, database)


def totals(database: Database) -> SkillTotals:
    figures = (
        fn.count(Indexed.confidence),
        fn.count(Indexed.name),
        fn.avg(Indexed.confidence),
        fn.total(Indexed.sample_size),
    )
    with database.snapshot():
        readable, files, mean, samples = (
            Indexed.select(*figures).where(Indexed.archived == 0).scalar(database, as_tuple=True)
        )
        archived = Indexed.select().where(Indexed.archived == 1).count(database)
    return SkillTotals(readable, files - readable, archived, mean or 0.0, int(samples))


def readable_count(database: Database) -> int:
    """Counted in the index on rank alone, where unreadable files come last."""
    return Indexed.select().where(Indexed.archived == 0, Indexed.rank <= 0).count(database)


def is_empty(database: Database) -> bool:
    return not Indexed.select(Indexed.name).exists(database)


def indexed_count(database: Database, *, archived_too: bool) -> int:
    """Skill files that the index knows, readable or not."""
    return Indexed.select().where(Indexed.archived <= archived_too).count(database)


def _skill_at(_: Database) -> PreparedQuery:
    return PreparedQuery(_readable(archived=param("archived")).where(Indexed.name == param("name")))


def _readable(*, archived: Node = False) -> Node:
    return Indexed.select(*_SKILL).where(Indexed.archived == archived, Indexed.problem.is_null())


def _ranked(query: Node, limit: int, database: Database) -> list[Skill]:
    return _skills(query.order_by(Indexed.rank, Indexed.name).limit(at_most(limit)), database) if limit else []


def _skills(query: Node, database: Database) -> list[Skill]:
    return list(query.objects(_skill).iterator(database))


def _skill(rest: list[Any], **figures: Any) -> Skill:
    summary, works, fails, extra = rest
    return Skill(**figures, change_summary=summary, what_works=tuple(works), what_doesnt_work=tuple(fails), extra=extra)


def _row(row: dict[str, Any], attached: bool) -> SkillRow:
    standing = Standing(*map(row.pop, Standing._fields))
    # What Forven would make of a file matters only where Forven reads it.
    if row["archived"] or not attached:
        row["warning"] = None
    return SkillRow(**row, standing=None if standing.applied is None else standing)
