"""The brain's counters, under the keys that Forven uses, and cheap queries for what changed since its last cycle."""

from dataclasses import asdict
from datetime import datetime

from peewee import SQL, NodeList, Select, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import ApprovalStatus
from forven_tui.core.database import Database
from forven_tui.core.kv import read_object, read_value, write_value
from forven_tui.core.queries import PreparedQuery, any_of, param
from forven_tui.core.stages import PATH, Stage
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_int, as_text
from forven_tui.evidence.models import DeclaredTrials
from forven_tui.pipeline.models import PendingEndRow
from forven_tui.pipeline.records import CacheRecord, Counters
from forven_tui.risk.state_file import FORVEN_SETTINGS, FORVEN_SYSTEM_STATE
from forven_tui.runs.models import RunRow
from forven_tui.strategies.models import StrategyRow, StrategyRun
from forven_tui.trades.models import TradeEdits, TradeRow

_CACHE = "brain:cache_observation"
_LAST_CYCLE = "brain:last_cycle"
_COUNTERS_KEY = "brain:facts"

_COUNT = fn.count(SQL("*"))
_EXPIRED = ApprovalRow.status == ApprovalStatus.EXPIRED
_NEEDS_MODULE = StrategyRow.stage.in_((Stage.GAUNTLET, Stage.PAPER)) & StrategyRow.module.is_null(False)

# These two run on idle ticks.
_COUNTERS = PreparedQuery(
    Select(
        columns=[
            StrategyRow.select(fn.coalesce(fn.max(StrategyRow.revision), 0)).alias("strategies"),
            RunRow.select(fn.coalesce(fn.max(RunRow.revision), 0)).alias("runs"),
            TradeRow.select(fn.coalesce(fn.max(TradeRow.id), 0)).alias("trades"),
            TradeEdits.select(TradeEdits.count).alias("trade_edits"),
            ApprovalRow.select(_COUNT).where(_EXPIRED).alias("expired_approvals"),
            DeclaredTrials.select(fn.coalesce(fn.sum(DeclaredTrials.count), 0)).alias("declared_trials"),
            PendingEndRow.select(_COUNT).where(PendingEndRow.since <= param("quiet_since", iso)).alias("ends_due"),
        ]
    )
)
_GATED_MODULES = PreparedQuery(StrategyRow.select(StrategyRow.module).where(_NEEDS_MODULE).distinct())


def cache_record(database: Database) -> CacheRecord:
    stored = read_object(database, _CACHE)
    hits, misses, total = (max(0, as_int(stored.get(key)) or 0) for key in ("hits", "misses", "total_cycles"))
    return CacheRecord(hits=hits, misses=misses, total_cycles=total, last_hash=as_text(stored.get("last_hash")) or None)


def count_cycle(tx: Transaction, fence_hash: str) -> int:
    """Note that a cycle ran with this memory fence, and return its number."""
    record = cache_record(tx.db).after(fence_hash)
    write_value(tx, _CACHE, asdict(record))
    write_value(tx, _LAST_CYCLE, tx.now)
    return record.total_cycles


def last_cycle_at(database: Database) -> datetime | None:
    return parse_time(read_value(database, _LAST_CYCLE))


def forven_autonomy(database: Database) -> str:
    state = read_object(database, FORVEN_SYSTEM_STATE)
    if mode := as_text(state.get("system_mode")):
        return mode
    if "paused" not in state and "generation_paused" not in state:
        return "manual"
    return "semi_auto" if state.get("generation_paused") else "auto"


def forven_approves_promotions(database: Database) -> bool:
    switch = read_object(database, FORVEN_SETTINGS).get("auto_approve_promotions")
    mode = read_object(database, "forven:pipeline:settings").get("promotion_mode")
    return str(switch).strip().lower() == "true" or mode == "auto"


def current_counters(database: Database, rules: str, modules: str, quiet_since: datetime) -> Counters:
    return Counters(**_COUNTERS.execute(database, quiet_since=quiet_since).fetchone(), rules=rules, modules=modules)


def counters_acted_on(database: Database) -> Counters | None:
    """As the last cycle of any process found them."""
    stored = read_value(database, _COUNTERS_KEY)
    return Counters(**stored) if isinstance(stored, dict) and stored.keys() == set(Counters._fields) else None


def save_counters_acted_on(tx: Transaction, counters: Counters) -> None:
    write_value(tx, _COUNTERS_KEY, counters)


def gated_modules(database: Database) -> list[str]:
    return _GATED_MODULES.scalars(database)


def affected_strategies(database: Database, before: Counters, now: Counters, *, waking: bool) -> list[str]:
    """The active strategies whose facts may have changed, oldest first."""
    new_runs = RunRow.select(RunRow.id).where(RunRow.revision > before.runs)
    with_new_runs = StrategyRun.select(StrategyRun.strategy_id).where(StrategyRun.run_id.in_(new_runs))
    # The plus keeps SQLite from reading the whole index of strategies for a few new trades.
    with_new_trades = TradeRow.select(NodeList((SQL("+"), TradeRow.strategy_id))).where(TradeRow.id > before.trades)
    its_trades = TradeRow.select(SQL("1")).where(TradeRow.strategy_id == StrategyRow.id)
    may_have_trades = StrategyRow.stage.in_((Stage.PAPER, Stage.LIVE)) | fn.EXISTS(its_trades)
    with_expired_requests = ApprovalRow.select(ApprovalRow.target_id).where(_EXPIRED)
    conditions = (
        (before.rules != now.rules, SQL("1")),
        (before.strategies != now.strategies, StrategyRow.revision > before.strategies),
        (before.runs != now.runs, StrategyRow.id.in_(with_new_runs)),
        # The verdict that going live needs counts every trial of a family, attached or not.
        (before.runs != now.runs or before.declared_trials != now.declared_trials, StrategyRow.stage == Stage.PAPER),
        (now.ends_due, StrategyRow.id.in_(PendingEndRow.select(PendingEndRow.strategy_id))),
        (before.trades != now.trades, StrategyRow.id.in_(with_new_trades)),
        (before.trade_edits != now.trade_edits or waking, may_have_trades),
        (before.expired_approvals != now.expired_approvals, StrategyRow.id.in_(with_expired_requests)),
        (before.modules != now.modules, _NEEDS_MODULE),
    )
    if not (changed := [condition for applies, condition in conditions if applies]):
        return []
    query = StrategyRow.select(StrategyRow.id).where(StrategyRow.stage.in_(PATH), any_of(changed))
    return list(query.order_by(StrategyRow.id).scalars(database))
