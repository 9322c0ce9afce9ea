"""A three-way merge for a SKILL.md that was saved from an old copy, as by an editor that stayed open."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from forven_tui.core.database import Database
from forven_tui.core.errors import InvalidInputError
from forven_tui.skills import history_store as history
from forven_tui.skills.codec import read_skill
from forven_tui.skills.rules import Skill


def caught_up(database: Database, saved: Skill) -> Skill | None:
    """An edited old copy with the lab's changes since, and the person's over them. None for any other text."""
    if (since := history.written_since(database, saved.name, saved.version)) is None:
        return None
    first, last = since
    if history.last_with(database, saved.name, (history.PUT_BACK,)) > last:
        return None
    kept = [history.latest(database, saved.name, up_to=version) for version in (first - 1, last)]
    try:
        base, latest = (read_skill(saved.name, each.text if each else "").skill for each in kept)
    except InvalidInputError:
        return None
    # A namesake from elsewhere was never a copy of this one.
    if (base.version, base.change_summary) != (saved.version, saved.change_summary):
        return None
    names = (field.name for field in fields(Skill))
    return Skill(**{name: _merged(*(getattr(each, name) for each in (base, saved, latest))) for name in names})


def _merged(base: Any, saved: Any, latest: Any) -> Any:
    if saved == base:
        return latest
    if isinstance(saved, tuple):
        kept = [line for line in saved if line in latest or line not in base]
        return (*kept, *(line for line in latest if line not in base and line not in saved))
    if isinstance(saved, Mapping):
        merged = {key: _merged(base.get(key), saved.get(key), latest.get(key)) for key in {**saved, **latest}}
        return {key: value for key, value in merged.items() if value is not None}
    return saved
