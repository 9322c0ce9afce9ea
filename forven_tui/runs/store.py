"""Reading runs, each with what learning made of it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from peewee import SQL, fn

from forven_tui.core.conditions import GIVEN, Field, Node, any_of, bound, contains, equals
from forven_tui.core.database import Database, Tuple
from forven_tui.core.filters import Kind, parse_filter
from forven_tui.core.listing import Query
from forven_tui.core.paging import Order, SqlListing, known_first
from forven_tui.core.times import Clock
from forven_tui.runs.models import PatternRun, RunDecisionRow, RunRow
from forven_tui.runs.records import Run, RunDetail
from forven_tui.runs.rows import FIGURE_COLUMNS, PackedSeries, figures_of, unpack_days, unpack_series, unpack_trades
from forven_tui.runs.series import RunSeries, TradeList

_BY_IDS = f"""
    SELECT {", ".join(f"runs.{column}" for column in FIGURE_COLUMNS)},
        id, source, recorded_at, fingerprint, revision, note, excluded, has_trade_returns, has_equity,
        judged.family, decision, counted, reason
    FROM runs LEFT JOIN run_decisions AS judged ON run_id = id
    WHERE id IN {GIVEN}
"""
_PATTERN_FIELDS = {"pattern": None, "for": "for", "against": "against"}
_NAME = fn.coalesce(RunRow.strategy, RunRow.name_hint)


def runs_by_id(database: Database, ids: Iterable[int]) -> dict[int, Run]:
    return {run.id: run for run in map(_run, database.rows(_BY_IDS, (json.dumps([*ids]),)))}


def series_of_run(database: Database, run_id: int) -> RunSeries:
    return unpack_series(packed_series_of(database, run_id))


def packed_series_of(database: Database, run_id: int) -> PackedSeries:
    query = "SELECT trade_returns, equity, equity_times, daily_returns, trades FROM run_series WHERE run_id = ?"
    return database.one(query, (run_id,)) or (b"",) * 5


def daily_returns_of(database: Database, run_id: int) -> Sequence[float]:
    return unpack_days(database.scalar("SELECT daily_returns FROM run_series WHERE run_id = ?", (run_id,)) or b"")


def trades_of(database: Database, run_id: int) -> TradeList:
    return unpack_trades(database.scalar("SELECT trades FROM run_series WHERE run_id = ?", (run_id,)) or b"")


def run_detail(database: Database, run_id: int) -> RunDetail | None:
    with database.snapshot():
        run = runs_by_id(database, [run_id]).get(run_id)
        if run is None:
            return None
        patterns = database.rows("SELECT pattern, side FROM pattern_runs WHERE run_id = ? ORDER BY 1", (run_id,))
        attached = database.rows("SELECT strategy_id, role FROM strategy_runs WHERE run_id = ? ORDER BY 1", (run_id,))
        return RunDetail(run, series_of_run(database, run_id), tuple(patterns), tuple(attached))


class _RunListing(SqlListing[Run]):
    def _matching(self, query: Query) -> Node:
        """Adds each run's side, where the filter asks for the runs of one pattern."""
        terms = parse_filter(query.filter, self.vocabulary)
        names = {name for term in terms if term.field in _PATTERN_FIELDS and not term.negated for name in term.values}
        side: Node = SQL("NULL")
        if len(names) == 1:
            side = PatternRun.select(PatternRun.side).where(
                PatternRun.pattern == bound(*names), PatternRun.run_id == RunRow.id
            )
        return super()._matching(query).select_extend(side)


def run_listing(database: Database, clock: Clock) -> SqlListing[Run]:
    def build(rows: list[Tuple]) -> list[Run]:
        runs = runs_by_id(database, (run_id for run_id, _ in rows))
        return [replace(runs[run_id], side=side) if side else runs[run_id] for run_id, side in rows]

    counted = _judged(RunDecisionRow.counted == 1)
    return _RunListing(
        database,
        clock,
        # Sorting carries only ids. The rows of the page are fetched afterwards.
        select=lambda: RunRow.select(RunRow.id),
        build=build,
        key=RunRow.id,
        orders={
            "newest": [Order(RunRow.id, descending=True)],
            "sharpe": [known_first(RunRow.effective_sharpe, descending=True)],
            "return": [known_first(RunRow.total_return, descending=True)],
            "drawdown": [known_first(RunRow.max_drawdown)],
            "trades": [known_first(RunRow.trades, descending=True)],
            "win": [known_first(RunRow.win_rate, descending=True)],
            "period": [known_first(RunRow.end, descending=True)],
            "strategy": [known_first(fn.lower(_NAME))],
            "asset": [known_first(fn.lower(RunRow.asset))],
        },
        search=_search,
        fields={
            "strategy": Field(Kind.TEXT, _NAME),
            "family": Field(Kind.WORD, match=lambda name: _judged(equals(RunDecisionRow.family, name))),
            "asset": Field(Kind.TEXT, RunRow.asset),
            "timeframe": Field(Kind.WORD, RunRow.timeframe),
            "sharpe": Field(Kind.NUMBER, RunRow.effective_sharpe),
            "return": Field(Kind.NUMBER, RunRow.total_return),
            "drawdown": Field(Kind.NUMBER, RunRow.max_drawdown),
            "trades": Field(Kind.NUMBER, RunRow.trades),
            "win": Field(Kind.NUMBER, RunRow.win_rate),
            "start": Field(Kind.NUMBER, _year(RunRow.start)),
            "end": Field(Kind.NUMBER, _year(RunRow.end)),
            **{name: Field(Kind.WORD, match=partial(_in_pattern, side)) for name, side in _PATTERN_FIELDS.items()},
            "tool": Field(Kind.TEXT, RunRow.tool),
            "source": Field(Kind.TEXT, RunRow.source),
            "age": Field(Kind.AGE, RunRow.recorded_at),
            "id": Field(Kind.NUMBER, RunRow.id),
        },
        flags={
            "counted": counted,
            "skipped": _judged((RunDecisionRow.counted == 0) & RunDecisionRow.decision.is_null(False)),
            "excluded": RunRow.excluded == 1,
            "noted": RunRow.note != "",
            "equity": RunRow.has_equity == 1,
        },
        raw=True,
    )


def _search(text: str) -> Node:
    columns = (_NAME, RunRow.asset, RunRow.timeframe, RunRow.family, RunRow.params, RunRow.note)
    return any_of([contains(column, text) for column in columns])


def _year(column: Node) -> Node:
    return fn.substr(column, 1, 4) + SQL("0")


def _judged(condition: Node) -> Node:
    return RunRow.id.in_(RunDecisionRow.select(RunDecisionRow.run_id).where(condition))


def _in_pattern(side: str | None, pattern: str) -> Node:
    runs = PatternRun.select(PatternRun.run_id).where(PatternRun.pattern == bound(pattern))
    return RunRow.id.in_(runs.where(PatternRun.side == side) if side else runs)


def _run(row: Tuple) -> Run:
    run_id, source, recorded_at, fingerprint, revision, note, excluded, has_returns, has_equity = row[-13:-4]
    family, decision, counted, reason = row[-4:]
    return Run(
        **figures_of(row),
        id=run_id,
        source=source,
        recorded_at=datetime.fromisoformat(recorded_at),
        fingerprint=fingerprint,
        revision=revision,
        note=note,
        excluded=bool(excluded),
        has_trade_returns=bool(has_returns),
        has_equity=bool(has_equity),
        judged_family=family or None,
        counted=None if decision is None else bool(counted),
        reason=reason or "",
    )
