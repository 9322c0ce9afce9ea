"""Reads Forven's results by its indexes, since the table can hold a gigabyte, and keeps our record of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from peewee import SQL, Expression, Tuple, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import OPEN_STATUSES
from forven_tui.core.database import Database
from forven_tui.core.files import digest
from forven_tui.core.queries import Node, among, stored_rows
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_text
from forven_tui.evidence.models import DeclaredTrials
from forven_tui.mirror.models import FiledStrategy, SettingRow
from forven_tui.mirror.records import Result, Setting
from forven_tui.review.models import ReviewRow
from forven_tui.review.records import Verdict
from forven_tui.runs.models import ForvenRunRow, RunDecisionRow, RunRow
from forven_tui.strategies.models import ForvenBacktest, ForvenTrashedBacktest
from forven_tui.trades.models import TradeRow
from forven_tui.trades.rules import TradeKind
from forven_tui.trades.store import TradeStore

_PLACE, _COUNT = SQL("rowid"), fn.count(SQL("*"))
_LENGTH = fn.length(ForvenBacktest.metrics_json)
_ESSENTIAL = {"result_id", "strategy_id", "result_type", "metrics_json", "created_at"}
_MOST_WATCHED = 500
#: The curves of 100,000 runs would take a gigabyte, so older ones are read only when they are wanted.
_NEWEST = 1000
_MOST_BARE = 5000

# Forven's database.


def has_results(source: Database) -> bool:
    return source.columns(ForvenBacktest) >= _ESSENTIAL


def counts(source: Database) -> list[object]:
    """They change when a result is added, trashed, restored or erased, or a trade closes."""
    deleted = source.optional(ForvenBacktest.deleted_at)
    queries: list[Node] = [
        ForvenBacktest.select(_COUNT),
        ForvenBacktest.select(_PLACE, ForvenBacktest.created_at).order_by(_PLACE.desc()).limit(1),
        ForvenBacktest.select(_COUNT, fn.total(_PLACE)).where(deleted > ""),
    ]
    if source.has(ForvenTrashedBacktest):
        queries.append(ForvenTrashedBacktest.select(_COUNT, fn.max(_PLACE)))
    if "status" in source.columns(TradeRow):
        queries.append(TradeRow.select(_COUNT).where(TradeRow.status == "CLOSED"))
    return [tuple(row) for query in queries for row in stored_rows(source, query)]


def places(source: Database, share: int, shares: int) -> Iterator[tuple[int, str]]:
    """The place and time, which one index holds, of each result in one of several shares."""
    query = ForvenBacktest.select(_PLACE, ForvenBacktest.created_at).where(_in_share(_PLACE, share, shares))
    return ((place, as_text(at)) for place, at in stored_rows(source, query))


def _in_share(place: Node, share: int, shares: int) -> Node:
    return Expression(fn.abs(place), "%", shares) == share


def trashed_places(source: Database) -> set[int]:
    conditions = [source.optional(ForvenBacktest.deleted_at) > ""]
    if source.has(ForvenTrashedBacktest):
        conditions.append(ForvenBacktest.result_id.in_(ForvenTrashedBacktest.select(ForvenTrashedBacktest.result_id)))
    return {place for each in conditions for (place,) in stored_rows(source, ForvenBacktest.select(_PLACE).where(each))}


def results_at(source: Database, wanted: Iterable[int]) -> list[Result]:
    columns = (source.optional(getattr(ForvenBacktest, name)) for name in Result._fields[2:])
    query = ForvenBacktest.select(_PLACE, _LENGTH, *columns).where(among(_PLACE, wanted)).order_by(_PLACE)
    return [Result(place, length, *map(as_text, texts)) for place, length, *texts in stored_rows(source, query)]


def lengths_at(source: Database, wanted: Iterable[str]) -> dict[str, int]:
    query = ForvenBacktest.select(_PLACE, _LENGTH).where(among(_PLACE, map(int, wanted)))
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
    newest = query.where(ApprovalRow.target_type == "strategy").order_by(ApprovalRow.id.desc()).limit(_MOST_WATCHED)
    return sorted({as_text(target) for (target,) in stored_rows(source, newest)})


def traders(store: Store, among_ids: Collection[str] | None = None) -> set[str]:
    return {each for kind in TradeKind for each in TradeStore(store).totals(kind, among_ids)}


def marks_of(store: Store, strategy_ids: Collection[str]) -> dict[str, str]:
    """For each strategy, a digest of all of its own that a verdict rests on."""
    by_strategy = ForvenBacktest.select(ForvenBacktest.strategy_id, _COUNT).group_by(ForvenBacktest.strategy_id)
    results = stored_rows(store.source, by_strategy.where(among(ForvenBacktest.strategy_id, strategy_ids)))
    known: list[Mapping[str, object]] = [
        {as_text(strategy_id): count for strategy_id, count in results},
        settings_of(store.source, strategy_ids),
        *(TradeStore(store).totals(kind, strategy_ids) for kind in TradeKind),
    ]
    return {each: digest(ascii([part.get(each) for part in known]).encode()) for each in strategy_ids}


# Ours.


def holding(own: Database) -> list[str]:
    """The ids of the strategies whose verdict is that they hold."""
    names = ReviewRow.select(ReviewRow.name).where(ReviewRow.verdict == Verdict.HOLDS).limit(_MOST_WATCHED)
    runs = RunDecisionRow.select(fn.min(RunDecisionRow.run_id)).where(RunDecisionRow.name.in_(names))
    query = ForvenRunRow.select(ForvenRunRow.strategy_id).where(
        ForvenRunRow.run_id.in_(runs.group_by(RunDecisionRow.name))
    )
    return sorted(query.scalars(own))


def known_count(own: Database) -> int:
    return int(ForvenRunRow.select().count(own))


def known_places(own: Database, share: int, shares: int) -> Iterator[tuple[int, str, int]]:
    """With each one's time, and whether it was trashed."""
    query = ForvenRunRow.select(ForvenRunRow.place, ForvenRunRow.created_at, ForvenRunRow.trashed)
    return map(tuple, stored_rows(own, query.where(_in_share(ForvenRunRow.place, share, shares))))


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
    """Of each that has runs: its id, its name as `name_key` spells it, and how many it has."""
    query = (
        RunDecisionRow.select(ForvenRunRow.strategy_id, RunDecisionRow.name, _COUNT)
        .join(ForvenRunRow, on=ForvenRunRow.run_id == RunDecisionRow.run_id)
        .where(RunDecisionRow.family == family)
    )
    return map(tuple, stored_rows(own, query.group_by(ForvenRunRow.strategy_id)))


