"""Keeping the records current without anyone feeling it.

A long recount runs in a child process. On a thread it would compete with every key for the
interpreter, and its memory would stay with the dashboard.
"""

from __future__ import annotations

import json
import subprocess
import threading
import time
from dataclasses import asdict
from typing import TYPE_CHECKING

from forven_tui.core.errors import StoreError
from forven_tui.core.places import python_command
from forven_tui.core.values import as_float, load_object
from forven_tui.effectiveness.recount import Recount

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

#: Any commit of Forven's may have closed a trade, and only a scan can tell. Resting this many
#: times as long as the last one took keeps a busy Forven from keeping us busy.
_REST_PER_SCAN_SECOND = 25
_LONGEST_REST_SECONDS = 60
#: About the time between two ticks, so a shorter rest would change nothing.
_SHORTEST_REST_SECONDS = 1
_RETRY_SECONDS = 15


class Upkeep:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._recount = Recount(lab.store, lab.settings.effectiveness)
        self._lock = threading.Lock()
        self._ticking = False
        # Our rules are imposed once, or two dashboards with different settings would take turns for ever.
        self._rules_applied = False
        self._child: subprocess.Popen[bytes] | None = None
        self._failure: str | None = None
        self._rest_until = 0.0
        lab.on_close.append(self._stop)

    def refresh(self) -> None:
        if self._recount.is_due() and not (self._ticking and self._recount.is_large()):
            self._recount.run()

    def tick(self) -> None:
        """Start what is due and return. A recount that failed is reported until it is tried again."""
        with self._lock:
            self._ticking = True
            if self._child and self._child.poll() is not None:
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
            self._spawn()
        else:
            began = time.thread_time()
            self._recount.run()
            self._finished(time.thread_time() - began)

    def _spawn(self) -> None:
        store, rules = self._lab.store, json.dumps(asdict(self._lab.settings.effectiveness))
        databases = [store.own.path, store.source.path] if store.attached else [store.own.path]
        try:
            self._child = subprocess.Popen(
                [*python_command("forven_tui.effectiveness.child"), rules, store.home, *databases],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            self._failed(f"no process could be started to compute them ({error.strerror}).")

    def _collect(self, child: subprocess.Popen[bytes]) -> None:
        self._child = None
        report = load_object(child.communicate()[0])
        if (seconds := as_float(report.get("seconds"))) is not None:
            self._finished(seconds)
        else:
            self._failed(report.get("error") or f"computing them ended with status {child.returncode}.")

    def _finished(self, seconds: float) -> None:
        self._rules_applied = True
        rest = seconds * _REST_PER_SCAN_SECOND
        if self._lab.attached and rest > _SHORTEST_REST_SECONDS:
            self._rest_until = time.monotonic() + min(rest, _LONGEST_REST_SECONDS)

    def _failed(self, reason: str) -> None:
        self._failure = reason
        self._rest_until = time.monotonic() + _RETRY_SECONDS

    def _stop(self) -> None:
        """Closing never waits for a tick. A child that is missed here ends with this process."""
        self._rest_until = float("inf")
        if self._lock.acquire(blocking=False):
            child, self._child = self._child, None
            self._lock.release()
            if child:
                child.kill()
                child.communicate()
