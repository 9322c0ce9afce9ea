"""What the lab remembers about a pattern that has been a hypothesis or a skill."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from forven_tui.learning.confidence import Score
from forven_tui.learning.findings import Finding

State = Literal["hypothesis", "skill", "withdrawn"]


@dataclass(frozen=True, slots=True)
class Written:
    """The text that learning last wrote, to tell it from a person's. List lines are kept by topic."""

    description: str | None = None
    works: Mapping[str, str] = field(default_factory=dict)
    fails: Mapping[str, str] = field(default_factory=dict)
    observation: str | None = None


@dataclass(frozen=True, slots=True)
class TrackedPattern:
    name: str
    finding: Finding
    #: What learning last made of it. Its file may have been dismissed, pruned or archived since.
    state: State = "withdrawn"
    hypothesis_id: str | None = None
    #: The family's newest run when the pattern's file was last brought up to date.
    seen_run_id: int = 0
    #: None until it has been a skill.
    score: Score | None = None
    written: Written = Written()
