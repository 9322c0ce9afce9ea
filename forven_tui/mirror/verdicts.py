"""Reads the stored verdicts on Forven's strategies, for Review and for an approval."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.core.text import name_key
from forven_tui.evidence.family_store import changes_of
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.mirror import store as rows
from forven_tui.mirror.reviews import grounds_of, searches_of
from forven_tui.mirror.service import Mirror
from forven_tui.review.grounds import Grounds
from forven_tui.review.records import Forward, Review, Verdict
from forven_tui.review.rules import edge_of
from forven_tui.review.service import Reviews
from forven_tui.review.store import review_named
from forven_tui.review.wording import borne_out
from forven_tui.runs.store import trades_of
from forven_tui.strategies.records import Edge, Strategy, StrategyDetail
from forven_tui.strategies.store import StrategyStore

_NO_BACKTEST = "Too little to judge: Forven holds no backtest of it."
_OTHER_SETTING = "Too little to judge: no usable backtest has its present market and parameters, at full costs."
_NO_MARKET = "It may only have ridden its market: Forven's benchmark for its backtest was not found."
_BEHIND = "Forven's newest backtests are still being read, and may show this to be luck."


class ForvenReviews(Reviews):
    def __init__(self, store: Store, permissions: Permissions, rules: LearningSettings, mirror: Mirror) -> None:
        super().__init__(store, permissions, rules)
        self._mirror = mirror
        self._searches = lru_cache(1)(lambda family, _changes: searches_of(store, rules, family))

    @property
    def is_out_of_date(self) -> bool:
        return self._mirror.is_behind

    def refresh(self, progress: Callable[[Progress], None] | None = None) -> None:
        self._mirror.refresh(progress)

    def get(self, strategy: str) -> Review:
        """Also by its id, or the name that Forven has for it now."""
        found = review_named(self._db, name_key(strategy)) or self._of(strategy.strip().upper())
        if found is None and (named := StrategyStore(self._store).find(strategy)):
            found = self._of(named.id)
        return found or super().get(strategy)

    def forward_of(self, strategy: Strategy) -> Forward | None:
        return review.forward if (review := self._of(strategy.id)) else None

    def edge(self, strategy_id: str) -> Edge:
        """For a strategy that awaits approval. It never gives a verdict that its own latest results might change."""
        if not self._mirror.has_reviewed(strategy_id):
            raise UnavailableError("Its latest backtests and trades are still being read.")
        if (review := self._of(strategy_id)) is None:
            return Edge(verdict=Verdict.TOO_LITTLE, explanation=_NO_BACKTEST)
        if review.is_of_other_setting and review.verdict is not Verdict.TOO_GOOD:
            return Edge(verdict=Verdict.TOO_LITTLE, trials=review.trials, explanation=_OTHER_SETTING)
        edge = edge_of(review)
        if review.verdict is Verdict.HOLDS:
            applies = {_NO_MARKET: review.lacks_market, _BEHIND: self._mirror.is_behind}
            edge = replace(edge, caveats=tuple(filter(applies.get, applies)))
        if review.forward is None:
            return edge
        has_trades = bool(review.best and trades_of(self._db, review.best.run_id))
        return replace(edge, forward_text=borne_out(review.forward, backtest_lists_trades=has_trades))

    def grounds(self, review: Review) -> Grounds | None:
        searches = self._searches(review.family, changes_of(self._db, review.family))
        return grounds_of(self._store, self._rules, review.family, name_key(review.strategy), searches)

    def grounds_of_edge(self, detail: StrategyDetail) -> Grounds | None:
        review = self._of(detail.strategy.id)
        return self.grounds(review) if review and review.best and not review.is_of_other_setting else None

    def _of(self, strategy_id: str) -> Review | None:
        filed = rows.filed(self._db, [strategy_id]).get(strategy_id)
        return review_named(self._db, name_key(filed[0])) if filed else None
