"""Keeping a long-running process up to date, and doing the lab's background duties."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from forven_tui.core.status import Progress, Topic
from forven_tui.lab.live.state import LiveState

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_STOP_PATIENCE_SECONDS = 2


class Live:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._state = LiveState(lambda _: None)
        self._threads: list[threading.Thread] = []

    @property
    def watching(self) -> str:
        return self._state.watching

    @property
    def progress(self) -> Progress | None:
        # The first index runs before the threads that would report it.
        first_index = self._state.first_index
        return self._state.progress or (first_index.progress() if first_index else None)

    @property
    def notices(self) -> tuple[str, ...]:
        return self._state.notices

    def prepare(self) -> None:
        """Begin what can run while the front end is still loading."""
        from forven_tui.lab.live.first_index import FirstIndex

        if first_index := FirstIndex.start_if_worthwhile(self._lab.store):
            self._state.first_index = first_index
            self._lab.on_close.append(first_index.stop)

    def start(self, on_change: Callable[[frozenset[Topic]], object], *, duties: bool = True) -> None:
        """`on_change` is called on a background thread, and must return quickly."""
        from forven_tui.lab.live.changes import follow_changes
        from forven_tui.lab.live.duties import do_duties, probe_api

        self.stop()
        first_index, self._state = self._state.first_index, LiveState(on_change)
        self._state.first_index = first_index
        self._lab.on_close.append(self.stop)
        loops = [follow_changes]
        if duties:
            loops += [do_duties, probe_api] if self._lab.attached else [do_duties]
        self._threads = [
            threading.Thread(target=loop, args=(self._lab, self._state), name=loop.__name__, daemon=True)
            for loop in loops
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """A duty under way gets a moment to finish. Each is a transaction, so cutting one short loses nothing."""
        self._state.stop()
        for thread in self._threads[:2]:
            if thread is not threading.current_thread():
                thread.join(_STOP_PATIENCE_SECONDS)
        self._threads = []
