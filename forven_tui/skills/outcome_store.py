"""The outcome log, in Forven's database or ours."""

from datetime import datetime
from functools import lru_cache
from typing import Any

from peewee import SQL, fn

from forven_tui.core.database import Database
from forven_tui.core.listing import Kind
from forven_tui.core.paging import Field, Order, SqlListing
from forven_tui.core.queries import Node, PreparedQuery, limit_param, param
from forven_tui.core.store import Store
from forven_tui.core.text import storable
from forven_tui.core.values import as_float, as_int
from forven_tui.skills.models import OutcomeEvent as Event
from forven_tui.skills.rules import DECIMALS, NEGATIVE, NEUTRAL, POSITIVE, TAKEN_BACK, Outcome, OutcomeSum

#: Neither a penalty that was taken back nor its refund. On SQLite, `%` is GLOB.
_STANDS = ~Event.taken_back & ~(Event.triggered_by % f"{TAKEN_BACK}*")
_TOTAL = fn.round(fn.sum(Event.confidence_delta), DECIMALS)
# Each cursor key on the Skills pane runs the prepared queries.
_OF_SKILL = Event.skill_name == param("name")
_COUNT = fn.count(SQL("*"))
_CHANGE = fn.total(Event.confidence_delta)
_TOTALS = PreparedQuery(Event.select(_CHANGE, fn.total(_STANDS)).where(_OF_SKILL))
# Beside min(), SQLite takes a bare column from the row that holds the minimum.
_SUM_AFTER = PreparedQuery(
    Event.select(_COUNT, _CHANGE, Event.confidence_before, fn.min(Event.id)).where(
        _OF_SKILL, Event.created_at > param("moment", Event.created_at.db_value)
    )
)


def outcome_listing(store: Store, skill: str | None = None) -> SqlListing[Outcome]:
    """Rows are only ever appended, so the id gives their order in time without an index."""

    def select() -> Node:
        query = store.source.select(Event).dicts()
        return query if skill is None else query.where(Event.skill_name == skill)

    return SqlListing(
        store.source,
        store.clock,
        select,
        lambda rows: [_outcome(row) for row in rows],
        key=Event.id,
        orders={
            "newest": [Order(Event.id, descending=True)],
            "skill": [Order(Event.skill_name), Order(Event.created_at, descending=True)],
            "strategy": [Order(Event.strategy_id), Order(Event.created_at, descending=True)],
        },
        search=[Event.skill_name, Event.strategy_id, Event.notes],
        fields={
            "skill": Field(Kind.TEXT, Event.skill_name),
            "strategy": Field(Kind.WORD, Event.strategy_id),
            "outcome": Field(Kind.WORD, Event.outcome),
            "trigger": Field(Kind.TEXT, Event.triggered_by),
            "change": Field(Kind.NUMBER, Event.confidence_delta),
            "conf": Field(Kind.NUMBER, fn.round(Event.confidence_after, DECIMALS)),
            "age": Field(Kind.AGE, Event.created_at),
        },
        flags={kind: Event.outcome == kind for kind in (POSITIVE, NEGATIVE, NEUTRAL)},
    )


def of_skill(database: Database, name: str, limit: int | None, offset: int = 0) -> list[Outcome]:
    """Newest first."""
    rows = database.for_schema(_newest).converted(database, name=name, limit=limit, offset=offset).dicts()
    return [_outcome(row) for row in rows]


def sum_after(database: Database, name: str, moment: datetime | None) -> OutcomeSum:
    events, change, start, _ = _SUM_AFTER.execute(database, name=name, moment=moment or "").fetchone()
    return OutcomeSum(events, _figure(as_float(change)), _figure(as_float(start)) if events else None)


def count_of_skill(database: Database, name: str) -> int:
    return int(database.for_schema(_count).scalar(database, name=name))


def net_losses(database: Database, since: datetime, limit: int) -> list[tuple[str, float, int, datetime | None]]:
    """Skills whose outcomes since then add up to a loss, worst first: the sum, the count and the latest time."""
    query = _losing(database, since).select_extend(_TOTAL, _COUNT, fn.max(Event.created_at))
    return list(query.order_by(_TOTAL, Event.skill_name).limit(limit).tuples())


def count_net_losses(database: Database, since: datetime) -> int:
    return int(_losing(database, since).count())


def is_recorded(database: Database, name: str, strategy_id: str, triggered_by: str) -> bool:
    query = Event.select(Event.id).where(Event.skill_name == name, Event.strategy_id == strategy_id)
    return query.where(Event.triggered_by == triggered_by).exists(database)


def outcome_totals(database: Database, name: str) -> tuple[float, int]:
    """The sum of a skill's outcome changes, and how many of them stand."""
    total, count = _TOTALS.execute(database, name=name).fetchone()
    return _figure(as_float(total)), int(count)


def take_back_penalty(database: Database, name: str, strategy_id: str) -> Outcome | None:
    """Mark the penalty that stands against a skill for a strategy, and return it."""
    if (row := _between(name, strategy_id, NEGATIVE).where(~Event.taken_back).dicts().get_or_none(database)) is None:
        return None
    Event.update(taken_back=True).where(Event.id == row["id"]).execute(database)
    return _outcome(row)


def count_taken_back(database: Database, name: str, strategy_id: str, outcome: str) -> int:
    return int(_between(name, strategy_id, outcome).where(Event.taken_back).count(database))


def add(database: Database, event: Outcome) -> Outcome:
    values = event._asdict() | {"id": None, "notes": storable(event.notes)}
    return event._replace(id=Event.insert(values).execute(database))


def _newest(database: Database) -> PreparedQuery:
    query = database.select(Event).where(_OF_SKILL).order_by(Event.created_at.desc(), Event.id.desc())
    return PreparedQuery(query.limit(limit_param("limit")).offset(param("offset")))


def _count(database: Database) -> PreparedQuery:
    return PreparedQuery(database.select(Event.id).select(_COUNT).where(_OF_SKILL))


def _between(name: str, strategy_id: str, outcome: str) -> Node:
    return Event.select().where(Event.skill_name == name, Event.strategy_id == strategy_id, Event.outcome == outcome)


def _losing(database: Database, since: datetime) -> Node:
    # Naming every kind of outcome lets the index on (outcome, created_at) find the recent rows.
    query = database.select(Event.skill_name).where(
        Event.outcome.in_([POSITIVE, NEGATIVE, NEUTRAL]), Event.created_at >= since
    )
    if Event.taken_back.column_name in database.columns(Event):
        query = query.where(_STANDS)
    # The plus sign keeps SQLite from reading the whole index on the name instead.
    return query.group_by(SQL("+skill_name")).having(_TOTAL < 0)


def _outcome(row: dict[str, Any]) -> Outcome:
    for name in ("confidence_delta", "confidence_before", "confidence_after"):
        row[name] = _figure(row[name])
    row["id"], row["taken_back"] = as_int(row["id"]) or 0, bool(row["taken_back"])
    row["evidence_task_id"] = row["evidence_task_id"] or None
    return Outcome(**row)


@lru_cache(maxsize=2048)
def _figure(stored: float | None) -> float:
    """Forven's sums carry float noise."""
    return round(stored or 0.0, DECIMALS) + 0.0
