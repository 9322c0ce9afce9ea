"""Buy a close near the bottom of the last `n` closes; sell one near the top."""


def positions(close: list[float], n: int, lower: int, upper: int) -> list[bool]:
    held = [False] * (n - 1)
    for bar in range(n, len(close) + 1):
        window = close[bar - n : bar]
        spread = max(window) - min(window)
        stochastic = 100 * (window[-1] - min(window)) / spread if spread else 50
        held.append(stochastic < (upper if held[-1] else lower))
    return held
