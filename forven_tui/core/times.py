"""Parses, stores and words times, which are always aware and in UTC."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]

SECONDS_PER_DAY = 86_400


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_time(value: object) -> datetime | None:
    """Read a stored moment: ISO 8601 with or without a zone, a date, or epoch seconds. Else None."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value.strip())
        elif isinstance(value, int | float) and not isinstance(value, bool):
            moment = datetime.fromtimestamp(value, UTC)
        elif isinstance(value, datetime):
            moment = value
        else:
            return None
        return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


def iso(moment: datetime) -> str:
    """The one spelling that we store and print, to the second, so that it also sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def iso_or_none(moment: datetime | None) -> str | None:
    return iso(moment) if moment else None


def days_between(earlier: datetime, later: datetime) -> float:
    return (later - earlier).total_seconds() / SECONDS_PER_DAY


def span_text(seconds: float) -> str:
    """A length of time in its largest whole unit: `5m`, `19h`, `81d`."""
    seconds = abs(seconds)
    for unit, length in (("d", SECONDS_PER_DAY), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return "<1m"


def age_text(moment: datetime | None, now: datetime) -> str:
    """`2h ago`, `in 3d`, `just now`, or `-` when unknown."""
    if moment is None:
        return "-"
    seconds = (now - moment).total_seconds()
    if abs(seconds) < 60:
        return "just now"
    return f"{span_text(seconds)} ago" if seconds > 0 else f"in {span_text(seconds)}"


def day_text(moment: datetime, now: datetime) -> str:
    """`5 Aug`, with the year when it is not this one."""
    return f"{moment.day} {moment:%b}" + ("" if moment.year == now.year else f" {moment.year}")


def means_no_date(moment: datetime) -> bool:
    """Programs write 1970, 1900, the year 1 or the year 9999 where they have no date."""
    return not 1970 < moment.year < 9999
