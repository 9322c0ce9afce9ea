"""The risk state, from `kill-switch.json` and the `kv` table, or from Forven's `kv`.

Ours has a file of its own, so that a trip neither waits for the database nor is lost with it. The database keeps a
copy and the history, which catch up when it can be written. Each of the two shows when the other has gone.

This reads through plain `sqlite3`, as a bot's question has no time to import Peewee.
"""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from forven_tui.core.errors import StoreError
from forven_tui.core.files import digest, explained, sync_folder, write_atomically
from forven_tui.core.places import (
    FORVEN_DATABASE,
    OWN_DATABASE,
    SETTINGS_FILE,
    SKILLS_FOLDER,
    short_path,
)
from forven_tui.core.schema import READ_PATIENCE_SECONDS
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_object, as_text, dump_json, fields_of, load_json
from forven_tui.risk.rules import FLATTEN_STARTED, Account, RiskEvent, RiskState

STATE_FILE = "kill-switch.json"
FLATTEN_LOCK = "kill-switch.flatten.lock"
STATE_LOCK = "kill-switch.lock"
#: An empty file, which even a full disk takes: it stands for a trip that `STATE_FILE` could not be given.
_TRIP_MARK = "kill-switch.tripped"

COPY_KEY, _DATABASE_ID = "risk:copy", "lab:database_id"
#: Where Forven keeps the state, as our formats up to 10 did.
_OLD_STATE, _OLD_REGIME = "risk_state", "lab:regime"
OLD_KEYS = (_OLD_STATE, _OLD_REGIME)
FORVEN_SYSTEM_STATE = "system_state"
FORVEN_SETTINGS = "forven:settings"
_FORVEN_ARMED, _FORVEN_DAY = "kill_switch_enabled", "daily_risk"
_FORVEN_REGIMES = {asset: f"regime:{asset}" for asset in ("BTC", "ETH", "SOL")}
#: Never saved, since a server of an earlier release may be reading the same file.
_ONLY_FORVENS = ("kill_switch_enabled", "regime_enforced", "asset_regimes")
_FORVEN_REGIME_LIFE_SECONDS = 300
_LOCK_PATIENCE_SECONDS = 5
HASTE_SECONDS = 0.1
_STILL_COPY = "ro&immutable=1"
_ADVICE = (
    "so the kill switch cannot be trusted. Check your positions, then reset it by the menu, "
    "or run forven-tui risk reset."
)
_DATABASE_LOST = f"The database was lost or replaced, {_ADVICE}"
ALL_LOST = f"The database was lost, and there is no {STATE_FILE}, {_ADVICE}"


class InDatabase(NamedTuple):
    id: str | None = None
    copy: RiskState | None = None
    old: RiskState | None = None


def load_in_haste(database: Path) -> RiskState:
    """The state of the home that holds this database, which is not waited for, migrated or created."""
    if not os.path.lexists(database):
        return reconciled(database.parent, InDatabase(old=RiskState(doubt=ALL_LOST)))
    patience = HASTE_SECONDS if (database.parent / STATE_FILE).exists() else READ_PATIENCE_SECONDS
    has_log = False
    with suppress(OSError):
        has_log = os.stat(f"{database}-wal").st_size > 0
    # A full disk has no room for WAL's side files, but without a log the database is whole by itself.
    for mode in ("rw",) if has_log else ("rw", _STILL_COPY):
        try:
            with connected(database, patience, mode) as connection:
                stored = read_database(connection)
        except StoreError as error:
            trouble = error
        else:
            return reconciled(database.parent, stored)
    return reconciled(database.parent, trouble)


