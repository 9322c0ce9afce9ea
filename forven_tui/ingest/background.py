"""Importing from the folders that the settings name, while the dashboard or the server runs."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from forven_tui.core.errors import StoreError
from forven_tui.core.places import python_command
from forven_tui.core.status import Progress
from forven_tui.core.text import counted, storable
from forven_tui.importers.errors import UnreadableError
from forven_tui.importers.folders import Found
from forven_tui.runs.known_files import is_unchanged

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class _Import:
    """One batch in a child process."""

    def __init__(self, lab: Lab, files: Sequence[Found]) -> None:
        self.files = files
        #: The last thing of each kind that the child told.
        self.told: dict[str, Any] = {"progress": ("Reading files", 0, len(files))}
        self._child = subprocess.Popen(
            [*python_command("forven_tui.ingest.worker"), lab.home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.listener = threading.Thread(target=self._listen, name="ingest", daemon=True)
        self.listener.start()

    def stop(self) -> None:
        """Safe at any moment: an import is one transaction."""
        self._child.kill()
        self.listener.join()

    def _listen(self) -> None:
        child = self._child
        assert child.stdin
        assert child.stdout
        with suppress(OSError, ValueError), child:
            child.stdin.write(json.dumps([found.path for found in self.files]).encode() + b"\n")
            child.stdin.flush()
            for line in child.stdout:
                self.told |= json.loads(line)


class Background:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._watch = lab.ingest.watch(lab.home / os.path.expanduser(each) for each in lab.settings.ingest.watch)
        self._running: _Import | None = None
        self._failed: dict[str, str] = {}
        self._trouble = ""
        self.notices: tuple[str, ...] = ()
        lab.on_close.append(self._stop)

    @property
    def progress(self) -> Progress | None:
        running = self._running
        return Progress(*running.told["progress"]) if running else None

    def tick(self) -> None:
        if self._running is None:
            self._start(self._watch.ready())
        elif not self._running.listener.is_alive():
            ended, self._running = self._running, None
            self._finish(ended.files, ended.told)
        self._failed = {path: why for path, why in self._failed.items() if path in self._watch.present}
        self.notices = tuple(storable(notice) for notice in (self._trouble, self._failures()) if notice)

    def _start(self, ready: Sequence[Found]) -> None:
        for found in ready:
            self._failed.pop(found.path, None)
            if isinstance(found.obstacle, UnreadableError):
                self._failed[found.path] = str(found.obstacle)
        try:
            if unread := [*filter(self._is_unread, ready)]:
                self._running = _Import(self._lab, unread)
        except (OSError, StoreError) as error:
            self._finish(ready, {"error": str(error)})

    def _is_unread(self, found: Found) -> bool:
        return found.is_ordinary and not is_unchanged(self._lab.store.own, os.path.abspath(found.path), found.signature)

    def _finish(self, files: Sequence[Found], told: dict[str, Any]) -> None:
        if "failed" in told:
            self._failed |= told["failed"]
            self._trouble = ""
        else:
            self._trouble = f"Watched files wait to be imported: {told.get('error', 'the import was interrupted.')}"
            self._watch.retry(files)

    def _failures(self) -> str:
        if not self._failed:
            return ""
        path, why = next(reversed(self._failed.items()))
        others = f" ({counted(len(self._failed) - 1, 'more file')} failed too.)" if len(self._failed) > 1 else ""
        return f"{os.path.basename(path)} was not imported: {why}{others}"

    def _stop(self) -> None:
        if running := self._running:
            running.stop()
