"""Promoting a hypothesis that a person or another program wrote, and that no run bears on."""

from collections.abc import Sequence
from dataclasses import replace

from forven_tui.core.errors import ConflictError
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.core.text import counted, one_line
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning.confidence import NO_EVIDENCE
from forven_tui.skills.rules import Evidence, Skill, clamp_confidence, type_of_pattern
from forven_tui.skills.writer import SkillWriter


def promote_handwritten(transaction: Transaction, hypothesis: Hypothesis, actor: Actor) -> None:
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


def with_backtests(skill: Skill, evidence: Sequence[Evidence], names: Sequence[str]) -> tuple[Skill, list[Evidence]]:
    """Each backtest that the skill does not have yet becomes a sample, and an entry as Forven writes it."""
    known = {str(entry[key]) for entry in evidence for key in ("backtest_id", "strategy_id") if key in entry}
    new = [
        {"backtest_id": name, "source": "hypothesis_promotion"} for name in dict.fromkeys(names) if name not in known
    ]
    return replace(skill, sample_size=skill.sample_size + len(new)), [*evidence, *new]


def with_observation(skill: Skill, hypothesis: Hypothesis) -> Skill:
    line = one_line(hypothesis.observation)
    if not line or line in (*skill.what_works, *skill.what_doesnt_work):
        return skill
    skill = replace(skill, description=skill.description or line)
    if skill.type == "failure":
        return replace(skill, what_doesnt_work=(*skill.what_doesnt_work, line))
    return replace(skill, what_works=(*skill.what_works, line))
