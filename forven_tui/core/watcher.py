"""File events under a folder, in batches of changed paths. The first is empty, and shows that the watch is in place."""

import marshal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from forven_tui.core import watch_loop


class WatchError(Exception):
    """Events are not to be had; the message says why."""


def events(root: Path, stop: threading.Event) -> Iterator[list[str]]:
    # The backend of `watchfiles.watch`, which could not say when it has started.
    from watchfiles._rust_notify import RustNotify

    yield from _batches(watch_loop.messages(RustNotify, str(root), stop))


def events_from_child(root: Path, stop: threading.Event) -> Iterator[list[str]]:
    """From another process, since starting a large watch holds the interpreter for most of a second."""
    import subprocess

    package = find_spec("watchfiles")
    if package is None or package.origin is None:
        raise WatchError("watchfiles is not installed")
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-S", watch_loop.__file__, Path(package.origin).parent, root],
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
        yield from _batches(_relayed(child.stdout))
    if not stop.is_set():
        raise WatchError("the watcher ended")


def _relayed(pipe: IO[bytes] | None) -> Iterator[watch_loop.Message]:
    with suppress(EOFError):
        while pipe:
            yield marshal.load(pipe)


def _batches(messages: Iterable[watch_loop.Message]) -> Iterator[list[str]]:
    for message in messages:
        if isinstance(message, str):
            raise WatchError(_cause(message))
        yield message


def _cause(message: str) -> str:
    if "limit" in message or "Too many open files" in message or "No space left" in message:
        return "the inotify limit is reached (raise fs.inotify.max_user_watches or max_user_instances)"
    return message[:200]
