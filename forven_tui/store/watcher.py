"""File events under a folder. Run as a program, it prints them, for a watch too large to share a process with."""

import importlib.util
import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

_STEP_MS = 25
_LONGEST_BURST_MS = 60
#: Past this many paths in one burst, only the folder itself is named: everything must be looked at.
_MOST_PATHS = 2000


class WatchError(Exception):
    """Events are not to be had; the message says why."""


def events(root: Path, stop: threading.Event) -> Iterator[list[str]]:
    """Batches of changed paths. The first is empty, and shows that the watch is in place."""
    # The backend of `watchfiles.watch`, which could not say when it has started.
    from watchfiles._rust_notify import RustNotify

    try:
        with RustNotify([str(root)], False, False, 0, True, False) as watch:
            yield []
            while not isinstance(changes := watch.watch(_LONGEST_BURST_MS, _STEP_MS, 0, stop), str):
                yield [path for _, path in changes] if len(changes) <= _MOST_PATHS else [str(root)]
    except (OSError, RuntimeError) as error:
        raise WatchError(_cause(str(error))) from error


def events_from_child(command: Sequence[str], root: Path, stop: threading.Event) -> Iterator[list[str]]:
    """The same from another process, since starting a large watch holds the interpreter for most of a second."""
    import subprocess

    try:
        child = subprocess.Popen(
            [*command, str(root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        raise WatchError(str(error)) from error

    def end_when_stopped() -> None:
        stop.wait()
        child.kill()

    threading.Thread(target=end_when_stopped, daemon=True).start()
    with child:
        for line in child.stdout or ():
            if not line.endswith(b"\n"):
                break
            if isinstance(message := json.loads(line), str):
                raise WatchError(message)
            yield message
    if not stop.is_set():
        raise WatchError("the watcher ended")


def _cause(message: str) -> str:
    if "limit" in message or "Too many open files" in message or "No space left" in message:
        return "the inotify limit is reached (raise fs.inotify.max_user_watches or max_user_instances)"
    return message[:200]


def _print_events(root: Path) -> None:
    # Standard input closes however the parent ends, so this process never outlives it.
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    # Only the backend is needed, and running the package's own imports would add a quarter to this process.
    if package := importlib.util.find_spec("watchfiles"):
        sys.modules[package.name] = importlib.util.module_from_spec(package)
    try:
        for paths in events(root, threading.Event()):
            print(json.dumps(paths), flush=True)
    except WatchError as error:
        print(json.dumps(str(error)), flush=True)
    os._exit(0)


if __name__ == "__main__":
    _print_events(Path(sys.argv[1]))
