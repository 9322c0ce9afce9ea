"""What a consolidation would do, worked out from the indexes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from forven_tui.consolidation.rules import (
    FORVEN_RULES,
    STALE_AFTER_DAYS,
    Archival,
    ConsolidationPlan,
    Pruning,
    Reageing,
    Remark,
    has_drifted,
    is_worthless,
)
from forven_tui.core.times import parse_time
from forven_tui.learning.files import scored_skill
from forven_tui.learning.put_back import as_last_counted
from forven_tui.learning.store import followed_skills
from forven_tui.skills.figures import SkillFigures, readable_skills
from forven_tui.skills.folders import archived_folder
from forven_tui.skills.outcome_store import outcome_totals
from forven_tui.skills.rules import Skill

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


#: How the index's warnings begin when a file would stop Forven's consolidation.
_FATAL = ("Forven fails", "Forven's consolidation fails")


def own_plan(lab: Lab) -> ConsolidationPlan:
    rules, now = lab.settings.consolidation, lab.clock()
    skills = {skill.name: skill for skill in readable_skills(lab.store.own)}
    reaged = {each.name: each for each in _reageings(lab, skills)}
    archive: dict[str, Archival] = {}
    for name, skill in skills.items():
        # Both what the operator sees in the list and what re-ageing would leave there count.
        lowest = min(skill.confidence, reaged[name].after) if name in reaged else skill.confidence
        if is_worthless(lowest, skill.sample_size, rules):
            archive[name] = Archival(name, lowest, skill.sample_size)
    return ConsolidationPlan(
        archive=tuple(archive.values()),
        prune=tuple(
            Pruning(each.id, each.pattern, idle)
            for each in lab.hypotheses.all()
            if each.last_seen and (idle := (now - each.last_seen).days) >= rules.prune_after_days
        ),
        reage=tuple(each for each in reaged.values() if each.name not in archive),
        stale=_stale((skill for skill in skills.values() if skill.name not in archive), now),
    )


def forven_plan(lab: Lab) -> ConsolidationPlan:
    """Forven acts only on the skills that it can read, and counts a hypothesis's age from its creation."""
    now = lab.clock()
    skills = [skill for skill in readable_skills(lab.store.own) if skill.forven_sees]
    archive = {
        skill.name: Archival(skill.name, skill.confidence, skill.sample_size)
        for skill in skills
        if is_worthless(skill.confidence, skill.sample_size, FORVEN_RULES)
    }
    prune = tuple(
        Pruning(each.id, each.pattern, age)
        for each in lab.hypotheses.all()
        if each.created_at and (age := (now - each.created_at).days) > FORVEN_RULES.prune_after_days
    )
    warnings = [
        f"Forven will erase the archived {name} to make room for this one."
        for name in archive
        if os.path.lexists(lab.store.skills_folder / archived_folder(name))
    ]
    warnings += [f"{skill.name}: {skill.warning}" for skill in skills if (skill.warning or "").startswith(_FATAL)]
    if archive:
        warnings.append("Forven's API cannot restore an archived skill.")
    return ConsolidationPlan(
        archive=tuple(archive.values()),
        prune=prune,
        stale=_stale((skill for skill in skills if skill.name not in archive), now),
        warnings=tuple(warnings),
    )


def _reageings(lab: Lab, skills: dict[str, SkillFigures]) -> Iterator[Reageing]:
    now = lab.clock()
    for followed in followed_skills(lab.store.own):
        if (figures := skills.get(followed.name)) and followed.score and followed.score.years is not None:
            skill = Skill(figures.name, confidence=figures.confidence)
            outcomes, _ = outcome_totals(lab.store.own, skill.name)
            aged, _ = scored_skill(skill, followed.finding, followed.score, outcomes, now, lab.settings.learning)
            drifted = has_drifted(aged.confidence - skill.confidence, lab.settings.consolidation)
            # A score that was put back is that of other runs, so it waits for the next count.
            if drifted and as_last_counted(lab.store.own, skill, followed.written)[0].confidence == skill.confidence:
                yield Reageing(skill.name, skill.confidence, aged.confidence)


def _stale(skills: Iterable[SkillFigures], now: datetime) -> tuple[Remark, ...]:
    return tuple(
        Remark(skill.name, f"not validated for {days:,} days")
        for skill in skills
        if (validated := parse_time(skill.last_validated)) and (days := (now - validated).days) > STALE_AFTER_DAYS
    )
