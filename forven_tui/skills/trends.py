"""How a skill's confidence has moved: by its versions here, and by its outcomes in Forven, which records no more."""

from datetime import timedelta

from forven_tui.core.store import Store
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_float
from forven_tui.skills.models import OutcomeEvent
from forven_tui.skills.rules import DECIMALS, TREND_DAYS, Trend

_VERSIONS = "SELECT confidence, created_at FROM quant_skills_history WHERE skill_name = ?"
_OUTCOMES = "SELECT confidence_before, confidence_after, created_at FROM skill_outcome_events WHERE skill_name = ?"


def trend_of(store: Store, name: str, today: float, most_points: int) -> Trend:
    start = iso(store.clock() - timedelta(days=TREND_DAYS))
    points, then = (_by_outcomes if store.attached else _by_versions)(store, name, start, most_points)
    known = [(round(value, DECIMALS), at) for stated, at in points if (value := as_float(stated)) is not None]
    values = [value for value, _ in known]
    if values[-1:] != [today]:
        values.append(today)
    change = 0.0 if then is None else round(today - then, DECIMALS) + 0.0
    return Trend(tuple(values), parse_time(known[0][1]) if known else None, change)


def _by_versions(store: Store, name: str, start: str, most: int) -> tuple[list[tuple[object, object]], float | None]:
    points = store.own.rows(f"{_VERSIONS} ORDER BY version DESC LIMIT ?", (name, most))
    then = store.own.one(f"{_VERSIONS} AND created_at <= ? ORDER BY version DESC LIMIT 1", (name, start))
    then = then or store.own.one(f"{_VERSIONS} ORDER BY version LIMIT 1", (name,))
    return [(value, at) for value, at in reversed(points)], as_float(then[0]) if then else None


def _by_outcomes(store: Store, name: str, start: str, most: int) -> tuple[list[tuple[object, object]], float | None]:
    """The change counts from just before the first outcome of the period: no earlier figure is known to hold."""
    if not store.source.has(OutcomeEvent):
        return [], None
    events = store.source.rows(f"{_OUTCOMES} ORDER BY created_at DESC, id DESC LIMIT ?", (name, most))[::-1]
    first = store.source.one(f"{_OUTCOMES} AND created_at > ? ORDER BY created_at, id LIMIT 1", (name, start))
    points = [(before, at) for before, _, at in events[:1]] + [(after, at) for _, after, at in events]
    return points, as_float(first[0]) if first else None
