"""Verdicts on the lab's strategies, worked out a family at a time when its runs or trades change."""

from collections.abc import Callable
from functools import partial

from forven_tui.core.errors import NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.core.text import name_key
from forven_tui.evidence import family_store
from forven_tui.evidence.family_store import name_in_runs
from forven_tui.evidence.store import attached_trials, declare_trials, in_groups, read_family, trading_of
from forven_tui.evidence.trials import Family
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.review import store
from forven_tui.review.next_test import next_test
from forven_tui.review.records import Headline, Review, Told
from forven_tui.review.rules import Reviewer
from forven_tui.review.wording import explanation, reasons
from forven_tui.runs.breakdown import Group, breakdown
from forven_tui.runs.store import series_of_run, trades_of


class Reviews:
    """Reads give what `refresh` last stored."""

    def __init__(self, lab_store: Store, permissions: Permissions, rules: LearningSettings) -> None:
        self._store = lab_store
        self._db = lab_store.own
        self._permissions = permissions
        self._rules = rules
        self._queue = family_store.Queue(lab_store, rules, "reviewed")
        self.listing: Listing[Told] = store.review_listing(self._db, lab_store.clock, self._tell)

    @property
    def is_out_of_date(self) -> bool:
        return self._permissions.allows(Action.CHANGE) and self._queue.has_work()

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
            with self._store.write():
                for family, reviews in reviewed:
                    is_current = family.changes == family_store.changes_of(self._db, family.name)
                    current = reviews if is_current else self._review(read_family(self._db, family.name))
                    store.replace_reviews(self._db, family.name, current)
                    family_store.mark_done(self._db, family.name, "reviewed")
            done += len(group)
            if progress:
                progress(Progress("Reviewing", done, len(waiting)))

    def tick(self) -> None:
        self.refresh()

    def headline(self) -> Headline:
        return store.read_headline(self._db)

    def get(self, strategy: str) -> Review:
        """By its name in the runs, or that of a registered strategy that stands for it, in any letter case."""
        if review := store.review_named(self._db, name_in_runs(self._db, strategy) or name_key(strategy)):
            return review
        from difflib import get_close_matches

        names = store.all_names(self._db)
        nearest = [
            f"The nearest is {names[each]}. " for each in get_close_matches(name_key(strategy[:300]), names, n=1)
        ]
        raise NotFoundError(
            f"No run is of a strategy named {strategy[:80]!r}. {''.join(nearest)}See: forven-tui review"
        )

    def record_trials(self, strategy: str, count: int) -> None:
        """For `Runs.declare_trials`, which checks the actor and the count."""
        self.refresh()
        name = name_key(self.get(strategy).strategy)
        with self._store.write() as transaction:
            declare_trials(transaction.db, name, count)

    def with_reasons(self, review: Review) -> Told:
        return self._tell(review)._replace(reasons=tuple(reasons(review, self.breakdown(review))))

    def breakdown(self, review: Review) -> dict[str, list[Group]]:
        """Of its leading run; empty unless that lists its trades."""
        trades = review.best and trades_of(self._db, review.best.run_id)
        return breakdown(trades) if trades else {}

    def _tell(self, review: Review) -> Told:
        return Told(review, explanation(review), next_test(review, self._store.clock().date()))

    def _review(self, family: Family) -> list[tuple[str, Review]]:
        attached = attached_trials(self._db, {trial.name for trial in family.trials})
        trading, series = partial(trading_of, self._db), partial(series_of_run, self._db)
        return [*Reviewer(family, self._rules).reviews(attached, trading, series)]
