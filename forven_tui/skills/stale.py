"""A SKILL.md that is older than the lab's last write: put back on purpose, or saved by an editor that stayed open."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from forven_tui.core.database import Database
from forven_tui.core.errors import InvalidInputError
from forven_tui.skills.codec import read_skill
from forven_tui.skills.history import EDITOR, PUT_BACK, last_with
from forven_tui.skills.rules import Skill

_WRITTEN_SINCE = (
    "SELECT min(version), max(version) FROM quant_skills_history"
    " WHERE skill_name = ? AND version > ? AND created_by != ?"
)
_TEXT = "SELECT content FROM quant_skills_history WHERE skill_name = ? AND version <= ? ORDER BY version DESC LIMIT 1"
_SAME_TEXT = (
    "SELECT max(version) FROM quant_skills_history"
    " WHERE skill_name = ? AND version >= ? AND version < ? AND content = ?"
)


def version_put_back(database: Database, saved: Skill, text: str) -> int | None:
    """The version that had exactly this text until the lab wrote over it. An edited copy has none."""
    first, _ = database.rows(_WRITTEN_SINCE, (saved.name, saved.version, EDITOR))[0]
    version: int | None = database.scalar(_SAME_TEXT, (saved.name, saved.version, first, text))
    return version


def caught_up(database: Database, saved: Skill) -> Skill | None:
    """An edited old copy with the lab's changes since, and the person's over them. None for any other text."""
    first, last = database.rows(_WRITTEN_SINCE, (saved.name, saved.version, EDITOR))[0]
    if first is None or last_with(database, saved.name, (PUT_BACK,)) > last:
        return None
    texts = [database.scalar(_TEXT, (saved.name, version)) for version in (first - 1, last)]
    try:
        base, latest = (read_skill(saved.name, text or "").skill for text in texts)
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
