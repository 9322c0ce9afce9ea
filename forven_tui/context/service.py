"""Builds the agents' context from the memory, the skills, the diversity guard and the lessons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from forven_tui.context.rules import AgentContext, ForvenAgentContext, Prior
from forven_tui.context.settings import ContextSettings
from forven_tui.core.errors import unless_unreadable
from forven_tui.core.stages import parse_regime
from forven_tui.diversity.service import Diversity
from forven_tui.effectiveness.service import Effectiveness
from forven_tui.lessons.service import Lessons
from forven_tui.memory.service import Memory
from forven_tui.skills.service import Skills
from forven_tui.trades.service import Trades

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    _rules: ContextSettings
    _memory: Memory
    _skills: Skills
    _lessons: Lessons
    _trades: Trades
    _effectiveness: Effectiveness
    _diversity: Diversity
    _regime: Callable[[], str | None]

    def build(self, regime: str | None = None, *, proven_only: bool | None = None) -> AgentContext:
        """For a regime as typed ("none" for no regime), else the lab's current one.

        A process without `lab.live` calls `Skills.refresh` first.
        """
        rules = self._rules
        proven_only = rules.proven_only if proven_only is None else proven_only
        warnings: list[str] = []
        known = partial(_known, warnings)
        regime = parse_regime(regime) if regime else known("Regime", self._regime)
        # Before the skills are chosen, since the records decide which are proven.
        records_known = known("Records", self._refresh_records)
        skills = self._skills.top(regime, limit=rules.skills, proven_only=proven_only)
        records = self._effectiveness.for_skills(skill.name for skill in skills)
        return AgentContext(
            memory=known("Memory", lambda: self._memory.note().body),
            regime=regime,
            proven_only=proven_only,
            skills=tuple(Prior(each, tuple(records.get(each.name, ())) if records_known else None) for each in skills),
            diversity=known("Diversity guard", self._diversity.report),
            lessons=tuple(self._lessons.strongest(rules.lessons)),
            warnings=tuple(warnings),
        )

    def _refresh_records(self) -> bool:
        self._trades.require_readable()
        self._effectiveness.refresh()
        return True


class ForvenContext(Context):
    """What Forven gives a task agent, which is less than a standalone lab does."""

    def build(self, regime: str | None = None, *, proven_only: bool | None = None) -> AgentContext:
        warnings: list[str] = []
        known = partial(_known, warnings)
        regime = parse_regime(regime) if regime else known("Regime", self._regime)
        if proven_only:
            known("Records", self._refresh_records)
        skills = self._skills.top(regime, limit=self._rules.skills, proven_only=bool(proven_only))
        if fatal := self._skills.fatal_to_forven():
            name, cause = fatal
            warnings.append(f"Skills: Forven's agents are given none, because of {name}. {cause}")
        return ForvenAgentContext(
            regime=regime,
            proven_only=bool(proven_only),
            skills=tuple(Prior(each, None) for each in skills),
            diversity=known("Diversity guard", self._diversity.as_forven_sees_it),
            warnings=tuple(warnings),
        )


def _known(warnings: list[str], part: str, read: Callable[[], T]) -> T | None:
    return unless_unreadable(read, lambda cause: warnings.append(f"{part}: {cause}"))
