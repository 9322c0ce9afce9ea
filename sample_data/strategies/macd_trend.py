"""Long while the MACD line is above its signal line."""

from itertools import accumulate


def positions(close: list[float], fast: int, slow: int, signal: int) -> list[bool]:
    line = [a - b for a, b in zip(_ema(close, fast), _ema(close, slow), strict=True)]
    return [a > b for a, b in zip(line, _ema(line, signal), strict=True)]


def _ema(values: list[float], span: int) -> list[float]:
    return list(accumulate(values, lambda mean, value: mean + 2 * (value - mean) / (span + 1)))
