"""The limits and families of Forven's own guard, as of its version 0.1.34. Its agents are told of these, not ours."""

import re

from forven_tui.diversity.settings import DiversitySettings

FORVEN_RULES = DiversitySettings(
    recent_strategies=80, soft_share=0.35, hard_share=0.55, min_family_size=1, window_days=90, dead_after_attempts=8
)

#: The first family with a keyword in the text wins.
_KEYWORDS = {
    "rsi": ("rsi", "connors"),
    "stochastic": ("stochastic", "stoch", "kdj"),
    "williams_r": ("williams",),
    "macd": ("macd", "ppo", "trix"),
    "ema": ("ema", "dema", "tema", "moving_average", "moving average"),
    "bollinger": ("bollinger", "bb_", "band_reversion", "mean_reversion", "zscore"),
    "donchian": ("donchian",),
    "keltner": ("keltner",),
    "vwap": ("vwap",),
    "supertrend": ("supertrend",),
    "adx": ("adx", "aroon"),
    "orb": ("orb", "opening_range", "opening range"),
    "funding": ("funding", "basis", "carry", "perp"),
    "volume": ("volume", "obv", "mfi", "chaikin", "adl", "taker", "liquidation"),
    "cross_asset": ("cross_asset", "cross-asset", "dominance", "relative_value", "relative value", "rotation"),
}


def _pattern(keyword: str) -> re.Pattern[str]:
    """It opens with plain letters, which `re` finds many times faster than a look behind."""
    first, joined, rest = keyword.partition("_")
    start = f"{first}(?<![a-z0-9]{first})"
    # Forven reads a run of punctuation as one underscore.
    whole = f"{start}(?:_|[^a-z0-9_% -]+){rest}" if joined else start
    return re.compile(whole if keyword.endswith("_") else f"{whole}(?![a-z0-9])")


_PATTERNS = [(family, _pattern(keyword)) for family, keywords in _KEYWORDS.items() for keyword in keywords]


def forven_family(text: str) -> str:
    """Empty for the family that Forven calls "other"."""
    lowered = text.lower()
    return next((family for family, pattern in _PATTERNS if pattern.search(lowered)), "")
