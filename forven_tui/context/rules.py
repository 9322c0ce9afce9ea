"""Renders what agents read before a task as Markdown.

The text holds no clock time, so it stays the same, and a provider's prompt cache can serve it, until the lab learns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from forven_tui.core.text import counted, one_line
from forven_tui.diversity.rules import DiversityReport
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
            *_section("Missing from this context", [one_line(warning) for warning in self.warnings]),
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

    def _skills(self) -> Iterator[str]:
        title = "Proven skills" if self.proven_only else "Skills"
        yield f"## {title}" + (f" (regime {one_line(self.regime)})" if self.regime else "")
        if not self.skills:
            yield f"There are no {title.lower()} to offer, so cite none."
            return
        for number, prior in enumerate(self.skills, 1):
            yield "\n".join(_prior(number, prior))
        yield _CITE


def _prior(number: int, prior: Prior) -> Iterator[str]:
    skill = prior.skill
    marks = " [proven]" * prior.proven + " [contested]" * skill.contested
    yield f"### {number}. {one_line(skill.name)}{marks}"
    facts = (
        f"Type {skill.type}",
        skill.regime and f"regime {skill.regime}",
        f"confidence {skill.confidence:.2f}",
        counted(skill.sample_size, "sample"),
        skill.periods and counted(skill.periods, "independent period"),
    )
    yield one_line(", ".join(str(fact) for fact in facts if fact) + f". {skill.description}")
    if skill.contested:
        yield _CONTESTED
    yield f"Record: {'unknown' if prior.records is None else one_line(brief_of(prior.records))}."
    for title, bullets in (("What works:", skill.what_works), ("What doesn't work:", skill.what_doesnt_work)):
        if bullets:
            yield title
            yield from (f"- {one_line(bullet)}" for bullet in bullets)


def _diversity(report: DiversityReport | None) -> list[str]:
    if report is None:
        return []
    advice = {"soft": "Prefer another family.", "hard": "Do not propose another."}
    lines = [
        f"Saturated: {tally.family} is {tally.recent:,} of the last "
        f"{counted(report.recent_total, 'strategy', 'strategies')} ({tally.share:.0%}). {advice[tally.saturation]}"
        for tally in report.saturated
        if tally.saturation
    ]
    lines += [
        f"Dead region: {tally.family} was tried {counted(tally.attempts, 'time')} in {report.window_days} days and "
        "never made a profit on paper. Do not retry it without a different mechanism."
        for tally in report.dead
    ]
    others = [tally for tally in report.families if tally.attempts and not tally.dead]
    if others:
        shown = ", ".join(f"{tally.family} {tally.survivors:,}/{tally.attempts:,}" for tally in others[:MOST_TALLIES])
        more = f", and {len(others) - MOST_TALLIES:,} more" if len(others) > MOST_TALLIES else ""
        lines.append(f"In profit on paper / tried, last {report.window_days} days: {shown}{more}.")
    return _section("Diversity guard", [one_line(line) for line in lines])


def _lesson(lesson: Lesson) -> str:
    return one_line(f"({lesson.confidence:.2f}) {lesson.situation_pattern}: {lesson.lesson_text}")


def _section(title: str, bullets: list[str]) -> list[str]:
    return [f"## {title}", "\n".join(f"- {bullet}" for bullet in bullets)] if bullets else []
