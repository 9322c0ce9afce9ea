"""Telling cheaply whether anything that the brain acts on has changed, and for which strategies."""

from datetime import datetime
from typing import NamedTuple

from forven_tui.core.database import Database
from forven_tui.core.kv import read_value, write_value
from forven_tui.core.stages import PATH, Stage
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso

_KEY = "brain:facts"
_ACTIVE = "stage IN ({})".format(", ".join(f"'{stage}'" for stage in PATH))
_NEEDS_MODULE = f"stage IN ('{Stage.GAUNTLET}', '{Stage.PAPER}') AND module IS NOT NULL"
_MAY_HAVE_TRADES = (
    f"stage IN ('{Stage.PAPER}', '{Stage.LIVE}') OR EXISTS (SELECT 1 FROM trades WHERE strategy_id = strategies.id)"
)


class Facts(NamedTuple):
    """Marks that move whenever the facts behind them do."""

    strategies: int
    runs: int
    #: The highest id of a trade, and how often trades were corrected or removed.
    trades: int
    trade_edits: int
    expired_approvals: int
    declared_trials: int
    #: How many strategies have waited long enough to be ended.
    ends_due: int
    #: The kill switch and the settings, which bear on every strategy.
    rules: str
    #: A digest of the size and time of every module that a gate reads.
    modules: str
    #: When a request that was muted may be made again, in seconds since 1970.
    wake_at: float | None = None


def current_facts(database: Database, rules: str, modules: str, quiet_since: datetime) -> Facts:
    (counters,) = database.rows(
        "SELECT (SELECT coalesce(max(revision), 0) FROM strategies), (SELECT coalesce(max(revision), 0) FROM runs),"
        " (SELECT coalesce(max(id), 0) FROM trades), (SELECT count FROM trade_edits),"
        " (SELECT count(*) FROM approvals WHERE status = 'expired'),"
        " (SELECT coalesce(sum(count), 0) FROM declared_trials), (SELECT count(*) FROM pending_ends WHERE since <= ?)",
        (iso(quiet_since),),
    )
    return Facts._make((*counters, rules, modules, None))


def facts_acted_on(database: Database) -> Facts | None:
    """As the last cycle of any process found them."""
    stored = read_value(database, _KEY)
    return Facts(**stored) if isinstance(stored, dict) and stored.keys() == set(Facts._fields) else None


def save_facts_acted_on(tx: Transaction, facts: Facts) -> None:
    write_value(tx, _KEY, facts)


def gated_modules(database: Database) -> list[str]:
    return [each for (each,) in database.rows(f"SELECT DISTINCT module FROM strategies WHERE {_NEEDS_MODULE}")]


def affected_strategies(database: Database, before: Facts, now: Facts, *, waking: bool) -> list[str]:
    """The active strategies whose case may have changed, oldest first."""
    new_runs = f"SELECT id FROM runs WHERE revision > {before.runs:d}"
    new_trades = f"SELECT strategy_id FROM trades NOT INDEXED WHERE id > {before.trades:d}"
    expired = "SELECT target_id FROM approvals WHERE status = 'expired'"
    conditions = (
        (before.rules != now.rules, "1"),
        (before.strategies != now.strategies, f"revision > {before.strategies:d}"),
        (before.runs != now.runs, f"id IN (SELECT strategy_id FROM strategy_runs WHERE run_id IN ({new_runs}))"),
        # The verdict that going live needs counts every trial of a family, attached or not.
        (before.runs != now.runs or before.declared_trials != now.declared_trials, f"stage = '{Stage.PAPER}'"),
        (now.ends_due, "id IN (SELECT strategy_id FROM pending_ends)"),
        (before.trades != now.trades, f"id IN ({new_trades})"),
        (before.trade_edits != now.trade_edits or waking, _MAY_HAVE_TRADES),
        (before.expired_approvals != now.expired_approvals, f"id IN ({expired})"),
        (before.modules != now.modules, _NEEDS_MODULE),
    )
    if changed := " OR ".join(f"({condition})" for applies, condition in conditions if applies):
        query = f"SELECT id FROM strategies WHERE {_ACTIVE} AND ({changed}) ORDER BY id"
        return [each for (each,) in database.rows(query)]
    return []
