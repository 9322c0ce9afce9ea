"""Text that is typed and not yet saved. Plain files, so that a busy database cannot cost a draft."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, Self
from urllib.parse import quote, unquote

from forven_tui.core.files import explained, read_if_present, write_atomically
from forven_tui.core.values import as_text, dump_json, load_object
from forven_tui.memory.merge import Merge, merge_lines
from forven_tui.memory.rules import MemoryNote

DRAFTS_FOLDER = "drafts"
_SUFFIX = ".json"


class Drafts:
    """Kept with the lab's data, or in the user's data folder while that is full or read-only."""

    def __init__(self, usual: Path, spare: Path) -> None:
        self._folders = [folder / DRAFTS_FOLDER for folder in dict.fromkeys((usual, spare))]

    def load(self, name: str) -> dict[str, Any] | None:
        # The spare goes once the usual place takes a draft, so where it exists it is the newer.
        for path in reversed(self._paths(name)):
            with explained(path, "read"):
                if (content := read_if_present(path)) is not None:
                    return load_object(content) or None
        return None

    def save(self, name: str, draft: Mapping[str, Any]) -> None:
        content, (usual, *spares) = dump_json(draft).encode(), self._paths(name)
        with explained(usual, "written"):
            try:
                write_atomically(usual, content)
            except OSError:
                if not spares:
                    raise
                write_atomically(spares[0], content)
                return
        for spare in spares:
            with suppress(OSError):
                spare.unlink()

    def discard(self, name: str) -> None:
        for path in reversed(self._paths(name)):
            with explained(path, "removed"):
                if path.exists():
                    path.unlink(missing_ok=True)

    def names(self) -> list[str]:
        return sorted({unquote(path.stem) for folder in self._folders for path in folder.glob(f"*{_SUFFIX}")})

    def _paths(self, name: str) -> list[Path]:
        return [folder / (quote(name, safe="", errors="replace") + _SUFFIX) for folder in self._folders]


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


@dataclass(frozen=True, slots=True)
class MemoryDraft:
    text: str
    base: str

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(as_text(stored.get("text")), as_text(stored.get("base")))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def is_unsaved(self, note: MemoryNote) -> bool:
        """Whether it says anything that neither its base nor the note does."""
        return self.text not in (self.base, note.body)

    def clashes_with(self, note: MemoryNote) -> bool:
        """Whether saving it would undo a change that its author has not seen."""
        return self.is_unsaved(note) and note.body != self.base

    def merged_with(self, note: MemoryNote) -> Merge:
        return merge_lines(self.base, self.text, note.body)
