"""Buy after `days` lower closes in a row; sell at the first higher one."""

from itertools import pairwise


def positions(close: list[float], days: int) -> list[bool]:
    held, streak = [False], 0
    for before, price in pairwise(close):
        streak = streak + 1 if price < before else 0
        held.append(streak >= days)
    return held
