"""The diversity guard. One rule serves both modes."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from forven_tui.diversity.rules import DiversityReport, assess
from forven_tui.diversity.store import DiversityStore

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Diversity:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._store = DiversityStore(lab.store)

    def report(self) -> DiversityReport:
        rules = self._lab.settings.diversity
        with self._lab.store.source.snapshot():
            latest = self._store.latest_families(rules.recent_strategies)
            attempts = self._store.attempts_since(self._lab.clock() - timedelta(days=rules.window_days))
        return assess(latest, attempts, rules)
