"""Reads what the gates need for many strategies at once, and caches their Monte Carlo results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from forven_tui.core.store import Store, Transaction
from forven_tui.gates.backtest import resampled_drawdown, runs_to_resample
from forven_tui.gates.counted_runs import own_families, with_strangers_marked
from forven_tui.gates.rules import Evidence
from forven_tui.gates.settings import GatesSettings
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.pipeline.module_checks import ModuleChecks
from forven_tui.pipeline.rules import StrategyFacts
from forven_tui.pipeline.store import attached_runs, latest_requests, store_resamplings, stored_resamplings
from forven_tui.risk.store import kill_switch_active
from forven_tui.runs.store import series_of_run
from forven_tui.strategies.records import Edge, EvidenceRun, Strategy
from forven_tui.tasks.store import TaskStore
from forven_tui.trades.rules import TradeKind
from forven_tui.trades.service import Trades

if TYPE_CHECKING:
    from forven_tui.review.service import Edges


class GateInputs:
    def __init__(self, store: Store, rules: GatesSettings, learning: LearningSettings, trades: Trades) -> None:
        self._store = store
        self._db = store.own
        self._rules = rules
        self._learning = learning
        self._trades = trades
        self.modules = ModuleChecks(store.home, rules)
        #: Monte Carlo results that no write has stored yet. Reading never writes.
        self._unsaved: dict[str, float | None] = {}

    def one(self, strategy: Strategy) -> StrategyFacts:
        return self.gather([strategy])[0]

    def gather(self, strategies: Sequence[Strategy]) -> list[StrategyFacts]:
        """Slow the first time that it meets a trade list or a module, so call it once before a write."""
        ids = [strategy.id for strategy in strategies]
        attached = attached_runs(self._db, ids)
        runs = {each.id: with_strangers_marked(each, attached.get(each.id, ())) for each in strategies}
        drawdowns = self.resampled(runs)
        records = self._trades.records(ids)
        tasks = TaskStore(self._store).for_evidence(ids)
        standing = latest_requests(self._db, ids)
        halted = kill_switch_active(self._db)
        modules = {module: self.modules.check(module) for module in {each.module for each in strategies}}
        return [
            StrategyFacts(
                strategy=strategy,
                evidence=Evidence(
                    runs=runs[strategy.id],
                    families=own_families(strategy, runs[strategy.id]),
                    resampled_drawdown=drawdowns.get(strategy.id),
                    module=modules[strategy.module],
                    paper=records.get((strategy.id, TradeKind.PAPER)),
                    live=records.get((strategy.id, TradeKind.LIVE)),
                    edge=cache(partial(self.edge, strategy, runs[strategy.id])),
                ),
                tasks=tasks.get(strategy.id, ()),
                standing=standing.get(strategy.id, {}),
                halted=halted,
            )
            for strategy in strategies
        ]

    def edge(self, strategy: Strategy, runs: Sequence[EvidenceRun]) -> Edge:
        return self._edges.of(strategy, runs)

    @cached_property
    def _edges(self) -> Edges:
        from forven_tui.review.service import Edges

        return Edges(self._store, self._learning)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def save(self, tx: Transaction) -> None:
        """Keep the Monte Carlo results computed so far, so that no process computes them again."""
        results, self._unsaved = self._unsaved, {}
        store_resamplings(tx, results.copy())

    def resampled(self, runs: Mapping[str, Sequence[EvidenceRun]]) -> dict[str, float | None]:
        """Each strategy's worst Monte Carlo drawdown."""
        lists = {
            owner: {self._key(each): each for each in runs_to_resample(its, self._rules)} for owner, its in runs.items()
        }
        known = stored_resamplings(self._db, (key for keyed in lists.values() for key in keyed))
        worst = {}
        for owner, keyed in lists.items():
            results = (known[key] if key in known else self._resample(key, each) for key, each in keyed.items())
            worst[owner] = max((each for each in results if each is not None), default=None)
        return worst

    def _key(self, runs: Sequence[EvidenceRun]) -> str:
        rules = self._rules
        named = ",".join(f"{run.run_id}.{run.revision}" for run in runs)
        return f"{named}/{rules.monte_carlo_samples}/{rules.monte_carlo_seed}/{rules.min_trades}"

    def _resample(self, key: str, runs: Sequence[EvidenceRun]) -> float | None:
        unsaved, rules = self._unsaved, self._rules
        if key not in unsaved:
            returns = [each for run in runs for each in series_of_run(self._db, run.run_id).trade_returns]
            enough = len(returns) >= rules.min_trades
            unsaved[key] = (
                resampled_drawdown(returns, rules.monte_carlo_samples, rules.monte_carlo_seed) if enough else None
            )
        return unsaved[key]
