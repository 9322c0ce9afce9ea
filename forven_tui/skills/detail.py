"""Everything about one skill: its file, its evidence, its past, and why its confidence is what it is."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.errors import InvalidInputError, StoreError
from forven_tui.skills import forven_confidence, history
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills import store as reading
from forven_tui.skills.evidence_file import load_evidence
from forven_tui.skills.folders import SKILL_FILE, archived_folder, original_name, sight_skill
from forven_tui.skills.rules import Evidence, Skill, SkillDetail, SkillRow, WhyLine
from forven_tui.skills.trends import trend_of

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_MOST_VERSIONS = 200
_MOST_OUTCOMES = 200
_TREND_POINTS = 30


def skill_detail(lab: Lab, row: SkillRow, most: int | None = None) -> SkillDetail:
    """With at most that many versions and outcomes."""
    folder = lab.store.skills_folder / (archived_folder(row.name) if row.archived else row.name)
    found = sight_skill(str(folder))
    evidence, evidence_problem = _evidence(folder)
    skill = reading.skill_at(lab.store.own, row.name, archived=row.archived)
    detail = SkillDetail(
        row, skill, found.path if found else str(folder / SKILL_FILE), evidence, evidence_problem, (), (), 0, (), 0
    )
    try:
        with lab.store.source.snapshot():
            return _with_past(lab, detail, most)
    except StoreError as error:
        why = (WhyLine(skill.confidence, "as its file states"),) if skill else ()
        return replace(detail, why=why, database_problem=str(error))


def _evidence(folder: Path) -> tuple[tuple[Evidence, ...], str | None]:
    try:
        return tuple(load_evidence(folder)), None
    except InvalidInputError as error:
        return (), str(error)


def _with_past(lab: Lab, detail: SkillDetail, most: int | None) -> SkillDetail:
    database, row = lab.store.source, detail.row
    name = original_name(row.name) if row.archived else row.name
    detail = replace(
        detail,
        history=tuple(history.versions(database, name, most or _MOST_VERSIONS)),
        history_count=history.version_count(database, name),
        outcomes=tuple(outcomes.of_skill(database, name, most or _MOST_OUTCOMES)),
        outcome_count=outcomes.count_of_skill(database, name),
    )
    if detail.skill is None:
        return detail
    trend = trend_of(lab.store, name, detail.skill.confidence, _TREND_POINTS)
    return replace(detail, row=row._replace(trend=trend), why=_why(lab, replace(detail.skill, name=name), detail))


def _why(lab: Lab, skill: Skill, detail: SkillDetail) -> tuple[WhyLine, ...]:
    if not lab.attached:
        return tuple(lab.learning.explain(skill))
    database = lab.store.source
    recount = forven_confidence.last_recount(detail.history)
    if recount is None and detail.history_count > len(detail.history):
        recount = forven_confidence.last_recount(history.versions(database, skill.name))
    recount = recount if detail.evidence else None
    return forven_confidence.explain(detail, recount, outcomes.sum_after(database, skill.name, recount), lab.clock())
