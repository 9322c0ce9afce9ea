"""File events under a folder. Run as a program, it prints them, for a watch too large to share a process with."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

_STEP_MS = 15
_LONGEST_BURST_MS = 60
_QUIET_MS = 500
#: Past this many paths in one burst, only the folder itself is named: everything must be looked at.
_MOST_PATHS = 2000


class WatchError(Exception):
    """Events are not to be had; the message says why."""


def events(root: Path, stop: threading.Event) -> Iterator[list[str]]:
    """Batches of changed paths. The first, which may be empty, shows that the watch is in place."""
    from watchfiles import watch

    started = False
    try:
        for changes in watch(
            root,
            watch_filter=None,
            debounce=_LONGEST_BURST_MS,
            step=_STEP_MS,
            stop_event=stop,
            rust_timeout=_QUIET_MS,
            yield_on_timeout=True,
            raise_interrupt=False,
            force_polling=False,
        ):
            if changes or not started:
                started = True
                yield [path for _, path in changes] if len(changes) <= _MOST_PATHS else [str(root)]
    except (OSError, RuntimeError) as error:
        raise WatchError(_cause(str(error))) from error


def events_from_child(command: Sequence[str], root: Path, stop: threading.Event) -> Iterator[list[str]]:
    """The same from another process, since starting a large watch holds the interpreter for most of a second."""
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
    try:
        for paths in events(root, threading.Event()):
            print(json.dumps(paths), flush=True)
    except WatchError as error:
        print(json.dumps(str(error)), flush=True)
    os._exit(0)


if __name__ == "__main__":
    _print_events(Path(sys.argv[1]))
