"""Promoting a hypothesis that learning did not open."""

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import ConflictError
from forven_tui.domain.hypotheses import Hypothesis
from forven_tui.domain.learning.confidence import NO_EVIDENCE
from forven_tui.domain.learning.unvoted import with_backtests, with_observation
from forven_tui.domain.skills import Skill, clamp_confidence, type_of_pattern
from forven_tui.domain.text import counted
from forven_tui.store.skills.hypothesis_writer import HypothesisWriter
from forven_tui.store.skills.writer import SkillWriter
from forven_tui.store.store import Transaction


def promote_unvoted(transaction: Transaction, hypothesis: Hypothesis, actor: Actor) -> None:
    """A skill of its name gains its backtests and its observation, and keeps its confidence."""
    name = hypothesis.skill_name
    if not name:
        raise ConflictError(f"The pattern of {hypothesis.id} has no letter or digit to name a skill after.")
    skills = SkillWriter(transaction)
    existing = skills.read(name)
    skill = existing or Skill(
        name,
        type=type_of_pattern(hypothesis.pattern),
        confidence=clamp_confidence(NO_EVIDENCE + skills.outcome_sum(name)),
        last_validated=str(transaction.now.date()),
    )
    skill, evidence = with_backtests(
        with_observation(skill, hypothesis), skills.evidence(name), hypothesis.backtest_ids
    )
    verb = "Merged in" if existing else "Promoted"
    summary = f"{verb} by the operator from {hypothesis.id}, with {counted(len(hypothesis.backtest_ids), 'backtest')}."
    skills.save(skill, summary, actor, evidence=evidence)
    HypothesisWriter(transaction).remove(hypothesis.id)
