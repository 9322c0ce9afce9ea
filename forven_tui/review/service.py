"""Verdicts on the lab's strategies, worked out a family at a time when its runs or trades change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from forven_tui.core.errors import InvalidInputError, NotFoundError, StoreError
from forven_tui.core.families import family_of, without_variant
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.core.text import name_key
from forven_tui.evidence import family_store
from forven_tui.evidence.family_store import name_in_runs
from forven_tui.evidence.store import (
    agents_runs,
    attached_trials,
    declare_trials,
    in_groups,
    read_family,
    read_search,
    search_revision,
    strays_of,
    trading_by,
    trading_of,
)
from forven_tui.evidence.trials import Family, Trading
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.review import store
from forven_tui.review.grounds import Grounds
from forven_tui.review.records import ExplainedReview, Forward, Headline, Review, Verdict
from forven_tui.review.rules import EdgeJudge, Reviewer
from forven_tui.review.wording import explanation, next_test, reasons
from forven_tui.runs.breakdown import Group, breakdown
from forven_tui.runs.store import is_partly_imported, series_of_run, trades_of
from forven_tui.strategies.records import AWAITING_IMPORT, Edge, EvidenceRun, Role, Strategy, StrategyDetail, in_role
from forven_tui.trades.rules import outside_id

_MOST_DECLARED = 10**9
_SEARCHES_KEPT = 128


class Reviews:
    """Reads give what `refresh` last stored."""

    def __init__(self, lab_store: Store, permissions: Permissions, rules: LearningSettings) -> None:
        self._store = lab_store
        self._db = lab_store.own
        self._permissions = permissions
        self._rules = rules
        self._queue = family_store.FamilyQueue(lab_store, rules, "reviewed")
        self.listing: Listing[ExplainedReview] = store.review_listing(self._db, lab_store.clock, self._explained)

    @property
    def is_out_of_date(self) -> bool:
        return self._queue.has_work()

    def refresh(self, progress: Callable[[Progress], None] | None = None) -> None:
        """It changes no file but the database."""
        if not self.is_out_of_date:
            return
        with self._store.write() as transaction:
            self._queue.fill(transaction)
        waiting, done = self._queue.waiting(), 0
        for group in in_groups(self._db, waiting):
            # The slow part needs no lock.
            reviewed = [(family, self._review(family)) for family in group]
            with self._store.write() as transaction:
                self._queue.claim(transaction)
                for family, reviews in reviewed:
                    is_current = family.changes == family_store.changes_of(self._db, family.name)
                    current = reviews if is_current else self._review(read_family(self._db, family.name))
                    store.replace_reviews(self._db, family.name, current)
                    family_store.mark_done(self._db, family.name, "reviewed")
            done += len(group)
            if progress:
                progress(Progress("Reviewing", done, len(waiting)))

    def headline(self) -> Headline:
        return store.read_headline(self._db)

    def get(self, strategy: str) -> Review:
        """By its name in the runs, or that of a registered strategy that stands for it, in any letter case."""
        if review := store.review_named(self._db, name_in_runs(self._db, strategy)):
            return review
        from difflib import get_close_matches

        names = store.all_names(self._db)
        nearest = [
            f"The nearest is {names[each]}. " for each in get_close_matches(name_key(strategy[:300]), names, n=1)
        ]
        raise NotFoundError(
            f"No run is of a strategy named {strategy[:80]!r}. {''.join(nearest)}See: forven-tui review"
        )

    def forward_of(self, strategy: Strategy) -> Forward | None:
        """None too if others stand for the same name in the runs, since the review pools their trades."""
        name = name_in_runs(self._db, strategy.name)
        review = store.review_named(self._db, name)
        return review.forward if review and self.registered([name]).get(name) == [strategy.id] else None

    def registered(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The ids of the strategies that stand for names in the runs, by `name_key`. Only in a standalone lab."""
        return family_store.registered_for(self._db, set(map(name_key, names)))

    def unregistered(self, query: Query, most: int, *, shared_too: bool = False) -> list[Review]:
        """Of the first `most`, those that no strategy stands for; with `shared_too`, also those that several do."""
        reviews = [each.review for each in self.listing.rows(query, most)]
        registered = self.registered(each.strategy for each in reviews) if reviews else {}
        taken = {name for name, ids in registered.items() if len(ids) == 1 or not shared_too}
        return [each for each in reviews if name_key(each.strategy) not in taken]

    def declare_trials(self, strategy: str, count: int, actor: Actor) -> None:
        """Say how many trials of a strategy were run and never imported, in place of any earlier number."""
        self._permissions.require_operator(actor, "declare trials", Action.ANNOTATE)
        if not 0 <= count <= _MOST_DECLARED:
            raise InvalidInputError(f"The number of trials must be from 0 to {_MOST_DECLARED:,}.")
        self.refresh()
        name = name_key(self.get(strategy).strategy)
        with self._store.write() as transaction:
            declare_trials(transaction.db, name, count)

    def with_reasons(self, review: Review) -> ExplainedReview:
        return self._explained(review)._replace(reasons=tuple(reasons(review, self.breakdown(review))))

    def grounds(self, review: Review) -> Grounds | None:
        """What the verdict rests on, worked out again. None if its runs have just been given another name."""
        name = name_key(review.strategy)
        reviewer = Reviewer(read_family(self._db, review.family), self._rules)
        trading, series = partial(trading_of, self._db), partial(series_of_run, self._db)
        attached = attached_trials(self._db, [name])
        return reviewer.grounds(name, attached, trading, series) if name in reviewer.named else None

    def grounds_of_edge(self, detail: StrategyDetail) -> Grounds | None:
        """The same for a strategy of the pipeline, as its gate into live sees it. None without a usable run."""
        return Edges(self._store, self._rules).grounds(detail.strategy, detail.runs)

    def breakdown(self, review: Review) -> dict[str, list[Group]]:
        """Of its leading run; empty unless that lists its trades."""
        trades = review.best and trades_of(self._db, review.best.run_id)
        return breakdown(trades) if trades else {}

    def _explained(self, review: Review) -> ExplainedReview:
        return ExplainedReview(review, explanation(review), next_test(review, self._store.clock().date()))

    def _review(self, family: Family) -> list[tuple[str, Review]]:
        attached = attached_trials(self._db, {trial.name for trial in family.trials})
        trading, series = partial(trading_of, self._db), partial(series_of_run, self._db)
        return [*Reviewer(family, self._rules).reviews(attached, trading, series)]


