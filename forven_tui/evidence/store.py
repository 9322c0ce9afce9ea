"""Reading all that is known about a family: its runs as trials, their days, and its strategies' trades."""

import json
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import cache, lru_cache

from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database
from forven_tui.core.periods import Period, period_between
from forven_tui.core.times import parse_time
from forven_tui.evidence import families
from forven_tui.evidence.forward import ForwardDay, Traded, Trading
from forven_tui.evidence.owners import registered_for, traders_of
from forven_tui.evidence.pooling import swings_of
from forven_tui.evidence.trials import Family, Swings, Trial
from forven_tui.runs.records import FREQTRADE, ParamValue, is_agents
from forven_tui.runs.store import daily_returns_of
from forven_tui.runs.wording import setting_text
from forven_tui.strategies.records import Role

#: Sums of ratios within this keep their precision.
_LARGEST_SHARPE = 1000
_SWINGS_KEPT = 256
_TRIALS = f"""
    SELECT runs.id, recorded_at, trades, max(-{_LARGEST_SHARPE}, min(effective_sharpe, {_LARGEST_SHARPE})),
        start_at, end_at, tool = '{FREQTRADE}', params, timeframe, regime, total_return, market_return,
        coalesce(net_exposure, exposure), max_drawdown, win_rate, smoothing, asset, excluded, tool,
        coalesce(strategy, name_hint), sorted.name, sorted.family
    FROM run_decisions AS sorted JOIN runs ON runs.id = sorted.run_id
"""
_STRAYS = f"""
    SELECT run_id FROM run_decisions WHERE (name IN {GIVEN} OR run_id IN (
        SELECT run_id FROM strategy_runs WHERE strategy_id = ?
        UNION SELECT run_id FROM detached_runs WHERE strategy_id = ?
    )) AND family NOT IN {GIVEN}
"""
_TRADED = """
    SELECT owners.value, count(*), total(pnl_usd) FROM json_each(?) AS owners JOIN trades ON strategy_id = owners.key
    WHERE trades.id NOT IN misdated_trades GROUP BY 1
"""
_BY_DAY = f"""
    SELECT substr(closed_at, 1, 10), count(*), total(pnl_usd), avg(gain), avg(pnl_pct)
    FROM trades WHERE strategy_id IN {GIVEN} AND id NOT IN misdated_trades GROUP BY 1 ORDER BY 1
"""
_DAYS_BY_SOURCE = f"""
    SELECT julianday(max(closed_at)) - julianday(min(closed_at))
    FROM trades WHERE strategy_id IN {GIVEN} AND id NOT IN misdated_trades GROUP BY imported_from
"""


def read_family(database: Database, family: str) -> Family:
    with database.snapshot():
        trials = _trials(database, "sorted.family = ?", family)
        names = {trial.name for trial in trials} - {""}
        given = json.dumps([*names])
        elsewhere = f"SELECT run_id FROM run_decisions WHERE name IN {GIVEN} AND family != ?"
        traded = database.rows(_TRADED, (json.dumps(traders_of(database, names)),))
        return Family(
            family,
            families.changes_of(database, family),
            trials,
            namesakes=_trials(database, f"sorted.run_id IN ({elsewhere})", given, family),
            declared=_declared(database, names),
            traded={name: Traded(count, round(pnl, 8)) for name, count, pnl in traded},
            swings=_swings(database),
        )


def read_search(database: Database, searched: Collection[str], run_ids: Collection[int]) -> Family:
    """Several families, and some more runs, as one."""
    given = json.dumps([*searched]), json.dumps([*run_ids])
    with database.snapshot():
        trials = _trials(database, f"sorted.family IN {GIVEN} OR sorted.run_id IN {GIVEN}", *given)
        return Family("", 0, trials, [], _declared(database, {each.name for each in trials}), {}, _swings(database))


def strays_of(
    database: Database, strategy_id: str, names: Collection[str], searched: Collection[str]
) -> frozenset[int]:
    """Its runs outside these families: those of its names, and any that it has ever had as evidence."""
    parameters = json.dumps([*names]), strategy_id, strategy_id, json.dumps([*searched])
    return frozenset(run_id for (run_id,) in database.rows(_STRAYS, parameters))


def agents_runs(database: Database, run_ids: Collection[int]) -> set[int]:
    rows = database.rows(f"SELECT id, source FROM runs WHERE id IN {GIVEN}", (json.dumps([*run_ids]),))
    return {run_id for run_id, source in rows if is_agents(source)}


def search_revision(database: Database) -> object:
    """Changes with any run, and with the trials declared."""
    return database.rows("SELECT (SELECT max(revision) FROM runs), group_concat(name || count) FROM declared_trials")


def attached_trials(database: Database, names: Collection[str]) -> dict[str, list[Trial]]:
    """For those that one registered strategy stands for. A neighbouring setting is not the strategy's own."""
    query = "SELECT run_id FROM strategy_runs WHERE strategy_id = ? AND role != ?"
    attached = f"sorted.run_id IN ({query})"
    return {
        name: _trials(database, attached, *ids, Role.PERTURBATION.value)
        for name, ids in registered_for(database, names).items()
        if len(ids) == 1
    }


def trading_of(database: Database, name: str) -> Trading:
    return trading_by(database, traders_of(database, [name]))


def trading_by(database: Database, strategy_ids: Collection[str]) -> Trading:
    traders = (json.dumps([*strategy_ids]),)
    days = [ForwardDay(date.fromisoformat(day).toordinal(), *rest) for day, *rest in database.rows(_BY_DAY, traders)]
    return Trading(days, sum(span for (span,) in database.rows(_DAYS_BY_SOURCE, traders)))


def declare_trials(database: Database, name: str, count: int) -> None:
    database.run("INSERT OR REPLACE INTO declared_trials VALUES (?, ?)", (name, count))
    families.mark_names(database, [name])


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
    query = f"SELECT name, count FROM declared_trials WHERE name IN {GIVEN}"
    return dict(database.rows(query, (json.dumps([*names]),)))


def _swings(database: Database) -> Swings:
    return lru_cache(_SWINGS_KEPT)(lambda run_id: array("d", swings_of(daily_returns_of(database, run_id))))


def _trials(database: Database, condition: str, *values: str) -> list[Trial]:
    # A sweep repeats a few dates and settings thousands of times.
    moment, period, setting = cache(datetime.fromisoformat), cache(_period), cache(_setting)
    return [
        Trial(run_id, moment(recorded), trades, sharpe, period(start, end, at_midnight), *setting(params), *rest)
        for rows in database.stream(f"{_TRIALS} WHERE {condition} ORDER BY sorted.run_id", values)
        for run_id, recorded, trades, sharpe, start, end, at_midnight, params, *rest in rows
    ]


def _period(start: str | None, end: str | None, at_midnight: bool) -> Period | None:
    return period_between(parse_time(start), parse_time(end), ends_at_midnight=at_midnight)


def _setting(stored: str) -> tuple[Mapping[str, ParamValue], str]:
    params = json.loads(stored)
    return params, setting_text(params)
