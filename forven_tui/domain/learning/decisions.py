"""What was decided about each run, and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from forven_tui.domain.learning.votes import Ballot, Side

Decision = Literal["update_skill", "new_hypothesis", "skip"]

OVERLAPS = "its dates overlap a counted period"
ONLY_CONTRADICTS = "only counts against hypotheses"
SUPPORTS_NOTHING = "its period supports no open pattern"


class Verdict(NamedTuple):
    decision: Decision
    #: Whether it is part of a vote on a skill or an open hypothesis.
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
    ballots: Iterable[Ballot],
    unusable: Mapping[int, str],
    skills: Mapping[str, Ballot],
    hypotheses: Mapping[str, Ballot],
) -> dict[int, Verdict]:
    """A verdict on each run of a family, given which of its ballots are skills or hypotheses."""
    verdicts = {run_id: Verdict("skip", False, why) for run_id, why in unusable.items()}
    for ballot in ballots:
        # Every usable run is on exactly one failure ballot, with the rest of its timeframe.
        if ballot.pattern.claims_failure:
            for run_id, side in ballot.sides().items():
                why = OVERLAPS if side == "uncounted" else SUPPORTS_NOTHING
                verdicts[run_id] = Verdict("skip", False, why)

    counts: dict[int, list[tuple[str, Side]]] = defaultdict(list)
    for name, ballot in (*skills.items(), *hypotheses.items()):
        for run_id, side in ballot.sides().items():
            if side != "uncounted":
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
