"""Buy after a day that fell by more than `fall` percent; sell after one that rose by more than `rise` percent."""

from itertools import pairwise


def positions(close: list[float], fall: float, rise: float) -> list[bool]:
    held = [False]
    for before, price in pairwise(close):
        move = 100 * (price / before - 1)
        held.append(move < -fall or (held[-1] and move <= rise))
    return held
