"""What the background threads share, and how they tell the front end."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.core.status import Progress, Topic

if TYPE_CHECKING:
    from forven_tui.lab.live.first_index import FirstIndex


class LiveState:
    def __init__(self, on_change: Callable[[frozenset[Topic]], object]) -> None:
        self.stopped = threading.Event()
        #: Set when there is something to look at before the next turn is due.
        self.wake = threading.Event()
        self.watching = "starting"
        self.first_index: FirstIndex | None = None
        self._on_change = on_change
        self._notices: dict[str, str] = {}
        self._progress: dict[str, Progress] = {}

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._notices.copy().values()))

    @property
    def progress(self) -> Progress | None:
        return next(iter(self._progress.copy().values()), None)

    def stop(self) -> None:
        self.stopped.set()
        self.wake.set()

    def tell(self, *topics: Topic) -> None:
        if topics and not self.stopped.is_set():
            self._on_change(frozenset(topics))

    def set_watching(self, word: str) -> None:
        if word != self.watching:
            self.watching = word
            self.tell(Topic.STATUS)

    def set_notice(self, source: str, text: str | None) -> None:
        if self._notices.get(source) != text:
            if text is None:
                del self._notices[source]
            else:
                self._notices[source] = text
            self.tell(Topic.STATUS)

    def set_progress(self, source: str, progress: Progress | None) -> None:
        if self._progress.get(source) != progress:
            if progress is None:
                del self._progress[source]
            else:
                self._progress[source] = progress
            self.tell(Topic.STATUS)

    def has_notice(self, source: str) -> bool:
        return source in self._notices

    @contextmanager
    def noticing(self, source: str) -> Iterator[None]:
        """A failure becomes a notice, which the next success takes away. No failure ends the thread."""
        try:
            yield
        except LabError as error:
            self.set_notice(source, str(error))
        except Exception as error:
            self.set_notice(source, f"Background work on {source} failed: {type(error).__name__}: {error}")
        else:
            self.set_notice(source, None)
