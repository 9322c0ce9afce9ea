"""Skills in the shapes that Forven's API gives them, for HTTP and MCP alike."""

from typing import Any

from forven_tui.core.errors import NotFoundError
from forven_tui.lab.lab import Lab
from forven_tui.skills.rules import Skill, SkillVersion

MOST_SKILLS = 50


def best_skills(
    lab: Lab, regime: str | None, skill_type: str | None, limit: int, min_confidence: float
) -> dict[str, Any]:
    """The reply of `GET /api/quant-skills`."""
    best = lab.skills.best(regime or None, skill_type or None, min_confidence, max(0, min(limit, MOST_SKILLS)))
    filters = {"regime": regime, "skill_type": skill_type, "min_confidence": min_confidence}
    return {
        "skills": [_summary(skill) for skill in best],
        "meta": {"total_skills": lab.skills.count(), "returned": len(best), "filters": filters},
    }


def whole_skill(lab: Lab, name: str) -> dict[str, Any]:
    """The reply of `GET /api/skills/{name}`. An archived or unreadable skill is not found."""
    detail = lab.skills.detail(name, archived=False)
    if (skill := detail.skill) is None:
        raise NotFoundError(f"Skill {detail.row.name} cannot be read: {detail.row.problem}")
    return {
        "name": skill.name,
        "description": skill.description,
        **_standing(skill),
        "last_validated": skill.last_validated or "",
        "version": skill.version,
        "parent_version": next((each.parent_version for each in detail.history if each.version == skill.version), None),
        "change_summary": skill.change_summary,
        "what_works": skill.what_works,
        "what_doesnt_work": skill.what_doesnt_work,
        "evidence": detail.evidence,
        "metadata": _metadata(skill),
    }


def history_row(version: SkillVersion) -> dict[str, Any]:
    row = version._asdict()
    row["body_diff"] = row.pop("diff")
    return row


def _summary(skill: Skill) -> dict[str, Any]:
    lines = []
    for title, bullets in (("What Works", skill.what_works), ("What Doesn't Work", skill.what_doesnt_work)):
        lines += [f"## {title}", *(f"- {bullet}" for bullet in bullets)] if bullets else []
    return {
        "name": skill.name,
        **_standing(skill),
        "summary": skill.description,
        "full_content": "\n".join(lines),
        "metadata": _metadata(skill),
    }


def _standing(skill: Skill) -> dict[str, Any]:
    figures = {"confidence": skill.confidence, "sample_size": skill.sample_size}
    return {"skill_type": skill.type, **figures, "regime": skill.regime or ""}


def _metadata(skill: Skill) -> dict[str, Any]:
    """The header's keys. Forven gives all of them as text, but for the version."""
    header = {
        "regime": skill.regime,
        "confidence": str(skill.confidence),
        "sample_size": str(skill.sample_size),
        "last_validated": skill.last_validated,
        "change_summary": skill.change_summary,
    }
    return {**skill.extra, **{key: value for key, value in header.items() if value}, "version": skill.version}
