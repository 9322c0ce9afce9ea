"""Reads the latest strategies and their paper results, and reports on their families."""

from datetime import timedelta

from forven_tui.core.store import Store
from forven_tui.diversity.rules import DiversityReport, assess
from forven_tui.diversity.settings import DiversitySettings
from forven_tui.diversity.store import DiversityStore


class Diversity:
    def __init__(self, store: Store, rules: DiversitySettings) -> None:
        self._store = store
        self._rules = rules
        self._rows = DiversityStore(store)

    def report(self) -> DiversityReport:
        rules = self._rules
        with self._store.source.snapshot():
            latest = self._rows.latest_families(rules.recent_strategies)
            attempts = self._rows.attempts_since(self._store.clock() - timedelta(days=rules.window_days))
        return assess(latest, attempts, rules)
