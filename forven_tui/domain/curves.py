"""Thinning a long curve for drawing, without losing a peak or a trough."""

import math
from collections.abc import Sequence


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
