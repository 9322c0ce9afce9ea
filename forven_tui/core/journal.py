"""File changes that commit with the database, and are carried out after it, again if need be."""

import os
from itertools import count
from pathlib import Path

from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.files import (
    TEMPORARY_SUFFIX,
    digest,
    explained,
    make_folder,
    read_if_present,
    sync_folder,
    write_atomically,
)
from forven_tui.core.models import PendingFile
from forven_tui.core.queries import PreparedQuery

_ANY_PENDING = PreparedQuery(PendingFile.select(PendingFile.id).limit(1))

#: In the name of a file that is kept beside the one in use, for a person to merge.
SET_ASIDE = ".set-aside-"


class FileChanges:
    """The files that one transaction will change. Reading through it sees them as already changed."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._moves: list[tuple[Path, Path]] = []
        self._contents: dict[Path, bytes | None] = {}
        self._found: dict[Path, bytes | None] = {}

    def __bool__(self) -> bool:
        return bool(self._moves or self._contents)

    def read(self, path: Path) -> bytes | None:
        if path in self._contents:
            return self._contents[path]
        if path not in self._found:
            place = self.on_disk(path)
            with explained(path, "read"):
                self._found[path] = read_if_present(place) if place else None
        return self._found[path]

    def write(self, path: Path, content: bytes | None) -> None:
        """Replace a file, or remove it if `content` is None."""
        if self.read(path) != content:
            _check_writable(path)
            self._contents[path] = content

    def move(self, folder: Path, target: Path) -> None:
        _check_writable(folder)
        _check_writable(target)
        self._moves.append((folder, target))
        for known in (self._contents, self._found):
            for path in [path for path in known if path.is_relative_to(target)]:
                del known[path]
            for path in [path for path in known if path.is_relative_to(folder)]:
                known[target / path.relative_to(folder)] = known.pop(path)

    def on_disk(self, path: Path) -> Path | None:
        """Where that which will be at `path` is now; None if it is moving away."""
        for folder, target in reversed(self._moves):
            if path.is_relative_to(target):
                path = folder / path.relative_to(target)
            elif path.is_relative_to(folder):
                return None
        return path

    def copy(self) -> "FileChanges":
        other = FileChanges(self._home)
        other._moves, other._contents, other._found = [*self._moves], {**self._contents}, {**self._found}
        return other

    def record(self, database: Database) -> None:
        """Moves go first and writes name their final place, so that doing any of it twice is harmless."""
        for folder, target in self._moves:
            PendingFile.insert(path=self._name(folder), target=self._name(target)).execute(database)
        writes = (
            {"path": self._name(path), "content": content, "replaces": _digest_or_none(self._found.get(path))}
            for path, content in self._contents.items()
        )
        database.bulk_insert(PendingFile, writes)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._home).as_posix()


def has_pending(database: Database) -> bool:
    return _ANY_PENDING.scalar(database) is not None


def carry_out(database: Database, home: Path) -> None:
    """Make the files match what was committed. The caller holds the write lock."""
    folders: set[Path] = set()
    for change in list(PendingFile.select().order_by(PendingFile.id).execute(database)):
        path, target = home / change.path, change.target
        try:
            if target is None:
                _replace(path, change.content, change.replaces)
            elif os.path.lexists(path) and not os.path.lexists(home / target):
                make_folder((home / target).parent)
                path.rename(home / target)
                folders.add((home / target).parent)
        except OSError as error:
            raise StoreError(
                f"{path} could not be written: {error.strerror}. The change is recorded, "
                "and reaches the file as soon as the cause is gone."
            ) from error
        folders.update((path.parent, path.parent.parent))
    for folder in folders:
        sync_folder(folder)
    PendingFile.delete().execute(database)


def _replace(path: Path, content: bytes | None, replaces: str | None) -> None:
    present = read_if_present(path)
    if present == content:
        return
    if present is not None and digest(present) != replaces:
        # A person saved it after the commit, and whoever finishes this may only be reading.
        if content is not None:
            names = (path.with_name(f"{path.name}{SET_ASIDE}{number}") for number in count(1))
            write_atomically(next(name for name in names if read_if_present(name) in (None, content)), content)
    elif content is None:
        path.unlink()
    else:
        # Only the lock's holder writes, so one name serves, and a second try clears what a crash left.
        write_atomically(path, content, temporary_name=TEMPORARY_SUFFIX)


def _digest_or_none(content: bytes | None) -> str | None:
    return None if content is None else digest(content)


def _check_writable(path: Path) -> None:
    """Refuse before the commit what could not be done after it."""
    folder = next(parent for parent in path.parents if os.path.lexists(parent))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise StoreError(f"{folder} is read-only or not a folder, so nothing was changed.")
