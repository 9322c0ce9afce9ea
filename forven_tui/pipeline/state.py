"""The brain's status and counters, under the keys that Forven uses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from forven_tui.core.database import Database
from forven_tui.core.kv import read_object, read_value, write_value
from forven_tui.core.stages import Stage
from forven_tui.core.store import Transaction
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_int, as_text, fields_of
from forven_tui.risk.rules import RiskState
from forven_tui.risk.store import FORVEN_SYSTEM_STATE

_CACHE = "brain:cache_observation"
_LAST_CYCLE = "brain:last_cycle"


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


@dataclass(frozen=True, slots=True, kw_only=True)
class CacheRecord:
    """How often the memory fence was the same as in the cycle before."""

    hits: int = 0
    misses: int = 0
    total_cycles: int = 0
    last_hash: str | None = None

    @property
    def rate(self) -> float | None:
        return self.hits / (self.hits + self.misses) if self.hits + self.misses else None

    def after(self, fence_hash: str) -> CacheRecord:
        """The first cycle has nothing to compare with, so it is neither a hit nor a miss."""
        return CacheRecord(
            hits=self.hits + (fence_hash == self.last_hash),
            misses=self.misses + (self.last_hash not in (None, fence_hash)),
            total_cycles=self.total_cycles + 1,
            last_hash=fence_hash,
        )

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "rate")


@dataclass(frozen=True, slots=True, kw_only=True)
class BrainStatus:
    #: "auto" or "manual"; Forven also has "semi_auto".
    autonomy: str
    auto_approve_promotions: bool
    cache: CacheRecord
    risk: RiskState
    stages: Mapping[Stage, int] = field(default_factory=dict)
    #: How many tasks have each status.
    tasks: Mapping[str, int] = field(default_factory=dict)
    pending_approvals: int = 0
    spent_today_usd: float = 0.0
    #: None when there is no cap, or it is Forven's business.
    daily_cap_usd: float | None = None
    last_cycle_at: datetime | None = None

    def as_json(self) -> dict[str, Any]:
        return fields_of(self) | {"cache_hit_rate": self.cache.rate}
