"""Keeping the figures and the blocker that lists show in step with the evidence, between cycles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from forven_tui.core.errors import StoreError
from forven_tui.pipeline.revivals import take_back_deaths
from forven_tui.pipeline.waiting import Planned, plans_for
from forven_tui.strategies.store import StrategyStore

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_BATCH = 200


def reassess_when_free(lab: Lab, ids: Sequence[str]) -> None:
    """New evidence can be slow to judge, so inside a write this waits until that has committed."""

    def follow_up() -> None:
        # The change itself is stored, and must not look as if it failed. The next cycle catches up.
        with suppress(StoreError):
            reassess(lab, ids)

    if lab.store.writing:
        with lab.store.write() as tx:
            tx.after_commit(follow_up)
    else:
        follow_up()


def reassess(lab: Lab, ids: Sequence[str]) -> None:
    cases = lab.strategies.cases
    for start in range(0, len(ids), _BATCH):
        take_back_deaths(lab, ids[start : start + _BATCH])
        version = lab.store.own.data_version
        if (stale := _stale(lab, ids[start : start + _BATCH])) or cases.has_unsaved:
            with lab.store.write() as tx:
                if tx.db.data_version != version:
                    stale = _stale(lab, [each.case.strategy.id for each in stale])
                cases.save(tx)
                for each in stale:
                    each.save(tx)


def _stale(lab: Lab, ids: Iterable[str]) -> list[Planned]:
    active = [strategy for strategy in StrategyStore(lab.store).many(ids) if strategy.stage.is_active]
    cases = lab.strategies.cases.gather(active)
    plans = plans_for(lab, cases, patient=lab.settings.brain.is_automatic, acting=False)
    return [each for each in plans if each.is_news]
