"""Recounts the skills' records when they are out of date. Long recounts run in a child process."""

from __future__ import annotations

import threading
import time
from array import array
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from forven_tui.core import kv
from forven_tui.core.child import Child
from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.files import digest
from forven_tui.core.store import Store
from forven_tui.core.values import as_object, as_text
from forven_tui.effectiveness.records import compute_records
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.effectiveness.store import RecordStore, lasting_citations
from forven_tui.strategies.citation_store import cited_skills
from forven_tui.trades.store import TradeStore

#: From this many trades on, a recount takes long enough to be felt.
MANY_TRADES = 20_000

_BASIS_KEY = "effectiveness:basis"
#: A file written this recently could be written again without its time stamp changing.
_UNSETTLED_SECONDS = 2
#: Any commit of Forven's may have closed a trade, and only a scan can tell. Resting this many
#: times as long as the last one took keeps a busy Forven from keeping us busy.
_REST_PER_SCAN_SECOND = 25
_LONGEST_REST_SECONDS = 60
#: About the time between two ticks, so a shorter rest would change nothing.
_SHORTEST_REST_SECONDS = 1
_RETRY_SECONDS = 15


class Basis(NamedTuple):
    """What the stored records were computed from. All empty before the first trade."""

    facts: str
    rules: str
    #: How Forven's database files looked, which spares the next command a scan of a long history.
    files: str


class Recount:
    def __init__(self, store: Store, rules: EffectivenessSettings) -> None:
        self._store = store
        self._rules = rules
        self._rules_mark = repr(astuple(rules))
        self._trades = TradeStore(store)
        self._confirmed: Basis | None = None

    def is_large(self) -> bool:
        return self._trades.extent() >= MANY_TRADES

    def is_due(self, *, any_rules: bool = False) -> bool:
        """Whether `run` may have work to do. It reads no trade."""
        stored = self._stored()
        if stored.facts and not any_rules and stored.rules != self._rules_mark:
            return True
        if not self._store.attached:
            return stored.facts != self._trades.revision()
        files = self._forven_files()
        return not files or (files != stored.files and stored._replace(files=files) != self._confirmed)

    def run(self) -> None:
        """Bring the records up to date. The lock is held only to store them."""
        store, stored, files, records = self._store, self._stored(), self._forven_files(), None
        with store.source.snapshot():
            histories = self._trades.histories()
            traders = {strategy for each in histories.values() for strategy in each}
            citations = lasting_citations(store) if store.attached else cited_skills(store, traders)
            facts = _fingerprint(histories, citations) if store.attached else self._trades.revision()
        basis = Basis(facts, self._rules_mark if facts else "", files)
        if basis[:2] != stored[:2]:
            records = compute_records(histories, citations, self._rules)
        if records is not None or (files != stored.files and self.is_large()):
            with store.write() as transaction:
                if records is not None:
                    RecordStore(store, self._rules).replace(transaction, records)
                if records is not None or self._stored() == stored:
                    kv.write_value(transaction, _BASIS_KEY, basis)
        self._confirmed = basis

    def _forven_files(self) -> str:
        """Changes with any commit of Forven's. Empty when that cannot be relied on, or there is no Forven."""
        if not self._store.attached:
            return ""
        marks, path = [], self._store.source.path
        for each in (path, Path(f"{path}-wal")):
            with suppress(OSError):
                found = each.stat()
                # Merely opening the database leaves an empty log beside it.
                if found.st_size:
                    if abs(time.time() - found.st_mtime) < _UNSETTLED_SECONDS:
                        return ""
                    marks.append(f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}")
        return " ".join(marks)

    def _stored(self) -> Basis:
        stored = as_object(kv.read_value(self._store.own, _BASIS_KEY))
        return Basis(*(as_text(stored.get(name)) for name in Basis._fields))


def _fingerprint(histories: dict[str, dict[str, array[int]]], citations: dict[str, tuple[str, ...]]) -> str:
    """Forven keeps no count of changes to its trades, so only reading them all can tell."""
    parts = [
        (domain, strategy, digest(history.tobytes()), citations.get(strategy))
        for domain, each in histories.items()
        for strategy, history in each.items()
    ]
    return digest(repr(parts).encode()) if parts else ""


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
