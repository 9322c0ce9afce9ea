"""Skills as the index has them."""

import json
from collections.abc import Callable, Sequence

from peewee import JOIN, SQL, fn

from forven_tui.core.conditions import GIVEN, Field, Node, bound
from forven_tui.core.database import Database, Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing, known_first
from forven_tui.core.store import Store
from forven_tui.skills.models import IndexedSkill as Indexed
from forven_tui.skills.models import SkillStanding as Record
from forven_tui.skills.rules import Skill, SkillRow, SkillTotals, Standing, Trend

_ROW = (
    *(Indexed.name, Indexed.type, Indexed.regime, Indexed.confidence, Indexed.sample_size, Indexed.version),
    *(Indexed.description, Indexed.last_validated, Indexed.periods, Indexed.contested, Indexed.problem),
    *(Indexed.warning, Indexed.archived, Indexed.digest),
    *(Record.applied, Record.successes, Record.wilson, Record.proven, Record.failing, Record.helps, Record.hurts),
)
# Agents ask for these on every task, so they are plain SQL: building a query would take longer than running it.
_COLUMNS = "SELECT name, description, type, regime, confidence, sample_size, version, last_validated, rest"
_SKILLS = _COLUMNS + " FROM skill_index {} WHERE archived = 0 AND problem IS NULL"
_BY_RANK, _BY_REGIME = (_SKILLS.format(f"INDEXED BY skills_by_{each}") for each in ("rank", "regime"))
_RANKED = " ORDER BY rank, name LIMIT ?"
_PROVEN = " AND name IN (SELECT skill FROM skill_standing WHERE proven)"
_NO_TREND = Trend()


def skill_listing(
    store: Store,
    *,
    archived: bool,
    read_by_agents: Callable[[], Sequence[str]],
    finish: Callable[[list[SkillRow]], Sequence[SkillRow]],
) -> SqlListing[SkillRow]:
    def select() -> Node:
        joined = Indexed.select(*_ROW).join(Record, JOIN.LEFT_OUTER, on=Record.skill == Indexed.name)
        return joined.where(Indexed.archived == archived)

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
        raw=True,
    )


def skills_named(database: Database, names: Sequence[str]) -> dict[str, Skill]:
    select = _SKILLS.format("") + f" AND name IN {GIVEN}"
    return {row[0]: _skill(row) for row in database.rows(select, (json.dumps(list(names)),))}


def figures_of(database: Database, names: Sequence[str]) -> dict[str, tuple[float | None, int | None]]:
    """The confidence and the version of those that are in use."""
    select = f"SELECT name, confidence, version FROM skill_index WHERE folder IN {GIVEN}"
    return {name: (confidence, version) for name, confidence, version in database.rows(select, (json.dumps(names),))}


def skill_at(database: Database, name: str, *, archived: bool) -> Skill | None:
    row = database.one(
        f"{_COLUMNS} FROM skill_index WHERE archived = ? AND name = ? AND problem IS NULL", (archived, name)
    )
    return _skill(row) if row else None


def for_agents(store: Store, regime: str | None, limit: int, *, proven_only: bool) -> list[Skill]:
    """Those of the regime first. Then Forven takes all others, and we take those with no regime."""
    only = (" AND forven_sees" if store.attached else "") + (_PROVEN if proven_only else "")
    if not regime:
        return [_skill(row) for row in store.own.rows(_BY_RANK + only + _RANKED, (limit,))]
    of_regime = f"{_BY_REGIME} AND regime = ? COLLATE NOCASE{only}{_RANKED}"
    rows = store.own.rows(of_regime, (regime, limit))
    if store.attached:
        others = f"{_BY_RANK} AND regime IS NOT ? COLLATE NOCASE{only}{_RANKED}"
        rows += store.own.rows(others, (regime, limit - len(rows)))
    else:
        rows += store.own.rows(f"{_BY_REGIME} AND regime IS NULL{only}{_RANKED}", (limit - len(rows),))
    return [_skill(row) for row in rows]


def best(database: Database, regime: str | None, kind: str | None, min_confidence: float, limit: int) -> list[Skill]:
    """A skill with no regime suits any."""
    select = (
        f"{_BY_RANK} AND rank <= ?1 AND (?2 IS NULL OR regime IS NULL OR regime = ?2 COLLATE NOCASE) "
        "AND (?3 IS NULL OR type = ?3 COLLATE NOCASE) ORDER BY rank, name LIMIT ?4"
    )
    return [_skill(row) for row in database.rows(select, (-min_confidence, regime or None, kind or None, limit))]


def totals(database: Database) -> SkillTotals:
    select = (
        "SELECT count(confidence), count(*), avg(confidence), total(sample_size) FROM skill_index WHERE archived = 0"
    )
    with database.snapshot():
        [(readable, files, mean, samples)] = database.rows(select)
        archived = database.scalar("SELECT count(*) FROM skill_index WHERE archived = 1")
    return SkillTotals(readable, files - readable, archived, mean or 0.0, int(samples))


def readable_count(database: Database) -> int:
    """Counted in the index on rank alone, where unreadable files come last."""
    return int(database.scalar("SELECT count(*) FROM skill_index WHERE archived = 0 AND rank <= 0"))


def is_empty(database: Database) -> bool:
    return database.one("SELECT 1 FROM skill_index LIMIT 1") is None


def indexed_count(database: Database, *, archived_too: bool) -> int:
    """Skill files that the index knows, readable or not."""
    return int(database.scalar("SELECT count(*) FROM skill_index WHERE archived <= ?", (archived_too,)))


def _row(row: Tuple, attached: bool) -> SkillRow:
    *stated, contested, problem, warning, archived, revision = row[:14]
    applied, successes, wilson, *verdicts = row[14:]
    standing = None if applied is None else Standing(applied, successes, wilson, *map(bool, verdicts))
    # What Forven would make of a file matters only where Forven reads it.
    warning = warning if attached and not archived else None
    return SkillRow._make(
        (*stated, bool(contested), problem, warning, bool(archived), revision, standing, False, _NO_TREND)
    )


def _skill(row: Tuple) -> Skill:
    summary, works, fails, extra = json.loads(row[8])
    name, description, kind, regime, confidence, samples, version, validated = row[:8]
    return Skill(
        name,
        description,
        kind,
        regime,
        confidence,
        samples,
        version,
        validated,
        summary,
        tuple(works),
        tuple(fails),
        extra,
    )
