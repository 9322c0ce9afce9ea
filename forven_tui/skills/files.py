"""The files under `quant-skills/`: where each lies, whether `stat` shows a change, and reading `evidence.json`."""

import json
import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forven_tui.core.decoding import decode_text
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.files import explained
from forven_tui.core.text import storable
from forven_tui.core.values import dump_json
from forven_tui.skills.rules import Evidence

SKILL_FILE = "SKILL.md"
EVIDENCE_FILE = "references/evidence.json"
ARCHIVE = "_archived"
HYPOTHESES = "_hypotheses"
#: Between the name of an archived skill and the number that keeps it apart from a namesake.
COPY_MARK = "--"

#: In place of a signature that cannot be trusted, so that the file is read again.
UNSETTLED = ""

_SECOND = 10**9

MAX_EVIDENCE_BYTES = 50_000_000


class FileStat(NamedTuple):
    """A file as `stat` found it."""

    path: str
    signature: str
    modified_ns: int

    def age(self) -> float:
        return abs(time.time_ns() - self.modified_ns) / _SECOND

    def lasting_signature(self) -> str:
        """A second write within one tick of the file clock would leave the same signature."""
        tick = 0.02 if self.modified_ns % _SECOND else 2
        return self.signature if self.age() > tick else UNSETTLED


def archived_folder(name: str) -> str:
    return f"{ARCHIVE}/{name}"


def copy_name(name: str, number: int) -> str:
    """The name in the archive of a skill's first, second or later copy."""
    return name if number == 1 else f"{name}{COPY_MARK}{number}"


def original_name(archived_name: str) -> str:
    name, mark, number = archived_name.rpartition(COPY_MARK)
    return name if mark and name and number.isdigit() else archived_name


def is_skill_folder(name: str) -> bool:
    return not name.startswith(("_", ".")) and name == storable(name)


def names_in(folder: Path) -> Iterator[str]:
    with explained(folder, "read"), suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            yield entry.name


def skill_folders(root: Path) -> Iterator[str]:
    yield from filter(is_skill_folder, names_in(root))
    yield from map(archived_folder, filter(is_skill_folder, names_in(root / ARCHIVE)))


def stat_file(path: str) -> FileStat | None:
    """None where there is no such file. One that is out of reach counts as there: reading it will say why."""
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return FileStat(path, UNSETTLED, 0)
    if not stat.S_ISREG(found.st_mode):
        return None
    return FileStat(path, f"{found.st_ctime_ns} {found.st_mtime_ns} {found.st_size} {found.st_ino}", found.st_mtime_ns)


def stat_skill(folder: str) -> FileStat | None:
    """The folder's SKILL.md, in any letter case."""
    if found := stat_file(f"{folder}/{SKILL_FILE}"):
        return found
    try:
        names = sorted(name for name in os.listdir(folder) if name.lower() == SKILL_FILE.lower())
    except OSError:
        return None
    return stat_file(f"{folder}/{names[0]}") if names else None


def was_touched_within(folder: str, seconds: float) -> bool:
    try:
        return abs(time.time() - os.stat(folder).st_mtime) < seconds
    except OSError:
        return False


def read_up_to(path: str, limit: int) -> bytes:
    """One byte more than the limit, at most, so that the caller can tell a file that is over it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        content = b""
        while len(content) <= limit and (more := os.read(descriptor, min(65_536, limit + 1 - len(content)))):
            content += more
        return content
    finally:
        os.close(descriptor)


def read_evidence(content: bytes | None) -> list[Evidence]:
    if content is None or not content.strip():
        return []
    if len(content) > MAX_EVIDENCE_BYTES:
        raise InvalidInputError(f"evidence.json is over the limit of {MAX_EVIDENCE_BYTES:,} bytes")
    try:
        entries = json.loads(decode_text(content))
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"evidence.json is not valid JSON ({error})") from error
    if entries is None:
        raise InvalidInputError("evidence.json holds only null, which also makes Forven fail to list any skill")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InvalidInputError("evidence.json is not a list of objects")
    return entries


def load_evidence(folder: Path) -> list[Evidence]:
    if (found := stat_file(f"{folder}/{EVIDENCE_FILE}")) is None:
        return []
    try:
        return read_evidence(read_up_to(found.path, MAX_EVIDENCE_BYTES))
    except OSError as error:
        raise InvalidInputError(f"evidence.json cannot be read: {error.strerror}") from error


def write_evidence(entries: Sequence[Evidence]) -> bytes:
    """One entry to a line, which keeps a long file small and its changes easy to see."""
    return ("[\n" + ",\n".join(f"  {dump_json(entry)}" for entry in entries) + "\n]\n" if entries else "[]\n").encode()
