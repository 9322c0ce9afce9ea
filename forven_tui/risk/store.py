"""The risk state of an open lab, its copy and history in our database, and Forven's open positions."""

from dataclasses import replace

from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.kv import write_value
from forven_tui.core.models import KeyValue, to_record
from forven_tui.core.store import Store, Transaction
from forven_tui.risk import state_file
from forven_tui.risk.models import ForvenPosition, RiskEventRow
from forven_tui.risk.records import Position, PositionKind
from forven_tui.risk.rules import RiskEvent, RiskState

_MOST_POSITIONS = 5000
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


def open_positions(database: Database) -> list[Position]:
    """Real money first. A part of them is never given, since its total would pass for the whole."""
    query, columns = database.select(ForvenPosition), database.columns(ForvenPosition)
    if not {"id", "status"} <= columns:
        raise StoreError(f"The trades in {database.path.name} have no id or status, so positions cannot be shown.")
    rows = list(query.where(ForvenPosition.status == "OPEN").limit(_MOST_POSITIONS + 1))
    if len(rows) > _MOST_POSITIONS:
        raise StoreError(f"Forven has over {_MOST_POSITIONS:,} open trades, which is too many to show.")
    positions = (
        to_record(Position, row, kind=_kind(row, columns), strategy_id=row.strategy_id or row.strategy) for row in rows
    )
    return sorted(positions, key=lambda each: (list(PositionKind).index(each.kind), each.id))


def _kind(row: ForvenPosition, columns: frozenset[str]) -> PositionKind:
    execution = row.execution_type.strip().lower()
    if row.source.lower().startswith("bot:"):
        return PositionKind.BOT
    if "execution_type" not in columns:
        return PositionKind.UNKNOWN
    if execution.startswith("paper"):
        return PositionKind.PAPER
    return PositionKind.SIMULATION if execution == "simulation" else PositionKind.LIVE
