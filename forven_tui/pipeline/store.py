"""What a cycle reads and keeps: evidence, earlier requests, pending ends, deaths and owed outcomes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from sqlite3 import Row

from peewee import JOIN, SQL, Value, fn

from forven_tui.approvals.models import ApprovalRow
from forven_tui.approvals.rules import ApprovalType, PastRequest
from forven_tui.core.database import Database
from forven_tui.core.families import family_of_run
from forven_tui.core.models import to_record
from forven_tui.core.permissions import Actor
from forven_tui.core.queries import PreparedQuery, among, list_param, stored_rows
from forven_tui.core.stages import Stage
from forven_tui.core.store import Transaction
from forven_tui.gates.counted_runs import Offered
from forven_tui.gates.searches import Tries
from forven_tui.pipeline.models import DeathRow, MonteCarloResult, OwedOutcome, PendingEndRow
from forven_tui.pipeline.outcomes import Death, DueOutcome, SharedDeath
from forven_tui.pipeline.records import PendingEnd
from forven_tui.pipeline.rules import RequestKind
from forven_tui.runs.models import RunDecisionRow, RunRow, SeriesRow
from forven_tui.runs.records import TOOLS_THAT_OMIT_SETTINGS, is_agents
from forven_tui.runs.series import BYTES_A_VALUE
from forven_tui.skills.rules import NEGATIVE
from forven_tui.strategies.models import Citation, StrategyRow, StrategyRun
from forven_tui.strategies.records import EvidenceRun, Role

_EVIDENCE = (
    *(RunRow.trades, RunRow.effective_sharpe, RunRow.max_drawdown, RunRow.total_return, RunRow.params),
    *(RunRow.revision, RunRow.tool, RunRow.source, RunRow.family, RunRow.name_hint, RunRow.strategy),
    *(RunRow.start, RunRow.end, RunRow.asset, RunRow.timeframe),
    fn.length(SeriesRow.trade_returns).alias("listed_bytes"),
)
_ATTACHED_RUNS = PreparedQuery(
    StrategyRun.select(StrategyRun, *_EVIDENCE)
    .join(RunRow, on=RunRow.id == StrategyRun.run_id)
    .join(SeriesRow, JOIN.LEFT_OUTER, on=SeriesRow.run_id == RunRow.id)
    .where(StrategyRun.strategy_id.in_(list_param("ids")), ~RunRow.excluded)
    .order_by(StrategyRun.strategy_id, StrategyRun.run_id)
)
_PAST_REQUEST = (ApprovalRow.target_id, ApprovalRow.id, ApprovalRow.status, ApprovalRow.evidence_key)
_REQUESTS = PreparedQuery(
    ApprovalRow.select(*_PAST_REQUEST, ApprovalRow.approval_type, ApprovalRow.requested_status)
    .where(ApprovalRow.target_type == "strategy", ApprovalRow.target_id.in_(list_param("ids")))
    .order_by(ApprovalRow.id)
)


# Attached runs, and the Monte Carlo results computed from them.


def attached_runs(database: Database, ids: Iterable[str]) -> dict[str, list[EvidenceRun]]:
    """By strategy. A run that the operator excluded is no evidence."""
    runs = defaultdict(list)
    for row in _ATTACHED_RUNS.iterator(database, ids=ids):
        runs[row["strategy_id"]].append(_evidence_run(row))
    return dict(runs)


def runs_named(database: Database, name: str, most: int | None = None) -> tuple[list[EvidenceRun], list[str]]:
    """Those that are not excluded, oldest first and each as a plain backtest, and the files that they came from."""
    unattached = (RunDecisionRow.run_id, Value(Role.BACKTEST.value).alias("role"), SQL("NULL").alias("attached_by"))
    query = (
        RunDecisionRow.select(*unattached, *_EVIDENCE)
        .join(RunRow, on=RunRow.id == RunDecisionRow.run_id)
        .join(SeriesRow, JOIN.LEFT_OUTER, on=SeriesRow.run_id == RunRow.id)
        .where(RunDecisionRow.name == name, ~RunRow.excluded)
    )
    rows = sorted(stored_rows(database, query.limit(most)), key=lambda row: row["run_id"])
    return [*map(_evidence_run, rows)], [*dict.fromkeys(row["source"] for row in rows)]


def tries_beside(database: Database, name: str) -> list[Tries]:
    """A run of its own that was excluded has been seen all the same, and counts on whatever market."""
    own = RunDecisionRow.alias()
    families = own.select(own.family).where(own.name == name, own.family != "")
    is_kin = RunDecisionRow.family.in_(families) & (RunDecisionRow.name != name)
    runs = RunDecisionRow.select().join(RunRow, on=RunRow.id == RunDecisionRow.run_id)
    columns = (RunRow.start, RunRow.end, fn.min(RunDecisionRow.name), fn.count(RunRow.id))
    kin = runs.select(RunRow.asset, *columns).where(is_kin).group_by(RunRow.asset, RunRow.start, RunRow.end)
    excluded = runs.select(SQL("NULL"), *columns).where(RunDecisionRow.name == name, RunRow.excluded)
    return [
        Tries(EvidenceRun(run_id=0, role=Role.BACKTEST, name=whose, market=(asset,), start=start, end=end), count)
        for query in (kin, excluded.group_by(RunRow.start, RunRow.end))
        for asset, start, end, whose, count in stored_rows(database, query)
    ]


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
        tool=row["tool"],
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
    latest: dict[str, dict[RequestKind, PastRequest]] = defaultdict(dict)
    for row in _REQUESTS.converted(database, ids=strategy_ids):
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
