"""Verdicts on Forven's strategies: on the setting that each has now, against the trades in Forven's database."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby

from forven_tui.core.periods import Period
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.core.times import days_between
from forven_tui.evidence import family_store
from forven_tui.evidence.luck import Searches
from forven_tui.evidence.store import read_names
from forven_tui.evidence.trials import ForwardDay, Traded, Trading, Trial, by_name
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.mirror import store as rows
from forven_tui.mirror.rules import of_setting
from forven_tui.review.grounds import Grounds
from forven_tui.review.records import Review
from forven_tui.review.rules import Reviewer
from forven_tui.review.store import store_reviews
from forven_tui.runs.store import series_of_run
from forven_tui.trades.rules import Trade, TradeKind
from forven_tui.trades.store import TradeStore

#: As `luck.Searches` takes an optimiser to try for each parameter.
_VALUES_TRIED = 3
_MOST_PARAMETERS = 25
#: A family may have 50,000, so only about this many runs are held at once.
_BATCH = 1500


def review_all(store: Store, rules: LearningSettings, progress: Callable[[Progress], None]) -> None:
    queue = family_store.FamilyQueue(store, rules, "reviewed")
    if not queue.has_work():
        return
    with store.write() as transaction:
        queue.fill(transaction)
    for done, family in enumerate(waiting := queue.waiting()):
        progress(Progress("Reviewing", done, len(waiting)))
        changes = family_store.changes_of(store.own, family)
        for reviews in _reviews(store, rules, family):
            with store.write():
                store_reviews(store.own, reviews)
        with store.write() as transaction:
            queue.claim(transaction)
            family_store.mark_reviewed_up_to(store.own, family, changes)


def _reviews(store: Store, rules: LearningSettings, family: str) -> Iterator[list[tuple[str, Review]]]:
    """It reads the family twice: for the whole search, and then for each strategy's place in it."""
    own = store.own
    searches = searches_of(store, rules, family)
    began = (rows.first_day_of(own, family) or date.max).toordinal()
    for names in _batches(rows.strategies_in(own, family)):
        reviewer, present, trading = _prepared(store, rules, family, names, searches)
        # It has seen the in-sample parts too.
        yield [
            (name, replace(each, seen=each.seen and Period(min(each.seen.first, began), each.seen.stop)))
            for name, each in reviewer.reviews(present, trading.__getitem__, partial(series_of_run, own))
        ]


def searches_of(store: Store, rules: LearningSettings, family: str) -> Searches:
    own = store.own
    batches = _batches(rows.strategies_in(own, family))
    parts = (by_name(read_names(own, family, [*names.values()]).trials) for names in batches)
    optimised = (_VALUES_TRIED ** min(count, _MOST_PARAMETERS) for count in rows.optimised_in(own, family))
    return Searches(
        (each for part in parts for each in part.values()), rows.declared_in(own, family), rules, sum(optimised)
    )


def grounds_of(store: Store, rules: LearningSettings, family: str, name: str, searches: Searches) -> Grounds | None:
    names = {strategy_id: name for strategy_id, filed, _ in rows.strategies_in(store.own, family) if filed == name}
    reviewer, present, trading = _prepared(store, rules, family, names, searches)
    return reviewer.grounds(name, present, trading.__getitem__, partial(series_of_run, store.own)) if names else None


def _prepared(
    store: Store, rules: LearningSettings, family: str, names: dict[str, str], searches: Searches
) -> tuple[Reviewer, Mapping[str, Sequence[Trial]], dict[str, Trading]]:
    """A reviewer of these strategies, and by name their runs of the present setting and their trades."""
    part = read_names(store.own, family, [*names.values()])
    trading = {names[each]: _trading(TradeStore(store).closed(each)) for each in rows.traders(store, names)}
    traded = {
        name: Traded(sum(day.trades for day in days), round(sum(day.pnl for day in days), 8))
        for name, (days, _) in trading.items()
        if days
    }
    named, settings = by_name(part.trials), rows.settings_of(store.source, names)
    overlap = rules.same_period_overlap
    present = {names[each]: of_setting(named[names[each]], now, overlap) for each, now in settings.items()}
    return Reviewer(part._replace(traded=traded), rules, searches), present, trading


def _batches(strategies: Iterable[tuple[str, str, int]]) -> list[dict[str, str]]:
    """Each has some strategies' names, by id."""
    batches: list[dict[str, str]] = []
    room = 0
    for strategy_id, name, runs in strategies:
        if runs > room:
            batches.append({})
            room = _BATCH
        batches[-1][strategy_id] = name
        room -= runs
    return batches


def _trading(trades: Sequence[Trade]) -> Trading:
    """`trades` are in closing order. Only returns on equity can be set against a backtest's."""
    dated = [(each.closed_at, each) for each in trades if each.closed_at]
    days = []
    for day, group in groupby(dated, key=lambda pair: pair[0].toordinal()):
        closed = [each for _, each in group]
        returns = [each.equity_return for each in closed if each.equity_return is not None]
        pnl = sum(each.pnl or 0 for each in closed)
        days.append(ForwardDay(day, len(closed), pnl, None, sum(returns) / len(returns) if returns else None))
    by_kind = ([at for at, each in dated if each.kind is kind] for kind in TradeKind)
    return Trading(days, sum(days_between(times[0], times[-1]) for times in by_kind if times))
