"""The proven rule: a Wilson bound on the success rate, replayed in closing order."""

from collections.abc import Sequence
from math import sqrt

from forven_tui.domain.settings.effectiveness import EffectivenessSettings

#: A closed trade in one integer: twice its closing time in milliseconds, plus 1 if it won.
#: Millions of them are replayed, which objects would make several times slower.
Stamp = int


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


class Replay:
    """The proven status of one skill in one domain, as its trades close."""

    __slots__ = ("applied", "demoted_ms", "losing_streak", "proven", "proven_ms", "successes")

    def __init__(self) -> None:
        self.applied = 0
        self.successes = 0
        self.losing_streak = 0
        self.proven = False
        #: When it last qualified, and when it was last demoted.
        self.proven_ms: int | None = None
        self.demoted_ms: int | None = None

    def extend(self, stamps: Sequence[Stamp], rules: EffectivenessSettings) -> None:
        """Apply the next trades, which must be in closing order."""
        applied, successes, streak = self.applied, self.successes, self.losing_streak
        proven, min_rate, max_streak = self.proven, rules.min_rate, rules.demotion_streak
        if self._is_settled_for(len(stamps), rules):
            self._count(stamps)
            return
        for trade in stamps:
            applied += 1
            if trade & 1:
                successes += 1
                streak = 0
            else:
                streak += 1
            if not proven:
                if successes / applied >= min_rate and qualifies(successes, applied, rules):
                    proven, self.proven_ms = True, trade >> 1
            elif successes / applied < min_rate or (
                streak >= max_streak and wilson_bound(successes, applied, rules.wilson_z) < rules.min_bound
            ):
                proven, self.demoted_ms = False, trade >> 1
        self.applied, self.successes, self.losing_streak = applied, successes, streak
        self.proven = proven

    def _is_settled_for(self, trades: int, rules: EffectivenessSettings) -> bool:
        """Whether the status would stand even if that many trades all went against it."""
        if self.proven:
            return qualifies(self.successes, self.applied + trades, rules)
        return not qualifies(self.successes + trades, self.applied + trades, rules)

    def _count(self, stamps: Sequence[Stamp]) -> None:
        results = bytes([trade & 1 for trade in stamps])
        wins = results.count(1)
        last_losses = len(results) - 1 - results.rfind(1)
        self.applied += len(results)
        self.successes += wins
        self.losing_streak = last_losses if wins else self.losing_streak + last_losses
