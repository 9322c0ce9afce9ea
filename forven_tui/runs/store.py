"""Reading runs with what learning made of each, and remembering what each result file held."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from sqlite3 import Row
from typing import Any, NamedTuple

from peewee import JOIN, SQL, Table, fn

from forven_tui import __version__
from forven_tui.core.database import Database
from forven_tui.core.kv import read_object, read_value, write_value
from forven_tui.core.listing import Kind, Query, parse_filter
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import (
    Node,
    PreparedQuery,
    among,
    any_of,
    bound,
    contains,
    equals,
    list_param,
    param,
    stored_rows,
)
from forven_tui.core.store import Transaction
from forven_tui.core.text import storable
from forven_tui.core.times import Clock, parse_time
from forven_tui.runs.columns import Choices, Columns
from forven_tui.runs.models import ForvenRunRow, PatternRun, RunDecisionRow, RunFile, RunRow, SeriesRow
from forven_tui.runs.records import FIGURE_NAMES, FREQTRADE, InForven, Run, RunDetail, RunFigures
from forven_tui.runs.series import PackedSeries, RunSeries, TradeList, unpack_days, unpack_series, unpack_trades

#: The key that is true while a large import is under way or stands cut short.
PARTLY_IMPORTED = "ingest:partly"
FIGURE_FIELDS = tuple(getattr(RunRow, name) for name in FIGURE_NAMES)
#: In the order of `PackedSeries`.
SERIES_FIELDS = (
    SeriesRow.trade_returns,
    SeriesRow.equity,
    SeriesRow.equity_times,
    SeriesRow.daily_returns,
    SeriesRow.trades,
)
#: The figures that are stored as text.
_ENCODED = (RunRow.start, RunRow.end, RunRow.params)
_NAME = fn.coalesce(RunRow.strategy, RunRow.name_hint)
_IS_NAMELESS_CELL = _NAME.is_null() & (RunRow.params != {})
_PATTERN_FIELDS = {"pattern": None, "for": "for", "against": "against"}
#: Its model is in `strategies`, which builds on runs.
_STRATEGY_RUNS = Table("strategy_runs", ("strategy_id", "run_id", "role"))

# An import or a review runs these for each run or file.
_BY_IDS = PreparedQuery(
    RunRow.select(
        *FIGURE_FIELDS,
        *(RunRow.id, RunRow.source, RunRow.recorded_at, RunRow.fingerprint, RunRow.revision, RunRow.note),
        *(RunRow.excluded, RunRow.has_trade_returns, RunRow.has_equity),
        RunDecisionRow.family.alias("judged_family"),
        *(RunDecisionRow.decision, RunDecisionRow.counted, RunDecisionRow.reason),
        *(ForvenRunRow.result_id, ForvenRunRow.strategy_id, ForvenRunRow.trashed, ForvenRunRow.place),
        *(ForvenRunRow.whole_start, ForvenRunRow.in_sample_sharpe, ForvenRunRow.in_sample_trades),
        *(ForvenRunRow.leverage, ForvenRunRow.asked),
    )
    .join(RunDecisionRow, JOIN.LEFT_OUTER, on=RunDecisionRow.run_id == RunRow.id)
    .join_from(RunRow, ForvenRunRow, JOIN.LEFT_OUTER, on=ForvenRunRow.run_id == RunRow.id)
    .where(RunRow.id.in_(list_param("ids")))
)
_SERIES = PreparedQuery(SeriesRow.select(*SERIES_FIELDS).where(SeriesRow.run_id == param("run_id")))
_DAILY_RETURNS = PreparedQuery(SeriesRow.select(SeriesRow.daily_returns).where(SeriesRow.run_id == param("run_id")))
_TRADES = PreparedQuery(SeriesRow.select(SeriesRow.trades).where(SeriesRow.run_id == param("run_id")))
_IS_THAT_FILE = (RunFile.path == param("path")) & (RunFile.signature == param("signature"))
_FILE = PreparedQuery(RunFile.select(RunFile.remark, RunFile.runs).where(_IS_THAT_FILE))
_HAS_FILE = PreparedQuery(RunFile.select(SQL("1")).where(_IS_THAT_FILE))


def figures_of(values: Iterable[Any]) -> dict[str, Any]:
    """The fields of `RunFigures`, from stored values that begin with `FIGURE_FIELDS`."""
    figures = dict(zip(FIGURE_NAMES, values, strict=False))
    for field in _ENCODED:
        figures[field.name] = field.python_value(figures[field.name])
    return figures


def runs_by_id(database: Database, ids: Iterable[int]) -> dict[int, Run]:
    return {run.id: run for run in map(_run, _BY_IDS.iterator(database, ids=ids))}


def _run(row: Row) -> Run:
    return Run(
        **figures_of(row),
        id=row["id"],
        source=row["source"],
        recorded_at=datetime.fromisoformat(row["recorded_at"]),
        fingerprint=row["fingerprint"],
        revision=row["revision"],
        note=row["note"],
        excluded=bool(row["excluded"]),
        has_trade_returns=bool(row["has_trade_returns"]),
        has_equity=bool(row["has_equity"]),
        judged_family=row["judged_family"] or None,
        counted=None if row["decision"] is None else bool(row["counted"]),
        reason=row["reason"] or "",
        forven=None if row["result_id"] is None else _in_forven(row),
    )


def _in_forven(row: Row) -> InForven:
    return InForven(
        *(row["result_id"], row["strategy_id"], bool(row["trashed"]), row["place"] is None),
        *(parse_time(row["whole_start"]), row["in_sample_sharpe"], row["in_sample_trades"]),
        *(row["leverage"], row["asked"]),
    )


def series_of_run(database: Database, run_id: int) -> RunSeries:
    return unpack_series(packed_series_of(database, run_id))


def packed_series_of(database: Database, run_id: int) -> PackedSeries:
    return tuple(_SERIES.execute(database, run_id=run_id).fetchone() or [b""] * len(SERIES_FIELDS))


def daily_returns_of(database: Database, run_id: int) -> Sequence[float]:
    return unpack_days(_DAILY_RETURNS.scalar(database, run_id=run_id) or b"")


def trades_of(database: Database, run_id: int) -> TradeList:
    return unpack_trades(_TRADES.scalar(database, run_id=run_id) or b"")


def patterns_of(database: Database, run_id: int) -> tuple[tuple[str, Any], ...]:
    """Each pattern that the run bears on, with its side."""
    query = PatternRun.select(PatternRun.pattern, PatternRun.side).where(PatternRun.run_id == run_id)
    return tuple(query.order_by(PatternRun.pattern).tuples().execute(database))


def run_detail(database: Database, run_id: int) -> RunDetail | None:
    links: Node = _STRATEGY_RUNS
    attached = links.select(links.strategy_id, links.role).where(links.run_id == run_id).order_by(links.strategy_id)
    with database.snapshot():
        run = runs_by_id(database, [run_id]).get(run_id)
        if run is None:
            return None
        strategies = tuple(attached.tuples().execute(database))
        return RunDetail(run, series_of_run(database, run_id), patterns_of(database, run_id), strategies)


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
        return super()._matching(query).select_extend(side.alias("side"))


def run_listing(database: Database, clock: Clock) -> SqlListing[Run]:
    def build(rows: list[dict[str, Any]]) -> list[Run]:
        runs = runs_by_id(database, (row["id"] for row in rows))
        return [replace(runs[row["id"]], side=row["side"]) if row["side"] else runs[row["id"]] for row in rows]

    counted = _judged(RunDecisionRow.counted == 1)
    return _RunListing(
        database,
        clock,
        # Sorting carries only ids. The rows of the page are fetched afterwards.
        select=lambda: RunRow.select(RunRow.id).dicts(),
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
            "trashed": _in_forven_as(ForvenRunRow.trashed == 1),
            "erased": _in_forven_as(ForvenRunRow.place.is_null()),
        },
    )


def _search(text: str) -> Node:
    columns = (_NAME, RunRow.asset, RunRow.timeframe, RunRow.family, RunRow.params, RunRow.note)
    return any_of([contains(column, text) for column in columns])


def _year(column: Node) -> Node:
    return fn.substr(column, 1, 4) + SQL("0")


def _judged(condition: Node) -> Node:
    return RunRow.id.in_(RunDecisionRow.select(RunDecisionRow.run_id).where(condition))


def _in_forven_as(condition: Node) -> Node:
    return fn.EXISTS(ForvenRunRow.select(SQL("1")).where(ForvenRunRow.run_id == RunRow.id, condition))


def _in_pattern(side: str | None, pattern: str) -> Node:
    runs = PatternRun.select(PatternRun.run_id).where(PatternRun.pattern == bound(pattern))
    return RunRow.id.in_(runs.where(PatternRun.side == side) if side else runs)


# Sweeps that name no strategy, and the runs that may give them a name.

#: A source alone does not tell one import from another: it may be standard input, or a file written anew.
Sweep = tuple[str, str]


def nameless_runs(database: Database) -> dict[int, Sweep]:
    query = RunRow.select(RunRow.id, RunRow.source, RunRow.recorded_at).where(_IS_NAMELESS_CELL)
    return {row["id"]: (row["source"], row["recorded_at"]) for row in stored_rows(database, query)}


def strategies_and_sources(database: Database, run_ids: Iterable[int]) -> list[tuple[str, str]]:
    query = RunRow.select(RunRow.strategy, RunRow.source).where(
        among(RunRow.id, run_ids), RunRow.strategy.is_null(False)
    )
    return list(query.distinct().tuples().execute(database))


def named_epochs(database: Database, sources: Iterable[str]) -> list[tuple[Sweep, str]]:
    """The strategies that freqtrade's runs from these sources name."""
    query = RunRow.select(RunRow.source, RunRow.recorded_at, RunRow.strategy).where(
        among(RunRow.source, sources), RunRow.tool == FREQTRADE, RunRow.strategy.is_null(False)
    )
    return [((row["source"], row["recorded_at"]), row["strategy"]) for row in stored_rows(database, query.distinct())]


