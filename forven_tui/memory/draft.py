"""An unsaved edit of the memory, which knows the text that it started from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from forven_tui.core.values import as_text
from forven_tui.memory.merge import Merge, merge_lines
from forven_tui.memory.rules import MemoryNote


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
