"""Work that must not run on the UI thread: reads, where the newest wins, and writes, in order."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar

from forven_tui.core.errors import LabError

T = TypeVar("T")

#: Each lane has a thread of its own, so that a slow count never holds up a row or a detail.
Lane: TypeAlias = Literal["rows", "detail", "first", "slow", "status", "network", "drafts", "writes"]


@dataclass(eq=False)
class _Job:
    lane: Lane
    slot: Hashable
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[LabError], object]


class Jobs:
    """Runs work on daemon threads, which cannot hold up exit, and answers on the UI thread."""

    def __init__(self, deliver: Callable[[Callable[[], object]], object]) -> None:
        #: Aborts the query that a thread is running, given its id.
        self.interrupt: Callable[[int], object] = lambda _thread: None
        #: Exceptions that are faults of ours. They are shown as failures; tests expect none.
        self.faults: list[Exception] = []
        #: Runs a function on the UI thread. Any thread may call it.
        self.deliver = deliver
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        #: One for each lane, so that a job wakes only the thread that will run it.
        self._has_work: dict[Lane, threading.Condition] = {}
        self._waiting: dict[Lane, dict[Hashable, _Job]] = {}
        self._running: dict[Lane, tuple[_Job, int]] = {}
        self._newest: dict[Hashable, _Job] = {}
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._only: Lane | None = None

    @property
    def idle(self) -> bool:
        return not self._newest

    def pending(self, slot: Hashable) -> bool:
        return slot in self._newest

    def submit(
        self,
        lane: Lane,
        slot: Hashable,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[LabError], object],
    ) -> None:
        """Queue `work`. An unanswered job in the same slot is dropped and never answered."""
        job = _Job(lane, slot, work, done, failed)
        with self._changed:
            self.cancel(slot)
            self._newest[slot] = job
            if lane not in self._waiting:
                self._waiting[lane], self._has_work[lane] = {}, threading.Condition(self._lock)
                thread = threading.Thread(target=self._serve, args=(lane,), name=lane, daemon=True)
                self._threads.append(thread)
                thread.start()
            self._waiting[lane][slot] = job
            self._has_work[lane].notify()

    def serve_only(self, lane: Lane | None) -> None:
        """Keep the other lanes waiting, or with None let them go on: threads share one interpreter."""
        with self._changed:
            self._only = lane
            self._wake_lanes()

    def is_busy(self, lane: Lane) -> bool:
        return any(job.lane == lane for job in self._newest.values())

    def cancel(self, slot: Hashable) -> None:
        with self._changed:
            if self._newest.pop(slot, None) is None:
                return
            for waiting in self._waiting.values():
                waiting.pop(slot, None)
            for lane, (job, thread) in self._running.items():
                if job.slot == slot and lane in ("rows", "slow"):
                    self.interrupt(thread)

    def close(self, patience: float) -> bool:
        """Drop the reads and give the writes `patience` seconds. True if all work has stopped."""
        with self._changed:
            self._closed = True
            for lane, waiting in self._waiting.items():
                if lane != "writes":
                    waiting.clear()
            for lane, (_, thread) in self._running.items():
                if lane != "writes":
                    self.interrupt(thread)
            self._wake_lanes()
            self._changed.wait_for(lambda: not self.writing, patience)
            return self._changed.wait_for(lambda: not self._running, 0.2)

    @property
    def writing(self) -> bool:
        return bool(self._waiting.get("writes")) or "writes" in self._running

    def explain(self, fault: Exception) -> LabError:
        """Record an exception that nothing expected, and word it for the screen."""
        if isinstance(fault, LabError):
            return fault
        self.faults = [*self.faults[-9:], fault]
        return LabError(f"A fault in forven-tui: {type(fault).__name__}: {fault}")

    def _wake_lanes(self) -> None:
        for condition in self._has_work.values():
            condition.notify()

    def _serve(self, lane: Lane) -> None:
        waiting = self._waiting[lane]
        while True:
            with self._changed:
                self._has_work[lane].wait_for(lambda: (waiting and self._only in (None, lane)) or self._closed)
                if not waiting:
                    return
                job = waiting.pop(next(iter(waiting)))
                self._running[lane] = job, threading.get_ident()
            answer = self._attempt(job)
            with self._changed:
                del self._running[lane]
                self._changed.notify_all()
                if not self._closed:
                    self.deliver(partial(self._answer, job, *answer))

    def _attempt(self, job: _Job) -> tuple[Callable[[Any], object], object]:
        try:
            return job.done, job.work()
        except Exception as fault:
            return job.failed, self.explain(fault)

    def _answer(self, job: _Job, callback: Callable[[Any], object], result: object) -> None:
        if self._newest.get(job.slot) is job:
            del self._newest[job.slot]
            callback(result)
