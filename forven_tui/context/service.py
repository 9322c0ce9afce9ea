"""The agents' context, in both modes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from forven_tui.context.rules import AgentContext, Prior
from forven_tui.context.settings import ContextSettings
from forven_tui.core.partial_reads import unless_unreadable
from forven_tui.risk.rules import parse_regime

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

T = TypeVar("T")

#: What Forven's agents read is not ours to set.
_FORVEN_RULES = ContextSettings(skills=5, proven_only=False)


class Context:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def build(self, regime: str | None = None, *, proven_only: bool | None = None) -> AgentContext:
        """For a regime as typed ("none" for no regime), else the lab's current one.

        A process without `lab.live` calls `lab.skills.refresh` first.
        """
        lab = self._lab
        rules = _FORVEN_RULES if lab.attached else lab.settings.context
        proven_only = rules.proven_only if proven_only is None else proven_only
        warnings: list[str] = []

        def known(part: str, read: Callable[[], T]) -> T | None:
            return unless_unreadable(read, lambda cause: warnings.append(f"{part}: {cause}"))

        regime = parse_regime(regime) if regime else known("Regime", lab.status.regime)
        # Before the skills are chosen, since the records decide which are proven.
        records_known = known("Records", self._refresh_records)
        skills = lab.skills.top(regime, limit=rules.skills, proven_only=proven_only)
        records = lab.effectiveness.for_skills(skill.name for skill in skills)
        return AgentContext(
            memory=known("Memory", lambda: lab.memory.note().body),
            regime=regime,
            proven_only=proven_only,
            skills=tuple(Prior(each, tuple(records.get(each.name, ())) if records_known else None) for each in skills),
            diversity=known("Diversity guard", lab.diversity.report),
            lessons=tuple(lab.lessons.strongest(lab.settings.context.lessons)),
            warnings=tuple(warnings),
        )

    def _refresh_records(self) -> bool:
        self._lab.trades.require_readable()
        self._lab.effectiveness.refresh()
        return True
