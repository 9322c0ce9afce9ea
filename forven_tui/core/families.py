"""Which family a strategy belongs to, judged by its name alone.

A family is lower-case text such as ``rsi`` or ``star-rise``. A strategy that uses several
indicators belongs to their combination, written ``bollinger+rsi``.
"""

import re
import unicodedata
from functools import lru_cache

from forven_tui.core.values import as_text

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
INDICATORS = frozenset(_INDICATOR_WORDS)
_LONGEST_PHRASE = 3

# Words that people run together with an indicator, as in "emacross" or "bbrsistrategy".
_GLUED_WORDS = (
    "band bands breakout channel cross crossover divergence double dual filter momentum naive "
    "reversion scalp simple strat strategy trend triple"
)
_GLUED = re.compile("|".join(sorted([*_FAMILY_OF_WORD, *_GLUED_WORDS.split()], key=len)[::-1]))

_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_TOKEN = re.compile(r"[^\W_]+")
# In "NASOSv4" and "ElliotV8", but not in "E0V1E" or "BinHV45".
_GLUED_VERSION = re.compile(r"(?<=[A-Z]{2})v\d|(?<=[a-z])V\d|(?<=[a-z]{4})v\d")
_VERSION = re.compile(r"(?:v|ver|version|rev|mk)\d*|v\d.*")
_TIMEFRAME = re.compile(r"\d+[mhdw]")
_VARIANT = re.compile(
    r"(?:backup|bak|copy|dev|dry|edit|final|fix|fixed|ho|hyperopt|hyperopted|improved|live|mod|modified|new|old|opt"
    r"|optimi[sz]ed|orig|original|prod|test|tuned|updated|wip)\d*"
)
# Only plain words are taken apart, which "NOTankAi" and "MyStrat" are not.
_CAPITALISED_WORDS = re.compile(r"(?:[A-Z][a-z]{2,})+[A-Z]?\d*")
_CAPITAL = re.compile(r"(?=[A-Z])")
_EMPTY_WORDS = frozenset({"strategy", "strat", "algorithm", "algo", "py"})
#: They name nothing without the word or the number that follows.
_VAGUE_WORDS = _EMPTY_WORDS | {"a", "base", "custom", "my", "new", "our", "sample", "simple", "test", "the"}


@lru_cache(maxsize=4096)
def family_of(name: str) -> str:
    """The indicators that the name mentions, else the name without its version and variant; "" if nameless."""
    words = _words(name)
    return _JOIN.join(sorted(_indicators(words))) or without_variant(name)


@lru_cache(maxsize=4096)
def main_family(name: str) -> str:
    """Like `family_of`, but a combination counts as the first indicator that it names."""
    words = _words(name)
    return next(iter(_indicators(words)), None) or without_variant(name)


def family_from(family: object, kind: object, name: object) -> str:
    """The stored family; for Forven, which has none, that of the strategy's type or name. Never of its metrics."""
    return as_text(family) or main_family(as_text(kind) or as_text(name)) or OTHER_FAMILY


def stated_family(text: str) -> str:
    """Tidy a family that a person gave, so that ``RSI + Bollinger`` meets ``bollinger+rsi``."""
    parts = (re.findall(r"\w+", part.casefold()) for part in re.split(r"[+,&]", text))
    return _JOIN.join(sorted({"-".join(words) for words in parts if words}))


@lru_cache(maxsize=4096)
def family_of_run(stated: str | None, name: str | None) -> str:
    return stated_family(stated or "") or family_of(name or "")


def members(family: str) -> tuple[str, ...]:
    """The families that make up a combination; a plain family is its own only member."""
    return tuple(family.split(_JOIN))


def spelled_in(name: str, family: str) -> str | None:
    """The part of a strategy's name that gave its family: "NOTankAi" in "NOTankAi_15_fix"."""
    found = re.search(r"[\W_]*".join(map(re.escape, family.split("-"))), name, re.IGNORECASE)
    return found[0] if found else None


def _title(name: str) -> str:
    name = unicodedata.normalize("NFKC", name[:_LONGEST_NAME])
    # backtesting.py appends the settings, whose names say nothing about the family.
    return name.partition("(")[0].strip() or name


def _words(name: str) -> list[str]:
    return _WORD.findall(_CASE_CHANGE.sub(" ", _title(name)).casefold())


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


def without_variant(name: str) -> str:
    """Whatever follows a version is a variant too, as in "NOTankAi_15_fix"."""
    words: list[str] = []
    for token in _TOKEN.findall(_title(name)):
        # After "Top" or "Strategy", a number is part of the name.
        is_numbered = token.isdigit() and len("".join(words)) > 4 and not _is_vague(words)
        if words and (is_numbered or _VERSION.fullmatch(token.casefold())):
            break
        if words and _TIMEFRAME.fullmatch(token.casefold()):
            continue
        stem, *version = _GLUED_VERSION.split(token, maxsplit=1)
        words += filter(None, _CAPITAL.split(stem)) if _CAPITALISED_WORDS.fullmatch(stem) else [stem]
        if version:
            break
    words = [word.casefold() for word in words]
    while {*words[:-1]} - _EMPTY_WORDS and (
        _VARIANT.fullmatch(words[-1])
        or ((words[-1] in _EMPTY_WORDS or words[-1].isdigit()) and not _is_vague(words[:-1]))
    ):
        words.pop()
    # In "Strategy002" and "EI4" the number is part of the name.
    plain = [*words[:-1], *(word.rstrip("0123456789") for word in words[-1:])]
    if plain != words and plain[-1] and _is_vague(plain):
        return "-".join([*plain, words[-1].removeprefix(plain[-1])])
    is_numbered = not _is_vague(plain) and len("".join(plain)) > 3 and plain[-1].isalpha()
    return "-".join(plain if is_numbered else words)


def _is_vague(words: list[str]) -> bool:
    return "".join(words).casefold() in {"mystrat", "mystrategy"} or all(w.casefold() in _VAGUE_WORDS for w in words)
