"""Works out a consolidation from the indexes, and carries one out in a standalone lab."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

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
from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.consolidation.store import record_consolidation
from forven_tui.core.errors import ConflictError, InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import parse_time
from forven_tui.hypotheses.service import Hypotheses
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning.files import scored_skill
from forven_tui.learning.reverts import as_last_counted
from forven_tui.learning.service import Learning
from forven_tui.learning.store import save_score, tracked_pattern, tracked_skills
from forven_tui.skills.files import archived_folder
from forven_tui.skills.outcome_store import outcome_totals
from forven_tui.skills.rules import Skill, skill_name
from forven_tui.skills.service import Skills
from forven_tui.skills.store import SkillFigures, readable_skills
from forven_tui.skills.writer import SkillWriter

#: How the index's warnings begin when a file would stop Forven's consolidation.
_FATAL = ("Forven fails", "Forven's consolidation fails")


@dataclass(frozen=True)
class Consolidator:
    """By our own rules, in a standalone lab. A plan is carried out in one transaction."""

    _store: Store
    _rules: ConsolidationSettings
    _learning_rules: LearningSettings
    _skills: Skills
    _hypotheses: Hypotheses
    _learning: Learning

    def plan(self) -> ConsolidationPlan:
        rules, now = self._rules, self._store.clock()
        skills = {skill.name: skill for skill in readable_skills(self._store.own)}
        reaged = {each.name: each for each in self._reageings(skills)}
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
                for each in self._hypotheses.all()
                if each.last_seen and (idle := (now - each.last_seen).days) >= rules.prune_after_days
            ),
            reage=tuple(each for each in reaged.values() if each.name not in archive),
            stale=_stale((skill for skill in skills.values() if skill.name not in archive), now),
        )

    def apply(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        """The standalone writer behind `Actions.consolidate`."""
        self._skills.refresh()
        with self._store.write() as transaction:
            plan = self.plan()
            if plan.removals != seen.removals:
                raise ConflictError(
                    "What would be archived or pruned is no longer what you saw, so nothing was changed. Preview again."
                )
            return replace(self._carry_out(transaction, plan, actor), underperformers=seen.underperformers)

    def apply_unasked(self, transaction: Transaction) -> None:
        self._carry_out(transaction, self.plan(), Actor.SYSTEM)

    def _reageings(self, skills: dict[str, SkillFigures]) -> Iterator[Reageing]:
        now = self._store.clock()
        for tracked in tracked_skills(self._store.own):
            if (figures := skills.get(tracked.name)) and tracked.score and tracked.score.years is not None:
                skill = Skill(figures.name, confidence=figures.confidence)
                outcomes, _ = outcome_totals(self._store.own, skill.name)
                aged, _ = scored_skill(skill, tracked.finding, tracked.score, outcomes, now, self._learning_rules)
                drifted = has_drifted(aged.confidence - skill.confidence, self._rules)
                # A score that was put back is that of other runs, so it waits for the next count.
                if (
                    drifted
                    and as_last_counted(self._store.own, skill, tracked.written)[0].confidence == skill.confidence
                ):
                    yield Reageing(skill.name, skill.confidence, aged.confidence)

    def _carry_out(self, transaction: Transaction, plan: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        skills, hypotheses = SkillWriter(transaction), HypothesisWriter(transaction)
        reaged: list[Reageing] = []
        warnings: list[str] = []
        for drifted in plan.reage:
            try:
                reaged += self._reage(transaction, drifted.name, actor)
            except InvalidInputError as error:
                warnings.append(str(error))
        for worthless in plan.archive:
            skills.archive(worthless.name, worthless.reason, actor)
        for idle in plan.prune:
            hypotheses.prune(idle.id)
        self._learning.revisit(
            *(each.name for each in plan.archive), *(skill_name(each.pattern) for each in plan.prune)
        )
        done = replace(plan, reage=tuple(reaged), warnings=tuple(warnings))
        record_consolidation(transaction, done, actor)
        return done

    def _reage(self, transaction: Transaction, name: str, actor: Actor) -> list[Reageing]:
        skills = SkillWriter(transaction)
        skill, tracked = skills.read(name), tracked_pattern(transaction.db, name)
        if skill is None or tracked is None:
            return []
        outcomes = skills.outcome_sum(name)
        aged, score = scored_skill(
            skill, tracked.finding, tracked.score, outcomes, transaction.now, self._learning_rules
        )
        skills.save(aged, f"Re-aged: older runs weigh less ({aged.confidence - skill.confidence:+.3f}).", actor)
        save_score(transaction.db, name, score)
        return [Reageing(name, skill.confidence, aged.confidence)]


def forven_plan(store: Store, hypotheses: Hypotheses) -> ConsolidationPlan:
    """Forven acts only on the skills that it can read, and counts a hypothesis's age from its creation."""
    now = store.clock()
    skills = [skill for skill in readable_skills(store.own) if skill.forven_sees]
    archive = {
        skill.name: Archival(skill.name, skill.confidence, skill.sample_size)
        for skill in skills
        if is_worthless(skill.confidence, skill.sample_size, FORVEN_RULES)
    }
    prune = tuple(
        Pruning(each.id, each.pattern, age)
        for each in hypotheses.all()
        if each.created_at and (age := (now - each.created_at).days) > FORVEN_RULES.prune_after_days
    )
    warnings = [
        f"Forven will erase the archived {name} to make room for this one."
        for name in archive
        if os.path.lexists(store.skills_folder / archived_folder(name))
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


def _stale(skills: Iterable[SkillFigures], now: datetime) -> tuple[Remark, ...]:
    return tuple(
        Remark(skill.name, f"not validated for {days:,} days")
        for skill in skills
        if (validated := parse_time(skill.last_validated)) and (days := (now - validated).days) > STALE_AFTER_DAYS
    )
