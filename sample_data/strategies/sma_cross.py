"""Long while the fast simple average is above the slow one."""

from statistics import fmean


def positions(close: list[float], fast: int, slow: int) -> list[bool]:
    return [
        bar >= slow and fmean(close[bar - fast : bar]) > fmean(close[bar - slow : bar])
        for bar in range(1, len(close) + 1)
    ]
