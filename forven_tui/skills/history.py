"""Every version of every skill."""

import difflib
import json
from collections.abc import Sequence
from typing import NamedTuple

from peewee import SQL

from forven_tui.core.conditions import Node
from forven_tui.core.database import Database, Tuple
from forven_tui.core.store import Transaction
from forven_tui.core.text import storable
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import MAX_INTEGER, as_float, as_int, as_text
from forven_tui.skills.models import SkillHistory as History
from forven_tui.skills.rules import Skill, SkillVersion

#: The author of a change that was made to the file directly.
EDITOR = "editor"
#: How the summary begins of such a change that brought an earlier text back whole.
PUT_BACK = "Put back version"

_FIELDS = (
    History.skill_name,
    History.version,
    History.parent_version,
    History.change_summary,
    History.evidence_task_id,
    History.created_by,
    History.created_at,
    History.confidence,
    History.body_diff,
    History.content,
)
_LATEST = "SELECT version, content FROM quant_skills_history WHERE skill_name = ? ORDER BY version DESC LIMIT 1"


class Latest(NamedTuple):
    version: int
    text: str


def latest(database: Database, name: str) -> Latest | None:
    row = database.one(_LATEST, (name,))
    return Latest(row[0], row[1] or "") if row else None


class Text(NamedTuple):
    version: int
    text: str
    author: str
    summary: str


def texts(database: Database, name: str) -> list[Text]:
    """Oldest first."""
    select = History.select(History.version, History.content, History.created_by, History.change_summary)
    return [Text(*row) for row in database.rows(select.where(History.skill_name == name).order_by(History.version))]


def last_with(database: Database, name: str, beginnings: Sequence[str]) -> int:
    """The newest version whose summary begins in one of these ways, or 0."""
    select = (
        "SELECT version FROM quant_skills_history WHERE skill_name = ?"
        " AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(change_summary, value) = 1) ORDER BY version DESC LIMIT 1"
    )
    return int(database.scalar(select, (name, json.dumps(beginnings))) or 0)


def those_with_versions(database: Database, names: Sequence[str]) -> set[str]:
    select = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM quant_skills_history WHERE skill_name = value)"
    return {name for (name,) in database.rows(select, (json.dumps(names),))}


def version_row(
    skill: Skill, text: str, parent: Latest | None, summary: str, author: str, at: str, task_id: str | None = None
) -> Tuple:
    """A first version has no diff stored: it is the whole text, which is stored anyway."""
    diff = _diff(skill.name, parent, Latest(skill.version, text)) if parent else ""
    parent_version = parent.version if parent else None
    return (
        skill.name,
        skill.version,
        parent_version,
        storable(summary),
        task_id,
        author,
        at,
        skill.confidence,
        diff,
        text,
    )


def add_rows(database: Database, rows: Sequence[Tuple]) -> None:
    database.insert_many(_FIELDS, rows)


def add_version(
    tx: Transaction, skill: Skill, text: str, summary: str, author: str, task_id: str | None = None
) -> None:
    add_rows(tx.db, [version_row(skill, text, latest(tx.db, skill.name), summary, author, iso(tx.now), task_id)])


def versions(database: Database, name: str, limit: int | None = None) -> list[SkillVersion]:
    """Newest first."""
    most = -1 if limit is None else min(limit, MAX_INTEGER)
    rows = database.rows(f"{database.statement(_of_skill)} LIMIT ?", (name, most))
    return [_version(row) for row in rows]


def _of_skill(database: Database) -> Node:
    return database.select(History.id, *_FIELDS).where(History.skill_name == SQL("?")).order_by(History.version.desc())


def version_count(database: Database, name: str) -> int:
    database.require(History)
    return int(database.scalar("SELECT count(*) FROM quant_skills_history WHERE skill_name = ?", (name,)))


def _version(row: Tuple) -> SkillVersion:
    row_id, name, version, parent, summary, task_id, author, at, confidence, diff, text = row
    if parent is None and text:
        diff = _diff(name, None, Latest(version, text))
    return SkillVersion(
        id=as_int(row_id) or 0,
        skill_name=as_text(name),
        version=as_int(version) or 0,
        parent_version=as_int(parent),
        change_summary=as_text(summary),
        diff=as_text(diff),
        created_by=as_text(author),
        created_at=parse_time(at),
        evidence_task_id=as_text(task_id) or None,
        confidence=as_float(confidence),
    )


def _diff(name: str, before: Latest | None, after: Latest) -> str:
    old, new = (each.text.removesuffix("\n").split("\n") if each else [] for each in (before, after))
    labels = f"{name}@v{before.version if before else 0}", f"{name}@v{after.version}"
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, *labels, lineterm=""))
