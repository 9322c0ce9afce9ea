"""What one round of learning did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from forven_tui.core.text import counted
from forven_tui.learning.decisions import Decision

ChangeKind = Literal["promoted", "updated", "opened", "recounted", "withdrawn", "replaced", "held"]

_HEADINGS: dict[ChangeKind, str] = {
    "promoted": "New skill",
    "updated": "Updated skill",
    "replaced": "Archived skill",
    "held": "Not updated",
}
_OF_HYPOTHESES: dict[ChangeKind, str] = {"opened": "opened", "recounted": "recounted", "withdrawn": "withdrawn"}
_MOST_LINES_OF_A_KIND = 10


class Change(NamedTuple):
    kind: ChangeKind
    #: The pattern's name, which is also its skill's.
    name: str
    detail: str


@dataclass(slots=True)
class LearningReport:
    changes: list[Change] = field(default_factory=list)
    #: Of the runs that were new or changed.
    decisions: Counter[Decision] = field(default_factory=Counter)
    #: How many of them were skipped, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    #: How many of them were counted but state no dates.
    undated: int = 0

    def __bool__(self) -> bool:
        return bool(self.changes or self.decisions)

    def include(self, other: "LearningReport") -> None:
        self.changes += other.changes
        self.decisions += other.decisions
        self.skipped += other.skipped
        self.undated += other.undated

    def names(self, kind: ChangeKind) -> list[str]:
        return [change.name for change in self.changes if change.kind == kind]

    def lines(self) -> list[str]:
        """The report for a person; empty if there was nothing to learn from."""
        lines = [self._summary()] if self.decisions else []
        lines += [f"  {number:,} skipped: {why}" for why, number in self._skipped()]
        if self.undated:
            lines.append(f"  {counted(self.undated, 'run')} without dates, which add no time: give --start and --end")
        for kind, heading in _HEADINGS.items():
            changes = [change for change in self.changes if change.kind == kind]
            shown = changes if kind in ("promoted", "held") else changes[:_MOST_LINES_OF_A_KIND]
            lines += [f"{heading}: {change.name}: {change.detail}" for change in shown]
            if len(shown) < len(changes):
                lines.append(f"{heading}: {len(changes) - len(shown):,} more")
        if counts := [f"{count:,} {verb}" for kind, verb in _OF_HYPOTHESES.items() if (count := len(self.names(kind)))]:
            lines.append(f"Hypotheses: {', '.join(counts)}. See: forven-tui hypotheses list")
        return lines

    def as_json(self) -> dict[str, Any]:
        return {
            "decisions": {name: self.decisions[name] for name in ("update_skill", "new_hypothesis", "skip")},
            "skipped": [{"reason": why, "runs": number} for why, number in self._skipped()],
            "undated": self.undated,
            "changes": [change._asdict() for change in self.changes],
        }

    def _summary(self) -> str:
        return (
            f"Judged {counted(self.decisions.total(), 'run')}: "
            f"{self.decisions['update_skill']:,} counted toward skills, "
            f"{self.decisions['new_hypothesis']:,} toward hypotheses, "
            f"{self.decisions['skip']:,} skipped."
        )

    def _skipped(self) -> list[tuple[str, int]]:
        return sorted(self.skipped.items(), key=lambda item: (-item[1], item[0]))
