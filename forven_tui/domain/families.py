"""Which family a strategy belongs to, judged by its name alone.

A family is lower-case text such as ``rsi`` or ``star-rise``. A strategy that uses several
indicators belongs to their combination, written ``bollinger+rsi``.
"""

import re
import unicodedata
from functools import lru_cache

#: The family of a strategy in the pipeline whose name says nothing.
OTHER_FAMILY = "other"

_JOIN = "+"
_LONGEST_NAME = 200

_INDICATOR_WORDS = {
    "adx": "adx aroon dmi",
    "atr": "atr chandelier averagetruerange",
    "bollinger": "bollinger bb bband bbands boll",
    "cci": "cci",
    "cross_asset": "crossasset dominance relativevalue",
    "donchian": "donchian turtle",
    "ema": "ema emas dema tema zlema exponentialmovingaverage",
    "funding": "funding",
    "ichimoku": "ichimoku ichi",
    "keltner": "keltner",
    "macd": "macd ppo trix",
    "orb": "orb openingrange",
    "psar": "psar sar parabolic",
    "rsi": "rsi connors crsi stochrsi stochasticrsi relativestrengthindex",
    "sma": "sma smas ma movingaverage goldencross",
    "stochastic": "stochastic stochastics stoch kdj",
    "supertrend": "supertrend",
    "volume": "volume obv mfi chaikin cmf adl",
    "vwap": "vwap",
    "williams_r": "williams willr",
}
_FAMILY_OF_WORD = {word: family for family, words in _INDICATOR_WORDS.items() for word in words.split()}
_LONGEST_PHRASE = 3

# Words that people run together with an indicator, as in "emacross" or "bbrsistrategy".
_GLUED_WORDS = (
    "band bands breakout channel cross crossover divergence double dual filter momentum naive "
    "reversion scalp simple strat strategy trend triple"
)
_GLUED = re.compile("|".join(sorted([*_FAMILY_OF_WORD, *_GLUED_WORDS.split()], key=len)[::-1]))

_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_VERSION_WORDS = frozenset({"v", "ver", "version", "rev", "mk", "final", "copy", "new", "old"})
_EMPTY_WORDS = frozenset({"strategy", "strat", "algorithm", "algo", "py"})


@lru_cache(maxsize=4096)
def family_of(name: str) -> str:
    """The indicators that the name mentions, else the name without its version; "" if nameless."""
    words = _words(name)
    return _JOIN.join(sorted(_indicators(words))) or _without_version(words)


@lru_cache(maxsize=4096)
def main_family(name: str) -> str:
    """Like `family_of`, but a combination counts as the first indicator that it names."""
    words = _words(name)
    return next(iter(_indicators(words)), None) or _without_version(words)


def stated_family(text: str) -> str:
    """Tidy a family that a person gave, so that ``RSI + Bollinger`` meets ``bollinger+rsi``."""
    parts = (re.findall(r"\w+", part.casefold()) for part in re.split(r"[+,&]", text))
    return _JOIN.join(sorted({"-".join(words) for words in parts if words}))


def members(family: str) -> tuple[str, ...]:
    """The families that make up a combination; a plain family is its own only member."""
    return tuple(family.split(_JOIN))


def _words(name: str) -> list[str]:
    name = unicodedata.normalize("NFKC", name[:_LONGEST_NAME])
    # backtesting.py appends the settings, whose names say nothing about the family.
    title = name.partition("(")[0].strip() or name
    return _WORD.findall(_CASE_CHANGE.sub(" ", title).casefold())


def _indicators(words: list[str]) -> list[str]:
    found: list[str] = []
    position = 0
    while position < len(words):
        for length in range(_LONGEST_PHRASE, 0, -1):
            if family := _FAMILY_OF_WORD.get("".join(words[position : position + length])):
                found.append(family)
                break
        else:
            found.extend(_glued_indicators(words[position]))
        position += length
    return list(dict.fromkeys(found))


def _glued_indicators(word: str) -> list[str]:
    """Only a word made wholly of known words counts, or "smart" would be an SMA."""
    parts = _GLUED.findall(word)
    if "".join(parts) != word:
        return []
    return [_FAMILY_OF_WORD[part] for part in parts if part in _FAMILY_OF_WORD]


def _without_version(words: list[str]) -> str:
    stem = list(words)
    while stem and (stem[-1].isdigit() or stem[-1] in _VERSION_WORDS or stem[-1] in _EMPTY_WORDS):
        stem.pop()
    if stem:
        return "-".join(stem)
    # In "Strategy002" the number is the whole name, so only a marked version comes off.
    marked = (index for index, word in enumerate(words) if index and word in _VERSION_WORDS)
    return "-".join(words[: next(marked, len(words))])
