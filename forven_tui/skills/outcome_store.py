"""The outcome log, in Forven's database or ours."""

from datetime import datetime
from functools import lru_cache

from peewee import SQL, Select, fn

from forven_tui.core.conditions import Field, Node
from forven_tui.core.database import Database, Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.store import Store
from forven_tui.core.text import storable
from forven_tui.core.times import iso, iso_or_none, parse_time
from forven_tui.core.values import as_float, as_int, as_text
from forven_tui.skills.models import OutcomeEvent as Event
from forven_tui.skills.outcomes import NEGATIVE, NEUTRAL, POSITIVE, TAKEN_BACK, Outcome, OutcomeSum
from forven_tui.skills.rules import DECIMALS

_COLUMNS = [getattr(Event, name) for name in Outcome._fields]
#: Neither a penalty that was taken back nor its refund.
_STANDS = f"NOT taken_back AND triggered_by NOT GLOB '{TAKEN_BACK}*'"
_TOTAL = fn.round(fn.sum(Event.confidence_delta), DECIMALS)


def outcome_listing(store: Store, skill: str | None = None) -> SqlListing[Outcome]:
    """Rows are only ever appended, so the id gives their order in time without an index."""

    def select() -> Node:
        query = store.source.select(*_COLUMNS)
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
        raw=True,
    )


def of_skill(database: Database, name: str, limit: int | None, offset: int = 0) -> list[Outcome]:
    """Newest first."""
    select = f"{database.statement(_of_skill)} LIMIT ? OFFSET ?"
    return [_outcome(row) for row in database.rows(select, (name, -1 if limit is None else limit, offset))]


def _of_skill(database: Database) -> Node:
    select = database.select(*_COLUMNS)
    return select.where(Event.skill_name == SQL("?")).order_by(Event.created_at.desc(), Event.id.desc())


def sum_after(database: Database, name: str, moment: datetime | None) -> OutcomeSum:
    # Beside min(), SQLite takes a bare column from the row that holds the minimum.
    select = (
        "SELECT count(*), total(confidence_delta), confidence_before, min(id) "
        "FROM skill_outcome_events WHERE skill_name = ? AND created_at > ?"
    )
    [(events, change, start, _)] = database.rows(select, (name, iso_or_none(moment) or ""))
    return OutcomeSum(events, _figure(change), _figure(start) if events else None)


def count_of_skill(database: Database, name: str) -> int:
    database.require(Event)
    return int(database.scalar("SELECT count(*) FROM skill_outcome_events WHERE skill_name = ?", (name,)))


def net_losses(database: Database, since: datetime, limit: int) -> list[tuple[str, float, int, datetime | None]]:
    """Skills whose outcomes since then add up to a loss, worst first: the sum, the count and the latest time."""
    query = _losing(database, since).select(Event.skill_name, _TOTAL, fn.count(SQL("*")), fn.max(Event.created_at))
    rows = database.rows(query.order_by(_TOTAL, Event.skill_name).limit(limit))
    return [(as_text(name), change, events, parse_time(at)) for name, change, events, at in rows]


def count_net_losses(database: Database, since: datetime) -> int:
    return int(database.scalar(Select([_losing(database, since)], [fn.count(SQL("*"))])))


def is_recorded(database: Database, name: str, strategy_id: str, triggered_by: str) -> bool:
    select = "SELECT 1 FROM skill_outcome_events WHERE skill_name = ? AND strategy_id = ? AND triggered_by = ?"
    return database.one(select, (name, strategy_id, triggered_by)) is not None


def outcome_totals(database: Database, name: str) -> tuple[float, int]:
    """The sum of a skill's outcome changes, and how many of them stand."""
    select = f"SELECT total(confidence_delta), total({_STANDS}) FROM skill_outcome_events WHERE skill_name = ?"
    [(total, count)] = database.rows(select, (name,))
    return _figure(total), int(count)


def take_back_penalty(database: Database, name: str, strategy_id: str) -> Outcome | None:
    """Mark the penalty that stands against a skill for a strategy, and return it."""
    its = (Event.skill_name == name) & (Event.strategy_id == strategy_id) & (Event.outcome == NEGATIVE)
    if (row := database.one(Event.select(*_COLUMNS).where(its, Event.taken_back == 0))) is None:
        return None
    database.run(Event.update(taken_back=1).where(Event.id == row[0]))
    return _outcome(row)


def count_taken_back(database: Database, name: str, strategy_id: str, outcome: str) -> int:
    select = "SELECT outcome FROM skill_outcome_events WHERE skill_name = ? AND strategy_id = ? AND taken_back"
    return sum(kind == outcome for (kind,) in database.rows(select, (name, strategy_id)))


def add(database: Database, event: Outcome) -> Outcome:
    values = event._asdict() | {"notes": storable(event.notes), "created_at": iso_or_none(event.created_at)}
    del values["id"]
    return event._replace(id=database.insert(Event.insert(values)))


def _losing(database: Database, since: datetime) -> Node:
    database.require(Event)
    # Naming every kind of outcome lets the index on (outcome, created_at) find the recent rows.
    recent = Event.outcome.in_([POSITIVE, NEGATIVE, NEUTRAL]) & (Event.created_at >= iso(since))
    if Event.taken_back.column_name in database.columns(Event):
        recent &= SQL(_STANDS)
    return Event.select(Event.skill_name).where(recent).group_by(SQL("+skill_name")).having(SQL("0") > _TOTAL)


def _outcome(row: Tuple) -> Outcome:
    row_id, name, strategy_id, kind, change, before, after, trigger, notes, task_id, at, taken_back = row
    texts = (name, strategy_id, kind, trigger, notes, task_id or "")
    name, strategy_id, kind, trigger, notes, task_id = [each if type(each) is str else as_text(each) for each in texts]
    figures = _figure(change), _figure(before), _figure(after)
    row_id = row_id if type(row_id) is int else as_int(row_id) or 0
    rest = task_id or None, parse_time(at), bool(taken_back)
    return Outcome(row_id, name, strategy_id, kind, *figures, trigger, notes, *rest)


@lru_cache(maxsize=2048, typed=True)
def _figure(stored: object) -> float:
    """Forven's sums carry float noise."""
    return round(as_float(stored) or 0.0, DECIMALS) + 0.0
