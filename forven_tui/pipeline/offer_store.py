"""The runs and trades of a registered strategy's name that it neither has nor has passed over."""

from collections.abc import Iterable

from peewee import SQL, Case, fn

from forven_tui.core.database import Database
from forven_tui.core.queries import Node, among
from forven_tui.core.stages import PATH
from forven_tui.runs.models import PatternRun, RunDecisionRow, RunRow
from forven_tui.strategies.models import DetachedRun, StrategyRow, StrategyRun
from forven_tui.strategies.records import Offer, Role
from forven_tui.trades.models import TradeRow
from forven_tui.trades.rules import outside_id

_COUNT = fn.count(SQL("*"))


def _runs(strategy_id: Node, name: Node, *, for_many: bool = False) -> Node:
    """One that is another strategy's evidence is not offered."""
    run_id, one = RunDecisionRow.run_id, SQL("1")
    # One pass over all runs is quicker than looking up most of them.
    excluded = RunRow.select(RunRow.id).where(RunRow.excluded)
    is_included = run_id.not_in(excluded) if for_many else ~fn.EXISTS(excluded.where(RunRow.id == run_id))
    return RunDecisionRow.select(run_id).where(
        RunDecisionRow.name == name,
        ~fn.EXISTS(DetachedRun.select(one).where(DetachedRun.strategy_id == strategy_id, DetachedRun.run_id == run_id)),
        ~fn.EXISTS(StrategyRun.select(one).where(StrategyRun.run_id == run_id)),
        is_included,
    )


def offered_runs(database: Database, strategy_id: str, name: str) -> set[int]:
    return set(_runs(strategy_id, name).scalars(database))


def offered_trades(database: Database, strategy_id: str | None, name: str) -> int:
    """Those recorded outside the pipeline. None if it has trades of its own among them, which may be the same ones."""
    outside: Node = TradeRow.select(_COUNT, fn.min(TradeRow.closed_at), fn.max(TradeRow.closed_at))
    count, first, last = outside.where(TradeRow.strategy_id == outside_id(name)).tuples().get(database)
    own = TradeRow.select().where(TradeRow.strategy_id == strategy_id, TradeRow.closed_at.between(first, last))
    return 0 if count and strategy_id and own.exists(database) else int(count)


def offers(database: Database, ids: Iterable[str] | None = None) -> list[Offer]:
    """To active strategies, oldest first. Each stands for its own name, else the one name of its attached runs."""
    namesake, other, link = RunDecisionRow.alias(), RunDecisionRow.alias(), StrategyRun.alias()
    has_namesakes = fn.EXISTS(namesake.select(SQL("1")).where(namesake.name == StrategyRow.name_key))
    attached = (
        link.select(Case(None, [(fn.min(other.name) == fn.max(other.name), fn.min(other.name))]))
        .join(other, on=other.run_id == link.run_id)
        .where(link.strategy_id == StrategyRow.id, link.role != Role.PERTURBATION, other.name != "")
    )
    name = Case(None, [(has_namesakes, StrategyRow.name_key)], attached)
    waiting = _runs(StrategyRow.id, name, for_many=ids is None).select(_COUNT)
    query = StrategyRow.select(StrategyRow.id, StrategyRow.name, StrategyRow.name_key, name, waiting).where(
        StrategyRow.stage.in_(PATH), *[] if ids is None else [among(StrategyRow.id, ids)]
    )
    found = (
        # Trades of its own name count for it as they arrive.
        Offer(strategy_id, title, runs, offered_trades(database, strategy_id, key) if key and key != own else 0)
        for strategy_id, title, own, key, runs in [*query.order_by(StrategyRow.id).tuples().execute(database)]
    )
    return [each for each in found if each.runs or each.trades]


def patterns_of_runs(database: Database, run_ids: Iterable[int]) -> dict[str, int]:
    """Each pattern that they bear on, with how many support it, best supported first."""
    supporting = fn.sum(PatternRun.side == "for").coerce(False)
    query = PatternRun.select(PatternRun.pattern, supporting).where(among(PatternRun.run_id, run_ids))
    ordered = query.group_by(PatternRun.pattern).order_by(supporting.desc(), PatternRun.pattern)
    return dict(ordered.tuples().execute(database))
