"""Skills: what the lab believes, and how strongly."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from forven_tui.core.values import as_float
from forven_tui.skills.outcomes import Outcome

SKILL_TYPES = ("regime", "failure", "indicator", "combo", "params")
DEFAULT_TYPE = "regime"
MAX_NAME_LENGTH = 64
#: Confidence is stored to this many decimals.
DECIMALS = 4
TREND_DAYS = 30

_NOT_IN_A_NAME = re.compile(r"[^a-z0-9]+")

#: One entry of `evidence.json`, with whatever keys its writer gave it.
Evidence = Mapping[str, Any]


def sharpe_of(entry: Evidence) -> float | None:
    return as_float(entry.get("sharpe", entry.get("avg_sharpe")))


def skill_name(text: str) -> str:
    """The folder name for a pattern or a citation, by Forven's rule. Empty if nothing is left."""
    return _NOT_IN_A_NAME.sub("-", text.lower()).strip("-")[:MAX_NAME_LENGTH]


def type_of_pattern(pattern: str) -> str:
    return next((kind for kind in SKILL_TYPES if skill_name(pattern).startswith(kind)), DEFAULT_TYPE)


def clamp_confidence(value: float) -> float:
    return round(min(1.0, max(0.0, value)), DECIMALS)


@dataclass(frozen=True)
class Skill:
    """All that a SKILL.md says."""

    name: str
    description: str = ""
    type: str = DEFAULT_TYPE
    regime: str | None = None
    confidence: float = 0.0
    sample_size: int = 0
    version: int = 1
    last_validated: str | None = None
    change_summary: str = ""
    what_works: tuple[str, ...] = ()
    what_doesnt_work: tuple[str, ...] = ()
    #: Further plain keys under `metadata.forven`, as text.
    extra: Mapping[str, str] = field(default_factory=dict)

    @property
    def periods(self) -> int | None:
        """Into how many periods its evidence falls, if it was learned here."""
        stated = self.extra.get("periods", "")
        return int(stated) if stated.isascii() and stated.isdigit() and len(stated) < 10 else None

    @property
    def contested(self) -> bool:
        return self.extra.get("contested", "").lower() == "true"


class Standing(NamedTuple):
    """A skill's record in trades, as short as a list needs it."""

    applied: int
    successes: int
    wilson: float
    proven: bool
    failing: bool
    helps: bool
    hurts: bool


class Trend(NamedTuple):
    """Known confidences, oldest first, ending with today's."""

    points: tuple[float, ...] = ()
    since: datetime | None = None
    #: The change over the last 30 days.
    change: float = 0.0


class SkillRow(NamedTuple):
    """A skill in a list. One that cannot be read has a `problem` and no figures."""

    name: str
    type: str | None
    regime: str | None
    confidence: float | None
    sample_size: int | None
    version: int | None
    description: str
    last_validated: str | None
    periods: int | None
    contested: bool
    problem: str | None
    #: How Forven would skip, misread or choke on the file, if it would.
    warning: str | None
    archived: bool
    #: Changes whenever the file does.
    revision: str
    standing: Standing | None = None
    #: Whether agents are given it now.
    read_by_agents: bool = False
    trend: Trend = Trend()

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in zip(self._fields, self, strict=True) if name in _PUBLISHED}


_PUBLISHED = frozenset(SkillRow._fields) - {"revision", "standing", "trend"}


class SkillVersion(NamedTuple):
    id: int
    skill_name: str
    version: int
    parent_version: int | None
    change_summary: str
    diff: str
    created_by: str
    created_at: datetime | None
    evidence_task_id: str | None
    #: Forven does not record it.
    confidence: float | None


class WhyLine(NamedTuple):
    """One part of a confidence. The amounts of all the lines add up to it; a remark has none."""

    amount: float | None
    text: str


@dataclass(frozen=True)
class SkillDetail:
    row: SkillRow
    #: None when the file cannot be read.
    skill: Skill | None
    path: str
    evidence: tuple[Evidence, ...]
    #: Why `evidence.json` could not be read, if it could not.
    evidence_problem: str | None
    why: tuple[WhyLine, ...]
    #: Newest first, and only the newest of a very long past: the counts are of all.
    history: tuple[SkillVersion, ...]
    history_count: int
    outcomes: tuple[Outcome, ...]
    outcome_count: int
    #: Why history and outcomes are missing, when the database could not be read.
    database_problem: str | None = None

    def as_json(self) -> dict[str, Any]:
        skill = self.skill or Skill(self.row.name)
        return self.row.as_json() | {
            "what_works": skill.what_works,
            "what_doesnt_work": skill.what_doesnt_work,
            "evidence": self.evidence,
            "why": self.why,
            "path": self.path,
        }


class SkillTotals(NamedTuple):
    skills: int
    unreadable: int
    archived: int
    mean_confidence: float
    samples: int
