"""The risk state of an open lab, and its copy and history in our database."""

from dataclasses import replace

from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.kv import write_value
from forven_tui.core.models import KeyValue, to_record
from forven_tui.core.store import Store, Transaction
from forven_tui.risk import state_file
from forven_tui.risk.models import RiskEventRow
from forven_tui.risk.rules import RiskEvent, RiskState

_IS_OLD = KeyValue.key.in_(state_file.OLD_KEYS)


def risk_state(store: Store) -> RiskState:
    if not store.attached:
        return load(store.own)
    store.source.require(KeyValue)
    with store.source.explained():
        return state_file.forven_state(store.source.connection(), store.clock())


def current_regime(store: Store) -> str | None:
    return risk_state(store).regime


def kill_switch_active(database: Database) -> bool:
    """Of a standalone lab. A switch that cannot be trusted counts as tripped."""
    state = load(database)
    return state.kill_switch_active or state.doubt is not None


def load(database: Database) -> RiskState:
    """The state of the home that holds this database, for a reader."""
    try:
        database.follow_file()
        with database.explained():
            stored = state_file.read_database(database.connection())
    except StoreError as error:
        return state_file.reconciled(database.path.parent, error)
    return state_file.reconciled(database.path.parent, stored)


def adopt_old_state(database: Database) -> None:
    """Give a lab of an earlier format its file at once, so that its trip too outlasts the database."""
    home = database.path.parent
    if not state_file.has_state(home) and KeyValue.select().where(_IS_OLD).exists(database):
        with state_file.locked(home / state_file.STATE_LOCK):
            state_file.save(home, load(database))


def record(tx: Transaction, state: RiskState) -> tuple[RiskEvent, ...]:
    """Bring the copy and the history up to `state`, and return the events that were new to them."""
    copy = state_file.read_database(tx.db.connection()).copy
    if events := state_file.events_since(copy, state):
        rows = ({"created_at": at, "actor": by, "action": action, "detail": text} for at, by, action, text in events)
        tx.db.bulk_insert(RiskEventRow, rows)
        write_value(tx, state_file.COPY_KEY, state_file.encode(replace(state, unrecorded=())))
        KeyValue.delete().where(_IS_OLD).execute(tx.db)
    return events


def history(store: Store, limit: int) -> list[RiskEvent]:
    """Newest first. Forven keeps its own."""
    if store.attached:
        return []
    database = store.own
    with database.snapshot():
        waiting = load(database).unrecorded
        rows = RiskEventRow.select().order_by(RiskEventRow.id.desc()).limit(limit).execute(database)
        return [*reversed(waiting), *(to_record(RiskEvent, row, at=row.created_at) for row in rows)][:limit]
