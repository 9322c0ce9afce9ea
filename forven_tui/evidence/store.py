"""Reading all that is known about a family: its runs as trials, their days, and its strategies' trades."""

import json
import sys
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import cache, lru_cache

from peewee import SQL, fn

from forven_tui.core.database import Database
from forven_tui.core.periods import Period, period_between
from forven_tui.core.queries import Node, PreparedQuery, list_param, param
from forven_tui.core.times import parse_time
from forven_tui.evidence.family_store import changes_of, mark_names, registered_for, traders_of
from forven_tui.evidence.models import DeclaredTrials
from forven_tui.evidence.pooling import swings_of
from forven_tui.evidence.trials import Family, ForwardDay, Swings, Traded, Trading, Trial
from forven_tui.runs.models import RunDecisionRow, RunRow
from forven_tui.runs.records import FREQTRADE, ParamValue, is_agents
from forven_tui.runs.store import daily_returns_of
from forven_tui.runs.wording import setting_text
from forven_tui.strategies.models import DetachedRun, StrategyRun
from forven_tui.strategies.records import Role
from forven_tui.trades.models import TradeRow
from forven_tui.trades.store import WELL_DATED

#: Sums of ratios within this keep their precision.
_LARGEST_SHARPE = 1000
_SWINGS_KEPT = 256
#: The fields of a `Trial` from `timeframe` on, which need no converting.
_PLAIN_FIGURES = {
    "timeframe": RunRow.timeframe,
    "given_regime": RunRow.regime,
    "total_return": RunRow.total_return,
    "market_return": RunRow.market_return,
    "exposure": fn.coalesce(RunRow.net_exposure, RunRow.exposure),
    "max_drawdown": RunRow.max_drawdown,
    "win_rate": RunRow.win_rate,
    "smoothing": RunRow.smoothing,
    "asset": RunRow.asset,
    "excluded": RunRow.excluded,
    "tool": RunRow.tool,
    "strategy": fn.coalesce(RunRow.strategy, RunRow.name_hint),
    "name": RunDecisionRow.name,
    "family": RunDecisionRow.family,
}


def _trials_where(condition: Node) -> PreparedQuery:
    sharpe = fn.max(-_LARGEST_SHARPE, fn.min(RunRow.effective_sharpe, _LARGEST_SHARPE))
    query = RunDecisionRow.select(
        *(RunRow.id, RunRow.recorded_at, RunRow.trades, sharpe.alias("sharpe"), RunRow.start, RunRow.end),
        *((RunRow.tool == FREQTRADE).alias("ends_at_midnight"), RunRow.params),
        *(_PLAIN_FIGURES[name] for name in Trial._fields[-len(_PLAIN_FIGURES) :]),
    )
    joined = query.join(RunRow, on=RunRow.id == RunDecisionRow.run_id)
    return PreparedQuery(joined.where(condition).order_by(RunDecisionRow.run_id))


def _run_ids(model: Node, *conditions: Node) -> Node:
    return model.select(model.run_id).where(*conditions)


# Learning, review and the brain run these for each family or strategy.
_HAS_NAME = RunDecisionRow.name.in_(list_param("names"))
_IN_FAMILIES = RunDecisionRow.family.in_(list_param("families"))
_IS_ATTACHED = StrategyRun.strategy_id == param("strategy_id")
_OF_FAMILY = _trials_where(RunDecisionRow.family == param("family"))
_NAMESAKES = _trials_where(
    RunDecisionRow.run_id.in_(_run_ids(RunDecisionRow, _HAS_NAME, RunDecisionRow.family != param("family")))
)
_NAMED = _trials_where(_HAS_NAME)
_SEARCHED = _trials_where(_IN_FAMILIES | RunDecisionRow.run_id.in_(list_param("run_ids")))
_ATTACHED = _trials_where(
    RunDecisionRow.run_id.in_(_run_ids(StrategyRun, _IS_ATTACHED, StrategyRun.role != Role.PERTURBATION))
)
_EVER_ATTACHED = _run_ids(StrategyRun, _IS_ATTACHED) | _run_ids(
    DetachedRun, DetachedRun.strategy_id == param("strategy_id")
)
_STRAYS = PreparedQuery(_run_ids(RunDecisionRow, _HAS_NAME | RunDecisionRow.run_id.in_(_EVER_ATTACHED), ~_IN_FAMILIES))
_SOURCES = PreparedQuery(RunRow.select(RunRow.id, RunRow.source).where(RunRow.id.in_(list_param("run_ids"))))
_DECLARED = PreparedQuery(DeclaredTrials.select().where(DeclaredTrials.name.in_(list_param("names"))))
_REVISION = PreparedQuery(
    DeclaredTrials.select(
        RunRow.select(fn.max(RunRow.revision)), fn.group_concat(DeclaredTrials.name.concat(DeclaredTrials.count))
    )
)

