"""Consolidation: archive what has failed, prune what has stalled, and let old evidence fade."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from forven_tui.consolidation.rules import ConsolidationPlan, ConsolidationRecord, Remark, next_weekly
from forven_tui.consolidation.store import consolidations
from forven_tui.core import kv
from forven_tui.core.errors import ConflictError, StoreError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import percent_beside
from forven_tui.core.times import parse_time
from forven_tui.lab.opening import CREATED_AT

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Consolidation:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._not_due_before: datetime | None = None

    def preview(self) -> ConsolidationPlan:
        """What consolidating now would do: by our rules, or attached by Forven's."""
        from forven_tui.consolidation.planning import forven_plan, own_plan

        self._lab.skills.refresh()
        plan = forven_plan(self._lab) if self._lab.attached else own_plan(self._lab)
        try:
            self._lab.effectiveness.refresh()
            records = self._lab.effectiveness.underperformers()
        except StoreError as error:
            return replace(plan, warnings=(*plan.warnings, f"Underperformers are not shown: {error}"))
        remarks = []
        for each in records:
            if each.skill_type is not None:
                rate = percent_beside(each.rate, self._lab.effectiveness.rules.min_rate)
                won = f"won {each.successes:,} of {each.applied:,} trades in {each.domain} ({rate})"
                remarks.append(Remark(each.skill, won))
        return replace(plan, underperformers=tuple(remarks))

    def apply(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        """Carry out the preview that the operator saw, and return what was done."""
        self._lab.require_operator(actor, "consolidate", Action.CONSOLIDATE)
        return self._lab.actions.consolidate(seen, actor)

    def apply_here(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        from forven_tui.consolidation.applying import carry_out
        from forven_tui.consolidation.planning import own_plan

        self._lab.skills.refresh()
        with self._lab.store.write() as transaction:
            plan = own_plan(self._lab)
            if plan.removals != seen.removals:
                raise ConflictError(
                    "What would be archived or pruned is no longer what you saw, so nothing was changed. Preview again."
                )
            return replace(carry_out(self._lab, transaction, plan, actor), underperformers=seen.underperformers)

    def history(self, limit: int | None = None) -> list[ConsolidationRecord]:
        """Newest first. Forven keeps no such record."""
        return consolidations(self._lab.store.own, limit)

    def next_weekly(self) -> datetime | None:
        """When this lab next consolidates by itself, which may be overdue; None if it never does."""
        settings = self._lab.settings
        if self._lab.attached or not settings.consolidation.weekly or not settings.brain.is_automatic:
            return None
        created_at = parse_time(kv.read_value(self._lab.store.own, CREATED_AT))
        last = next((record.at for record in self.history(1)), None)
        start = created_at or last
        return start and next_weekly(start, last, settings.consolidation)

    def tick(self) -> None:
        if (self._not_due_before and self._lab.clock() < self._not_due_before) or not self._is_due():
            return
        from forven_tui.consolidation.applying import carry_out
        from forven_tui.consolidation.planning import own_plan

        self._lab.skills.refresh()
        with self._lab.store.write() as transaction:
            if self._is_due():  # Another process may have got the lock first.
                carry_out(self._lab, transaction, own_plan(self._lab), Actor.SYSTEM)

    def _is_due(self) -> bool:
        due = self._not_due_before = self.next_weekly()
        return due is not None and due <= self._lab.clock()
