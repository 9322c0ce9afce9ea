"""Hypotheses in a Forven home, where Forven's rules count and our settings have no say."""

from collections.abc import Sequence
from contextlib import suppress

from forven_tui.consolidation.rules import FORVEN_RULES
from forven_tui.core.errors import StoreError
from forven_tui.hypotheses.rules import FORVEN_PROMOTES_AT, Hypothesis, SupportingBacktest, days_left, market_of
from forven_tui.hypotheses.service import Hypotheses


class ForvenHypotheses(Hypotheses):
    @property
    def promote_at(self) -> int:
        return FORVEN_PROMOTES_AT

    def days_left(self, hypothesis: Hypothesis) -> int | None:
        """Forven counts whole days from its creation, whatever support came since."""
        return days_left(hypothesis.created_at, FORVEN_RULES.prune_after_days + 1, self._store.clock())

    def _supporting(self, ids: Sequence[str]) -> dict[str, SupportingBacktest]:
        """Forven names strategies here, so these are each one's latest figures."""
        from forven_tui.strategies.store import StrategyStore

        with suppress(StoreError):
            return {
                each.id: SupportingBacktest(
                    each.id,
                    each.name,
                    market_of(each.symbol, each.timeframe),
                    each.sharpe,
                    each.trades,
                    each.max_drawdown,
                )
                for each in StrategyStore(self._store).many(ids)
            }
        return {}
