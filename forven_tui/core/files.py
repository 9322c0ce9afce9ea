"""Atomic file writes, by a temporary file and a rename, with digests and checks that a folder can be written."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forven_tui.core.errors import LabError, StoreError

TEMPORARY_SUFFIX = ".forven-tui-tmp"
#: In bytes, of one file of results or trades.
LARGEST_IMPORT = 256 * 1024 * 1024
_LEAST_FREE_BYTES = 128 * 1024


def digest(content: bytes) -> str:
    """Tells versions of one file apart. Two checksums and the length do that without loading OpenSSL."""
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}{len(content):x}"


@contextmanager
def explained(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"{path} could not be {verb}: {error.strerror or error}.") from error


def temporary_beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def make_folder(folder: Path, mode: int = 0o700) -> None:
    """`Path.mkdir` would leave the missing parents open to all."""
    if not folder.is_dir():
        make_folder(folder.parent, mode)
        folder.mkdir(mode, exist_ok=True)


def write_atomically(
    path: Path,
    content: bytes,
    *,
    private: bool = True,
    temporary_name: str | None = None,
    last_check: Callable[[], None] = lambda: None,
) -> None:
    """Replace a file whole, keeping its permissions and any link that points to it, unless `last_check` raises."""
    path = Path(os.path.realpath(path))
    make_folder(path.parent, 0o700 if private else 0o777)
    mode = 0o600 if private else 0o666
    temporary = path.with_name(temporary_name) if temporary_name else temporary_beside(path)
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            with suppress(OSError):
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        last_check()
        temporary.replace(path)
    except (OSError, LabError):
        with suppress(OSError):
            temporary.unlink()
        raise


def sync_folder(folder: Path) -> None:
    """Make renames inside a folder survive a power cut, where the filesystem can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def writing_trouble(folder: Path, *inside: Path) -> str | None:
    """Why a write there would fail, as far as that shows without trying one."""
    for place in (folder, *inside):
        if os.path.exists(place) and not os.access(place, os.W_OK):
            return f"Read-only: {place} cannot be written, so nothing can be saved."
    with suppress(OSError):
        disk = os.statvfs(folder)
        if disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES:
            return f"The disk is full: free some space under {folder}."
    return None
