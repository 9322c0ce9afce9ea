"""The runs attached to strategies, and the Monte Carlo results computed from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from peewee import JOIN, fn

from forven_tui.core.conditions import among
from forven_tui.core.database import Database
from forven_tui.core.families import family_of_run
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.gates.own_runs import Offered
from forven_tui.runs.models import RunRow, SeriesRow
from forven_tui.runs.records import TOOLS_THAT_OMIT_SETTINGS, is_agents
from forven_tui.runs.rows import BYTES_A_VALUE
from forven_tui.strategies.models import MonteCarloResult, StrategyRun
from forven_tui.strategies.records import EvidenceRun, Role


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
            *(StrategyRun.attached_by, RunRow.source),
            *(
                RunRow.family,
                RunRow.name_hint,
                RunRow.strategy,
                RunRow.start,
                RunRow.end,
                RunRow.asset,
                RunRow.timeframe,
            ),
        )
        .join(RunRow, on=RunRow.id == StrategyRun.run_id)
        .join(SeriesRow, JOIN.LEFT_OUTER, on=SeriesRow.run_id == RunRow.id)
        .where(among(StrategyRun.strategy_id, ids), RunRow.excluded == 0)
        .order_by(StrategyRun.strategy_id, StrategyRun.run_id)
    )
    runs = defaultdict(list)
    for row in database.rows(query):
        strategy_id, run_id, role, trades, sharpe, drawdown, gain, params, revision, tool, size = row[:11]
        attached_by, source, family, hint, name, start, end = row[11:18]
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
                family=family_of_run(family, name or hint),
                market=row[18:],
                start=start,
                end=end,
                listed_trades=(size or 0) // BYTES_A_VALUE,
                revision=revision,
                supplied_by=Actor.AGENT if is_agents(source) else attached_by,
            )
        )
    return dict(runs)


def stored_resamplings(database: Database, keys: Iterable[str]) -> dict[str, float | None]:
    query = MonteCarloResult.select(MonteCarloResult.key, MonteCarloResult.drawdown)
    return dict(database.rows(query.where(among(MonteCarloResult.key, keys))))


def store_resamplings(tx: Transaction, results: Mapping[str, float | None]) -> None:
    tx.db.insert_many((MonteCarloResult.key, MonteCarloResult.drawdown), results.items(), on_conflict="REPLACE")


def offered(database: Database, run_ids: Iterable[int]) -> dict[int, Offered]:
    query = RunRow.select(RunRow.id, RunRow.strategy, RunRow.name_hint, RunRow.family).where(among(RunRow.id, run_ids))
    return {
        run_id: Offered(run_id, name or "", family_of_run(family, name or hint))
        for run_id, name, hint, family in database.rows(query)
    }


def count_in_roles(database: Database, strategy_id: str, run_ids: Iterable[int], roles: Iterable[Role]) -> int:
    attached = StrategyRun.select(fn.count(StrategyRun.run_id)).where(
        StrategyRun.strategy_id == strategy_id, among(StrategyRun.run_id, run_ids), among(StrategyRun.role, roles)
    )
    return int(database.scalar(attached))


def strategies_with(database: Database, run_ids: Iterable[int]) -> list[str]:
    query = StrategyRun.select(StrategyRun.strategy_id).where(among(StrategyRun.run_id, run_ids)).distinct()
    return [each for (each,) in database.rows(query)]
