"""Reads what `EdgeJudge` needs, and shares one reading of a family among its strategies until a run changes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from forven_tui.core.errors import StoreError
from forven_tui.core.families import family_of, without_variant
from forven_tui.core.store import Store
from forven_tui.core.text import name_key
from forven_tui.evidence import family_store
from forven_tui.evidence.store import agents_runs, read_search, search_revision, strays_of, trading_by
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.review.edge import EdgeJudge
from forven_tui.review.records import Verdict
from forven_tui.runs.store import series_of_run
from forven_tui.strategies.edge import Edge
from forven_tui.strategies.records import EvidenceRun, Role, Strategy, in_role
from forven_tui.trades.rules import outside_id

_SEARCHES_KEPT = 128


class Edges:
    def __init__(self, store: Store, rules: LearningSettings) -> None:
        self._store, self._db, self._rules = store, store.own, rules
        self._revision: object = None
        self._judge = lru_cache(_SEARCHES_KEPT)(self._new_judge)

    def of(self, strategy: Strategy, runs: Sequence[EvidenceRun]) -> Edge:
        try:
            self._keep_current()
        except StoreError as error:
            wanted = f"its trials counted, which takes a write: {error}"
            return Edge(verdict=Verdict.TOO_LITTLE, explanation=f"It needs {wanted}", wanted=wanted)
        own = [run for run in runs if run.role is not Role.PERTURBATION and not run.is_stranger]
        names = {strategy.name, *(run.name for run in own if run.name)}
        # "ElliotV5_SMA" is of the family "sma", but came out of the search among the Elliots too.
        named = {family(name) for name in names for family in (family_of, without_variant)} - {""}
        searched = family_store.with_runs(self._db, {strategy.family, *named, *(run.family for run in own)})
        keys = set(map(name_key, names))
        judge, by_agents = self._judge(searched, strays_of(self._db, strategy.id, keys, searched))
        trading = trading_by(self._db, [strategy.id, *map(outside_id, keys)])
        holdouts = {run.run_id for run in in_role(own, Role.OUT_OF_SAMPLE)}
        edge = judge.edge({run.run_id for run in own}, holdouts, trading, self._store.clock().date())
        return replace(edge, agents_other_runs=len(by_agents.difference(run.run_id for run in runs)))

    def _keep_current(self) -> None:
        if family_store.has_unsorted(self._db):
            with self._store.write() as transaction:
                family_store.sort_runs(transaction)
        if (revision := search_revision(self._db)) != self._revision:
            self._judge.cache_clear()
            self._revision = revision

    def _new_judge(self, searched: frozenset[str], strays: frozenset[int]) -> tuple[EdgeJudge, set[int]]:
        search = read_search(self._db, searched, strays)
        by_agents = agents_runs(self._db, [trial.run_id for trial in search.trials])
        return EdgeJudge(search, self._rules, partial(series_of_run, self._db)), by_agents
