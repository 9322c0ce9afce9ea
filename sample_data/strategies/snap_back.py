"""Buy after a day that fell by more than `fall` basis points; sell after one that rose by more than `rise`."""

from itertools import pairwise


def positions(close: list[float], fall: int, rise: int) -> list[bool]:
    held = [False]
    for before, price in pairwise(close):
        move = 10_000 * (price / before - 1)
        held.append(move < -fall or (held[-1] and move <= rise))
    return held
