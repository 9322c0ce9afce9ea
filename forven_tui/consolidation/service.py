"""Consolidation: archive what has failed, prune what has stalled, and let old evidence fade."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from forven_tui.consolidation.rules import ConsolidationPlan, ConsolidationRecord, Remark, next_weekly
from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.consolidation.store import consolidations
from forven_tui.core import kv
from forven_tui.core.errors import StoreError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import percent_beside
from forven_tui.core.times import parse_time
from forven_tui.effectiveness.service import Effectiveness
from forven_tui.skills.service import Skills


class Consolidation:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        rules: ConsolidationSettings,
        skills: Skills,
        effectiveness: Effectiveness,
        *,
        automatic: bool,
        plan: Callable[[], ConsolidationPlan],
        apply: Callable[[ConsolidationPlan, Actor], ConsolidationPlan],
        apply_unasked: Callable[[Transaction], None],
    ) -> None:
        """Only an `automatic` lab consolidates by itself, weekly."""
        self._store = store
        self._permissions = permissions
        self._rules = rules
        self._skills = skills
        self._effectiveness = effectiveness
        self._automatic = automatic
        self._plan = plan
        self._apply = apply
        self._apply_unasked = apply_unasked
        self._not_due_before: datetime | None = None

    def preview(self) -> ConsolidationPlan:
        """What consolidating now would do: by our rules, or attached by Forven's."""

        self._skills.refresh()
        plan = self._plan()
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

    def history(self, limit: int | None = None) -> list[ConsolidationRecord]:
        """Newest first. Forven keeps no such record."""
        return consolidations(self._store.own, limit)

    def next_weekly(self) -> datetime | None:
        """When this lab next consolidates by itself, which may be overdue; None if it never does."""
        if not (self._rules.weekly and self._automatic):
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
                self._apply_unasked(transaction)

    def _is_due(self) -> bool:
        due = self._not_due_before = self.next_weekly()
        return due is not None and due <= self._store.clock()
