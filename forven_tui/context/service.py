"""Builds the agents' context from the memory, the skills, the diversity guard and the lessons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from forven_tui.context.rules import AgentContext, Prior
from forven_tui.context.settings import ContextSettings
from forven_tui.core.errors import unless_unreadable
from forven_tui.diversity.service import Diversity
from forven_tui.effectiveness.service import Effectiveness
from forven_tui.lessons.service import Lessons
from forven_tui.memory.service import Memory
from forven_tui.risk.rules import parse_regime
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

        def known(part: str, read: Callable[[], T]) -> T | None:
            return unless_unreadable(read, lambda cause: warnings.append(f"{part}: {cause}"))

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
