"""Lists, promotes and dismisses hypotheses. Lists come from the index, which `Skills.refresh` keeps up to date."""

from collections.abc import Callable, Sequence
from typing import Protocol

from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.hypotheses.rules import Hypothesis, SupportingBacktest, days_left
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.hypotheses.store import HypothesisFiles, hypothesis_listing, is_hypothesis_id

_MOST_BACKTESTS = 200


class HypothesisActions(Protocol):
    def promote(self, seen: Hypothesis, actor: Actor) -> str: ...

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None: ...


class Hypotheses:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        actions: HypothesisActions,
        rules: LearningSettings,
        prune_after_days: int,
        find_runs: Callable[[Sequence[str]], dict[str, SupportingBacktest]],
    ) -> None:
        self._store = store
        self._permissions = permissions
        self._actions = actions
        self._rules = rules
        self._prune_after_days = prune_after_days
        self._find_runs = find_runs
        self.listing: Listing[Hypothesis] = hypothesis_listing(store, self.promote_at, rules)

    @property
    def promote_at(self) -> int:
        """The count at which one becomes a skill."""
        return self._rules.promote_at

    def get(self, hypothesis_id: str) -> Hypothesis:
        """As its file is now."""
        files = HypothesisFiles(self._store)
        for key in (hypothesis_id, hypothesis_id.strip().lower()):
            if is_hypothesis_id(key) and (found := files.stat_file(key)):
                return files.read(key, found).hypothesis()
        raise NotFoundError(f"No hypothesis '{hypothesis_id}'. See: forven-tui hypotheses list")

    def all(self) -> list[Hypothesis]:
        """By id, with those that cannot be read."""
        return list(self.listing.rows(Query(sort="id")))

    def days_left(self, hypothesis: Hypothesis) -> int | None:
        """Until consolidation may prune it."""
        return days_left(hypothesis.last_seen, self._prune_after_days, self._store.clock())

    def backtests(self, hypothesis: Hypothesis) -> list[SupportingBacktest]:
        """The first 200 that it names."""
        ids = hypothesis.backtest_ids[:_MOST_BACKTESTS]
        known = self._supporting(ids)
        return [known.get(each) or SupportingBacktest(each) for each in ids]

    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        """Return the skill's name."""
        self._permissions.require_operator(actor, "promote a hypothesis", Action.PROMOTE)
        if seen.problem:
            raise InvalidInputError(f"{seen.id} cannot be read, so it cannot be promoted: {seen.problem}.")
        return self._actions.promote(seen, actor)

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None:
        self._permissions.require_operator(actor, "dismiss a hypothesis", Action.DISMISS)
        self._actions.dismiss(seen, actor)

    def _supporting(self, ids: Sequence[str]) -> dict[str, SupportingBacktest]:
        return self._find_runs(ids)