class Edges:
    """Reads what `EdgeJudge` needs, and shares one reading of a family among its strategies until a run changes."""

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
        judge, by_agents, evidence = self._case(strategy, runs)
        edge = judge.edge(*evidence, self._store.clock().date())
        if edge.verdict == Verdict.HOLDS and not edge.wanted and is_partly_imported(self._db):
            wanted = "the rest of an unfinished import, whose trials could show it to be luck."
            edge = replace(edge, verdict=AWAITING_IMPORT, explanation=f"It needs {wanted}", wanted=wanted)
        return replace(edge, agents_other_runs=len(by_agents.difference(run.run_id for run in runs)))

    def grounds(self, strategy: Strategy, runs: Sequence[EvidenceRun]) -> Grounds | None:
        """It only reads, so a run that is still being imported may be left out."""
        judge, _, evidence = self._case(strategy, runs)
        return judge.grounds(*evidence)

    def _case(
        self, strategy: Strategy, runs: Sequence[EvidenceRun]
    ) -> tuple[EdgeJudge, set[int], tuple[set[int], set[int], Trading]]:
        own = [run for run in runs if run.role is not Role.PERTURBATION and not run.is_stranger]
        names = {strategy.name, *(run.name for run in own if run.name)}
        # "ElliotV5_SMA" is of the family "sma", but came out of the search among the Elliots too.
        named = {family(name) for name in names for family in (family_of, without_variant)} - {""}
        searched = family_store.with_runs(self._db, {strategy.family, *named, *(run.family for run in own)})
        keys = set(map(name_key, names))
        judge, by_agents = self._judge(searched, strays_of(self._db, strategy.id, keys, searched))
        trading = trading_by(self._db, [strategy.id, *map(outside_id, keys)])
        holdouts = {run.run_id for run in in_role(own, Role.OUT_OF_SAMPLE)}
        return judge, by_agents, ({run.run_id for run in own}, holdouts, trading)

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
