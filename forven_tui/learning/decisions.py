"""What was decided about each run, and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from forven_tui.learning.findings import Finding, Side

Decision = Literal["update_skill", "new_hypothesis", "skip"]

ONLY_CONTRADICTS = "only counts against hypotheses"
SUPPORTS_NOTHING = "it supports no open pattern"


class Verdict(NamedTuple):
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
) -> dict[int, Verdict]:
    """A verdict on each run of a family, given which of its findings are skills or hypotheses."""
    verdicts = {run_id: Verdict("skip", False, unusable.get(run_id, SUPPORTS_NOTHING)) for run_id in run_ids}
    counts: dict[int, list[tuple[str, Side]]] = defaultdict(list)
    for name, finding in (*skills.items(), *hypotheses.items()):
        for run_id, side in finding.sides.items():
            counts[run_id].append((name, side))
    for run_id, sides in counts.items():
        if on_skills := [(name, side) for name, side in sides if name in skills]:
            verdicts[run_id] = Verdict("update_skill", True, _counts(on_skills))
        elif any(side == "for" for _, side in sides):
            verdicts[run_id] = Verdict("new_hypothesis", True, _counts(sides))
        else:
            verdicts[run_id] = Verdict("skip", True, ONLY_CONTRADICTS)
    return verdicts


def _counts(sides: list[tuple[str, Side]]) -> str:
    parts = (
        f"{wanted} {', '.join(names)}"
        for wanted in ("for", "against")
        if (names := [name for name, side in sides if side == wanted])
    )
    return f"counts {'; '.join(parts)}"
