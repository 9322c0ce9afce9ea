"""Users' text, made safe to show and to store."""

import re
import unicodedata
from collections.abc import Iterable

# Controls that a terminal would obey, overrides that reorder a line, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else "\ufffd"


def printable(text: str) -> str:
    """Replace whatever a terminal would act on with a visible mark. Tabs and newlines stay."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_stand_in, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def storable(text: str) -> str:
    """Text that encodes as UTF-8. Bytes of another encoding reach Python as lone surrogates, which do not."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def name_key(name: str) -> str:
    """Two names are the same when they differ only in case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def without_colours(text: str) -> str:
    """Text that was copied from a terminal, without its colour codes."""
    return re.sub(r"\x1b\[[\d;]*m", "", text) if "\x1b" in text else text


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 skill`, `1,200 skills`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent_beside(fraction: float, *limits: float, places: int = 0) -> str:
    """A percentage, with more decimals where rounding would carry it across a limit."""
    fraction = round(fraction, 12)
    while any((fraction < limit) != (round(fraction, places + 2) < limit) for limit in limits):
        places += 1
    return f"{fraction:.{places}%}"


def percent_as_set(limit: float) -> str:
    """A limit from the settings, unrounded: `10%`, `7.5%`."""
    return f"{limit * 100:g}%"


def listed(items: Iterable[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b, c, d and 3 more`."""
    texts = list(items)
    if len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
