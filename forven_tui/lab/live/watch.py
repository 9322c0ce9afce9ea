"""A watch on the skills folder that comes back by itself after any failure."""

import os
import threading
import time
from pathlib import Path

from forven_tui.core import watcher
from forven_tui.lab.live.state import LiveState

#: From this many skills, the watch runs in a process of its own.
_LARGE = 500
_RETRY_SECONDS = 3

Identity = tuple[int, int]


class Watch:
    def __init__(self, root: Path, state: LiveState) -> None:
        self._root = root
        self._state = state
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._identity: Identity | None = None
        self._retry_at = 0.0
        #: Whether events are arriving, as far as can be known.
        self.in_place = False
        #: Why they are not.
        self.failure: str | None = None

    def take(self) -> set[str]:
        """The paths that changed since the last call, under the root. An empty one means anything."""
        with self._lock:
            paths, self._paths = self._paths, set()
        return paths

    def keep(self, skills: int) -> None:
        """Start, or start again if the watch has failed or its folder was replaced."""
        identity = _identity(self._root)
        if identity != self._identity:
            self.stop()
            self._identity, self._retry_at, self.failure = identity, 0, None
            self._add([""])
        running = self._thread is not None and self._thread.is_alive()
        if identity and not running and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS * max(1, skills / 1000)
            self._stop = threading.Event()
            self._thread = threading.Thread(
                target=self._run, args=(skills >= _LARGE, self._stop), name="watch", daemon=True
            )
            self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(1)
        self._thread, self.in_place = None, False

    def _run(self, large: bool, stop: threading.Event) -> None:
        root = self._root.resolve()
        batches = watcher.events_from_child(root, stop) if large else watcher.events(root, stop)
        try:
            for paths in batches:
                changed = [path.removeprefix(str(root)).lstrip("/") for path in paths]
                # Whatever changed before the watch was in place sent no event.
                self._add(changed if self.in_place else [""])
                self.in_place, self.failure = True, None
                # A folder made anew can get the old one's inode, so its removal is what tells.
                if "" in changed and len(paths) > 1:
                    self._retry_at = 0
                    break
        except watcher.WatchError as error:
            self.failure = str(error)
        finally:
            self.in_place = False
            stop.set()
            self._state.wake.set()

    def _add(self, paths: list[str]) -> None:
        with self._lock:
            self._paths.update(paths)
        self._state.wake.set()


def _identity(folder: Path) -> Identity | None:
    try:
        found = os.stat(folder)
    except OSError:
        return None
    return found.st_dev, found.st_ino