def optimised_in(own: Database, family: str) -> list[int]:
    query = FiledStrategy.select(FiledStrategy.optimised).where(FiledStrategy.family == family)
    return [*query.where(FiledStrategy.optimised > 0).scalars(own)]


def declared_in(own: Database, family: str) -> int:
    has_runs = RunDecisionRow.select().where(
        RunDecisionRow.name == DeclaredTrials.name, RunDecisionRow.family == family
    )
    return int(DeclaredTrials.select(fn.sum(DeclaredTrials.count)).where(fn.EXISTS(has_runs)).scalar(own) or 0)


def first_day_of(own: Database, family: str) -> datetime | None:
    """Where the earliest in-sample part of its runs begins."""
    runs = RunDecisionRow.select(RunDecisionRow.run_id).where(RunDecisionRow.family == family)
    query = ForvenRunRow.select(fn.min(ForvenRunRow.whole_start).coerce(False)).where(ForvenRunRow.run_id.in_(runs))
    return parse_time(query.scalar(own))


def bare_runs(own: Database, awaited: Iterable[str], traded: Iterable[str]) -> list[int]:
    """The runs whose curves matter and are lacking, the most wanted first.

    They are those of strategies that await approval, hold or have traded, and the newest.
    """

    def of(strategy_ids: Iterable[str]) -> Node:
        return RunRow.id.in_(
            ForvenRunRow.select(ForvenRunRow.run_id).where(among(ForvenRunRow.strategy_id, strategy_ids))
        )

    is_new = RunRow.id > (RunRow.select(fn.max(RunRow.id)).scalar(own) or 0) - _NEWEST
    is_bare = (RunRow.has_equity == 0) & (RunRow.has_trade_returns == 0)
    wanted = (
        of(awaited) & is_bare,
        of(holding(own)) & RunRow.market_return.is_null(),
        of(traded) & is_bare,
        is_new & is_bare,
    )
    newest = RunRow.select(RunRow.id).order_by(RunRow.id.desc()).limit(_MOST_BARE)
    found = (newest.where(each).scalars(own) for each in wanted)
    return [*dict.fromkeys(run_id for each in found for run_id in each)]


def count_asked(own: Database, tries: Mapping[int, int]) -> None:
    update = ForvenRunRow.update(asked=ForvenRunRow.asked + SQL("?")).where(ForvenRunRow.run_id == SQL("?"))
    own.execute_many(update, ((count, run_id) for run_id, count in tries.items()))
