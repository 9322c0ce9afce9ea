"""Forven's strategies, with its own verdicts in place of our gates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.core.permissions import Permissions
from forven_tui.core.store import Store
from forven_tui.pipeline.service import Strategies
from forven_tui.strategies.records import StrategyDetail
from forven_tui.strategies.store import forven_gates
from forven_tui.trades.rules import TradeKind

if TYPE_CHECKING:
    from forven_tui.forven.api import ForvenApi
    from forven_tui.pipeline.pipeline import Pipeline


class ForvenStrategies(Strategies):
    def __init__(
        self, store: Store, permissions: Permissions, pipeline: Callable[[], Pipeline], api: Callable[[], ForvenApi]
    ) -> None:
        super().__init__(store, permissions, pipeline)
        self._api = api

    def _with_gates(self, detail: StrategyDetail) -> StrategyDetail:
        strategy_id = detail.strategy.id
        records = self._pipeline().trades.records([strategy_id])
        return replace(
            detail,
            gates=tuple(forven_gates(self._store.source, strategy_id)),
            gates_title="Forven's figures and recorded verdicts",
            paper=records.get((strategy_id, TradeKind.PAPER)),
            live=records.get((strategy_id, TradeKind.LIVE)),
        )
