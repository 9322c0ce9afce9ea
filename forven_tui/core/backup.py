"""Copying a store's database and files as they stood at one moment."""

import os
import shutil
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

from forven_tui.core.database import Database
from forven_tui.core.errors import ConflictError, InvalidInputError
from forven_tui.core.files import TEMPORARY_SUFFIX, explained, make_folder, sync_folder, temporary_beside
from forven_tui.core.places import is_inside
from forven_tui.core.store import Store


def back_up(store: Store, folder: Path) -> Path:
    target = Path(os.path.realpath(os.path.expanduser(folder)))
    if is_inside(target, store.home) or is_inside(target, store.own.path.parent):
        raise InvalidInputError(f"{target} is inside the lab. Choose a folder outside it.")
    with explained(target, "read"):
        if target.exists() and not (target.is_dir() and not any(target.iterdir())):
            raise ConflictError(f"{target} already holds something. Choose a new or empty folder; nothing was changed.")
    _copy_whole(store, target)
    return target


def _copy_whole(store: Store, target: Path) -> None:
    """The copy is built beside the target and then renamed, so a backup that exists is whole."""
    unfinished = temporary_beside(target)
    try:
        with explained(target, "written"):
            # A private folder around it, since copying a folder copies its mode too.
            make_folder(unfinished)
            _copy(store, unfinished / "copy")
            os.sync()
            (unfinished / "copy").rename(target)
        sync_folder(target.parent)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _copy(store: Store, target: Path) -> None:
    path = store.own.path
    folder = path.parent if store.attached else store.home
    # Opening and closing a database file would drop this process's locks on it, so SQLite copies those.
    skipped = shutil.ignore_patterns(f"{path.name}*", f"*{TEMPORARY_SUFFIX}", "*.lock")
    reader = Database(path)
    can_write = not store.refusal and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    with closing(reader), reader.snapshot():
        # Writers wait only while the files are copied: the reader keeps seeing the database of that moment.
        with store.write() if can_write else nullcontext():
            reader.get_tables()  # The first read fixes the snapshot.
            shutil.copytree(folder, target, ignore=skipped, ignore_dangling_symlinks=True, copy_function=_copy_file)
        for made, _, _ in os.walk(target):
            os.chmod(made, 0o700)
        (target / path.name).touch(0o600)
        with reader.explained(), closing(sqlite3.connect(target / path.name)) as copy:
            reader.connection().backup(copy)


def _copy_file(source: str, target: str) -> None:
    """An editor's swap file can vanish meanwhile, and a socket or a pipe is nothing to keep."""
    if os.path.isfile(source):
        shutil.copy2(source, target)
        os.chmod(target, os.stat(target).st_mode & 0o700 | 0o600)
