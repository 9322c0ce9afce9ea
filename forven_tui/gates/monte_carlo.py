"""How deep a drawdown the same trades could have given with other luck."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

PERCENTILE = 0.95
#: Long trade lists get fewer samples, so that no run costs more than about a second.
_MOST_DRAWS = 5_000_000
_FEWEST_SAMPLES = 100
#: Stands in for the logarithm of zero when a trade loses everything.
_RUIN = -50.0


def resampled_drawdown(trade_returns: Sequence[float], samples: int, seed: int) -> float:
    """The 95th-percentile drawdown over `samples` draws, with replacement, of as many trades."""
    # Sorted, so that the order in which a file lists its trades cannot move the result.
    steps = sorted(math.log1p(each) if each > -1 else _RUIN for each in trade_returns)
    if not steps:
        return 0.0
    samples = min(samples, max(_FEWEST_SAMPLES, _MOST_DRAWS // len(steps)))
    draw = random.Random(seed).choices
    depths = sorted(_deepest(draw(steps, k=len(steps))) for _ in range(samples))
    return -math.expm1(-depths[math.ceil(PERCENTILE * samples) - 1])


def _deepest(steps: list[float]) -> float:
    """The furthest that a running sum falls below its peak."""
    depth = deepest = 0.0
    for step in steps:
        depth -= step
        if depth < 0.0:
            depth = 0.0
        elif depth > deepest:
            deepest = depth
    return deepest
