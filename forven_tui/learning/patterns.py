"""A pattern: one claim about a strategy family, and the name that its skill would have."""

import hashlib
import json
import re
import unicodedata
from typing import Literal, NamedTuple

from forven_tui.skills.rules import MAX_NAME_LENGTH, skill_name

PatternType = Literal["indicator", "combo", "failure", "regime", "params"]

_DIGEST_LENGTH = 6
_MOST_PARAMETERS = 3
_ROI_TABLE = re.compile(r'minimal_roi=\{"0": (\d{1,6}(?:\.\d+)?)[^}]*\}')
_STOP = re.compile(r"stoploss=-(\d{1,6}(?:\.\d+)?)")
_TABLE = re.compile(r"=[{\[][^}\]]*[}\]]")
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

    def name(self, varying: str = "") -> str:
        """Such as ``failure-sma-1d``, by Forven's rule for folders. A setting is named by what varies."""
        text = self._spelled_out(varying)
        plain = skill_name(text)
        return plain if len(plain) < MAX_NAME_LENGTH and text.isascii() else self.distinct_name(varying)

    def distinct_name(self, varying: str = "") -> str:
        """For when the plain name loses too much, or belongs to another pattern."""
        digest = hashlib.sha256(self.key.encode()).hexdigest()[:_DIGEST_LENGTH]
        stem = skill_name(self._spelled_out(varying))[: MAX_NAME_LENGTH - _DIGEST_LENGTH - 1].rstrip("-")
        return f"{stem}-{digest}"

    def _spelled_out(self, varying: str) -> str:
        # Names are lower-case, where a month ("1M") would read as a minute.
        timeframe = re.sub(r"(?<=\d)M$", "mo", self.timeframe or "")
        words = [self.type, self.regime or "", self.family, timeframe]
        for parameter in _parameters(varying or self.setting):
            if len(words) == 4 or len(" ".join([*words, parameter])) < MAX_NAME_LENGTH:
                words.append(parameter)
        return _unaccented(" ".join(words))


def _parameters(setting: str) -> list[str]:
    """The first few, as a trader would say them: `stoploss=-0.1` is "stoploss 10pct", and a table is left out."""
    text = _ROI_TABLE.sub(lambda found: f"roi={float(found[1]) * 100:.1f}pct", setting)
    text = _STOP.sub(lambda found: f"stoploss={float(found[1]) * 100:.1f}pct", _TABLE.sub("", text))
    text = re.sub(r"(?<=\d)\.(?=\d)", "p", text.replace(".0pct", "pct")).replace("=-", "=minus")
    return text.split(", ")[:_MOST_PARAMETERS] if text else []


def pattern_from_key(key: str) -> Pattern:
    return Pattern(*json.loads(key))


def _unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)
