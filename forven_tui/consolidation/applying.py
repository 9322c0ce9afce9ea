"""Carrying out a consolidation in a standalone lab, all in one transaction."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.consolidation.rules import ConsolidationPlan, Reageing
from forven_tui.consolidation.store import record_consolidation
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.hypotheses.writer import HypothesisWriter
from forven_tui.learning.files import scored_skill
from forven_tui.learning.store import followed_named, save_score
from forven_tui.skills.rules import skill_name
from forven_tui.skills.writer import SkillWriter

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def carry_out(lab: Lab, transaction: Transaction, plan: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
    skills, hypotheses = SkillWriter(transaction), HypothesisWriter(transaction)
    reaged: list[Reageing] = []
    warnings: list[str] = []
    for drifted in plan.reage:
        try:
            reaged += _reage(lab, transaction, drifted.name, actor)
        except InvalidInputError as error:
            warnings.append(str(error))
    for worthless in plan.archive:
        skills.archive(worthless.name, worthless.reason, actor)
    for idle in plan.prune:
        hypotheses.prune(idle.id)
    lab.learning.revisit(*(each.name for each in plan.archive), *(skill_name(each.pattern) for each in plan.prune))
    done = replace(plan, reage=tuple(reaged), warnings=tuple(warnings))
    record_consolidation(transaction, done, actor)
    return done


def _reage(lab: Lab, transaction: Transaction, name: str, actor: Actor) -> list[Reageing]:
    skills = SkillWriter(transaction)
    skill, followed = skills.read(name), followed_named(transaction.db, name)
    if skill is None or followed is None:
        return []
    outcomes = skills.outcome_sum(name)
    aged, score = scored_skill(
        skill, followed.finding, followed.score, outcomes, transaction.now, lab.settings.learning
    )
    skills.save(aged, f"Re-aged: older runs weigh less ({aged.confidence - skill.confidence:+.3f}).", actor)
    save_score(transaction.db, name, score)
    return [Reageing(name, skill.confidence, aged.confidence)]
