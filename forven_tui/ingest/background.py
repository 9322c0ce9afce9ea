"""Imports from the watched folders in a child process, since parsing holds the interpreter and would delay keys."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from forven_tui.core.child import Child, Tell
from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.status import Progress
from forven_tui.core.text import counted, storable
from forven_tui.importers.errors import UnreadableError
from forven_tui.importers.folders import Found
from forven_tui.ingest.watch import Watch
from forven_tui.runs.store import is_unchanged

#: Imports paths, tells its progress and returns why each file that failed did. It must survive pickling.
ImportJob = Callable[[Sequence[str], Tell], dict[str, str]]


class Background:
    def __init__(self, database: Database, watch: Watch, job: ImportJob) -> None:
        self._database, self._watch, self._job = database, watch, job
        self._child: Child[dict[str, str]] | None = None
        self._files: Sequence[Found] = ()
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
        """Safe at any moment: an import is one transaction."""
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
            job = partial(self._job, [found.path for found in self._files])
            self._child = Child(job, self._show_progress, niceness=10)

    def _is_unread(self, found: Found) -> bool:
        return found.is_ordinary and not is_unchanged(self._database, os.path.abspath(found.path), found.signature)

    def _show_progress(self, progress: Progress) -> None:
        self.progress = progress

    def _finish(self, child: Child[dict[str, str]]) -> None:
        self._child, self.progress, self._trouble = None, None, ""
        try:
            self._failed |= child.result()
        except UnavailableError as error:
            self._postpone(self._files, error)

    def _postpone(self, files: Sequence[Found], cause: Exception) -> None:
        self._trouble = f"Watched files wait to be imported: {cause}"
        self._watch.retry(files)

    def _failures(self) -> str:
        if not self._failed:
            return ""
        path, why = next(reversed(self._failed.items()))
        others = f" ({counted(len(self._failed) - 1, 'more file')} failed too.)" if len(self._failed) > 1 else ""
        return f"{os.path.basename(path)} was not imported: {why}{others}"
