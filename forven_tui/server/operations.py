"""What HTTP and MCP do alike: skills and strategies in their replies' shapes, submitted backtests, background work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from forven_tui.core.errors import ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.ingest.service import IngestOptions
from forven_tui.lab.lab import Lab
from forven_tui.runs.records import RunLabels
from forven_tui.skills.rules import Skill, SkillVersion
from forven_tui.strategies.records import Role, Strategy

MOST_SKILLS = 50


def best_skills(
    lab: Lab, regime: str | None, skill_type: str | None, limit: int, min_confidence: float
) -> dict[str, Any]:
    """The reply of `GET /api/quant-skills`."""
    best = lab.skills.best(regime or None, skill_type or None, min_confidence, max(0, min(limit, MOST_SKILLS)))
    filters = {"regime": regime, "skill_type": skill_type, "min_confidence": min_confidence}
    return {
        "skills": [_skill_summary(skill) for skill in best],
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
        **_skill_figures(skill),
        "last_validated": skill.last_validated or "",
        "version": skill.version,
        "parent_version": next((each.parent_version for each in detail.history if each.version == skill.version), None),
        "change_summary": skill.change_summary,
        "what_works": skill.what_works,
        "what_doesnt_work": skill.what_doesnt_work,
        "evidence": detail.evidence,
        "metadata": _skill_metadata(skill),
    }


def history_row(version: SkillVersion) -> dict[str, Any]:
    row = version._asdict()
    row["body_diff"] = row.pop("diff")
    return row


def _skill_summary(skill: Skill) -> dict[str, Any]:
    lines = []
    for title, bullets in (("What Works", skill.what_works), ("What Doesn't Work", skill.what_doesnt_work)):
        lines += [f"## {title}", *(f"- {bullet}" for bullet in bullets)] if bullets else []
    return {
        "name": skill.name,
        **_skill_figures(skill),
        "summary": skill.description,
        "full_content": "\n".join(lines),
        "metadata": _skill_metadata(skill),
    }


def _skill_figures(skill: Skill) -> dict[str, Any]:
    figures = {"confidence": skill.confidence, "sample_size": skill.sample_size}
    return {"skill_type": skill.type, **figures, "regime": skill.regime or ""}


def _skill_metadata(skill: Skill) -> dict[str, Any]:
    """The header's keys. Forven gives all of them as text, but for the version."""
    header = {
        "regime": skill.regime,
        "confidence": str(skill.confidence),
        "sample_size": str(skill.sample_size),
        "last_validated": skill.last_validated,
        "change_summary": skill.change_summary,
    }
    return {**skill.extra, **{key: value for key, value in header.items() if value}, "version": skill.version}


def with_warnings(lab: Lab, strategy: Strategy) -> dict[str, Any]:
    return strategy.as_json() | {"warnings": lab.strategies.warnings(strategy)}


def strategy_status(lab: Lab, reference: str) -> dict[str, Any]:
    """Where it is, what holds it there, and what waits for the operator."""
    lab.strategies.ask_why(reference)
    detail = lab.strategies.detail(reference)
    waiting = (each for each in lab.approvals.about("strategy", detail.strategy.id) if each.is_open)
    keys = ("id", "approval_type", "requested_status", "status", "expires_at")
    return detail.as_json() | {"open_approvals": [{key: getattr(each, key) for key in keys} for each in waiting]}


def ingest_options(
    lab: Lab, labels: RunLabels, attach_to: str | None, role: Role, *, is_owner: bool = False
) -> IngestOptions:
    """Runs that name no strategy take the name of the one that they are evidence for."""
    if attach_to is not None:
        strategy = lab.strategies.get(attach_to)
        claimed = Query(f"strategy={strategy.id} role=simulation-agent status=running")
        if strategy.stage.is_trading and not (is_owner or lab.tasks.listing.count(claimed)):
            raise ForbiddenError(
                f"{strategy.id} trades already, so an agent attaches evidence to it only while a simulation-agent's "
                "task for it is claimed. Nothing was stored. Claim one, or submit the runs without attaching them."
            )
        labels = replace(labels, strategy=labels.strategy or strategy.name)
    elif role is not Role.BACKTEST:
        raise InvalidInputError(f"Name the strategy that these {role} runs are evidence for. Nothing was stored.")
    return IngestOptions(labels, attach_to, role)


@contextmanager
def kept_current(lab: Lab) -> Iterator[None]:
    """Index the skills before the first request, then follow the files, learn and run the brain in the background."""
    lab.skills.refresh()
    lab.live.start(lambda _: None)
    try:
        yield
    finally:
        lab.live.stop()
