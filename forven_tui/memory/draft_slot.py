"""One editor's draft among those of other dashboards, living or cut off, on the same lab."""

import threading
import time
from collections.abc import Mapping
from secrets import token_hex
from typing import Any

from forven_tui.memory.drafts import Drafts

Draft = Mapping[str, Any]


class DraftSlot:
    """Each slot writes a file of its own, so that no dashboard overwrites what was typed in another."""

    def __init__(self, drafts: Drafts, kind: str) -> None:
        self._drafts = drafts
        self._prefix = f"{kind}-"
        self._name = f"{self._prefix}{time.time_ns()}-{token_hex(4)}"
        self._lock = threading.Lock()
        self._held: Draft | None = None
        self._written: Draft | None = None
        self._adopted: tuple[str, Draft] | None = None

    def left_behind(self) -> tuple[str, Draft] | None:
        """The name and content of the newest draft of this kind that another slot wrote."""
        with self._lock:
            for name in reversed(self._drafts.names()):
                if name.startswith(self._prefix) and name != self._name and (draft := self._drafts.load(name)):
                    return name, draft
        return None

    def adopt(self, name: str, draft: Draft) -> None:
        """Carry on with a draft that was left behind. No I/O."""
        self._adopted, self._held = (name, draft), draft

    def hold(self, draft: Draft | None) -> None:
        """Say what the editor has now: None once it is saved or discarded. No I/O."""
        self._held = draft

    def flush(self) -> None:
        """Make the disk agree with the last `hold`."""
        with self._lock:
            held, adopted = self._held, self._adopted
            # Never the same twice, or a dashboard that ends late would bring back what another has dealt with.
            if held != self._written:
                if held is None:
                    self._drafts.discard(self._name)
                else:
                    self._drafts.save(self._name, held)
                self._written = held
            # If it has changed since, its author is still typing, and it is theirs.
            if adopted and self._drafts.load(adopted[0]) == adopted[1]:
                self._drafts.discard(adopted[0])
            if self._adopted is adopted:
                self._adopted = None
