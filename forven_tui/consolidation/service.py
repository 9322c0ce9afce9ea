"""Plans a consolidation and carries it out: archives what failed, prunes what stalled, and re-ages old scores."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from forven_tui.consolidation.rules import (
    FORVEN_RULES,
    STALE_AFTER_DAYS,
    Archival,
    ConsolidationPlan,
    ConsolidationRecord,
    Pruning,
    Reageing,
    Remark,
    is_worthless,
    next_weekly,
)
from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.consolidation.store import consolidations, record_consolidation
from forven_tui.core import kv
from forven_tui.core.errors import ConflictError, InvalidInputError, StoreError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import percent_beside
from forven_tui.core.times import parse_time
from forven_tui.effectiveness.service import Effectiveness
from forven_tui.hypotheses.service import Hypotheses
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning.files import scored_skill
from forven_tui.learning.reverts import as_last_counted
from forven_tui.learning.rules import has_drifted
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


@dataclass
class Consolidation:
    _store: Store
    _permissions: Permissions
    _rules: ConsolidationSettings
    _learning_rules: LearningSettings
    _skills: Skills
    _hypotheses: Hypotheses
    _learning: Learning
    _effectiveness: Effectiveness
    #: `Actions.consolidate`.
    _apply: Callable[[ConsolidationPlan, Actor], ConsolidationPlan]
    #: Only such a lab consolidates by itself, weekly.
    automatic: bool
    _not_due_before: datetime | None = None

    def preview(self) -> ConsolidationPlan:
        """What consolidating now would do: by our rules, or attached by Forven's."""

        self._skills.refresh()
        plan = self._forven_plan() if self._store.attached else self._own_plan()
        try:
            self._effectiveness.refresh()
            records = self._effectiveness.underperformers()
        except StoreError as error:
            return replace(plan, warnings=(*plan.warnings, f"Underperformers are not shown: {error}"))
        remarks = []
        for each in records:
            if each.skill_type is not None:
                rate = percent_beside(each.rate, self._effectiveness.rules.min_rate)
                won = f"won {each.successes:,} of {each.applied:,} trades in {each.domain} ({rate})"
                remarks.append(Remark(each.skill, won))
        return replace(plan, underperformers=tuple(remarks))

    def apply(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        """Carry out the preview that the operator saw, and return what was done."""
        self._permissions.require_operator(actor, "consolidate", Action.CONSOLIDATE)
        return self._apply(seen, actor)

    def apply_here(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        """The standalone writer behind `Actions.consolidate`. A plan is carried out in one transaction."""
        self._skills.refresh()
        with self._store.write() as transaction:
            plan = self._own_plan()
            if plan.removals != seen.removals:
                raise ConflictError(
                    "What would be archived or pruned is no longer what you saw, so nothing was changed. Preview again."
                )
            return replace(self._carry_out(transaction, plan, actor), underperformers=seen.underperformers)

    def history(self, limit: int | None = None) -> list[ConsolidationRecord]:
        """Newest first. Forven keeps no such record."""
        return consolidations(self._store.own, limit)

    def next_weekly(self) -> datetime | None:
        """When this lab next consolidates by itself, which may be overdue; None if it never does."""
        if not (self._rules.weekly and self.automatic):
            return None
        created_at = parse_time(kv.read_value(self._store.own, kv.CREATED_AT))
        last = next((record.at for record in self.history(1)), None)
        start = created_at or last
        return start and next_weekly(start, last, self._rules)

    def tick(self) -> None:
        if (self._not_due_before and self._store.clock() < self._not_due_before) or not self._is_due():
            return

        self._skills.refresh()
        with self._store.write() as transaction:
            if self._is_due():  # Another process may have got the lock first.
                self._carry_out(transaction, self._own_plan(), Actor.SYSTEM)

    def _is_due(self) -> bool:
        due = self._not_due_before = self.next_weekly()
        return due is not None and due <= self._store.clock()

    def _own_plan(self) -> ConsolidationPlan:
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

    def _forven_plan(self) -> ConsolidationPlan:
        """Forven acts only on the skills that it can read, and counts a hypothesis's age from its creation."""
        now = self._store.clock()
        skills = [skill for skill in readable_skills(self._store.own) if skill.forven_sees]
        archive = {
            skill.name: Archival(skill.name, skill.confidence, skill.sample_size)
            for skill in skills
            if is_worthless(skill.confidence, skill.sample_size, FORVEN_RULES)
        }
        prune = tuple(
            Pruning(each.id, each.pattern, age)
            for each in self._hypotheses.all()
            if each.created_at and (age := (now - each.created_at).days) > FORVEN_RULES.prune_after_days
        )
        warnings = [
            f"Forven will erase the archived {name} to make room for this one."
            for name in archive
            if os.path.lexists(self._store.skills_folder / archived_folder(name))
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

    def _reageings(self, skills: dict[str, SkillFigures]) -> Iterator[Reageing]:
        now = self._store.clock()
        for tracked in tracked_skills(self._store.own):
            if (figures := skills.get(tracked.name)) and tracked.score and tracked.score.years is not None:
                skill = Skill(figures.name, confidence=figures.confidence)
                outcomes, _ = outcome_totals(self._store.own, skill.name)
                aged, _ = scored_skill(skill, tracked.finding, tracked.score, outcomes, now, self._learning_rules)
                drifted = has_drifted(aged.confidence - skill.confidence, self._rules.reage_min_change)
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


def _stale(skills: Iterable[SkillFigures], now: datetime) -> tuple[Remark, ...]:
    return tuple(
        Remark(skill.name, f"not validated for {days:,} days")
        for skill in skills
        if (validated := parse_time(skill.last_validated)) and (days := (now - validated).days) > STALE_AFTER_DAYS
    )
