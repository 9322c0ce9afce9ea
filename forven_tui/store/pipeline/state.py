"""The kill switch, the regime and the brain's own counters, under the keys that Forven uses."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from forven_tui.domain.pipeline.decisions import CacheRecord
from forven_tui.domain.pipeline.risk import RiskState
from forven_tui.domain.times import parse_time
from forven_tui.domain.values import as_float, as_int, as_object, as_text
from forven_tui.store.database import Database
from forven_tui.store.kv import read_value, remove_value, write_value
from forven_tui.store.store import Store, Transaction

_RISK = "risk_state"
_REGIME = "lab:regime"
_CACHE = "brain:cache_observation"
_LAST_CYCLE = "brain:last_cycle"
_FORVEN_REGIMES = ("regime:BTC", "regime:ETH", "regime:SOL")
_FORVEN_REGIME_LIFE_SECONDS = 300


def risk_state(store: Store) -> RiskState:
    stored = _object(store.source, _RISK)
    return RiskState(
        kill_switch_active=bool(stored.get("kill_switch_active")),
        triggered_at=parse_time(stored.get("kill_switch_triggered_at")),
        peak=as_float(stored.get("high_water_mark")),
        daily_loss_halt=bool(stored.get("daily_loss_halt")),
        equity=as_float(stored.get("equity")),
        reported_at=parse_time(stored.get("equity_reported_at")),
        flatten_result=as_text(stored.get("flatten_result")),
        regime=current_regime(store),
    )


def kill_switch_active(database: Database) -> bool:
    return bool(_object(database, _RISK).get("kill_switch_active"))


def save_risk_state(tx: Transaction, state: RiskState) -> None:
    stored = {
        "kill_switch_active": state.kill_switch_active,
        "kill_switch_triggered_at": state.triggered_at,
        "high_water_mark": state.peak,
        "daily_loss_halt": False,
        "equity": state.equity,
        "equity_reported_at": state.reported_at,
        "flatten_result": state.flatten_result,
    }
    write_value(tx, _RISK, stored)


def current_regime(store: Store) -> str | None:
    """Forven's is that of the first of its three assets whose reading is still fresh."""
    if not store.attached:
        return as_text(read_value(store.own, _REGIME)) or None
    now = store.clock()
    for key in _FORVEN_REGIMES:
        reading = _object(store.source, key)
        at = parse_time(reading.get("cached_at"))
        if at and (now - at).total_seconds() < _FORVEN_REGIME_LIFE_SECONDS and reading.get("regime"):
            return as_text(reading["regime"]).upper()
    return None


def save_regime(tx: Transaction, regime: str | None) -> None:
    if regime:
        write_value(tx, _REGIME, regime)
    else:
        remove_value(tx, _REGIME)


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
    state = _object(database, "system_state")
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
