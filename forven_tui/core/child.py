"""Runs a function of ours in a child process, so that it holds neither this interpreter nor its memory.

The function, its messages and its result cross a `multiprocessing` pipe. The process is not a
`multiprocessing.Process`, which imports from the working folder (a user's signal.py would run) and
leaves a 6 MB resource tracker behind.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar, cast

from forven_tui.core.errors import LabError, UnavailableError

Result = TypeVar("Result")
#: Sends a message to the parent.
Tell = Callable[[Any], None]


class Child(Generic[Result]):
    """Calls `job(tell)` in a new interpreter, which has no terminal and ends when this process does.

    `job` is a module's function or a `partial` of one. `on_message` gets what it tells, on a thread of its own.
    """

    def __init__(
        self,
        job: Callable[[Tell], Result],
        on_message: Tell = lambda _: None,
        *,
        niceness: int = 0,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self._outcome: tuple[str, object] = ("error", "the process was interrupted.")
        self._process: subprocess.Popen[bytes] | None = None
        self._ended = threading.Event()
        try:
            ours, theirs = Pipe()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=environ,
                    start_new_session=True,
                )
        except OSError as error:
            self._outcome = ("error", f"no process could be started ({error.strerror}).")
            self._ended.set()
        else:
            arguments = (self._process, ours, (job, niceness), on_message)
            threading.Thread(target=self._listen, args=arguments, name="child", daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._ended.is_set()

    def result(self) -> Result:
        """Wait for what the job returns. Raises `UnavailableError` with the cause if it did not."""
        self._ended.wait()
        kind, value = self._outcome
        if kind == "error":
            raise UnavailableError(value)
        return cast("Result", value)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
        self._ended.wait()

    def _listen(self, process: subprocess.Popen[bytes], pipe: Connection, order: object, on_message: Tell) -> None:
        try:
            with pipe, suppress(EOFError, OSError):
                pipe.send(order)
                while (received := pipe.recv())[0] == "message":
                    on_message(received[1])
                self._outcome = received
        finally:
            process.wait()
            self._ended.set()


def _serve(pipe: Connection) -> None:
    def end_with_parent() -> None:
        pipe.poll(None)  # The parent sends nothing more, so this returns only when its end closes.
        os._exit(1)

    try:
        job, niceness = pipe.recv()
        threading.Thread(target=end_with_parent, daemon=True).start()
        os.nice(niceness)
        pipe.send(("result", job(lambda message: pipe.send(("message", message)))))
    except LabError as error:
        pipe.send(("error", str(error)))
    except Exception as error:
        pipe.send(("error", f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    _serve(Connection(sys.stdin.fileno()))
