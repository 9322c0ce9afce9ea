"""The two verdicts on a skill.

Proven: a Wilson bound on the success rate, replayed in closing order.

Lift: the win rate of the strategies that cite it, less that of the others. Each strategy is one observation, its own
win rate, so that a prolific one cannot outvote the rest. The interval is the confidence sequence of a normal mixture
sequential test: it holds at every look, not just at one planned in advance.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from math import log, sqrt
from typing import NamedTuple

from forven_tui.effectiveness.settings import EffectivenessSettings

#: A closed trade in one integer: twice its closing time in milliseconds, plus 1 if it won.
#: Millions of them are replayed, which objects would make several times slower.
Stamp = int
# A few strategies can agree by chance, which would make the interval far too narrow. So each
# side's spread starts from this many imagined strategies whose true rates differ by this much.
_ASSUMED_STRATEGIES = 3
_ASSUMED_DEVIATION = 0.12


def stamp(closed_ms: int, *, won: bool) -> Stamp:
    """Pack a trade. `stamp >> 1` is the time again and `stamp & 1` the result."""
    return closed_ms * 2 + won


def wilson_bound(successes: int, applied: int, z: float) -> float:
    """The lower end of the Wilson score interval, or its upper end for a negative `z`."""
    if applied == 0:
        return 0.0 if z > 0 else 1.0
    spread = z * sqrt(successes * (applied - successes) / applied + z * z / 4)
    return min(1.0, max(0.0, (successes + z * z / 2 - spread) / (applied + z * z)))


def qualifies(successes: int, applied: int, rules: EffectivenessSettings) -> bool:
    """Whether these counts are enough to prove a skill."""
    return (
        applied >= rules.min_applications
        and successes / applied >= rules.min_rate
        and wilson_bound(successes, applied, rules.wilson_z) >= rules.min_bound
    )


def underperforms(successes: int, applied: int, rules: EffectivenessSettings) -> bool:
    """Whether there are enough trades to judge, and too few of them won."""
    return applied >= rules.min_applications and successes / applied < rules.min_rate


def wins_to_prove(successes: int, applied: int, rules: EffectivenessSettings) -> int:
    """The shortest run of further wins after which the counts qualify."""
    # Every condition only improves with a win, so the answer can be bisected.
    low, high = 0, 1
    while not qualifies(successes + high, applied + high, rules):
        high *= 2
    while low < high:
        middle = (low + high) // 2
        if qualifies(successes + middle, applied + middle, rules):
            high = middle
        else:
            low = middle + 1
    return low


class Proof(NamedTuple):
    """Where one skill stands in one domain after its last trade."""

    applied: int
    successes: int
    losing_streak: int
    proven: bool
    #: When it last qualified, and when it was last demoted.
    proven_ms: int | None
    demoted_ms: int | None


def replay(stamps: Iterable[Stamp], rules: EffectivenessSettings) -> Proof:
    """Judge after every trade. They must be in closing order."""
    applied = successes = streak = 0
    proven, proven_ms, demoted_ms = False, None, None
    min_rate, max_streak = rules.min_rate, rules.demotion_streak
    for trade in stamps:
        applied += 1
        if trade & 1:
            successes += 1
            streak = 0
        else:
            streak += 1
            if proven and (
                successes / applied < min_rate
                or (streak >= max_streak and wilson_bound(successes, applied, rules.wilson_z) < rules.min_bound)
            ):
                proven, demoted_ms = False, trade >> 1
        if not proven and successes / applied >= min_rate and qualifies(successes, applied, rules):
            proven, proven_ms = True, trade >> 1
    return Proof(applied, successes, streak, proven, proven_ms, demoted_ms)


class Verdict(StrEnum):
    """What the lift's interval allows one to say."""

    HELPS = "helps"
    HURTS = "hurts"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class WinRates:
    """Sums over a group of strategies, from which a subgroup can be taken away in one step."""

    strategies: int = 0
    total: float = 0.0
    squares: float = 0.0
    inverse_trades: float = 0.0

    def add(self, wins: int, trades: int) -> None:
        """Count one strategy."""
        rate = wins / trades
        self.strategies += 1
        self.total += rate
        self.squares += rate * rate
        self.inverse_trades += 1 / trades

    def without(self, part: "WinRates") -> "WinRates":
        """The rest of the group."""
        return WinRates(
            self.strategies - part.strategies,
            self.total - part.total,
            self.squares - part.squares,
            self.inverse_trades - part.inverse_trades,
        )

    @property
    def mean(self) -> float:
        """The average strategy's win rate."""
        return min(1.0, max(0.0, self.total / self.strategies))

    def variance_of_mean(self, trade_variance: float) -> float:
        """How uncertain `mean` is. Never less than the luck of the trades alone would make it."""
        luck = trade_variance * self.inverse_trades / self.strategies
        seen = self.squares - self.total * self.total / self.strategies
        assumed = _ASSUMED_STRATEGIES * (luck + _ASSUMED_DEVIATION**2)
        spread = (seen + assumed) / (self.strategies - 1 + _ASSUMED_STRATEGIES)
        return max(spread, luck) / self.strategies


@dataclass(frozen=True, slots=True)
class Lift:
    """The difference between two groups' average win rates. An association, not a cause."""

    citing_rate: float
    others_rate: float
    #: Half the width of the interval.
    margin: float

    @property
    def value(self) -> float:
        """Positive when citing strategies win more."""
        return self.citing_rate - self.others_rate

    @property
    def low(self) -> float:
        """The interval's lower end."""
        return max(-1.0, self.value - self.margin)

    @property
    def high(self) -> float:
        """The interval's upper end."""
        return min(1.0, self.value + self.margin)

    @property
    def verdict(self) -> Verdict:
        """`helps` or `hurts` once the interval excludes zero."""
        if abs(self.value) <= self.margin:
            return Verdict.UNKNOWN
        return Verdict.HELPS if self.value > 0 else Verdict.HURTS


def measure_lift(citing: WinRates, domain: WinRates, rules: EffectivenessSettings) -> Lift | None:
    """Compare the citing strategies with the rest of their domain, if both are numerous enough."""
    if min(citing.strategies, domain.strategies - citing.strategies) < rules.lift_min_strategies:
        return None
    others = domain.without(citing)
    # Pulled toward one half, so that a domain with no loss yet is not taken for a certain one.
    rate = (domain.total + 1) / (domain.strategies + 2)
    trade_variance = rate * (1 - rate)
    variance = citing.variance_of_mean(trade_variance) + others.variance_of_mean(trade_variance)
    prior = rules.lift_prior_width**2
    margin = sqrt(variance * (1 + variance / prior) * (2 * log(rules.lift_threshold) + log(1 + prior / variance)))
    return Lift(citing.mean, others.mean, margin)
