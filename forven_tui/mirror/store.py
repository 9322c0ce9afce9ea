"""Reads Forven's results by its indexes, since the table can hold a gigabyte, and keeps our record of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from peewee import SQL, Tuple, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import OPEN_STATUSES
from forven_tui.core.database import Database
from forven_tui.core.files import digest
from forven_tui.core.queries import Node, among, stored_rows
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_text
from forven_tui.mirror.models import FiledStrategy, ResultRow, SettingRow
from forven_tui.mirror.records import Result, Setting
from forven_tui.review.models import ReviewRow
from forven_tui.review.records import Verdict
from forven_tui.runs.models import ForvenRunRow, RunDecisionRow, RunRow
from forven_tui.strategies.models import ForvenTrashedBacktest
from forven_tui.trades.models import TradeRow
from forven_tui.trades.rules import TradeKind
from forven_tui.trades.store import TradeStore

_PLACE, _COUNT = SQL("rowid"), fn.count(SQL("*"))
_ESSENTIAL = {"result_id", "strategy_id", "result_type", "metrics_json", "created_at"}
_MOST_AWAITED = 500

# Forven's database.


def has_results(source: Database) -> bool:
    return source.columns(ResultRow) >= _ESSENTIAL


def counts(source: Database) -> list[object]:
    """They change when a result is added, trashed, restored or erased, or a trade closes."""
    deleted = source.optional(ResultRow.deleted_at)
    queries: list[Node] = [
        ResultRow.select(_COUNT),
        ResultRow.select(fn.max(_PLACE)),
        ResultRow.select(fn.max(ResultRow.created_at)),
        ResultRow.select(_COUNT, fn.total(_PLACE)).where(deleted > ""),
    ]
    if source.has(ForvenTrashedBacktest):
        queries.append(ForvenTrashedBacktest.select(_COUNT, fn.max(_PLACE)))
    if "status" in source.columns(TradeRow):
        queries.append(TradeRow.select(_COUNT).where(TradeRow.status == "CLOSED"))
    return [tuple(row) for query in queries for row in stored_rows(source, query)]


def places(source: Database) -> Iterator[tuple[int, str]]:
    """Each result's place and time, which one index holds."""
    return ((place, as_text(at)) for place, at in stored_rows(source, ResultRow.select(_PLACE, ResultRow.created_at)))


def trashed_places(source: Database) -> set[int]:
    conditions = [source.optional(ResultRow.deleted_at) > ""]
    if source.has(ForvenTrashedBacktest):
        conditions.append(ResultRow.result_id.in_(ForvenTrashedBacktest.select(ForvenTrashedBacktest.result_id)))
    return {place for each in conditions for (place,) in stored_rows(source, ResultRow.select(_PLACE).where(each))}


def results_at(source: Database, wanted: Iterable[int]) -> list[Result]:
    columns = (source.optional(getattr(ResultRow, name)) for name in Result._fields[1:])
    rows = stored_rows(source, ResultRow.select(_PLACE, *columns).where(among(_PLACE, wanted)).order_by(_PLACE))
    return [Result(place, *map(as_text, texts)) for place, *texts in rows]


def lengths_at(source: Database, wanted: Iterable[str]) -> dict[str, int]:
    query = ResultRow.select(_PLACE, fn.length(ResultRow.metrics_json)).where(among(_PLACE, map(int, wanted)))
    return {str(place): length for place, length in stored_rows(source, query)}


def settings_of(source: Database, strategy_ids: Iterable[str]) -> dict[str, Setting]:
    if "id" not in source.columns(SettingRow):
        return {}
    query = source.select(SettingRow).where(among(SettingRow.id, strategy_ids))
    return {strategy_id: Setting(*rest) for strategy_id, *rest in query.tuples().iterator()}


def awaiting_approval(source: Database) -> list[str]:
    if not {"id", "status", "target_type", "target_id"} <= source.columns(ApprovalRow):
        return []
    query = ApprovalRow.select(ApprovalRow.target_id).where(ApprovalRow.status.in_(OPEN_STATUSES))
    newest = query.where(ApprovalRow.target_type == "strategy").order_by(ApprovalRow.id.desc()).limit(_MOST_AWAITED)
    return sorted({as_text(target) for (target,) in stored_rows(source, newest)})


def traders(store: Store, among_ids: Collection[str] | None = None) -> set[str]:
    return {each for kind in TradeKind for each in TradeStore(store).totals(kind, among_ids)}


def marks_of(store: Store, strategy_ids: Collection[str]) -> dict[str, str]:
    """For each strategy, a digest of all of its own that a verdict rests on."""
    by_strategy = ResultRow.select(ResultRow.strategy_id, _COUNT).group_by(ResultRow.strategy_id)
    results = stored_rows(store.source, by_strategy.where(among(ResultRow.strategy_id, strategy_ids)))
    known: list[Mapping[str, object]] = [
        {as_text(strategy_id): count for strategy_id, count in results},
        settings_of(store.source, strategy_ids),
        *(TradeStore(store).totals(kind, strategy_ids) for kind in TradeKind),
    ]
    return {each: digest(ascii([part.get(each) for part in known]).encode()) for each in strategy_ids}


