"""Long while the close is below its centred average. A mistake on purpose: in trading, `ahead` can only be 0."""

from statistics import fmean


def positions(close: list[float], behind: int, ahead: int) -> list[bool]:
    return [bar >= behind and price < fmean(close[bar - behind : bar + ahead + 1]) for bar, price in enumerate(close)]
