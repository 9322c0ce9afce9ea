"""The records of skills and their outcomes, how skills are named, and Forven's rule for their confidence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from forven_tui.core.text import counted
from forven_tui.core.times import day_text, parse_time
from forven_tui.core.values import as_float

POSITIVE = "positive"
NEGATIVE = "negative"
NEUTRAL = "neutral"
#: The trigger of an outcome that gives a penalty back.
TAKEN_BACK = "death_taken_back"

SKILL_TYPES = ("regime", "failure", "indicator", "combo", "params")
DEFAULT_TYPE = "regime"
MAX_NAME_LENGTH = 64
#: Confidence is stored to this many decimals.
DECIMALS = 4
TREND_DAYS = 30

_NOT_IN_A_NAME = re.compile(r"[^a-z0-9]+")

#: One entry of `evidence.json`, with whatever keys its writer gave it.
Evidence = Mapping[str, Any]

# Forven's rule.
_SUPPORTS_ABOVE_SHARPE = 0.5
_RECOUNT = "Added evidence"
_LEAST_WEIGHT, _FADE_DAYS = 0.3, 90
_MOST_OUTCOME_LINES = 8
#: Opens the warning about a file that makes Forven's own reader raise.
FATAL_TO_FORVEN = "Forven fails to list any skill"


def numbered(trigger: str, number: int) -> str:
    """A trigger counts once, so a death after one that was taken back needs a name of its own."""
    return trigger if number == 1 else f"{trigger}#{number}"


class Outcome(NamedTuple):
    id: int
    skill_name: str
    strategy_id: str
    outcome: str
    confidence_delta: float
    confidence_before: float
    confidence_after: float
    triggered_by: str
    notes: str
    evidence_task_id: str | None
    created_at: datetime | None
    #: A penalty that no longer counts.
    taken_back: bool = False

    @property
    def story(self) -> str:
        """`S00014 went live`."""
        trigger = self.triggered_by.partition("#")[0]
        if trigger == TAKEN_BACK:
            return f"{self.strategy_id} was revived: the evidence against it was withdrawn"
        stage = trigger.removeprefix("transition_stage:")
        if stage == trigger:
            return f"{self.strategy_id}: {stage.replace('_', ' ')}"
        told = {"live_graduated": "went live", "archived": "was archived", "rejected": "was rejected"}
        return f"{self.strategy_id} {told.get(stage, 'moved to ' + stage)}" + " (taken back)" * self.taken_back


class OutcomeSum(NamedTuple):
    """Some of a skill's outcomes, added up."""

    events: int
    change: float
    #: The confidence before the first of them.
    start: float | None


class Decline(NamedTuple):
    """A skill whose recent outcomes add up to a loss."""

    skill_name: str
    total_delta: float
    event_count: int
    last_event_at: datetime | None
    confidence: float | None
    version: int | None


def sharpe_of(entry: Evidence) -> float | None:
    return as_float(entry.get("sharpe", entry.get("avg_sharpe")))


def stated_side(entry: Evidence) -> bool | None:
    return stated if isinstance(stated := entry.get("supports"), bool) else None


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


# A confidence in a Forven home: Forven's last recount of the evidence, then the outcomes since.


def last_recount(history: Sequence[SkillVersion]) -> datetime | None:
    """`history` is newest first."""
    return next((each.created_at for each in history if each.change_summary.startswith(_RECOUNT)), None)


def forven_supports(entry: Evidence) -> bool:
    return (sharpe_of(entry) or 0) > _SUPPORTS_ABOVE_SHARPE


def forven_weight(entry: Evidence, at: datetime) -> float:
    recorded = parse_time(entry.get("recorded_at"))
    if recorded is None:
        return _LEAST_WEIGHT
    return max(_LEAST_WEIGHT, 1 - (1 - _LEAST_WEIGHT) * max(0, (at - recorded).days) / _FADE_DAYS)


def explain_forven_confidence(
    detail: SkillDetail, recount: datetime | None, since: OutcomeSum, now: datetime
) -> tuple[WhyLine, ...]:
    """`since` adds up the outcomes after the recount, of which the detail may hold only the newest."""
    confidence = detail.row.confidence or 0.0
    if recount:
        lines = [_recount_line(detail.evidence, recount)]
    else:
        start = confidence if since.start is None else since.start
        lines = [WhyLine(start, "as it was first given; Forven records no recount of its evidence")]
    told = detail.outcomes[: min(since.events, _MOST_OUTCOME_LINES)]
    if earlier := since.events - len(told):
        change = round(since.change - sum(each.confidence_delta for each in told), DECIMALS)
        lines.append(WhyLine(change, counted(earlier, "earlier outcome")))
    for each in reversed(told):
        day = f", {day_text(each.created_at, now)}" if each.created_at else ""
        lines.append(WhyLine(each.confidence_delta, each.story + day))
    if recount and (reset := detail.outcome_count - since.events):
        were = "was" if reset == 1 else "were"
        text = f"{counted(reset, 'older outcome')} {were} reset by the recount of {day_text(recount, now)}"
        lines.append(WhyLine(None, text))
    if rest := round(confidence - sum(line.amount or 0 for line in lines), DECIMALS):
        lines.append(WhyLine(rest, "unexplained by Forven's records"))
    return tuple(lines)


def _recount_line(evidence: Sequence[Evidence], at: datetime) -> WhyLine:
    supporting = [forven_weight(entry, at) for entry in evidence if forven_supports(entry)]
    total = sum(forven_weight(entry, at) for entry in evidence)
    text = (
        f"{len(supporting)} of {counted(len(evidence), 'backtest')} above Sharpe {_SUPPORTS_ABOVE_SHARPE} "
        f"({sum(supporting):.1f} of {total:.1f} by recency)"
    )
    return WhyLine(round(sum(supporting) / total, DECIMALS), text)
