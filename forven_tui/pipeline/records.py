"""The brain's status and counters, and what it remembers between cycles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from forven_tui.core.stages import Stage
from forven_tui.core.values import fields_of
from forven_tui.risk.rules import RiskState
from forven_tui.tasks.rules import Spend

#: Forven's modes, from the least autonomy to the most.
FORVEN_AUTONOMY = {
    "manual": "Forven holds its agents' queued work",
    "semi_auto": "agents work, but generate no new strategies",
    "auto": "agents also generate new strategies",
}


class PendingEnd(NamedTuple):
    """A strategy that an automatic cycle will end, unless its evidence changes first."""

    #: A digest of the evidence that fails, and when it became so.
    evidence: str
    since: datetime


class Counters(NamedTuple):
    """Counters and digests, one of which changes whenever anything that the brain acts on does."""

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
    spend: Spend
    stages: Mapping[Stage, int] = field(default_factory=dict)
    #: How many tasks have each status.
    tasks: Mapping[str, int] = field(default_factory=dict)
    pending_approvals: int = 0
    last_cycle_at: datetime | None = None

    def as_json(self) -> dict[str, Any]:
        today = {"spent_today_usd": self.spend.usd, "daily_cap_usd": self.spend.cap_usd}
        return fields_of(self) | today | {"cache_hit_rate": self.cache.rate}
