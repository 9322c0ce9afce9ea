"""A proposed rewording of a skill. It can change words, and never a figure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.skills.rules import Skill

MAX_TEXT_LENGTH = 1024
MAX_RATIONALE_LENGTH = 4000
MAX_BULLETS = 20
_WORKS, _FAILS = "What works", "What doesn't work"


@dataclass(frozen=True, slots=True)
class Wording:
    """The parts of a skill that a proposal may change."""

    description: str
    what_works: tuple[str, ...]
    what_doesnt_work: tuple[str, ...]

    @classmethod
    def of(cls, skill: Skill) -> Wording:
        return cls(skill.description, skill.what_works, skill.what_doesnt_work)

    def put_in(self, skill: Skill) -> Skill:
        return replace(
            skill, description=self.description, what_works=self.what_works, what_doesnt_work=self.what_doesnt_work
        )

    def lines(self) -> list[str]:
        lines = [*self.description.splitlines(), _WORKS, *(f"  {line}" for line in self.what_works)]
        return [*lines, _FAILS, *(f"  {line}" for line in self.what_doesnt_work)]


@dataclass(frozen=True, slots=True, kw_only=True)
class SkillProposal:
    """The payload of a `skill_update_proposal`, under Forven's keys."""

    skill_name: str
    #: The version that the proposer read.
    current_version: int | None = None
    proposed_description: str | None = None
    add_what_works: tuple[str, ...] = ()
    add_what_doesnt_work: tuple[str, ...] = ()
    rationale: str = ""
    evidence_decisions: tuple[int, ...] = ()
    proposed_by: str = ""

    @classmethod
    def from_payload(cls, payload: Mapping[str, Any], target: str | None) -> SkillProposal:
        version = payload.get("current_version")
        return cls(
            skill_name=_text(payload.get("skill_name")) or target or "",
            current_version=version if isinstance(version, int) else None,
            proposed_description=_text(payload.get("proposed_description")) or None,
            add_what_works=one_line_each(_items(payload.get("add_what_works"))),
            add_what_doesnt_work=one_line_each(_items(payload.get("add_what_doesnt_work"))),
            rationale=_text(payload.get("rationale")),
            evidence_decisions=tuple(
                item for item in _items(payload.get("evidence_decisions")) if isinstance(item, int)
            ),
            proposed_by=_text(payload.get("proposed_by")),
        )

    def as_payload(self) -> dict[str, Any]:
        return {
            "skill_name": self.skill_name,
            "current_version": self.current_version,
            "proposed_description": self.proposed_description,
            "add_what_works": list(self.add_what_works),
            "add_what_doesnt_work": list(self.add_what_doesnt_work),
            "metadata_updates": {},
            "rationale": self.rationale,
            "evidence_decisions": list(self.evidence_decisions),
            "proposed_by": self.proposed_by,
        }

    def applied_to(self, wording: Wording) -> Wording:
        return Wording(
            self.proposed_description or wording.description,
            _extended(wording.what_works, self.add_what_works),
            _extended(wording.what_doesnt_work, self.add_what_doesnt_work),
        )

    def diff_from(self, wording: Wording) -> str:
        """A unified diff with every line as context, since a new line is judged by those around it."""
        import difflib

        old, new = wording.lines(), self.applied_to(wording).lines()
        return "\n".join(difflib.unified_diff(old, new, "now", "proposed", lineterm="", n=len(old)))

    def check(self) -> None:
        bullets = (*self.add_what_works, *self.add_what_doesnt_work)
        texts = (self.proposed_description or "", *bullets)
        if len(bullets) > MAX_BULLETS:
            raise InvalidInputError(f"A proposal may add at most {MAX_BULLETS} lines.")
        if max(map(len, texts)) > MAX_TEXT_LENGTH or len(self.rationale) > MAX_RATIONALE_LENGTH:
            raise InvalidInputError(
                f"A description or a line may have at most {MAX_TEXT_LENGTH:,} characters, and a "
                f"rationale {MAX_RATIONALE_LENGTH:,}."
            )
        if any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in "".join(texts)):
            raise InvalidInputError("The proposal holds control characters or invalid Unicode.")


def only_changes(diff: str) -> str:
    """A proposal's diff without its context, but for the heading of each list that changes."""
    rows = diff.splitlines()
    kept, heading = rows[:3], []
    for row in rows[3:]:
        if row in (f" {_WORKS}", f" {_FAILS}"):
            heading = [row]
        elif not row.startswith(" "):
            kept, heading = [*kept, *heading, row], []
    return "\n".join(kept)


def one_line_each(items: Iterable[object]) -> tuple[str, ...]:
    """Bullets as a SKILL.md can hold them: a line break would end the list, or start a section."""
    return tuple(filter(None, map(_text, items)))


def _text(value: object) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _items(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else ()


def _extended(lines: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    return (*lines, *(line for line in dict.fromkeys(more) if line not in lines))
