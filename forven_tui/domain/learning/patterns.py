"""A pattern: one claim about a strategy family, and the name that its skill would have."""

import hashlib
import json
import re
import unicodedata
from typing import Literal, NamedTuple

from forven_tui.domain.skills import MAX_NAME_LENGTH, skill_name

PatternType = Literal["indicator", "combo", "failure", "regime", "params"]

_DIGEST_LENGTH = 6
_ACCENTS = re.compile("[\u0300-\u036f]")
# Latin letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)


class Pattern(NamedTuple):
    type: PatternType
    family: str
    timeframe: str | None = None
    regime: str | None = None
    setting: str = ""

    @property
    def claims_failure(self) -> bool:
        return self.type == "failure"

    @property
    def key(self) -> str:
        """Tells any two patterns apart, which a name cannot always do."""
        return json.dumps(self)

    @property
    def name(self) -> str:
        """Such as ``failure-sma-1d``. It obeys Forven's rule for the names of skill folders."""
        text = self._spelled_out()
        plain = skill_name(text)
        return plain if len(plain) < MAX_NAME_LENGTH and text.isascii() else self.distinct_name

    @property
    def distinct_name(self) -> str:
        """For when the plain name loses too much, or belongs to another pattern."""
        digest = hashlib.sha256(self.key.encode()).hexdigest()[:_DIGEST_LENGTH]
        stem = skill_name(self._spelled_out())[: MAX_NAME_LENGTH - _DIGEST_LENGTH - 1].rstrip("-")
        return f"{stem}-{digest}"

    def _spelled_out(self) -> str:
        # Names are lower-case, where a month ("1M") would read as a minute.
        timeframe = re.sub(r"(?<=\d)M$", "mo", self.timeframe or "")
        setting = re.sub(r"(?<=\d)\.(?=\d)", "p", self.setting).replace("=-", "=minus")
        return _unaccented(" ".join([self.type, self.regime or "", self.family, timeframe, setting]))


def pattern_from_key(key: str) -> Pattern:
    return Pattern(*json.loads(key))


def _unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)