_COUNT, _PNL = fn.count(SQL("*")).alias("trades"), fn.total(TradeRow.pnl_usd).alias("pnl")
_BY_TRADERS = TradeRow.strategy_id.in_(list_param("strategy_ids")) & WELL_DATED
_TRADED = PreparedQuery(
    TradeRow.select(SQL("traders.value").alias("name"), _COUNT, _PNL)
    .from_(fn.json_each(param("traders", json.dumps)).alias("traders"), TradeRow)
    .where(TradeRow.strategy_id == SQL("traders.key"), WELL_DATED)
    .group_by(SQL("1"))
)
_BY_DAY = PreparedQuery(
    TradeRow.select(
        fn.substr(TradeRow.closed_at, 1, 10).alias("day"),
        *(_COUNT, _PNL, fn.avg(TradeRow.gain).alias("gain"), fn.avg(TradeRow.pnl_pct).alias("equity_return")),
    )
    .where(_BY_TRADERS)
    .group_by(SQL("1"))
    .order_by(SQL("1"))
)
_DAYS_BY_SOURCE = PreparedQuery(
    TradeRow.select(fn.julianday(fn.max(TradeRow.closed_at)) - fn.julianday(fn.min(TradeRow.closed_at)))
    .where(_BY_TRADERS)
    .group_by(TradeRow.imported_from)
)


def read_family(database: Database, family: str) -> Family:
    with database.snapshot():
        trials = _trials(database, _OF_FAMILY, family=family)
        names = {trial.name for trial in trials} - {""}
        traded = _TRADED.execute(database, traders=traders_of(database, names)).fetchall()
        return Family(
            family,
            changes_of(database, family),
            trials,
            namesakes=_trials(database, _NAMESAKES, names=names, family=family),
            declared=_declared(database, names),
            traded={row["name"]: Traded(row["trades"], round(row["pnl"], 8)) for row in traded},
            swings=_swings(database),
        )


def read_search(database: Database, searched: Collection[str], run_ids: Collection[int]) -> Family:
    """Several families, and some more runs, as one."""
    with database.snapshot():
        trials = _trials(database, _SEARCHED, families=searched, run_ids=run_ids)
        return Family("", 0, trials, [], _declared(database, {each.name for each in trials}), {}, _swings(database))


def read_names(database: Database, family: str, names: Collection[str]) -> Family:
    """Part of a family, without its trades, in as little memory as may be."""
    found = _each_trial(database, _NAMED, names=names)
    trials = [Trial._make(sys.intern(value) if type(value) is str else value for value in each) for each in found]
    return Family(family, 0, trials, [], {}, {}, _swings(database))


def strays_of(
    database: Database, strategy_id: str, names: Collection[str], searched: Collection[str]
) -> frozenset[int]:
    """Its runs outside these families: those of its names, and any that it has ever had as evidence."""
    return frozenset(_STRAYS.scalars(database, names=names, strategy_id=strategy_id, families=searched))


def agents_runs(database: Database, run_ids: Collection[int]) -> set[int]:
    return {row["id"] for row in _SOURCES.iterator(database, run_ids=run_ids) if is_agents(row["source"])}


def search_revision(database: Database) -> object:
    """Changes with any run, and with the trials declared."""
    return tuple(_REVISION.execute(database).fetchone())


def attached_trials(database: Database, names: Collection[str]) -> dict[str, list[Trial]]:
    """For those that one registered strategy stands for. A neighbouring setting is not the strategy's own."""
    return {
        name: _trials(database, _ATTACHED, strategy_id=ids[0])
        for name, ids in registered_for(database, names).items()
        if len(ids) == 1
    }


def trading_of(database: Database, name: str) -> Trading:
    return trading_by(database, traders_of(database, [name]))


def trading_by(database: Database, strategy_ids: Collection[str]) -> Trading:
    days = [
        ForwardDay(
            date.fromisoformat(row["day"]).toordinal(), row["trades"], row["pnl"], row["gain"], row["equity_return"]
        )
        for row in _BY_DAY.iterator(database, strategy_ids=strategy_ids)
    ]
    return Trading(days, sum(_DAYS_BY_SOURCE.scalars(database, strategy_ids=strategy_ids)))


def declare_trials(database: Database, name: str, count: int) -> None:
    DeclaredTrials.insert(name=name, count=count).on_conflict_replace().execute(database)
    mark_names(database, [name])


def in_groups(database: Database, names: Sequence[str]) -> Iterator[list[Family]]:
    """Enough families to share the cost of a commit, and few enough that other writers hardly wait."""
    group: list[Family] = []
    for name in names:
        group.append(read_family(database, name))
        if len(group) == 25 or sum(len(each.trials) for each in group) >= 5000:
            yield group
            group = []
    if group:
        yield group


def _declared(database: Database, names: Collection[str]) -> dict[str, int]:
    return {row["name"]: row["count"] for row in _DECLARED.iterator(database, names=names)}


def _swings(database: Database) -> Swings:
    return lru_cache(_SWINGS_KEPT)(lambda run_id: array("d", swings_of(daily_returns_of(database, run_id))))


def _trials(database: Database, query: PreparedQuery, **values: object) -> list[Trial]:
    return [*_each_trial(database, query, **values)]


def _each_trial(database: Database, query: PreparedQuery, **values: object) -> Iterator[Trial]:
    # A sweep repeats a few dates and settings thousands of times.
    moment, period, setting = cache(datetime.fromisoformat), cache(_period), cache(_setting)
    return (
        Trial(
            row["id"],
            moment(row["recorded_at"]),
            row["trades"],
            row["sharpe"],
            period(row["start_at"], row["end_at"], row["ends_at_midnight"]),
            *setting(row["params"]),
            *row[-len(_PLAIN_FIGURES) :],
        )
        for row in query.iterator(database, **values)
    )


def _period(start: str | None, end: str | None, at_midnight: bool) -> Period | None:
    return period_between(parse_time(start), parse_time(end), ends_at_midnight=at_midnight)


def _setting(stored: str) -> tuple[Mapping[str, ParamValue], str]:
    params = json.loads(stored)
    return params, setting_text(params)
