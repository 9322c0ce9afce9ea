"""What a cycle reads and keeps: evidence, earlier requests, pending ends, deaths, owed outcomes and counters."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from sqlite3 import Row

from peewee import JOIN, SQL, NodeList, Select, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import ApprovalStatus, ApprovalType, PastRequest
from forven_tui.core.database import Database
from forven_tui.core.families import family_of_run
from forven_tui.core.kv import read_object, read_value, write_value
from forven_tui.core.models import to_record
from forven_tui.core.permissions import Actor
from forven_tui.core.queries import PreparedQuery, among, any_of, list_param, param
from forven_tui.core.stages import PATH, Stage
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_int, as_text
from forven_tui.evidence.models import DeclaredTrials
from forven_tui.gates.counted_runs import Offered
from forven_tui.pipeline.models import DeathRow, MonteCarloResult, OwedOutcome, PendingEndRow
from forven_tui.pipeline.outcomes import Death, DueOutcome, SharedDeath
from forven_tui.pipeline.records import CacheRecord, Counters, PendingEnd
from forven_tui.pipeline.rules import RequestKind
from forven_tui.risk.state_file import FORVEN_SYSTEM_STATE
from forven_tui.runs.models import RunRow, SeriesRow
from forven_tui.runs.records import TOOLS_THAT_OMIT_SETTINGS, is_agents
from forven_tui.runs.series import BYTES_A_VALUE
from forven_tui.skills.rules import NEGATIVE
from forven_tui.strategies.models import Citation, StrategyRow, StrategyRun
from forven_tui.strategies.records import EvidenceRun, Role
from forven_tui.trades.models import TradeEdits, TradeRow

_ATTACHED_RUNS = PreparedQuery(
    StrategyRun.select(
        StrategyRun,
        *(RunRow.trades, RunRow.effective_sharpe, RunRow.max_drawdown, RunRow.total_return, RunRow.params),
        *(RunRow.revision, RunRow.tool, RunRow.source, RunRow.family, RunRow.name_hint, RunRow.strategy),
        *(RunRow.start, RunRow.end, RunRow.asset, RunRow.timeframe),
        fn.length(SeriesRow.trade_returns).alias("listed_bytes"),
    )
    .join(RunRow, on=RunRow.id == StrategyRun.run_id)
    .join(SeriesRow, JOIN.LEFT_OUTER, on=SeriesRow.run_id == RunRow.id)
    .where(StrategyRun.strategy_id.in_(list_param("ids")), ~RunRow.excluded)
    .order_by(StrategyRun.strategy_id, StrategyRun.run_id)
)
_PAST_REQUEST = (ApprovalRow.target_id, ApprovalRow.id, ApprovalRow.status, ApprovalRow.evidence_key)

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


# Attached runs, and the Monte Carlo results computed from them.


def attached_runs(database: Database, ids: Iterable[str]) -> dict[str, list[EvidenceRun]]:
    """By strategy. A run that the operator excluded is no evidence."""
    runs = defaultdict(list)
    for row in _ATTACHED_RUNS.iterator(database, ids=ids):
        runs[row["strategy_id"]].append(_evidence_run(row))
    return dict(runs)


def _evidence_run(row: Row) -> EvidenceRun:
    return EvidenceRun(
        run_id=row["run_id"],
        role=Role(row["role"]),
        trades=row["trades"],
        sharpe=row["effective_sharpe"],
        max_drawdown=row["max_drawdown"],
        total_return=row["total_return"],
        params="" if row["params"] in (None, "{}") else row["params"],
        omits_settings=row["tool"] in TOOLS_THAT_OMIT_SETTINGS,
        name=row["strategy"] or "",
        family=family_of_run(row["family"], row["strategy"] or row["name_hint"]),
        market=(row["asset"], row["timeframe"]),
        start=row["start_at"],
        end=row["end_at"],
        listed_trades=(row["listed_bytes"] or 0) // BYTES_A_VALUE,
        revision=row["revision"],
        supplied_by=Actor.AGENT if is_agents(row["source"]) else row["attached_by"],
    )


def offered_runs(database: Database, run_ids: Iterable[int]) -> dict[int, Offered]:
    query = RunRow.select(RunRow.id, RunRow.strategy, RunRow.name_hint, RunRow.family).where(among(RunRow.id, run_ids))
    return {
        row.id: Offered(row.id, row.strategy or "", family_of_run(row.family, row.strategy or row.name_hint))
        for row in query.iterator(database)
    }


def count_in_roles(database: Database, strategy_id: str, run_ids: Iterable[int], roles: Iterable[Role]) -> int:
    attached = StrategyRun.select().where(
        StrategyRun.strategy_id == strategy_id, among(StrategyRun.run_id, run_ids), among(StrategyRun.role, roles)
    )
    return int(attached.count(database))


def strategies_with(database: Database, run_ids: Iterable[int]) -> list[str]:
    query = StrategyRun.select(StrategyRun.strategy_id).where(among(StrategyRun.run_id, run_ids)).distinct()
    return list(query.scalars(database))


def stored_resamplings(database: Database, keys: Iterable[str]) -> dict[str, float | None]:
    query = MonteCarloResult.select().where(among(MonteCarloResult.key, keys))
    return {row.key: row.drawdown for row in query.execute(database)}


def store_resamplings(tx: Transaction, results: Mapping[str, float | None]) -> None:
    tx.db.bulk_insert(MonteCarloResult, ({"key": key, "drawdown": each} for key, each in results.items()), "REPLACE")


# What the brain has already asked the operator.


def latest_requests(database: Database, strategy_ids: Iterable[str]) -> dict[str, dict[RequestKind, PastRequest]]:
    """By strategy, its latest request of each kind."""
    query = ApprovalRow.select(*_PAST_REQUEST, ApprovalRow.approval_type, ApprovalRow.requested_status).where(
        ApprovalRow.target_type == "strategy", among(ApprovalRow.target_id, strategy_ids)
    )
    latest: dict[str, dict[RequestKind, PastRequest]] = defaultdict(dict)
    for row in query.order_by(ApprovalRow.id).execute(database):
        latest[row.target_id][row.approval_type, row.requested_status or None] = to_record(PastRequest, row)
    return dict(latest)


def own_proposals(database: Database) -> dict[str, list[PastRequest]]:
    """By skill, the rewordings that the brain has proposed."""
    query = ApprovalRow.select(*_PAST_REQUEST).where(
        ApprovalRow.target_type == "quant_skill",
        ApprovalRow.approval_type == ApprovalType.SKILL_UPDATE,
        ApprovalRow.requested_by == Actor.BRAIN,
    )
    proposals = defaultdict(list)
    for row in query.execute(database):
        proposals[row.target_id].append(to_record(PastRequest, row))
    return dict(proposals)


# Strategies that are about to be ended, and the deaths that have not been taken back.


def pending_ends(database: Database, ids: Iterable[str]) -> dict[str, PendingEnd]:
    query = PendingEndRow.select().where(among(PendingEndRow.strategy_id, ids))
    return {row.strategy_id: to_record(PendingEnd, row) for row in query.execute(database)}


def save_pending_end(tx: Transaction, strategy_id: str, pending: PendingEnd | None) -> None:
    if pending is None:
        PendingEndRow.delete().where(PendingEndRow.strategy_id == strategy_id).execute(tx.db)
    else:
        PendingEndRow.insert(strategy_id=strategy_id, **pending._asdict()).on_conflict_replace().execute(tx.db)


def add_death(tx: Transaction, death: Death) -> None:
    DeathRow.insert(**death._asdict()).execute(tx.db)


def remove_death(tx: Transaction, death: Death) -> None:
    DeathRow.delete().where(DeathRow.decision_id == death.decision_id).execute(tx.db)


def deaths_of(database: Database, strategy_ids: Iterable[str]) -> list[Death]:
    """Oldest first."""
    query = DeathRow.select().where(among(DeathRow.strategy_id, strategy_ids)).order_by(DeathRow.decision_id)
    return [_death(row) for row in query.execute(database)]


def death_by(database: Database, decision_id: int) -> Death | None:
    row = DeathRow.select().where(DeathRow.decision_id == decision_id).get_or_none(database)
    return _death(row) if row else None


def _death(row: DeathRow) -> Death:
    return to_record(Death, row, stage=Stage(row.stage))


def shared_deaths(database: Database, at_least: int) -> list[SharedDeath]:
    """Each skill and gate at which that many of the strategies citing the skill have died."""
    cause = (Citation.skill_name, StrategyRow.failed_gate)
    deaths = (
        StrategyRow.select(*cause, fn.group_concat(StrategyRow.id).alias("ids"))
        .join(Citation, JOIN.CROSS)  # makes SQLite start from the dead, who have an index
        .where(StrategyRow.failed_gate.is_null(False), Citation.strategy_id == StrategyRow.id)
        .group_by(*cause)
        .having(fn.count(StrategyRow.id) >= at_least)
        .order_by(*cause)
    )
    rows = deaths.dicts().execute(database)
    return [SharedDeath(row["skill_name"], row["failed_gate"], sorted(row["ids"].split(","))) for row in rows]


# Outcomes that wait for their skill's file.


def owe_outcome(tx: Transaction, due: DueOutcome) -> None:
    OwedOutcome.insert(**due._asdict()).on_conflict_ignore().execute(tx.db)


def owed_outcomes(database: Database) -> list[DueOutcome]:
    return [to_record(DueOutcome, row) for row in OwedOutcome.select().order_by(OwedOutcome.id).execute(database)]


def cancel_penalty(tx: Transaction, skill: str, strategy_id: str) -> None:
    OwedOutcome.delete().where(
        OwedOutcome.skill_name == skill, OwedOutcome.strategy_id == strategy_id, OwedOutcome.outcome == NEGATIVE
    ).execute(tx.db)


def remove_owed_outcome(tx: Transaction, due: DueOutcome) -> None:
    OwedOutcome.delete().where(
        OwedOutcome.skill_name == due.skill_name,
        OwedOutcome.strategy_id == due.strategy_id,
        OwedOutcome.triggered_by == due.triggered_by,
    ).execute(tx.db)


# The brain's counters, under the keys that Forven uses, and what has changed since its last cycle.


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
    switch = read_object(database, "forven:settings").get("auto_approve_promotions")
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
