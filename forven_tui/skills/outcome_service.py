"""What became of strategies, as changes to the skills they cited."""

from datetime import timedelta

from forven_tui.core.listing import Listing
from forven_tui.core.store import Store
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills.outcomes import Decline, Outcome
from forven_tui.skills.store import figures_of


class Outcomes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.listing: Listing[Outcome] = outcomes.outcome_listing(store)

    def listing_of(self, skill: str) -> Listing[Outcome]:
        return outcomes.outcome_listing(self._store, skill)

    def for_skill(self, name: str, limit: int | None = None, offset: int = 0) -> list[Outcome]:
        """Newest first."""
        return outcomes.of_skill(self._store.source, name, limit, offset)

    def declining(self, days: float = 7, limit: int = 10) -> list[Decline]:
        """Skills that outcomes have lowered in the last days, worst first."""
        losses = outcomes.net_losses(self._store.source, self._store.clock() - timedelta(days=days), limit)
        figures = figures_of(self._store.own, [name for name, *_ in losses])
        return [Decline(*loss, *figures.get(loss[0], (None, None))) for loss in losses]

    def declining_count(self, days: float) -> int:
        return outcomes.count_net_losses(self._store.source, self._store.clock() - timedelta(days=days))

    def close(
        self, skill: str, strategy_id: str, outcome: str, delta: float, triggered_by: str, notes: str = ""
    ) -> Outcome | None:
        """Move a skill's confidence, once. None if that was done before or the skill is not in use.

        Raises `InvalidInputError` while the skill's file cannot be read.
        """
        from forven_tui.skills.writer import SkillWriter

        with self._store.write() as tx:
            return SkillWriter(tx).record_outcome(skill, strategy_id, outcome, delta, triggered_by, notes)
