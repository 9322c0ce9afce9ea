"""Makes SQLite's write lock fair between processes, with an `flock` on the database's folder.

SQLite's waiters sleep and try again, so a process that writes without pause takes the lock back before
any of them wakes. A writer therefore takes the `flock` first, and holds it until it has SQLite's lock:
whoever wrote last must wait behind it.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_POLL_SECONDS = 0.002
#: The holder may have been suspended, so nobody waits on it for long.
_LONGEST_WAIT_SECONDS = 5


@contextmanager
def next_in_line(folder: Path, patience: float) -> Iterator[float]:
    """Gives the patience that is left. It is only for fairness, so a folder that cannot be locked is no error."""
    began = time.monotonic()
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            while not _took(descriptor) and time.monotonic() - began < min(patience, _LONGEST_WAIT_SECONDS):
                time.sleep(_POLL_SECONDS)
        yield max(0.0, patience - (time.monotonic() - began))


def _took(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
