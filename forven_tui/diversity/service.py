"""Reads the latest strategies and their paper results, and reports on their families."""

from datetime import timedelta

from forven_tui.core.store import Store
from forven_tui.diversity.forven_rules import FORVEN_RULES
from forven_tui.diversity.rules import DiversityReport, assess
from forven_tui.diversity.settings import DiversitySettings
from forven_tui.diversity.store import DiversityStore, ForvenGuardStore


class Diversity:
    def __init__(self, store: Store, rules: DiversitySettings) -> None:
        self._store = store
        self._rules = rules
        self._rows = DiversityStore(store)

    def report(self) -> DiversityReport:
        return self._assess(self._rows, self._rules)

    def as_forven_sees_it(self) -> DiversityReport:
        return self._assess(ForvenGuardStore(self._store), FORVEN_RULES)

    def _assess(self, rows: DiversityStore | ForvenGuardStore, rules: DiversitySettings) -> DiversityReport:
        with self._store.source.snapshot():
            latest = rows.latest_families(rules.recent_strategies)
            attempts = rows.attempts_since(self._store.clock() - timedelta(days=rules.window_days))
        return assess(latest, attempts, rules)
