"""Buy when RSI falls below `lower`; sell when it rises above `upper`."""

from itertools import pairwise


def positions(close: list[float], n: int, lower: int, upper: int) -> list[bool]:
    held = [False]
    gain = loss = 0.0
    for bar, (before, price) in enumerate(pairwise(close)):
        gain += (max(price - before, 0) - gain) / n
        loss += (max(before - price, 0) - loss) / n
        rsi = 100 * gain / (gain + loss) if gain + loss else 50
        held.append(bar >= n and rsi < (upper if held[-1] else lower))
    return held
