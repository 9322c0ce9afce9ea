"""The loop around watchfiles' backend. Run as a program, it relays the events to its parent.

That process lasts as long as the dashboard, so this file imports next to nothing: the usual modules would add 2 MB.
"""

from __future__ import annotations

import _thread
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from threading import Event

    from watchfiles._rust_notify import RustNotify

_STEP_MS = 25
_LONGEST_BURST_MS = 60
#: Past this many paths in one burst, only the folder itself is named: everything must be looked at.
_MOST_PATHS = 2000

#: Changed paths or, as the last of all, why the watch failed.
Message = list[str] | str


def messages(backend: type[RustNotify], root: str, stop: Event | None) -> Iterator[Message]:
    try:
        with backend([root], False, False, 0, True, False) as watch:
            yield []
            while not isinstance(changes := watch.watch(_LONGEST_BURST_MS, _STEP_MS, 0, stop), str):
                yield [path for _, path in changes] if len(changes) <= _MOST_PATHS else [root]
    except (OSError, RuntimeError) as error:
        yield str(error)


def _relay(watchfiles_folder: str, root: str) -> None:
    # Standard input closes however the parent ends, so this process never outlives it.
    _thread.start_new_thread(lambda: (os.read(0, 1), os._exit(0)), ())
    sys.path.append(watchfiles_folder)
    for message in messages(__import__("_rust_notify").RustNotify, root, None):
        marshal.dump(message, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    os._exit(0)


if __name__ == "__main__":
    _relay(*sys.argv[1:])
