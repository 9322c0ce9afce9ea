"""Timing what a program puts on its terminal, and what it costs. Linux only."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.terminal import PATIENCE_SECONDS, Terminal

SIZE = (120, 40)

_AGE = re.compile(r" *(\d+[mhd]( ago|\b)|just now)")


class Reply(NamedTuple):
    """Seconds from a key to the first change on the screen and to the last, and what was written."""

    first: float
    last: float
    chunks: list[bytes]


def seconds_until(terminal: Terminal, holds: Callable[[str], bool], since: float) -> float:
    """Output is stamped as it arrives and drawn in the pauses, so that drawing it is no part of the time."""
    while time.perf_counter() - since < PATIENCE_SECONDS:
        seen_at = None
        for at, data in _burst(terminal, 0.02, 0.5):
            terminal.draw(data)
            if seen_at is None and holds(terminal.text):
                seen_at = at
        if seen_at is not None:
            return seen_at - since
    raise TimeoutError(f"the screen never showed what was expected:\n{terminal.text}")


def press(terminal: Terminal, keys: str, quiet: float = 0.5) -> Reply:
    before, sent = terminal.text, time.perf_counter()
    terminal.send(keys)
    changes, chunks = [], []
    for at, data in _burst(terminal, quiet, PATIENCE_SECONDS):
        terminal.draw(data)
        chunks.append(data)
        if (text := terminal.text) != before:
            before = text
            changes.append(at - sent)
    return Reply(changes[0], changes[-1], chunks) if changes else Reply(float("inf"), float("inf"), chunks)


def settle(terminal: Terminal, quiet: float) -> int:
    """Wait for that long a silence. Returns the bytes that came first."""
    chunks = [data for _, data in _burst(terminal, quiet, PATIENCE_SECONDS)]
    terminal.draw(b"".join(chunks))
    return sum(map(len, chunks))


def listen(terminal: Terminal, seconds: float) -> tuple[int, int]:
    """The bytes that came in that time: those that changed an age on screen, and all others."""
    end, ages, others = time.perf_counter() + seconds, 0, 0
    while time.perf_counter() < end:
        before, size = terminal.text, settle(terminal, 0.5)
        if terminal.text != before and _AGE.sub("", terminal.text) == _AGE.sub("", before):
            ages += size
        else:
            others += size
    return ages, others


def cpu_seconds(terminal: Terminal) -> float:
    """Of the program and its living children."""
    total = 0.0
    for pid in _family(terminal.process.pid):
        with suppress(OSError):
            total += time.clock_gettime((~pid << 3) | 2)  # Linux's id of a process's CPU clock
    return total


def megabytes(terminal: Terminal) -> tuple[float, float]:
    """The program's peak resident memory, and what its children hold that is not shared with it."""
    pid, *children = _family(terminal.process.pid)
    own = _kilobytes(Path(f"/proc/{pid}/status"), "VmHWM")
    return own / 1024, sum(
        _kilobytes(Path(f"/proc/{child}/smaps_rollup"), "Private_Dirty") for child in children
    ) / 1024


def read_into_cache(path: Path) -> None:
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass


def drop_from_cache(path: Path) -> None:
    """Have the system forget a file's pages, so that they come from the disk again."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _burst(terminal: Terminal, quiet: float, longest: float) -> list[tuple[float, bytes]]:
    chunks, start = [], time.perf_counter()
    while time.perf_counter() - start < longest and (data := terminal.read(quiet, draw=False)) != b"":
        if data is None:
            raise RuntimeError(f"the program ended:\n{terminal.output[-2000:].decode(errors='replace')}")
        chunks.append((time.perf_counter(), data))
    return chunks


def _family(pid: int) -> Iterator[int]:
    yield pid
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{pid}\n" in status.read_text():
                yield from _family(int(status.parent.name))


def _kilobytes(path: Path, field: str) -> int:
    with suppress(OSError):
        if found := re.search(rf"^{field}:\s+(\d+)", path.read_text(), re.MULTILINE):
            return int(found[1])
    return 0
