"""The decision on each run, with its reason, and the report of one round of learning."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from forven_tui.core.text import counted
from forven_tui.learning.findings import Finding, Side

Decision = Literal["update_skill", "new_hypothesis", "skip"]

ONLY_CONTRADICTS = "only counts against hypotheses"
SUPPORTS_NOTHING = "it supports no open pattern"

ChangeKind = Literal["promoted", "updated", "opened", "recounted", "withdrawn", "replaced", "held"]

_HEADINGS: dict[ChangeKind, str] = {
    "promoted": "New skill",
    "updated": "Updated skill",
    "replaced": "Archived skill",
    "held": "Not updated",
}
_OF_HYPOTHESES: dict[ChangeKind, str] = {"opened": "opened", "recounted": "recounted", "withdrawn": "withdrawn"}
_MOST_LINES_OF_A_KIND = 10


class RunVerdict(NamedTuple):
    decision: Decision
    #: Whether it counts for or against a skill or an open hypothesis.
    counted: bool
    reason: str


@dataclass(frozen=True, slots=True)
class RunDecision:
    family: str
    decision: Decision
    counted: bool
    reason: str
    #: Each skill or open hypothesis that the run bears on, by pattern name.
    sides: tuple[tuple[str, Side], ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "family": self.family or None,
            "decision": self.decision,
            "counted": self.counted,
            "reason": self.reason,
            "patterns": [{"pattern": name, "side": side} for name, side in self.sides],
        }


def decide(
    run_ids: Iterable[int],
    unusable: Mapping[int, str],
    skills: Mapping[str, Finding],
    hypotheses: Mapping[str, Finding],
) -> dict[int, RunVerdict]:
    """A verdict on each run of a family, given which of its findings are skills or hypotheses."""
    verdicts = {run_id: RunVerdict("skip", False, unusable.get(run_id, SUPPORTS_NOTHING)) for run_id in run_ids}
    counts: dict[int, list[tuple[str, Side]]] = defaultdict(list)
    for name, finding in (*skills.items(), *hypotheses.items()):
        for run_id, side in finding.sides.items():
            counts[run_id].append((name, side))
    for run_id, sides in counts.items():
        if on_skills := [(name, side) for name, side in sides if name in skills]:
            verdicts[run_id] = RunVerdict("update_skill", True, _counts(on_skills))
        elif any(side == "for" for _, side in sides):
            verdicts[run_id] = RunVerdict("new_hypothesis", True, _counts(sides))
        else:
            verdicts[run_id] = RunVerdict("skip", True, ONLY_CONTRADICTS)
    return verdicts


def _counts(sides: list[tuple[str, Side]]) -> str:
    parts = (
        f"{wanted} {', '.join(names)}"
        for wanted in ("for", "against")
        if (names := [name for name, side in sides if side == wanted])
    )
    return f"counts {'; '.join(parts)}"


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
