"""The record of a hypothesis, a pattern that is gathering support, and the days left until it is pruned."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from forven_tui.core.periods import DAYS_A_YEAR
from forven_tui.core.times import days_between
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.skills.rules import skill_name

FORVEN_PROMOTES_AT = 3
#: The key that marks one as a person's.
WRITTEN_BY = "written_by"


@dataclass(frozen=True)
class Hypothesis:
    """One `h-NNN.json`. A file that cannot be read has a `problem`, and its name for an id."""

    id: str
    pattern: str
    observation: str = ""
    backtest_ids: tuple[str, ...] = ()
    count: int = 0
    created_at: datetime | None = None
    against: int = 0
    last_supported_at: datetime | None = None
    #: In standard errors, and the time that its runs cover. None unless runs of this lab bear on it.
    strength: float | None = None
    years: float | None = None
    #: What would settle it.
    needs: str = ""
    #: Keys that a person or another program added.
    extra: Mapping[str, Any] = field(default_factory=dict)
    problem: str | None = None

    @property
    def skill_name(self) -> str:
        return skill_name(self.pattern)

    @property
    def last_seen(self) -> datetime | None:
        """A person's own has its full time, however old the runs that support it."""
        if WRITTEN_BY in self.extra and self.created_at and self.last_supported_at:
            return max(self.created_at, self.last_supported_at)
        return self.last_supported_at or self.created_at

    @property
    def days(self) -> int:
        return round((self.years or 0) * DAYS_A_YEAR)

    def count_text(self, goal: int) -> str:
        return f"{self.count:,}" if self.count > goal else f"{self.count} of {goal}"

    def is_blocked(self, rules: LearningSettings) -> bool:
        """It has the count, the days and the strength, so what keeps it a hypothesis is its pooled Sharpe ratio."""
        has_days = self.days >= rules.min_days
        return self.count >= rules.promote_at and has_days and (self.strength or 0) >= rules.min_strength

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "pattern": self.pattern,
            "observation": self.observation,
            "count": self.count,
            "backtest_ids": self.backtest_ids,
            "created_at": self.created_at,
            "against": self.against,
            "last_supported_at": self.last_supported_at,
            "strength": self.strength,
            "years": self.years,
            "needs": self.needs,
            "problem": self.problem,
        }


class SupportingBacktest(NamedTuple):
    """A backtest that a hypothesis names, with whatever the lab knows about it."""

    id: str
    strategy: str | None = None
    market: str | None = None
    sharpe: float | None = None
    trades: int | None = None
    max_drawdown: float | None = None
    recorded_at: datetime | None = None


def days_left(since: datetime | None, lifetime_days: float, now: datetime) -> int | None:
    """Days until consolidation may prune, rounded up; 0 when it is due, None when there is no date."""
    return None if since is None else max(0, math.ceil(lifetime_days - days_between(since, now)))


def market_of(asset: str | None, timeframe: str | None) -> str | None:
    return " ".join(filter(None, (asset, timeframe))) or None
