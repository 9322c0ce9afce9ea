"""Verdicts on Forven's strategies: on the setting that each has now, against the trades in Forven's database."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby
from statistics import fmean

from forven_tui.core.periods import Period
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.core.text import name_key
from forven_tui.core.times import days_between
from forven_tui.evidence.family_store import FamilyQueue
from forven_tui.evidence.trials import Family, ForwardDay, Traded, Trading, Trial
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.mirror import store as rows
from forven_tui.mirror.rules import of_setting
from forven_tui.review.records import Review
from forven_tui.review.rules import Reviewer
from forven_tui.review.service import review_waiting
from forven_tui.runs.store import series_of_run
from forven_tui.trades.rules import Trade, TradeKind
from forven_tui.trades.store import TradeStore

#: As `luck.Searches` takes an optimiser to try for each parameter.
_VALUES_TRIED = 3
_MOST_PARAMETERS = 25
_BATCH = 1000


def review_all(store: Store, rules: LearningSettings, progress: Callable[[Progress], None]) -> None:
    review_waiting(store, FamilyQueue(store, rules, "reviewed"), partial(_reviews, store, rules), progress)


def _reviews(store: Store, rules: LearningSettings, family: Family) -> Iterator[tuple[str, Review]]:
    names, unrecorded = {}, 0
    for strategy_id, name, optimised in rows.strategies_in(store.own, family.name):
        names[strategy_id] = name_key(name)
        unrecorded += optimised and _VALUES_TRIED ** min(optimised, _MOST_PARAMETERS)
    trading = {names[each]: _trading(TradeStore(store).closed(each)) for each in rows.traders(store, names)}
    traded = {
        name: Traded(sum(day.trades for day in days), round(sum(day.pnl for day in days), 8))
        for name, (days, _) in trading.items()
        if days
    }
    present = _of_present_settings(store, family.trials, names)
    began = rows.first_day_of(store.own, family.name)
    reviewer = Reviewer(family._replace(traded=traded), rules, unrecorded)
    for name, review in reviewer.reviews(present, trading.__getitem__, partial(series_of_run, store.own)):
        # It has seen the in-sample parts too.
        seen = review.seen and Period(min(review.seen.first, (began or date.max).toordinal()), review.seen.stop)
        yield name, replace(review, seen=seen)


def _of_present_settings(store: Store, trials: Sequence[Trial], names: dict[str, str]) -> dict[str, list[Trial]]:
    by_name = defaultdict(list)
    for trial in trials:
        by_name[trial.name].append(trial)
    ids = [*names]
    return {
        names[each]: of_setting(by_name[names[each]], setting)
        for at in range(0, len(ids), _BATCH)
        for each, setting in rows.settings_of(store.source, ids[at : at + _BATCH]).items()
    }


def _trading(trades: Sequence[Trade]) -> Trading:
    """`trades` are in closing order. Only returns on equity can be set against a backtest's."""
    dated = [(each.closed_at, each) for each in trades if each.closed_at]
    days = []
    for day, group in groupby(dated, key=lambda pair: pair[0].toordinal()):
        closed = [each for _, each in group]
        returns = [each.equity_return for each in closed if each.equity_return is not None]
        pnl = sum(each.pnl or 0 for each in closed)
        days.append(ForwardDay(day, len(closed), pnl, None, fmean(returns) if returns else None))
    by_kind = ([at for at, each in dated if each.kind is kind] for kind in TradeKind)
    return Trading(days, sum(days_between(times[0], times[-1]) for times in by_kind if times))
