"""File events under a folder, from `watchfiles.watch`.

Starting a watch holds the interpreter for 50 ms per 1,000 skills, once. A child process would not, but takes 10 MB.
"""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from forven_tui.core.errors import UnavailableError

_RETRY_SECONDS = 3
#: Past this many paths in one burst, everything is looked at.
_MOST_PATHS = 2000
#: In place of a path: anything may have changed.
ANYTHING = ""


def _watch_folder(root: Path, tell: Callable[[list[str]], None], stop: threading.Event) -> None:
    """Tell the paths that change under `root`, until it is removed. The first batch shows that the watch works."""
    from watchfiles import Change, watch

    batches = watch(
        root,
        watch_filter=None,
        debounce=60,
        stop_event=stop,
        rust_timeout=200,
        yield_on_timeout=True,
        # Its polling misses a second edit within a second, and ignoring one unreadable folder hides its siblings.
        force_polling=False,
        ignore_permission_denied=False,
        debug=False,
    )
    try:
        for number, changes in enumerate(batches):
            if not number or len(changes) > _MOST_PATHS:
                tell([ANYTHING])
            elif changes:
                tell([path.removeprefix(str(root)).lstrip("/") for _, path in changes])
            # A folder made anew can get the old one's inode, so its removal is what tells.
            if (Change.deleted, str(root)) in changes:
                return
    except (OSError, RuntimeError) as error:
        raise UnavailableError(_cause(str(error))) from error


class Watch:
    """Collects the changed paths under a folder, and is started again after any failure."""

    def __init__(self, root: Path, wake: threading.Event) -> None:
        self._root = root
        self._wake = wake
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._identity: tuple[int, int] | None = None
        self._retry_at = 0.0
        #: Whether events are arriving, as far as can be known.
        self.in_place = False
        #: Why they are not.
        self.failure: str | None = None

    def take(self) -> set[str]:
        """The paths that changed since the last call."""
        with self._lock:
            paths, self._paths = self._paths, set()
        return paths

    def keep(self, skills: int) -> None:
        """Start, or start again if the watch has failed or its folder was replaced."""
        identity = _identity(self._root)
        if identity != self._identity:
            self.stop()
            self._identity, self._retry_at, self.failure = identity, 0, None
            self._add([ANYTHING])
        running = self._thread is not None and self._thread.is_alive()
        if identity and not running and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS * max(1, skills / 1000)
            self._stop = threading.Event()
            self._thread = threading.Thread(target=self._follow, args=(self._stop,), name="watch", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(1)
        self._thread, self.in_place = None, False

    def _follow(self, stop: threading.Event) -> None:
        try:
            _watch_folder(self._root.resolve(), self._receive, stop)
            self._retry_at = 0
        except UnavailableError as error:
            self.failure = str(error).rstrip(".")
        finally:
            self.in_place = False
            self._wake.set()

    def _receive(self, paths: list[str]) -> None:
        self._add(paths)
        self.in_place, self.failure = True, None

    def _add(self, paths: list[str]) -> None:
        with self._lock:
            self._paths.update(paths)
        self._wake.set()


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        found = os.stat(folder)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _cause(message: str) -> str:
    if "limit" in message or "Too many open files" in message or "No space left" in message:
        return "the inotify limit is reached (raise fs.inotify.max_user_watches or max_user_instances)"
    return message[:200]
