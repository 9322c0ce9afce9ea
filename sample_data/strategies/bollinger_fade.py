"""Buy a close below the lower Bollinger band; sell at the middle band."""

from statistics import fmean


def positions(close: list[float], n: int, k: float) -> list[bool]:
    held = [False] * (n - 1)
    for bar in range(n, len(close) + 1):
        window = close[bar - n : bar]
        middle = fmean(window)
        deviation = fmean((price - middle) ** 2 for price in window) ** 0.5
        held.append(window[-1] < (middle if held[-1] else middle - k * deviation))
    return held
