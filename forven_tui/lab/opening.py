"""Finds out what a home is, and opens its databases."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from forven_tui.core import kv
from forven_tui.core.database import Database
from forven_tui.core.errors import ConflictError, NoLabError, StoreError
from forven_tui.core.own_database import open_own_database
from forven_tui.core.places import (
    FORVEN_DATABASE,
    OWN_DATABASE,
    SETTINGS_FILE,
    SKILLS_FOLDER,
    attached_data_folder,
    find_home,
    short_path,
)
from forven_tui.core.schema import READ_PATIENCE_SECONDS, require_sqlite
from forven_tui.core.status import Mode
from forven_tui.core.store import Store
from forven_tui.core.times import Clock, iso
from forven_tui.lab.settings import Settings
from forven_tui.lab.settings_file import read_settings, salvage_risk_settings
from forven_tui.risk import state_file
from forven_tui.risk import store as risk
from forven_tui.risk.kill_switch import KillSwitch
from forven_tui.risk.rules import RiskState
from forven_tui.risk.state_file import holds_our_lab, shared_home_trouble

_FORVEN_IS_GONE = (
    f"This was a Forven home, and its {FORVEN_DATABASE} is gone, so the kill switch cannot be trusted. "
    "To go on as a standalone lab, run forven-tui risk reset."
)


def mode_of(home: Path) -> Mode | None:
    """None where there is no lab."""
    if holds_our_lab(home):
        return Mode.STANDALONE
    if os.path.lexists(home / FORVEN_DATABASE):
        return Mode.ATTACHED
    return Mode.STANDALONE if os.path.isdir(home / SKILLS_FOLDER) else None


def refuse_shared_home(home: Path) -> None:
    if trouble := shared_home_trouble(home):
        raise ConflictError(trouble)


def require_database(home: Path) -> None:
    """For a question about trading, which a database made on the spot must not answer."""
    refuse_shared_home(home)
    if mode_of(home) is Mode.STANDALONE and not os.path.lexists(home / OWN_DATABASE):
        with state_file.locked(home / state_file.STATE_LOCK):  # Its file keeps the refusal up once a database is made.
            raise StoreError(
                f"The database of {short_path(home)} is missing, so the kill switch cannot be trusted. "
                "Restore it from a backup, or go on with an empty one by forven-tui risk reset."
            )


def settings_files(home: Path, environ: Mapping[str, str], *, attached: bool) -> tuple[Path, ...]:
    """The last is the one that we write: in a Forven home that is a second file, among our own data."""
    return home / SETTINGS_FILE, *([attached_data_folder(home, environ) / SETTINGS_FILE] if attached else [])


def settings_at(home: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """Without opening the lab. The defaults where there is none."""
    home = find_home(home, environ)
    return read_settings(*settings_files(home, environ, attached=mode_of(home) is Mode.ATTACHED))


def open_store(home: Path | None, clock: Clock, environ: Mapping[str, str]) -> tuple[Store, Settings]:
    """Settings that cannot be read refuse it before any database is made."""
    require_sqlite()
    home = find_home(home, environ)
    refuse_shared_home(home)
    mode = mode_of(home)
    if mode is None:
        if os.path.isdir(home) and not os.access(home, os.R_OK | os.X_OK):
            raise StoreError(f"{home} cannot be read: permission denied.")
        raise NoLabError(f"No lab at {short_path(home)}. Try forven-tui demo, or start one with forven-tui init.")
    attached = mode is Mode.ATTACHED
    settings = read_settings(*settings_files(home, environ, attached=attached))
    own_path = (attached_data_folder(home, environ) if attached else home) / OWN_DATABASE
    is_new = not os.path.lexists(own_path)
    if is_new and not attached and not os.access(home, os.W_OK):
        store = Store(home, open_own_database(attached_data_folder(home, environ) / OWN_DATABASE), None, clock)
        store.refusal = f"Read-only: {short_path(home)} cannot be written, so nothing can be saved."
        return store, settings
    forven = Database(home / FORVEN_DATABASE, read_only=True) if attached else None
    if is_new and not attached and not state_file.has_state(home):
        if _was_attached(home, environ):
            state_file.save(home, RiskState(doubt=_FORVEN_IS_GONE))
        elif state_file.was_in_use(home):
            state_file.save(home, RiskState(doubt=state_file.ALL_LOST))
    store = Store(home, open_own_database(own_path), forven, clock)
    if is_new:
        with store.write() as transaction:
            kv.write_value(transaction, kv.CREATED_AT, iso(transaction.now))
    # Reading goes on if this fails; the next write, or the watcher, tries again and says why.
    with suppress(StoreError):
        if not attached:
            risk.adopt_old_state(store.own)
    with suppress(StoreError):
        store.finish_files(READ_PATIENCE_SECONDS)
    return store, settings


def bare_forven_store(home: Path, clock: Clock, environ: Mapping[str, str]) -> Store:
    """Enough to stop Forven's trading with, when our settings or our own data cannot be read."""
    own = Database(attached_data_folder(home, environ) / OWN_DATABASE, read_only=True)
    store = Store(home, own, Database(home / FORVEN_DATABASE, read_only=True), clock)
    store.refusal = "Our own data is not open."
    return store


def _was_attached(home: Path, environ: Mapping[str, str]) -> bool:
    """A database that only stood in for a read-only home has no date."""
    with suppress(StoreError), closing(Database(attached_data_folder(home, environ) / OWN_DATABASE)) as database:
        return kv.read_value(database, kv.CREATED_AT) is not None
    return False


def return_home(store: Store, environ: Mapping[str, str]) -> bool:
    """Once a read-only home can be written, leave the database that stood in for its own. True if that happened.

    A home that Forven has moved into counts as read-only until the two are parted.
    """
    if not store.attached and (trouble := shared_home_trouble(store.home)):
        store.refusal = trouble
        return False
    if not (store.refusal and os.access(store.home, os.W_OK)):
        return False
    open_store(store.home, store.clock, environ)[0].close()
    store.own.path = store.home / OWN_DATABASE
    store.own.reconnect()
    store.refusal = None
    return True


def kill_switch_at(home: Path, clock: Clock, environ: Mapping[str, str]) -> KillSwitch | None:
    """None unless the home holds a standalone lab that has been opened before."""
    if not holds_our_lab(home):
        return None
    rules, fault, command_is_lost = salvage_risk_settings(home / SETTINGS_FILE)
    return KillSwitch(home, rules, clock, environ, settings_fault=fault, command_is_lost=command_is_lost)
