"""Promoting a hypothesis that a person or another program wrote, and that no run has voted on."""

from collections.abc import Sequence
from dataclasses import replace

from forven_tui.domain.hypotheses import Hypothesis
from forven_tui.domain.skills import Evidence, Skill
from forven_tui.domain.text import one_line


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
