"""The few figures about skills that scoring and consolidation need, from the index."""

from typing import NamedTuple

from forven_tui.core.database import Database


class SkillFigures(NamedTuple):
    name: str
    confidence: float
    sample_size: int
    last_validated: str | None
    forven_sees: bool
    #: How Forven would skip, misread or choke on its file.
    warning: str | None


def readable_skills(database: Database) -> list[SkillFigures]:
    rows = database.rows(
        "SELECT name, confidence, sample_size, last_validated, forven_sees, warning FROM skill_index "
        "WHERE NOT archived AND problem IS NULL ORDER BY name"
    )
    return [SkillFigures(*row) for row in rows]
