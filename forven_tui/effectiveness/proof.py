"""The proven rule: a Wilson bound on the success rate, replayed in closing order."""

from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

from forven_tui.effectiveness.settings import EffectivenessSettings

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
