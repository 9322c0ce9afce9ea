"""Creates, checks and migrates `forven-tui.db`, and closes it and its folders to other users."""

import os
import sqlite3
import stat
from contextlib import closing, suppress
from fnmatch import fnmatch
from pathlib import Path

from forven_tui.core import schema
from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.files import TEMPORARY_SUFFIX, explained, make_folder, temporary_beside
from forven_tui.core.places import SKILLS_FOLDER
from forven_tui.core.schema import require_sqlite

#: What a folder may hold and still be nothing but a lab.
_OF_A_LAB = (
    "forven-tui.*",
    "kill-switch.*",
    SKILLS_FOLDER,
    "drafts",
    "strategies",
    "more-results",
    f"*{TEMPORARY_SUFFIX}",
    ".git*",
    "README*",
    ".DS_Store",
)


def open_own_database(path: Path) -> Database:
    """Open our database, creating or migrating it. One that we cannot use is refused before any write."""
    require_sqlite()
    if not os.path.lexists(path):
        _create(path)
    database = Database(path)
    if database.application_id != schema.APPLICATION_ID:
        database.close()
        raise StoreError(
            f"{path} is not a forven-tui database. It was left untouched: move it away or restore a backup."
        )
    version = database.user_version
    if version > schema.LATEST:
        database.close()
        raise StoreError(
            f"{path} was written by a newer forven-tui (format {version}; this one reads up to {schema.LATEST}). "
            "It was left untouched: upgrade forven-tui."
        )
    make_private(path)
    if version < schema.LATEST:
        with database.explained():
            schema.migrate(database.connection())
    return database


def _create(path: Path) -> None:
    """Build it under another name, so that neither a crash nor a second process ever meets half a database."""
    unfinished = temporary_beside(path)
    with explained(path, "created"), Database(path).explained():
        make_folder(path.parent)
        try:
            unfinished.touch(0o600)
            with closing(sqlite3.connect(unfinished, isolation_level=None)) as connection:
                schema.migrate(connection)
                connection.execute("PRAGMA journal_mode = WAL")
            with suppress(FileExistsError):
                _link_or_rename(unfinished, path)
        finally:
            with suppress(OSError):
                unfinished.unlink()


def _link_or_rename(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        # Either another process won, or this filesystem has no hard links.
        if not target.exists():
            source.rename(target)


def make_private(database: Path) -> None:
    """Close our database, what is ours beside it, and its folder unless that has other uses."""
    real, folder = database.resolve(), database.parent.resolve()
    # SQLite gives new side files the database's mode.
    ours = [real, Path(f"{real}-wal"), Path(f"{real}-shm")]
    if not os.path.lexists(folder / "forven.db"):
        ours += [folder / SKILLS_FOLDER, folder / "forven-tui.toml"]
        if _holds_only(folder / "drafts", ("*.json", f"*{TEMPORARY_SUFFIX}")):
            ours.append(folder / "drafts")
        if folder.name == ".forven" or (_holds_only(folder, _OF_A_LAB) and not _is_users_own(folder)):
            ours.append(folder)
        if folder.match("forven-tui/homes/*"):
            ours += folder.parents[:2]
    for path in ours:
        _close(path)


def _holds_only(folder: Path, patterns: tuple[str, ...]) -> bool:
    try:
        return all(any(fnmatch(name, pattern) for pattern in patterns) for name in os.listdir(folder))
    except OSError:
        return False


def _is_users_own(folder: Path) -> bool:
    return str(folder) == os.path.realpath(os.path.expanduser("~"))


def _close(path: Path) -> None:
    """Not another user's, what a link leads to, or a folder for everybody such as /tmp."""
    with suppress(OSError):
        found = path.lstat()
        mode = found.st_mode
        if mode & 0o077 and found.st_uid == os.geteuid() and not (stat.S_ISLNK(mode) or mode & stat.S_ISVTX):
            path.chmod(mode & 0o700)
