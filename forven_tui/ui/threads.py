"""The threads that workers hand the lab's blocking calls to.

Textual's own thread workers would do, but the interpreter waits for those at exit, and one may be stuck on a network.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

WRITES, CONTROLS = "writes", "controls"


class Threads:
    """A daemon thread for each group of reads, so that a slow count never holds up a row, and for each of writes."""

    def __init__(self, interrupt: Callable[[int], object]) -> None:
        """`interrupt` aborts the query that a thread is running, given its id."""
        self._interrupt = interrupt
        self._queues: dict[str, SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]] = {}
        self._lock = threading.Lock()
        self._running: dict[Future[Any], int] = {}
        self._last_writes: dict[str, Future[Any]] = {}

    @property
    def writing(self) -> bool:
        return not all(write.done() for write in self._last_writes.values())

    @property
    def reading(self) -> bool:
        return bool(self._running) or not all(queue.empty() for queue in self._queues.values())

    def read(self, group: str, call: Callable[[], T]) -> Future[T]:
        return self._submit(group, Future(), call)

    def write(self, call: Callable[[], T], group: str = WRITES) -> Future[T]:
        """It runs after every earlier write of its group, and cannot be cancelled."""
        future = self._last_writes[group] = Future[T]()
        future.set_running_or_notify_cancel()
        return self._submit(group, future, call)

    def abandon(self, read: Future[Any]) -> None:
        with self._lock:
            if not read.cancel() and read in self._running:
                self._interrupt(self._running[read])

    def close(self, patience: float) -> None:
        """Give the writes `patience` seconds, and the reads that were abandoned a moment."""
        for queue in list(self._queues.values()):
            queue.put(None)
        wait(list(self._last_writes.values()), patience)
        wait(list(self._running), 0.2)

    def _submit(self, group: str, future: Future[T], call: Callable[[], T]) -> Future[T]:
        if group not in self._queues:
            self._queues[group] = SimpleQueue()
            threading.Thread(target=self._serve, args=(group,), name=group, daemon=True).start()
        self._queues[group].put((future, call))
        return future

    def _serve(self, group: str) -> None:
        for future, call in iter(self._queues[group].get, None):
            with self._lock:
                if not (future.running() or future.set_running_or_notify_cancel()):
                    continue
                self._running[future] = threading.get_ident()
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)
            with self._lock:
                del self._running[future]