@contextmanager
def connected(database: Path, patience: float, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """For reading. It never creates the file."""

    def connect(mode: str) -> sqlite3.Connection:
        address = f"{database.as_uri()}?mode={mode}"
        connection = stack.enter_context(closing(sqlite3.connect(address, patience, uri=True)))
        connection.text_factory = lambda value: value.decode(errors="replace")
        connection.execute("PRAGMA user_version")
        return connection

    try:
        with ExitStack() as stack:
            try:
                connection = connect(mode)
            except sqlite3.OperationalError:
                # WAL needs side files. Where they are absent and the folder is read-only, nobody is writing.
                if os.access(database.parent, os.W_OK) or os.path.exists(f"{database}-wal"):
                    raise
                connection = connect(_STILL_COPY)
            yield connection
    except sqlite3.Error as error:
        raise StoreError(f"{database} cannot be read ({error}). Run forven-tui doctor.") from error


def forven_state(connection: sqlite3.Connection, now: datetime) -> RiskState:
    """Its regime is that of the first of its three assets whose reading is still fresh."""
    keys = _OLD_STATE, FORVEN_SYSTEM_STATE, FORVEN_SETTINGS, _FORVEN_ARMED, _FORVEN_DAY
    values = _values(connection, *keys, *_FORVEN_REGIMES.values())
    stored, system, settings = (values.get(key, {}) for key in keys[:3])
    is_whole, stored = isinstance(stored, dict) and isinstance(system, dict), as_object(stored)
    regimes = {
        asset: as_text(reading["regime"]).upper()
        for asset, key in _FORVEN_REGIMES.items()
        if (reading := as_object(values.get(key))).get("regime")
        and (at := parse_time(reading.get("cached_at")))
        and (now - at).total_seconds() < _FORVEN_REGIME_LIFE_SECONDS
    }
    equities = map(as_float, (stored.get("last_equity"), as_object(values.get(_FORVEN_DAY)).get("current_equity")))
    equity = next((each for each in equities if each is not None), None)
    # The flag stays stored after its day, until Forven next measures the equity.
    halted_on = parse_time(stored.get("daily_loss_halt_date")) if stored.get("daily_loss_halt") else None
    armed, gate = values.get(_FORVEN_ARMED, True), as_text(as_object(settings).get("regime_gate_mode"))
    return replace(
        _from_forvens_shape(stored | {"equity": equity}),
        paused=bool(as_object(system).get("paused")),
        daily_loss_halt=halted_on is not None and halted_on.date() == now.astimezone(UTC).date(),
        kill_switch_enabled=bool(armed) if armed in (True, False) else None,
        regime=next(iter(regimes.values()), None),
        regime_enforced=gate.strip().lower() == "enforce" if isinstance(settings, dict) else None,
        asset_regimes=regimes,
        doubt=None if is_whole else "Forven's risk state is damaged, so its kill switch cannot be read.",
    )


def save(home: Path, state: RiskState) -> None:
    """Call it with `STATE_LOCK` held."""
    try:
        with explained(home / STATE_FILE, "written"):
            write_atomically(home / STATE_FILE, encode(state).encode())
            (home / _TRIP_MARK).unlink(missing_ok=True)
    except StoreError:
        if state.kill_switch_active:
            with suppress(OSError):
                (home / _TRIP_MARK).touch(0o600, exist_ok=False)
        raise
    finally:
        sync_folder(home)


def has_state(home: Path) -> bool:
    return os.path.lexists(home / STATE_FILE) or os.path.lexists(home / _TRIP_MARK)


def was_in_use(home: Path) -> bool:
    """The lock is made at the first use and never removed, so it tells a lost lab from a folder of skills."""
    return os.path.lexists(home / STATE_LOCK)


def fingerprint(home: Path) -> object:
    """Changes when the state does, with no query."""
    try:
        return (home / STATE_FILE).stat().st_mtime_ns, (home / _TRIP_MARK).exists(), _is_flattening(home)
    except OSError:
        return None


def _from_forvens_shape(stored: dict[str, Any]) -> RiskState:
    """Forven's `risk_state`, which our earlier formats also used."""
    account = Account(
        equity=as_float(stored.get("equity")),
        peak=as_float(stored.get("high_water_mark")),
        reported_at=parse_time(stored.get("equity_reported_at")),
    )
    return RiskState(
        kill_switch_active=bool(stored.get("kill_switch_active")),
        triggered_at=parse_time(stored.get("kill_switch_triggered_at")),
        accounts=() if account == Account() else (account,),
        flatten_result=as_text(stored.get("flatten_result")),
    )


@contextmanager
def locked(path: Path) -> Iterator[tuple[int, ...]]:
    """Gives the descriptors that hold the lock: none if it cannot be had, since a trip must go on regardless."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    except OSError:
        yield ()
        return
    try:
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while _is_held(descriptor, fcntl.LOCK_EX) and time.monotonic() < deadline:
            time.sleep(0.002)
        yield (descriptor,)
    finally:
        os.close(descriptor)


def _is_held(descriptor: int, kind: int) -> bool:
    """By another. If it is not, the lock is now ours."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _is_flattening(home: Path) -> bool:
    with suppress(OSError), (home / FLATTEN_LOCK).open("rb") as lock:
        return _is_held(lock.fileno(), fcntl.LOCK_SH)
    return False


def reconciled(home: Path, stored: InDatabase | StoreError) -> RiskState:
    """The database is read before the file, so its copy is ahead only of a file that was put back."""
    was_flattening, marked_at = _is_flattening(home), None
    with suppress(OSError):
        marked_at = parse_time((home / _TRIP_MARK).stat().st_mtime)
    state = _latest(home / STATE_FILE, stored)
    if marked_at and not state.kill_switch_active:
        event = RiskEvent(marked_at, "system", "trip", "A report fell too far, and could not be saved")
        state = state.after(event, kill_switch_active=True, triggered_at=marked_at, flatten_result=FLATTEN_STARTED)
    old = None if isinstance(stored, StoreError) else stored.old
    was_reset = any(event.action == "reset" for event in state.unrecorded)
    if old and old.kill_switch_active and old.triggered_at and not (state.kill_switch_active or was_reset):
        event = RiskEvent(old.triggered_at, "system", "trip", "A server that ran through the upgrade tripped it")
        state = state.after(event, kill_switch_active=True, triggered_at=event.at, flatten_result=old.flatten_result)
    if state.flatten_result == FLATTEN_STARTED and not (was_flattening or _is_flattening(home)):
        state = replace(state, flatten_result="failed: it was cut off, or its result could not be saved")
    return replace(state, accounts=tuple(sorted(state.accounts, key=lambda each: (-(each.drawdown or 0), each.name))))


def _latest(path: Path, stored: InDatabase | StoreError) -> RiskState:
    try:
        state, fault = _decode(path.read_bytes()), "was damaged"
    except FileNotFoundError:
        state, fault = None, "was lost"
    except OSError as error:
        state, fault = None, f"could not be read ({error.strerror})"
    if isinstance(stored, StoreError):
        if state is None:
            raise stored
        return state
    if state is None and stored.copy is None and fault == "was lost":
        return replace(stored.old or RiskState(), database_id=stored.id)
    if state is None:
        state = stored.copy or stored.old or RiskState()
        return replace(state, database_id=stored.id, doubt=f"{STATE_FILE} {fault}, {_ADVICE}")
    copied = stored.copy.revision if stored.copy else 0
    if state.database_id not in (None, stored.id):
        doubt = state.doubt or _DATABASE_LOST
        return replace(
            state, doubt=doubt, revision=max(state.revision, copied), unrecorded=events_since(stored.copy, state)
        )
    if stored.copy and copied > state.revision:
        return replace(stored.copy, doubt=f"{STATE_FILE} was older than its copy in the database, {_ADVICE}")
    return replace(state, database_id=stored.id, unrecorded=events_since(stored.copy, state))


def events_since(copy: RiskState | None, state: RiskState) -> tuple[RiskEvent, ...]:
    missing = state.revision - (copy.revision if copy else 0)
    return state.unrecorded[-missing:] if missing > 0 else ()


def read_database(connection: sqlite3.Connection) -> InDatabase:
    values = _values(connection, _DATABASE_ID, COPY_KEY, *OLD_KEYS)
    old = replace(_from_forvens_shape(as_object(values.get(_OLD_STATE))), regime=values.get(_OLD_REGIME))
    copy = _decode(values.get(COPY_KEY))
    if (COPY_KEY in values and not copy) or (_OLD_STATE in values and not as_object(values[_OLD_STATE])):
        old = replace(old, doubt=f"The risk state in the database was damaged, {_ADVICE}")
    return InDatabase(values.get(_DATABASE_ID), copy, old)


def _values(connection: sqlite3.Connection, *keys: str) -> dict[str, Any]:
    rows = connection.execute(f"SELECT key, value FROM kv WHERE key IN ({', '.join('?' * len(keys))})", keys)
    return {key: load_json(value) for key, value in rows.fetchall()}


def encode(state: RiskState) -> str:
    """With a checksum, so that no damage passes for a state."""
    doubt = None if state.doubt == _DATABASE_LOST else state.doubt  # That one ends when the database is put back.
    parts = {"accounts": list(map(fields_of, state.accounts)), "unrecorded": list(map(list, state.unrecorded))}
    ours = {name: value for name, value in fields_of(state).items() if name not in _ONLY_FORVENS}
    body = dump_json(ours | parts | {"doubt": doubt})
    return f'{{"checksum": "{digest(body.encode())}", "state": {body}}}\n'


def _decode(content: object) -> RiskState | None:
    document = as_object(load_json(content))
    fields = document.get("state")
    if not isinstance(fields, dict) or document.get("checksum") != digest(json.dumps(fields).encode()):
        return None
    accounts = [Account(**each | {"reported_at": parse_time(each["reported_at"])}) for each in fields["accounts"]]
    return replace(
        RiskState(**fields),
        triggered_at=parse_time(fields["triggered_at"]),
        accounts=tuple(accounts),
        unrecorded=tuple(map(_event, fields["unrecorded"])),
    )


def _event(row: Any) -> RiskEvent:
    return RiskEvent(datetime.fromisoformat(row[0]), *row[1:])


def holds_our_lab(home: Path) -> bool:
    return os.path.lexists(home / OWN_DATABASE) or has_state(home)


def shared_home_trouble(home: Path) -> str | None:
    """Either database alone could say that trading may go on while the other forbids it."""
    if not (os.path.lexists(home / FORVEN_DATABASE) and holds_our_lab(home)):
        return None
    return (
        f"{short_path(home)} holds both Forven's {FORVEN_DATABASE} and a standalone lab's {OWN_DATABASE}, so it is "
        f"not clear which counts. To part them, stop what uses the lab, move {OWN_DATABASE}* and any kill-switch.* "
        f"to a new folder, copy {SKILLS_FOLDER}/ and any {SETTINGS_FILE} there, and open that with --home. "
        f"Or, if Forven does not run here, move {FORVEN_DATABASE}* away."
    )
