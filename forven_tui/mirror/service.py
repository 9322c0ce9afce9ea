"""Keeps our copy of Forven's backtests current: at once for a command, and in a child process for the dashboard."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core import kv
from forven_tui.core.child import Child
from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.files import digest
from forven_tui.core.places import short_path
from forven_tui.core.status import ApiWord, Progress
from forven_tui.core.store import Store
from forven_tui.evidence.family_store import FamilyQueue, has_unsorted
from forven_tui.forven.api import ForvenApi
from forven_tui.forven.settings import ForvenSettings
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.mirror import store as rows
from forven_tui.mirror.records import BASIS_KEY, MARKS_KEY, Basis

if TYPE_CHECKING:
    from forven_tui.runs.records import Run

Tell = Callable[[Progress], None]

_PLAIN = (ApiWord.OFF, ApiWord.DOWN, ApiWord.FAILING)
#: A busy Forven always has something new. Resting this many times as long as the work took keeps us mostly idle.
_REST_PER_SECOND = 10
_LONGEST_REST_SECONDS = 60
_SECONDS_TO_RETRY = 60
_SECONDS_TO_LOOK = 15
_SECONDS_BEFORE_A_BAR = 2


class Mirror:
    def __init__(
        self,
        store: Store,
        settings: ForvenSettings,
        rules: LearningSettings,
        api: ForvenApi,
        environ: Mapping[str, str],
    ) -> None:
        self._store, self._settings, self._rules, self._api, self._environ = store, settings, rules, api, environ
        self._folders = _results_folders(store.home, settings)
        #: Once set, nothing waits for the work: `tick` has it done.
        self._in_background = False
        self._lock = threading.Lock()
        #: Kept here too, or two dashboards with different settings would take turns for ever.
        self._basis: Basis | None = None
        self._child: Child[Basis] | None = None
        self._progress: Progress | None = None
        self._failure: str | None = None
        self._began = self._rest_until = 0.0
        self._looked_at: object = None
        #: The run on screen, and one that it is compared with.
        self._wanted: deque[int] = deque(maxlen=2)
        self._tried: dict[int, float] = {}

    def refresh(self, progress: Tell | None = None) -> None:
        if self._in_background:
            self._rest_until = 0.0
            return
        with self._lock:
            if signature := self._due(may_ask=self._api.state.usable):
                from forven_tui.mirror.catching_up import catch_up

                tell = progress or _quietly
                self._basis = catch_up(self._store, self._rules, self._folders, self._api, signature, tell)

    def tick(self) -> Progress | None:
        """Start what is due and return. A failure is reported until the work is tried again."""
        self._in_background = True
        while self._wanted:
            self._fetch(self._wanted.pop())
            self._looked_at = None
        if self._child and not self._child.running:
            self._collect(self._child)
        if not self._child and time.monotonic() >= self._rest_until:
            self._start_if_due()
        if self._failure:
            raise StoreError(f"Runs and Review are out of date: {self._failure}")
        return self._progress if time.monotonic() - self._began > _SECONDS_BEFORE_A_BAR else None

    def stop(self) -> None:
        """Safe at any moment. A child that is missed here ends with this process."""
        self._rest_until = float("inf")
        if child := self._child:
            child.stop()

    @property
    def trouble(self) -> str | None:
        """Why nothing can be copied."""
        if rows.has_results(self._store.source):
            return None
        return "Forven's table of backtests is missing or not laid out as expected, so it cannot be read."

    @property
    def is_behind(self) -> bool:
        return self._child is not None or self._due(may_ask=False) is not None

    def has_reviewed(self, strategy_id: str) -> bool:
        """Whether the stored verdict on a strategy that awaits approval has its latest backtests and trades."""
        store = self._store
        if trouble := self.trouble:
            raise StoreError(trouble)
        unfinished = Basis(**kv.read_object(store.own, BASIS_KEY)).unfinished
        finished = (at for at, now in rows.lengths_at(store.source, unfinished).items() if now != unfinished[at])
        if any(each.strategy_id == strategy_id for each in rows.results_at(store.source, map(int, finished))):
            return False
        return kv.read_object(store.own, MARKS_KEY).get(strategy_id) == rows.marks_of(store, [strategy_id])[strategy_id]

    def complete(self, run: Run) -> str:
        """Have a run's trades and curves fetched if it has none. Returns what to say while it still has none."""
        if run.forven is None or (run.has_equity and run.market_return is not None):
            return ""
        if time.monotonic() >= self._tried.get(run.id, 0.0):
            if not self._in_background:
                self._fetch(run.id)
            elif self._may_find(run):
                self._wanted.append(run.id)
                return "Reading its trades and curves."
        state = self._api.state
        if run.forven.erased:
            return "Forven erased it before its trades and curves were read."
        folders = " or ".join(map(short_path, self._folders))
        api = "has not given them" if state.usable else f"is {state.word}" if state.word in _PLAIN else "cannot be used"
        return (
            f"Its trades and curves are not in {folders}, and Forven's API {api}. If Forven keeps them in its "
            "checkout's data/results, name that as [forven] results_folder in forven-tui.toml."
        )

    def _may_find(self, run: Run) -> bool:
        has_folder = any(map(os.path.isdir, self._folders))
        return has_folder or bool(run.forven and self._api.state.usable and not run.forven.erased)

    def _fetch(self, run_id: int) -> None:
        from forven_tui.mirror.fetching import Fetcher

        now = time.monotonic()
        self._tried = {each: until for each, until in self._tried.items() if until > now}
        self._tried[run_id] = now + _SECONDS_TO_RETRY
        Fetcher(self._store, self._folders, self._api).fetch([run_id], _quietly, again=True)

    def _due(self, *, may_ask: bool) -> str | None:
        """The present signature, if there is work. It reads only indexes."""
        store, source = self._store, self._store.source
        if self.trouble:
            return None
        folders = [*filter(os.path.isdir, self._folders)]
        watched = sorted({*rows.awaiting_approval(source), *rows.holding(store.own)})
        seen = rows.counts(source), rows.marks_of(store, watched), folders, self._rules
        signature = digest(ascii(seen).encode())
        basis = self._basis or Basis(**kv.read_object(store.own, BASIS_KEY))
        is_due = (
            basis.signature != signature
            or (basis.has_questions and may_ask)
            or (basis.unfinished and basis.unfinished != rows.lengths_at(source, basis.unfinished))
            or has_unsorted(store.own)
            or FamilyQueue(store, self._rules, "reviewed").waiting()
        )
        return signature if is_due else None

    def _start_if_due(self) -> None:
        now, cost = time.monotonic(), time.thread_time()
        # A folder that appears, or the time to ask the API again, comes with no commit.
        seen = self._store.source.data_version, self._store.own.data_version, now // _SECONDS_TO_LOOK, self._api.state
        if seen == self._looked_at:
            return
        is_time_to_ask = not self._began or now - self._began > _SECONDS_TO_RETRY
        signature = self._due(may_ask=is_time_to_ask and self._api.state.word is ApiWord.OK)
        self._failure, self._looked_at = None, None if signature else seen
        # Looking must not cost more than a two-hundredth of a core either.
        self._rest_until = now + min((time.thread_time() - cost) * 200, _LONGEST_REST_SECONDS)
        if signature:
            self._began = now
            job = partial(_catch_up_apart, self._store.opener(), self._settings, self._rules, signature)
            self._child = Child(job, self._show, niceness=10, environ={**os.environ, **self._environ})

    def _show(self, progress: Progress) -> None:
        self._progress = progress

    def _collect(self, child: Child[Basis]) -> None:
        self._child, self._progress, now = None, None, time.monotonic()
        try:
            self._basis = child.result()
            self._rest_until = now + min((now - self._began - 1) * _REST_PER_SECOND, _LONGEST_REST_SECONDS)
        except UnavailableError as error:
            self._failure, self._rest_until = str(error), now + _SECONDS_TO_RETRY


def _results_folders(home: Path, settings: ForvenSettings) -> list[Path]:
    named = [home / os.path.expanduser(settings.results_folder)] if settings.results_folder else []
    return [*named, home / "data" / "results"]


def _quietly(_: Progress) -> None:
    """Nobody is shown the progress."""


def _catch_up_apart(
    open_store: Callable[[], Store], settings: ForvenSettings, rules: LearningSettings, signature: str, tell: Tell
) -> Basis:
    from forven_tui.memory.rules import DEFAULT_CAP
    from forven_tui.memory.store import MemoryStore
    from forven_tui.mirror.catching_up import catch_up

    with closing(open_store()) as store:
        api = ForvenApi(lambda: settings, os.environ, lambda: MemoryStore(store, DEFAULT_CAP).read()[0])
        return catch_up(store, rules, _results_folders(store.home, settings), api, signature, tell)
