"""Buy an RSI dip only above the exponential average of `trend` bars; sell when RSI recovers."""

from itertools import pairwise

RECOVERED = 65


def positions(close: list[float], n: int, lower: int, trend: int) -> list[bool]:
    held = [False]
    gain = loss = 0.0
    average = close[0]
    for bar, (before, price) in enumerate(pairwise(close)):
        gain += (max(price - before, 0) - gain) / n
        loss += (max(before - price, 0) - loss) / n
        average += 2 * (price - average) / (trend + 1)
        rsi = 100 * gain / (gain + loss) if gain + loss else 50
        held.append(rsi < RECOVERED if held[-1] else bar >= n and rsi < lower and price > average)
    return held
