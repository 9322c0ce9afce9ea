"""The brain's memory: one short note that opens the agents' context in a standalone lab.

The note has a cap, and nothing here ever shortens a text to fit it.
"""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import actor_text
from forven_tui.core.text import storable
from forven_tui.core.times import iso_or_none

DEFAULT_CAP = 2000
#: How much of each version Forven's history keeps.
EXCERPT_LENGTH = 200
NOT_KEPT = (
    f"That version cannot be restored: Forven keeps only its first {EXCERPT_LENGTH} characters, and forven-tui did not "
    "see it while it was current."
)

_LINE_END = re.compile(r"\r\n?")


class Mutation(StrEnum):
    """How the note was changed, in Forven's words."""

    REPLACE = "replace"
    ADD = "add"
    REMOVE = "remove"


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryNote:
    """The note as it stood at one moment."""

    body: str = ""
    #: The id of the change that made it; 0 before the first.
    revision: int = 0
    updated_at: datetime | None = None
    updated_by: str | None = None
    cap: int = DEFAULT_CAP

    @property
    def char_count(self) -> int:
        return len(self.body)

    def as_json(self) -> dict[str, Any]:
        return {
            "body": self.body,
            "char_count": self.char_count,
            "cap": self.cap,
            "updated_at": iso_or_none(self.updated_at),
            "updated_by": self.updated_by,
            "revision": self.revision,
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryChange:
    """One entry of the note's history. A text that is not whole is Forven's excerpt of it."""

    id: int
    mutation_type: str
    mutated_at: datetime | None
    mutated_by: str | None
    before: str
    after: str
    before_is_whole: bool = True
    after_is_whole: bool = True

    @property
    def is_whole(self) -> bool:
        return self.before_is_whole and self.after_is_whole

    def comparable(self) -> tuple[str, str]:
        """Before and after, as far as both are known, so that a cut never looks like an edit."""
        if self.is_whole:
            return self.before, self.after
        before, after = self.before[:EXCERPT_LENGTH], self.after[:EXCERPT_LENGTH]
        # A change moves the cut, so one excerpt can run on into text that the other also has.
        if len(before) == EXCERPT_LENGTH and self.mutation_type != Mutation.ADD:
            after = _up_to_last_line_of(before, after)
        if len(after) == EXCERPT_LENGTH:
            before = _up_to_last_line_of(after, before)
        return before, after

    @property
    def gist(self) -> str:
        """A line that the change wrote, or else took out; "" if none is known."""
        if self.mutation_type == Mutation.ADD and self.after_is_whole and not self.before_is_whole:
            return self.after.rpartition("\n")[2]
        before, after = (self._lines(text) for text in self.comparable())
        written = [line for line in after if line not in before]
        taken = [line for line in before if line not in after]
        changed = taken + written if self.mutation_type == Mutation.REMOVE else written + taken
        return next((line for line in changed if line.strip(" .")), "")

    def _lines(self, text: str) -> list[str]:
        was_cut = not self.is_whole and len(text) == EXCERPT_LENGTH
        return (text + "..." * was_cut).split("\n")

    def as_json(self) -> dict[str, Any]:
        """Forven's keys, and beside them each whole text that is known."""
        return {
            "id": self.id,
            "mutation_type": self.mutation_type,
            "mutated_at": iso_or_none(self.mutated_at),
            "mutated_by": self.mutated_by,
            "before_excerpt": self.before[:EXCERPT_LENGTH],
            "after_excerpt": self.after[:EXCERPT_LENGTH],
            "before": self.before if self.before_is_whole else None,
            "after": self.after if self.after_is_whole else None,
        }


class BrainMemoryTooLargeError(InvalidInputError):
    """The note would pass its cap. Nothing was changed."""

    def __init__(self, *, current_len: int, attempted_len: int, cap: int) -> None:
        super().__init__(
            f"The memory would have {attempted_len} characters, {attempted_len - cap} over its "
            f"cap of {cap}. Nothing was saved or cut: shorten the text and try again."
        )
        self.current_len = current_len
        self.attempted_len = attempted_len
        self.cap = cap


class MemoryClashError(ConflictError):
    """The note changed after the writer read it. `current` is what it says now."""

    def __init__(self, current: MemoryNote) -> None:
        super().__init__(
            f"The memory was changed by {actor_text(current.updated_by) or 'someone else'} after you read it "
            f"(it is now at revision {current.revision}). Nothing was saved: read it again and "
            "merge your change."
        )
        self.current = current


def clean_text(text: str) -> str:
    """Text as the note keeps it: no byte-order mark, and one kind of line end."""
    if storable(text) != text:
        raise InvalidInputError("The text is not valid Unicode. Save it as UTF-8 and try again.")
    if "\0" in text:
        raise InvalidInputError("The text holds a NUL byte. Is it a binary or UTF-16 file?")
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def check_fits(body: str, note: MemoryNote) -> None:
    if len(body) > note.cap:
        raise BrainMemoryTooLargeError(current_len=note.char_count, attempted_len=len(body), cap=note.cap)


def with_line(body: str, line: str) -> str:
    """The note with `line` added below the rest."""
    if not line.strip():
        raise InvalidInputError("There is nothing to add: the text is empty.")
    return f"{body}\n{line}" if body else line


def without_first(body: str, text: str) -> str:
    """The note without the first exact match of `text`."""
    if not text:
        raise InvalidInputError("There is nothing to remove: the text is empty.")
    if text not in body:
        raise NotFoundError("The memory does not contain that text. The match must be exact.")
    return body.replace(text, "", 1)


def fenced(body: str) -> str:
    """The block that opens the agents' context.

    The fence is longer than any run of backticks in the note, so no text can close it early.
    """
    longest = max((len(run) for run in re.findall("`+", body)), default=0)
    fence = "`" * max(3, longest + 1)
    return "\n".join(filter(None, (f"{fence}brain-memory", body, fence)))


def fence_hash(body: str) -> str:
    """While this stays the same, a model provider's prompt cache can serve the block."""
    return hashlib.sha256(fenced(body).encode(errors="replace")).hexdigest()


def _up_to_last_line_of(excerpt: str, other: str) -> str:
    last_line = excerpt[excerpt.rfind("\n") :] if "\n" in excerpt else ""
    head, found, _ = other.rpartition(last_line) if last_line.strip() else ("", "", "")
    return head + found if found else other
