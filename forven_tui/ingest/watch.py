"""Polls folders for result files that are new or changed, and imports them once they are complete."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forven_tui.core.child import Child
from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.status import Progress
from forven_tui.core.text import counted, storable
from forven_tui.importers.folders import Found, find_files, is_open_for_writing, looks_unfinished
from forven_tui.importers.limits import UnreadableError
from forven_tui.ingest.attended import ImportJob
from forven_tui.ingest.outcome import Occasion, Outcome
from forven_tui.ingest.settings import IngestSettings
from forven_tui.ingest.store import waiting as waiting_files
from forven_tui.runs.store import is_unchanged

#: Looking rests for this many times as long as it took, so a huge folder costs 1% of a core.
_REST = 100
_REST_WHILE_FILES_WAIT = 10
_LONGEST_REST_SECONDS = 30


@dataclass(slots=True)
class _Waiting:
    found: Found
    changed_at: float
    #: Looked at once, when the file has gone quiet.
    unfinished: bool | None = None
    seen_open_at: float = -math.inf


class Watch:
    """Compares `stat` results and needs no file events, so it also works on network and container mounts."""

    def __init__(
        self,
        paths: Sequence[str],
        settings: IngestSettings,
        avoiding: Path,
        timer: Callable[[], float] = time.monotonic,
    ) -> None:
        self._paths = paths
        self._settings = settings
        self._avoiding = avoiding
        self._timer = timer
        self._given: dict[str, str] = {}
        self._waiting: dict[str, _Waiting] = {}
        self._has_looked = False
        self._held_since: float | None = None
        self._next_look = 0.0
        #: What the last look found.
        self.present: frozenset[str] = frozenset()

    def ready(self) -> list[Found]:
        """The files to import now, as one batch. Each is given once, until it changes. Call it as often as you like."""
        now = self._timer()
        if now < self._next_look:
            return []
        self._look(now)
        quiet = [each for each in self._waiting.values() if now - each.changed_at >= self._settings.quiet_seconds]
        complete = [each.found for each in quiet if self._is_complete(each, now)]
        if not complete:
            self._held_since = None
            return []
        # Files that arrive together are judged together, but a sweep that never pauses is not kept waiting.
        self._held_since = now if self._held_since is None else self._held_since
        if len(quiet) < len(self._waiting) and now - self._held_since < self._settings.unfinished_seconds:
            return []
        self._held_since = None
        for found in complete:
            self._given[found.path] = self._waiting.pop(found.path).found.signature
        return complete

    def retry(self, files: Sequence[Found]) -> None:
        """Give these again later: they could not be stored."""
        for found in files:
            self._given.pop(found.path, None)
        self._next_look = self._timer() + self._settings.unfinished_seconds

    def _look(self, now: float) -> None:
        started = time.thread_time()
        files = find_files(self._paths, avoiding=self._avoiding)
        self.present = frozenset(found.path for found in files)
        self._given = {path: signature for path, signature in self._given.items() if path in self.present}
        before, self._waiting = self._waiting, {}
        for found in files:
            if self._given.get(found.path) == (signature := found.signature):
                continue
            waiting = before.get(found.path)
            if waiting is None or waiting.found.signature != signature:
                waiting = _Waiting(found, now if self._has_looked else now - self._age(found))
            self._waiting[found.path] = waiting
        self._has_looked = True
        rest = _REST_WHILE_FILES_WAIT if self._waiting else _REST
        self._next_look = now + min((time.thread_time() - started) * rest, _LONGEST_REST_SECONDS)

    def _age(self, found: Found) -> float:
        if found.status is None:
            return self._settings.unfinished_seconds
        return max(0.0, time.time() - max(found.status.st_mtime, found.status.st_ctime))

    def _is_complete(self, waiting: _Waiting, now: float) -> bool:
        if waiting.unfinished is None:
            waiting.unfinished = looks_unfinished(waiting.found)
        if not waiting.unfinished:
            return True
        if now - max(waiting.changed_at, waiting.seen_open_at) < self._settings.unfinished_seconds:
            return False
        # A writer's buffer can hold the rest of a line for as long as the next backtest takes.
        if is_open_for_writing(waiting.found):
            waiting.seen_open_at = now
            return False
        return True


class BackgroundImport:
    """Imports what a `Watch` gives in a child process, since parsing holds the interpreter and would delay keys."""

    def __init__(self, database: Database, watch: Watch, job: ImportJob) -> None:
        self._database, self._watch, self._job = database, watch, job
        self._child: Child[Outcome] | None = None
        self._files: Sequence[Found] = ()
        #: Why each path that cannot even be opened cannot.
        self._failed: dict[str, str] = {}
        self._trouble = ""
        self.progress: Progress | None = None
        self.notices: tuple[str, ...] = ()

    def tick(self) -> None:
        if self._child is None:
            self._start(self._watch.ready())
        elif not self._child.running:
            self._finish(self._child)
        self._failed = {path: why for path, why in self._failed.items() if path in self._watch.present}
        self.notices = tuple(storable(notice) for notice in (self._trouble, self._failures()) if notice)

    def stop(self) -> None:
        """Safe at any moment: what was not stored is read at the next start."""
        if child := self._child:
            child.stop()

    def _start(self, ready: Sequence[Found]) -> None:
        for found in ready:
            self._failed.pop(found.path, None)
            if isinstance(found.obstacle, UnreadableError):
                self._failed[found.path] = str(found.obstacle)
        try:
            self._files = [*filter(self._is_unread, ready)]
        except (OSError, StoreError) as error:
            self._postpone(ready, error)
            return
        if self._files:
            self.progress = Progress("Reading files", 0, len(self._files))
            job = partial(self._job, Occasion.WATCHED, [found.path for found in self._files])
            self._child = Child(job, self._show_progress, niceness=10)

    def _is_unread(self, found: Found) -> bool:
        return found.is_ordinary and not is_unchanged(self._database, os.path.abspath(found.path), found.signature)

    def _show_progress(self, progress: Progress) -> None:
        self.progress = progress

    def _finish(self, child: Child[Outcome]) -> None:
        self._child, self.progress, self._trouble = None, None, ""
        try:
            child.result()
        except UnavailableError as error:
            self._postpone(self._files, error)

    def _postpone(self, files: Sequence[Found], cause: Exception) -> None:
        self._trouble = f"Watched files wait to be imported: {cause}"
        self._watch.retry(files)

    def _failures(self) -> str:
        """Read from the store, since a file may be answered or left out from the dashboard."""
        stored = {
            each.path: each.why
            for each in waiting_files(self._database)
            if each.path in self._watch.present and each.is_failure
        }
        if not (failed := self._failed | stored):
            return ""
        path, why = next(reversed(failed.items()))
        others = f" ({counted(len(failed) - 1, 'more file')} failed too.)" if len(failed) > 1 else ""
        return f"{os.path.basename(path)} was not imported: {why}{others}"
