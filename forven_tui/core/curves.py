"""Equity curves: their deepest fall, and thinning a long one for drawing without losing a peak or a trough."""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import truediv


def points_to_keep(values: Sequence[float], most: int) -> Sequence[int]:
    """The positions of both ends, and of the high and the low of each stretch between them."""
    if len(values) <= most:
        return range(len(values))
    step = math.ceil(len(values) / (most // 2 - 1))
    kept = {0, len(values) - 1}
    for start in range(0, len(values), step):
        stretch = values[start : start + step]
        kept.add(start + stretch.index(min(stretch)))
        kept.add(start + stretch.index(max(stretch)))
    return sorted(kept)


def deepest_fall(equity: Sequence[float]) -> float | None:
    if not equity or equity[0] <= 0:
        return None
    lowest: float = min(map(truediv, equity, accumulate(equity, max)))
    return 1 - lowest
