"""The kill switch, the regime and the brain's own counters, under the keys that Forven uses."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from forven_tui.core.database import Database
from forven_tui.core.kv import read_value, write_value
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_int, as_object, as_text, load_json
from forven_tui.pipeline.decisions import CacheRecord
from forven_tui.risk import store as risk
from forven_tui.risk.rules import RiskState

_RISK = "risk_state"
_SYSTEM = "system_state"
_CACHE = "brain:cache_observation"
_LAST_CYCLE = "brain:last_cycle"
_FORVEN_REGIMES = ("regime:BTC", "regime:ETH", "regime:SOL")
_FORVEN_REGIME_LIFE_SECONDS = 300


def risk_state(store: Store) -> RiskState:
    if not store.attached:
        return risk.load(store.own)
    forven = store.source
    state = risk.from_forvens_shape(_object(forven, _RISK))
    stored = forven.rows("SELECT value FROM kv WHERE key IN (?, ?)", (_RISK, _SYSTEM))
    is_whole = all(isinstance(load_json(value), dict) for (value,) in stored)
    return replace(
        state,
        paused=bool(_object(forven, _SYSTEM).get("paused")),
        regime=current_regime(store),
        doubt=None if is_whole else "Forven's risk state is damaged, so its kill switch cannot be read.",
    )


def kill_switch_active(database: Database) -> bool:
    """Of a standalone lab. A switch that cannot be trusted counts as tripped."""
    state = risk.load(database)
    return state.kill_switch_active or state.doubt is not None


def current_regime(store: Store) -> str | None:
    """Forven's is that of the first of its three assets whose reading is still fresh."""
    if not store.attached:
        return risk.load(store.own).regime
    now = store.clock()
    for key in _FORVEN_REGIMES:
        reading = _object(store.source, key)
        at = parse_time(reading.get("cached_at"))
        if at and (now - at).total_seconds() < _FORVEN_REGIME_LIFE_SECONDS and reading.get("regime"):
            return as_text(reading["regime"]).upper()
    return None


def cache_record(database: Database) -> CacheRecord:
    stored = _object(database, _CACHE)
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
    state = _object(database, _SYSTEM)
    if mode := as_text(state.get("system_mode")):
        return mode
    if "paused" not in state and "generation_paused" not in state:
        return "manual"
    return "semi_auto" if state.get("generation_paused") else "auto"


def forven_approves_promotions(database: Database) -> bool:
    switch = _object(database, "forven:settings").get("auto_approve_promotions")
    mode = _object(database, "forven:pipeline:settings").get("promotion_mode")
    return str(switch).strip().lower() == "true" or mode == "auto"


def _object(database: Database, key: str) -> dict[str, Any]:
    return as_object(read_value(database, key))