# Ours.


def known_places(own: Database) -> Iterator[tuple[int, str, int]]:
    """With each one's time, and whether it was trashed."""
    query = ForvenRunRow.select(ForvenRunRow.place, ForvenRunRow.created_at, ForvenRunRow.trashed)
    return map(tuple, stored_rows(own, query.where(ForvenRunRow.place.is_null(False))))


def move_known(own: Database, results: Sequence[Result], trashed: Collection[int]) -> list[Result]:
    """Note where those seen before now stand, and return the others."""
    key = (ForvenRunRow.result_id, ForvenRunRow.created_at)
    seen = ForvenRunRow.select(*key).where(among(ForvenRunRow.result_id, (each.result_id for each in results)))
    known = set(map(tuple, stored_rows(own, seen)))
    update = ForvenRunRow.update(place=SQL("?"), trashed=SQL("?")).where(Tuple(*key) == SQL("(?, ?)"))
    moved = [each for each in results if (each.result_id, each.created_at) in known]
    own.execute_many(update, ((each.place, each.place in trashed, each.result_id, each.created_at) for each in moved))
    return [each for each in results if (each.result_id, each.created_at) not in known]


def add_results(own: Database, rows: Iterable[Mapping[str, Any]]) -> None:
    own.bulk_insert(ForvenRunRow, rows, "IGNORE")


def mark_erased(own: Database, stamps: Iterable[str]) -> None:
    """Each is a place and a time, with a space between."""
    stamp = ForvenRunRow.place.concat(SQL("' '")).concat(ForvenRunRow.created_at)
    ForvenRunRow.update(place=None).where(among(stamp, stamps)).execute(own)
    ForvenRunRow.delete().where(ForvenRunRow.place.is_null(), ForvenRunRow.run_id.is_null()).execute(own)


def filed(own: Database, strategy_ids: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The name and the family of each that has been filed."""
    query = FiledStrategy.select().where(among(FiledStrategy.id, strategy_ids))
    return {row["id"]: (row["name"], row["family"]) for row in stored_rows(own, query)}


def file_strategies(own: Database, names: Mapping[str, tuple[str, str]]) -> None:
    rows = ({"id": each, "name": name, "family": family} for each, (name, family) in names.items())
    own.bulk_insert(FiledStrategy, rows, "IGNORE")


def note_optimised(own: Database, strategy_id: str, parameters: int) -> None:
    most = fn.max(FiledStrategy.optimised, parameters)
    FiledStrategy.update(optimised=most).where(FiledStrategy.id == strategy_id).execute(own)


def strategies_in(own: Database, family: str) -> Iterator[tuple[str, str, int]]:
    """Each one's id, name and number of optimised parameters."""
    query = FiledStrategy.select(FiledStrategy.id, FiledStrategy.name, FiledStrategy.optimised)
    return map(tuple, stored_rows(own, query.where(FiledStrategy.family == family)))


def first_day_of(own: Database, family: str) -> datetime | None:
    """Where the earliest in-sample part of its runs begins."""
    runs = RunDecisionRow.select(RunDecisionRow.run_id).where(RunDecisionRow.family == family)
    query = ForvenRunRow.select(fn.min(ForvenRunRow.whole_start).coerce(False)).where(ForvenRunRow.run_id.in_(runs))
    return parse_time(query.scalar(own))


def bare_runs(own: Database, strategy_ids: Iterable[str], newest: int) -> list[int]:
    """Those without their curves, the most wanted first: of these strategies, of any that holds, and the newest."""
    holding = ReviewRow.select(ReviewRow.name).where(ReviewRow.verdict == Verdict.HOLDS)
    conditions: list[Node] = [
        RunRow.id.in_(ForvenRunRow.select(ForvenRunRow.run_id).where(among(ForvenRunRow.strategy_id, strategy_ids))),
        RunRow.id.in_(RunDecisionRow.select(RunDecisionRow.run_id).where(RunDecisionRow.name.in_(holding))),
        RunRow.id > (RunRow.select(fn.max(RunRow.id)).scalar(own) or 0) - newest,
    ]
    bare = (
        RunRow.select(RunRow.id).where(RunRow.has_equity == 0, RunRow.has_trade_returns == 0).order_by(RunRow.id.desc())
    )
    return [*dict.fromkeys(run_id for each in conditions for run_id in bare.where(each).scalars(own))]


def mark_asked(own: Database, run_ids: Iterable[int]) -> None:
    ForvenRunRow.update(asked=True).where(among(ForvenRunRow.run_id, run_ids)).execute(own)
