"""Finding out what a home is, and opening or creating the lab in it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from forven_tui.domain.errors import ConflictError, NoLabError, StoreError
from forven_tui.domain.settings import Settings
from forven_tui.domain.status import Mode
from forven_tui.domain.times import Clock, iso, utc_now
from forven_tui.lab.lab import Lab
from forven_tui.lab.places import (
    FORVEN_DATABASE,
    OWN_DATABASE,
    SETTINGS_FILE,
    attached_data_folder,
    find_home,
    short_path,
)
from forven_tui.store import kv
from forven_tui.store.database import READ_PATIENCE_SECONDS, Database
from forven_tui.store.files import explained
from forven_tui.store.own_database import open_own_database
from forven_tui.store.settings_file import read_settings
from forven_tui.store.store import SKILLS_FOLDER, Store

#: The kv key that holds when the lab's database was made.
CREATED_AT = "lab:created_at"


def mode_of(home: Path) -> Mode | None:
    """None where there is no lab."""
    if os.path.lexists(home / FORVEN_DATABASE):
        return Mode.ATTACHED
    if os.path.lexists(home / OWN_DATABASE) or os.path.isdir(home / SKILLS_FOLDER):
        return Mode.STANDALONE
    return None


def settings_at(home: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """Without opening the lab. The defaults where there is none."""
    return read_settings(find_home(home, environ) / SETTINGS_FILE)


def open_lab(home: Path | None = None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ) -> Lab:
    """Open the lab at a home. Looking never creates one."""
    home = find_home(home, environ)
    mode = mode_of(home)
    if mode is None:
        if os.path.isdir(home) and not os.access(home, os.R_OK | os.X_OK):
            raise StoreError(f"{home} cannot be read: permission denied.")
        raise NoLabError(f"No lab at {short_path(home)}. Try forven-tui demo, or start one with forven-tui init.")
    settings = read_settings(home / SETTINGS_FILE)
    attached = mode is Mode.ATTACHED
    own_path = (attached_data_folder(home, environ) if attached else home) / OWN_DATABASE
    is_new = not os.path.lexists(own_path)
    if is_new and not attached and not os.access(home, os.W_OK):
        store = Store(home, open_own_database(attached_data_folder(home, environ) / OWN_DATABASE), None, clock)
        store.refusal = f"Read-only: {short_path(home)} cannot be written, so nothing can be saved."
        return Lab(store, settings, environ)
    forven = Database(home / FORVEN_DATABASE, read_only=True) if attached else None
    store = Store(home, open_own_database(own_path), forven, clock)
    if is_new:
        with store.write() as transaction:
            kv.write_value(transaction, CREATED_AT, iso(transaction.now))
    # Reading goes on if this fails; the next write, or the watcher, tries again and says why.
    with suppress(StoreError):
        store.finish_files(READ_PATIENCE_SECONDS)
    return Lab(store, settings, environ)


def return_home(lab: Lab) -> bool:
    """Once a read-only home can be written, leave the database that stood in for its own. True if that happened."""
    if not (lab.store.refusal and os.access(lab.home, os.W_OK)):
        return False
    open_lab(lab.home, clock=lab.clock, environ=lab.environ).close()
    lab.store.own.path = lab.home / OWN_DATABASE
    lab.store.own.reconnect()
    lab.store.refusal = None
    return True


def create_lab(home: Path | None = None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ) -> Lab:
    """Start an empty standalone lab, never over an existing one."""
    home = find_home(home, environ)
    if mode := mode_of(home):
        kind = "a Forven home" if mode is Mode.ATTACHED else "a lab"
        raise ConflictError(f"{short_path(home)} is already {kind}. Nothing was changed; choose another with --home.")
    return open_or_create_lab(home, clock=clock, environ=environ)


def open_or_create_lab(
    home: Path | None = None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ
) -> Lab:
    home = find_home(home, environ)
    if mode_of(home) is None:
        with explained(home, "created"):
            (home / SKILLS_FOLDER).mkdir(parents=True, exist_ok=True)
    return open_lab(home, clock=clock, environ=environ)
