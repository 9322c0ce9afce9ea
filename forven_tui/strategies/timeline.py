"""What has happened to each strategy."""

from collections.abc import Iterable, Mapping

from peewee import fn

from forven_tui.core.conditions import Node, among
from forven_tui.core.database import Database
from forven_tui.core.stages import Stage, stored_stage
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_text, dump_json, load_object
from forven_tui.strategies.models import StrategyEvent as Event
from forven_tui.strategies.records import TimelineEvent

_LONGEST_TIMELINE = 500


def timeline(database: Database, strategy_id: str) -> list[TimelineEvent]:
    """The latest events, oldest first."""
    return _events(database, Event.strategy_id == strategy_id, _LONGEST_TIMELINE)[::-1]


def last_events(database: Database, ids: Iterable[str]) -> dict[str, TimelineEvent]:
    latest = Event.select(fn.max(Event.id)).where(among(Event.strategy_id, ids)).group_by(Event.strategy_id)
    return {event.strategy_id: event for event in _events(database, Event.id.in_(latest), None)}


def add_event(
    tx: Transaction,
    strategy_id: str,
    old: Stage | None,
    new: Stage,
    actor: str,
    reason: str,
    details: Mapping[str, object],
) -> None:
    tx.db.insert_many(
        (
            Event.strategy_id,
            Event.from_state,
            Event.to_state,
            Event.actor,
            Event.reason,
            Event.details_json,
            Event.created_at,
        ),
        [(strategy_id, old, new, actor, as_text(reason), dump_json(details), iso(tx.now))],
    )


def _events(database: Database, condition: Node, limit: int | None) -> list[TimelineEvent]:
    if not {"id", "strategy_id"} <= database.columns(Event):
        return []
    columns = (Event.from_state, Event.to_state, Event.actor, Event.reason, Event.details_json, Event.created_at)
    query = Event.select(Event.id, Event.strategy_id, *map(database.optional, columns)).where(condition)
    events = []
    for number, strategy_id, old, new, actor, reason, stored, at in database.rows(
        query.order_by(Event.id.desc()).limit(limit)
    ):
        details = load_object(stored)
        events.append(
            TimelineEvent(
                id=number,
                strategy_id=as_text(strategy_id),
                from_stage=stored_stage(old) if old else None,
                to_stage=stored_stage(new),
                actor=as_text(actor),
                reason=as_text(reason),
                created_at=parse_time(at),
                forced=details.get("force") is True,
                details=details,
            )
        )
    return events
