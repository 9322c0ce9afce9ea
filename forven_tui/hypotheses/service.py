"""Patterns that are gathering support. Reads come from the index, which `lab.skills.refresh` keeps up to date."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from forven_tui.consolidation.rules import FORVEN_RULES
from forven_tui.core.errors import InvalidInputError, NotFoundError, StoreError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Action, Actor
from forven_tui.hypotheses.files import HypothesisFiles, is_hypothesis_id
from forven_tui.hypotheses.rules import FORVEN_PROMOTES_AT, Hypothesis, SupportingBacktest, days_left
from forven_tui.hypotheses.store import hypothesis_listing

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_MOST_BACKTESTS = 200


class Hypotheses:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        #: The count at which one becomes a skill.
        self.promote_at = FORVEN_PROMOTES_AT if lab.attached else lab.settings.learning.promote_at
        self.listing: Listing[Hypothesis] = hypothesis_listing(lab.store, self.promote_at, lab.settings.learning)

    def get(self, hypothesis_id: str) -> Hypothesis:
        """As its file is now."""
        files = HypothesisFiles(self._lab.store)
        for key in (hypothesis_id, hypothesis_id.strip().lower()):
            if is_hypothesis_id(key) and (sighting := files.sight(key)):
                return files.read(key, sighting).hypothesis()
        raise NotFoundError(f"No hypothesis '{hypothesis_id}'. See: forven-tui hypotheses list")

    def all(self) -> list[Hypothesis]:
        """By id, with those that cannot be read."""
        return list(self.listing.rows(Query(sort="id")))

    def days_left(self, hypothesis: Hypothesis) -> int | None:
        """Until consolidation may prune it. Forven counts whole days from its creation, whatever support came since."""
        if self._lab.attached:
            return days_left(hypothesis.created_at, FORVEN_RULES.prune_after_days + 1, self._lab.clock())
        return days_left(hypothesis.last_seen, self._lab.settings.consolidation.prune_after_days, self._lab.clock())

    def backtests(self, hypothesis: Hypothesis) -> list[SupportingBacktest]:
        """The first 200 that it names."""
        ids = hypothesis.backtest_ids[:_MOST_BACKTESTS]
        known = self._strategies(ids) if self._lab.attached else self._runs(ids)
        return [known.get(each) or SupportingBacktest(each) for each in ids]

    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        """Return the skill's name."""
        self._lab.require_operator(actor, "promote a hypothesis", Action.PROMOTE)
        if seen.problem:
            raise InvalidInputError(f"{seen.id} cannot be read, so it cannot be promoted: {seen.problem}.")
        return self._lab.actions.promote(seen, actor)

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None:
        self._lab.require_operator(actor, "dismiss a hypothesis", Action.DISMISS)
        self._lab.actions.dismiss(seen, actor)

    def _runs(self, ids: Sequence[str]) -> dict[str, SupportingBacktest]:
        runs = self._lab.runs.by_id(int(each) for each in ids if each.isascii() and each.isdigit() and len(each) < 19)
        return {
            str(run.id): SupportingBacktest(
                str(run.id),
                run.name,
                _market(run.asset, run.timeframe),
                run.effective_sharpe,
                run.trades,
                run.max_drawdown,
                run.recorded_at,
            )
            for run in runs.values()
        }

    def _strategies(self, ids: Sequence[str]) -> dict[str, SupportingBacktest]:
        """Forven names strategies here, so these are each one's latest figures."""
        from forven_tui.strategies.store import StrategyStore

        with suppress(StoreError):
            return {
                each.id: SupportingBacktest(
                    each.id,
                    each.name,
                    _market(each.symbol, each.timeframe),
                    each.sharpe,
                    each.trades,
                    each.max_drawdown,
                )
                for each in StrategyStore(self._lab.store).many(ids)
            }
        return {}


def _market(asset: str | None, timeframe: str | None) -> str | None:
    return " ".join(filter(None, (asset, timeframe))) or None
