"""One spelling for what runs are labelled with, whether a file or the user says it."""

from __future__ import annotations

import re
import unicodedata
from datetime import datetime

from forven_tui.core.periods import is_placeholder
from forven_tui.core.stages import REGIMES
from forven_tui.core.text import storable, without_colours
from forven_tui.core.times import parse_time

LONGEST_LABEL = 300

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_MINUTES = {"w": 10_080, "d": 1_440, "h": 60, "m": 1}
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "s": "s sec secs second seconds",
        "m": "m t min mins minute minutes minutely",
        "h": "h hr hrs hour hours hourly",
        "d": "d day days daily",
        "w": "w wk week weeks weekly",
        "M": "mo mn mon month months monthly",
    }.items()
    for spelling in spellings.split()
}


def clean_label(value: object) -> str | None:
    """One line of plain text, or None if blank. Raises ValueError with the reason."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("is not text")
    text = value if isinstance(value, str) else str(value)
    if len(text) > LONGEST_LABEL:
        raise ValueError(f"is longer than {LONGEST_LABEL} characters")
    if not (text.isascii() and text.isprintable()):
        text = storable(_INVISIBLE.sub(" ", without_colours(text)))
        text = unicodedata.normalize("NFKC", text)
    # An exported CSV guards a would-be formula with an apostrophe.
    if text.startswith(("'=", "'+", "'-", "'@")):
        text = text[1:]
    return " ".join(text.split()) or None


def cut_label(value: object) -> str | None:
    """For text that is shortened where a name would be refused, such as a trade's tag."""
    return None if value is None else clean_label(str(value)[:LONGEST_LABEL])


def clean_timeframe(value: object) -> str | None:
    """`60min`, `H1` and `hourly` are all `1h`. What we do not understand stays as it is."""
    text = clean_label(value)
    if text is None or text in ("M", "1M"):
        return text and "1M"
    match = re.fullmatch(r"([0-9]{0,6})[ -]?([a-z]*)([0-9]{0,6})\.?", text.lower())
    if not match or (match[1] and match[3]):
        return text
    unit = _UNITS.get(match[2] or "m")
    count = int(match[1] or match[3] or 1)
    if unit is None or not count or not any(match.groups()):
        return text
    if unit not in _MINUTES:
        return f"{count}{unit}"
    minutes = count * _MINUTES[unit]
    return next(f"{minutes // size}{u}" for u, size in _MINUTES.items() if not minutes % size)


def clean_regime(value: object) -> str | None:
    text = clean_label(value)
    if text is None:
        return None
    for regime in REGIMES:
        if re.sub("[^A-Z]", "", text.upper()) == regime.replace("_", ""):
            return regime
    raise ValueError(f"is not a regime; use {', '.join(REGIMES[:-1])} or {REGIMES[-1]}")


def clean_date(value: object) -> datetime | None:
    text = clean_label(value)
    moment = parse_time(text)
    if text and not moment:
        raise ValueError("is not a date; write it like 2024-01-31")
    if moment and is_placeholder(moment):
        raise ValueError("is not a date but a placeholder for none; if the day is real, give the nearest trading day")
    return moment