def run_settings(database: Database, *, named: bool) -> Iterator[Row]:
    """Of the named runs, or else of the nameless ones that state no trades."""
    figures = (RunRow.tool, RunRow.params, RunRow.source, RunRow.recorded_at, RunRow.sharpe, RunRow.total_return)
    condition = _NAME.is_null(False) if named else _IS_NAMELESS_CELL & RunRow.trades.is_null()
    return stored_rows(database, RunRow.select(*figures, _NAME.alias("name")).where(condition))


# What each result file held when it was last read.


_COLUMNS, _ENCODINGS = "files:columns", "files:encodings"


class ReadFile(NamedTuple):
    #: With no runs, why it is not a result. Otherwise what the user should check, if anything.
    remark: str
    run_ids: Sequence[int]
    runs: Sequence[RunFigures]
    columns: Sequence[Columns] = ()


def recall_file(database: Database, path: str, signature: str) -> ReadFile | None:
    """None unless the file is as it was."""
    row = _FILE.execute(database, **_file_key(path, signature)).fetchone()
    if row is None:
        return None
    ids, runs, columns = json.loads(row["runs"])
    figures = [RunFigures(**figures_of(values)) for values in runs]
    return ReadFile(row["remark"], ids, figures, [Columns(*each) for each in columns])


