"""Merging two edits of one text, line by line, without dropping a line that either side wrote."""

from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher


@dataclass(frozen=True, slots=True)
class Merge:
    text: str
    #: Places where both sides changed the same line. Both wordings are in `text`, theirs first.
    overlaps: int


@dataclass(frozen=True, slots=True)
class _Edits:
    """What one side did to the base, by the base's line numbers."""

    dropped: set[int] = field(default_factory=set)
    #: New lines, by the number of the base line that they go in front of.
    written: dict[int, list[str]] = field(default_factory=dict)
    #: The stretches of the base that were reworded or deleted, each with its new wording.
    reworded: dict[range, list[str]] = field(default_factory=dict)


def merge_lines(base: str, mine: str, theirs: str) -> Merge:
    """Apply both sides' changes to `base`. A change that both made is applied once."""
    if mine in (base, theirs):
        return Merge(theirs, 0)
    if theirs == base:
        return Merge(mine, 0)
    lines, my_lines, their_lines = (text.split("\n") if text else [] for text in (base, mine, theirs))
    my_edits, their_edits = _edits(lines, my_lines), _edits(lines, their_lines)
    merged: list[str] = []
    for number in range(len(lines) + 1):
        # A side that reworded the line above comes before one that only added below it.
        for edits in sorted((their_edits, my_edits), key=lambda e: number - 1 not in e.dropped):
            merged += edits.written.get(number, [])
        if number not in my_edits.dropped and number not in their_edits.dropped:
            merged += lines[number : number + 1]
    most = Counter(my_lines) | Counter(their_lines)
    return Merge("\n".join(_without_repeats(merged, most)), _overlaps(my_edits, their_edits))


def _edits(base: list[str], changed: list[str]) -> _Edits:
    edits = _Edits()
    matcher = SequenceMatcher(None, base, changed, autojunk=False)
    for tag, start, end, low, high in matcher.get_opcodes():
        if tag != "equal":
            edits.dropped.update(range(start, end))
            edits.written[end] = edits.reworded[range(start, end)] = changed[low:high]
    return edits


def _without_repeats(lines: list[str], most: Counter[str]) -> list[str]:
    """No line more often than one of the sides has it; blank lines are layout, and all stay."""
    seen: Counter[str] = Counter()
    kept = []
    for line in lines:
        seen[line] += 1
        if seen[line] <= most[line] or not line.strip():
            kept.append(line)
    return kept


def _overlaps(mine: _Edits, theirs: _Edits) -> int:
    return sum(
        any(
            set(place) & set(their_place) and wording != their_wording
            for their_place, their_wording in theirs.reworded.items()
        )
        for place, wording in mine.reworded.items()
    )
