"""Renders what agents read before a task as Markdown.

The text holds no clock time, so it stays the same, and a provider's prompt cache can serve it, until the lab learns.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from forven_tui.core.text import counted, one_line
from forven_tui.diversity.rules import DiversityReport, FamilyTally
from forven_tui.effectiveness.records import SkillRecord, brief_of
from forven_tui.lessons.rules import Lesson
from forven_tui.memory.rules import fenced
from forven_tui.skills.rules import Skill

#: Families that give no cause for warning are listed up to this many, the most tried first.
MOST_TALLIES = 12

_CITE = (
    "Treat these skills as priors from past backtests, not as guarantees. When you register a strategy, list the "
    "exact name of each skill that shaped it in `cited_skills`, and no others: the strategy's fate will move their "
    "confidence."
)
_FORVENS = (
    "Forven gives a task agent the diversity guard and five skills, and no brain memory, lessons or trade records. "
    "These are chosen by the rules of Forven 0.1.34; its wording differs."
)
_NOT_FORVENS = "Only proven skills are listed here, as asked. Forven chooses its five whether they are proven or not."
_CONTESTED = "Contested: its backtests fall short of promotion, or its paper and live trades disagree."


@dataclass(frozen=True, slots=True)
class Prior:
    """A skill with its record in trades, one entry a domain. None where the trades cannot be read."""

    skill: Skill
    records: tuple[SkillRecord, ...] | None = ()

    @property
    def proven(self) -> bool:
        return any(record.proven for record in self.records or ())

    def as_json(self) -> dict[str, Any]:
        skill = self.skill
        return {
            "name": skill.name,
            "type": skill.type,
            "regime": skill.regime,
            "confidence": skill.confidence,
            "sample_size": skill.sample_size,
            "description": skill.description,
            "what_works": skill.what_works,
            "what_doesnt_work": skill.what_doesnt_work,
            "proven": self.proven,
            "contested": skill.contested,
            "records": self.records,
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentContext:
    """A part that could not be read is None, and `warnings` says why."""

    memory: str | None
    regime: str | None
    proven_only: bool
    skills: tuple[Prior, ...]
    diversity: DiversityReport | None
    lessons: tuple[Lesson, ...]
    warnings: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """Markdown. Outside the fence, stored text stays on one line, so it cannot start a section of its own."""
        blocks = [
            "" if self.memory is None else fenced(self.memory),
            *self._skills(),
            *_diversity(self.diversity),
            *_section("Lessons, with their confidence", [_lesson(lesson) for lesson in self.lessons]),
            *self._missing(),
        ]
        return "\n\n".join(filter(None, blocks))

    def as_json(self) -> dict[str, Any]:
        return {
            "regime": self.regime,
            "proven_only": self.proven_only,
            "skills": self.skills,
            "memory": self.memory,
            "diversity": self.diversity,
            "lessons": self.lessons,
            "warnings": self.warnings,
            "text": self.text,
        }

    def _missing(self) -> list[str]:
        return _section("Missing from this context", [one_line(warning) for warning in self.warnings])

    def _skills_title(self) -> str:
        title = "Proven skills" if self.proven_only else "Skills"
        return f"## {title}" + (f" (regime {one_line(self.regime)})" if self.regime else "")

    def _skills(self) -> Iterator[str]:
        yield self._skills_title()
        if not self.skills:
            yield f"There are no {'proven ' * self.proven_only}skills to offer, so cite none."
            return
        for number, prior in enumerate(self.skills, 1):
            yield "\n".join(_prior(number, prior))
        yield _CITE


@dataclass(frozen=True, slots=True, kw_only=True)
class ForvenAgentContext(AgentContext):
    """Only what Forven puts in a task agent's prompt."""

    memory: str | None = None
    lessons: tuple[Lesson, ...] = ()

    @property
    def text(self) -> str:
        blocks = [
            _FORVENS,
            *_section("Diversity guard", self._guard()),
            self._skills_title(),
            _NOT_FORVENS if self.proven_only else "",
            *("\n".join(_skill(number, prior.skill)) for number, prior in enumerate(self.skills, 1)),
            "" if self.skills else "There are none.",
            *self._missing(),
        ]
        return "\n\n".join(filter(None, blocks))

    def as_json(self) -> dict[str, Any]:
        unjudged = {"proven": True if self.proven_only else None}
        return AgentContext.as_json(self) | {"skills": [prior.as_json() | unjudged for prior in self.skills]}

    def _guard(self) -> list[str]:
        if (report := self.diversity) is None:
            return []
        lines = [f"{_crowding(tally, report)} That meets the {tally.saturation} limit." for tally in report.saturated]
        lines += [f"{_attempts(tally, report)} and never reached paper." for tally in report.dead]
        return lines or ["No family is saturated or dead."]


def _prior(number: int, prior: Prior) -> Iterator[str]:
    skill = prior.skill
    marks = " [proven]" * prior.proven + " [contested]" * skill.contested
    record = f"Record: {'unknown' if prior.records is None else one_line(brief_of(prior.records))}."
    return _skill(number, skill, marks, [_CONTESTED, record] if skill.contested else [record])


def _skill(number: int, skill: Skill, marks: str = "", remarks: Iterable[str] = ()) -> Iterator[str]:
    yield f"### {number}. {one_line(skill.name)}{marks}"
    facts = (
        f"Type {skill.type}",
        skill.regime and f"regime {skill.regime}",
        f"confidence {skill.confidence:.2f}",
        counted(skill.sample_size, "sample"),
        skill.periods and counted(skill.periods, "independent period"),
    )
    yield one_line(", ".join(str(fact) for fact in facts if fact) + f". {skill.description}")
    yield from remarks
    for title, bullets in (("What works:", skill.what_works), ("What doesn't work:", skill.what_doesnt_work)):
        if bullets:
            yield title
            yield from (f"- {one_line(bullet)}" for bullet in bullets)


def _diversity(report: DiversityReport | None) -> list[str]:
    if report is None:
        return []
    advice = {"soft": "Prefer another family.", "hard": "Do not propose another."}
    lines = [f"{_crowding(tally, report)} {advice[tally.saturation]}" for tally in report.saturated if tally.saturation]
    lines += [
        f"{_attempts(tally, report)} and never made a profit on paper. Do not retry it without a different mechanism."
        for tally in report.dead
    ]
    others = [tally for tally in report.families if tally.attempts and not tally.dead]
    if others:
        shown = ", ".join(f"{tally.family} {tally.survivors:,}/{tally.attempts:,}" for tally in others[:MOST_TALLIES])
        more = f", and {len(others) - MOST_TALLIES:,} more" if len(others) > MOST_TALLIES else ""
        lines.append(f"In profit on paper / tried, last {report.window_days} days: {shown}{more}.")
    return _section("Diversity guard", [one_line(line) for line in lines])


def _crowding(tally: FamilyTally, report: DiversityReport) -> str:
    latest = counted(report.recent_total, "strategy", "strategies")
    return f"Saturated: {tally.family} is {tally.recent:,} of the last {latest} ({tally.share:.0%})."


def _attempts(tally: FamilyTally, report: DiversityReport) -> str:
    return f"Dead region: {tally.family} was tried {counted(tally.attempts, 'time')} in {report.window_days} days"


def _lesson(lesson: Lesson) -> str:
    return one_line(f"({lesson.confidence:.2f}) {lesson.situation_pattern}: {lesson.lesson_text}")


def _section(title: str, bullets: list[str]) -> list[str]:
    return [f"## {title}", "\n".join(f"- {bullet}" for bullet in bullets)] if bullets else []