def is_partly_imported(database: Database) -> bool:
    """Trials are then missing, which flatters those that are stored."""
    return bool(read_value(database, PARTLY_IMPORTED))


def is_unchanged(database: Database, path: str, signature: str) -> bool:
    return _HAS_FILE.scalar(database, **_file_key(path, signature)) is not None


def remember_file(transaction: Transaction, path: str, signature: str, read: ReadFile) -> None:
    columns = [each._replace(chosen=None) for each in read.columns]
    runs = json.dumps([read.run_ids, [*map(_stored_figures, read.runs)], columns], separators=(",", ":"))
    row = RunFile.insert(**_file_key(path, signature), remark=read.remark, runs=runs)
    row.on_conflict_replace().execute(transaction.db)


def recall_choices(database: Database, given: Choices, path: str) -> Choices:
    """With what the user said before of any headings, and of this file's encoding."""
    encoding = given.encoding or read_object(database, _ENCODINGS).get(storable(path))
    return replace(given, encoding=encoding, remembered=read_object(database, _COLUMNS))


def remember_choices(transaction: Transaction, path: str, columns: Iterable[Columns], encoding: str | None) -> None:
    earlier = read_object(transaction.db, _COLUMNS)
    if (now := earlier | {each.shape: each.chosen for each in columns if each.chosen}) != earlier:
        write_value(transaction, _COLUMNS, now)
        # Any other table with these headings is now read differently.
        RunFile.delete().execute(transaction.db)
    if encoding:
        write_value(transaction, _ENCODINGS, read_object(transaction.db, _ENCODINGS) | {storable(path): encoding})


def forget_choices(transaction: Transaction, path: str, shape: str) -> None:
    for key, name in ((_COLUMNS, shape), (_ENCODINGS, storable(path))):
        write_value(transaction, key, {k: v for k, v in read_object(transaction.db, key).items() if k != name})
    RunFile.delete().execute(transaction.db)


def _file_key(path: str, signature: str) -> dict[str, Any]:
    """Another release may read the same file differently."""
    return {"path": os.fsencode(path), "signature": f"{__version__} {signature}"}


def _stored_figures(run: RunFigures) -> list[Any]:
    figures = run.figures()
    for field in _ENCODED:
        figures[field.name] = field.db_value(figures[field.name])
    return list(figures.values())
