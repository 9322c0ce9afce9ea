"""The runs attached to strategies, and the Monte Carlo results computed from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from peewee import JOIN, fn

from forven_tui.domain.pipeline.strategies import EvidenceRun, Role
from forven_tui.runs.models import RunRow, SeriesRow
from forven_tui.runs.records import TOOLS_THAT_OMIT_SETTINGS
from forven_tui.runs.rows import BYTES_A_VALUE
from forven_tui.store.conditions import among
from forven_tui.store.database import Database
from forven_tui.store.models.pipeline import MonteCarloResult, StrategyRun
from forven_tui.store.store import Transaction


def attached_runs(database: Database, ids: Iterable[str]) -> dict[str, list[EvidenceRun]]:
    """By strategy. A run that the operator excluded is no evidence."""
    query = (
        StrategyRun.select(
            StrategyRun.strategy_id,
            StrategyRun.run_id,
            StrategyRun.role,
            RunRow.trades,
            RunRow.effective_sharpe,
            RunRow.max_drawdown,
            RunRow.total_return,
            RunRow.params,
            RunRow.revision,
            RunRow.tool,
            fn.length(SeriesRow.trade_returns),
            *(RunRow.strategy, RunRow.start, RunRow.end, RunRow.asset, RunRow.timeframe),
        )
        .join(RunRow, on=RunRow.id == StrategyRun.run_id)
        .join(SeriesRow, JOIN.LEFT_OUTER, on=SeriesRow.run_id == RunRow.id)
        .where(among(StrategyRun.strategy_id, ids), RunRow.excluded == 0)
        .order_by(StrategyRun.strategy_id, StrategyRun.run_id)
    )
    runs = defaultdict(list)
    for row in database.rows(query):
        strategy_id, run_id, role, trades, sharpe, drawdown, gain, params, revision, tool, size = row[:11]
        name, start, end = row[11:14]
        runs[strategy_id].append(
            EvidenceRun(
                run_id=run_id,
                role=Role(role),
                trades=trades,
                sharpe=sharpe,
                max_drawdown=drawdown,
                total_return=gain,
                params="" if params in (None, "{}") else params,
                omits_settings=tool in TOOLS_THAT_OMIT_SETTINGS,
                name=name or "",
                market=row[14:],
                start=start,
                end=end,
                listed_trades=(size or 0) // BYTES_A_VALUE,
                revision=revision,
            )
        )
    return dict(runs)


def stored_resamplings(database: Database, keys: Iterable[str]) -> dict[str, float | None]:
    query = MonteCarloResult.select(MonteCarloResult.key, MonteCarloResult.drawdown)
    return dict(database.rows(query.where(among(MonteCarloResult.key, keys))))


def store_resamplings(tx: Transaction, results: Mapping[str, float | None]) -> None:
    tx.db.insert_many((MonteCarloResult.key, MonteCarloResult.drawdown), results.items(), on_conflict="REPLACE")


def unknown_runs(database: Database, run_ids: Sequence[int]) -> list[int]:
    known = {each for (each,) in database.rows(RunRow.select(RunRow.id).where(among(RunRow.id, run_ids)))}
    return [each for each in run_ids if each not in known]


def names_in(database: Database, run_ids: Iterable[int]) -> list[str]:
    """The strategies that these runs name, in order."""
    named = RunRow.select(fn.min(RunRow.strategy)).where(among(RunRow.id, run_ids), RunRow.strategy.is_null(False))
    return sorted(name for (name,) in database.rows(named.group_by(fn.lower(RunRow.strategy))))


def count_in_roles(database: Database, strategy_id: str, run_ids: Iterable[int], roles: Iterable[Role]) -> int:
    attached = StrategyRun.select(fn.count(StrategyRun.run_id)).where(
        StrategyRun.strategy_id == strategy_id, among(StrategyRun.run_id, run_ids), among(StrategyRun.role, roles)
    )
    return int(database.scalar(attached))


def strategies_with(database: Database, run_ids: Iterable[int]) -> list[str]:
    query = StrategyRun.select(StrategyRun.strategy_id).where(among(StrategyRun.run_id, run_ids)).distinct()
    return [each for (each,) in database.rows(query)]
