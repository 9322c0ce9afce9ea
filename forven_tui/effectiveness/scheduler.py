"""Schedules recounts of the skills' records. Long ones run in a child process, where they delay no key."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from forven_tui.core.child import Child
from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.store import Store
from forven_tui.effectiveness.recount import Recount
from forven_tui.effectiveness.settings import EffectivenessSettings

#: Any commit of Forven's may have closed a trade, and only a scan can tell. Resting this many
#: times as long as the last one took keeps a busy Forven from keeping us busy.
_REST_PER_SCAN_SECOND = 25
_LONGEST_REST_SECONDS = 60
#: About the time between two ticks, so a shorter rest would change nothing.
_SHORTEST_REST_SECONDS = 1
_RETRY_SECONDS = 15


class Scheduler:
    def __init__(self, store: Store, rules: EffectivenessSettings) -> None:
        self._store, self._rules = store, rules
        self._recount = Recount(store, rules)
        self._lock = threading.Lock()
        self._ticking = False
        # Our rules are imposed once, or two dashboards with different settings would take turns for ever.
        self._rules_applied = False
        self._child: Child[float] | None = None
        self._failure: str | None = None
        self._rest_until = 0.0

    def refresh(self) -> None:
        if self._recount.is_due() and not (self._ticking and self._recount.is_large()):
            self._recount.run()

    def tick(self) -> None:
        """Start what is due and return. A recount that failed is reported until it is tried again."""
        with self._lock:
            self._ticking = True
            if self._child and not self._child.running:
                self._collect(self._child)
            if not self._child and time.monotonic() >= self._rest_until:
                self._failure = None
                self._start_if_due()
            if self._failure:
                raise StoreError(f"Skill records are out of date: {self._failure}")

    def _start_if_due(self) -> None:
        if not self._recount.is_due(any_rules=self._rules_applied):
            self._rules_applied = True
        elif self._recount.is_large():
            self._child = Child(partial(_recount, self._store.opener(), self._rules), niceness=5)
        else:
            began = time.thread_time()
            self._recount.run()
            self._finished(time.thread_time() - began)

    def _collect(self, child: Child[float]) -> None:
        self._child = None
        try:
            self._finished(child.result())
        except UnavailableError as error:
            self._failure = str(error)
            self._rest_until = time.monotonic() + _RETRY_SECONDS

    def _finished(self, seconds: float) -> None:
        self._rules_applied = True
        rest = seconds * _REST_PER_SCAN_SECOND
        if self._store.attached and rest > _SHORTEST_REST_SECONDS:
            self._rest_until = time.monotonic() + min(rest, _LONGEST_REST_SECONDS)

    def stop(self) -> None:
        """Closing never waits for a tick. A child that is missed here ends with this process."""
        self._rest_until = float("inf")
        if child := self._child:
            child.stop()


def _recount(open_store: Callable[[], Store], rules: EffectivenessSettings, _tell: object) -> float:
    """Returns the CPU seconds that it took."""
    with closing(open_store()) as store:
        Recount(store, rules).run()
    return time.process_time()
