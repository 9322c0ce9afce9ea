"""Closing a lab's folders and database to other users."""

import os
import stat
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from forven_tui.core.files import TEMPORARY_SUFFIX
from forven_tui.core.places import SKILLS_FOLDER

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
