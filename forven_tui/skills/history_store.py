"""Reads and writes the versions of skills, and works out the trend of each confidence."""

import difflib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from peewee import SQL, Entity, fn

from forven_tui.core.database import Database
from forven_tui.core.models import to_record
from forven_tui.core.queries import Node, PreparedQuery, among, any_of, limit_param, param
from forven_tui.core.store import Store
from forven_tui.core.text import storable
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_int
from forven_tui.skills.models import OutcomeEvent as Event
from forven_tui.skills.models import SkillHistory as History
from forven_tui.skills.rules import DECIMALS, TREND_DAYS, Skill, SkillVersion, Trend

#: The author of a change that was made to the file directly.
EDITOR = "editor"
#: How the summary begins of such a change that brought an earlier text back whole.
REVERTED = "Put back version"

# Each cursor key on the Skills pane runs the prepared queries.
_EACH_NAME = Entity("name", "value")
_START = param("start", History.created_at.db_value)

#: A confidence, and its time as stored: only the first is ever parsed.
_Point = tuple[float | None, object]
#: A skill's confidences, oldest first, and the one at the start of the period.
_Past = tuple[list[_Point], float | None]


class Latest(NamedTuple):
    version: int
    text: str


def latest(database: Database, name: str, up_to: int | None = None) -> Latest | None:
    query = History.select(History.version, History.content).where(History.skill_name == name)
    if up_to is not None:
        query = query.where(History.version <= up_to)
    row = query.order_by(History.version.desc()).get_or_none(database)
    return Latest(row.version or 0, row.content) if row else None


class AuthoredText(NamedTuple):
    version: int
    text: str
    author: str
    summary: str


def texts(database: Database, name: str) -> list[AuthoredText]:
    """Oldest first."""
    query = History.select(History.version, History.content, History.created_by, History.change_summary)
    rows = query.where(History.skill_name == name).order_by(History.version).execute(database)
    return [AuthoredText(row.version or 0, row.content, row.created_by, row.change_summary) for row in rows]


def last_with_summary(database: Database, name: str, beginnings: Sequence[str]) -> int:
    """The newest version whose summary begins in one of these ways, or 0."""
    begins_so = any_of([fn.instr(History.change_summary, beginning) == 1 for beginning in beginnings])
    return History.select(fn.max(History.version)).where(History.skill_name == name, begins_so).scalar(database) or 0


def written_since(database: Database, name: str, version: int) -> tuple[int, int] | None:
    """The first and the last version that the lab itself wrote after this one."""
    query = History.select(fn.min(History.version), fn.max(History.version))
    query = query.where(History.skill_name == name, History.version > version, History.created_by != EDITOR)
    first, last = query.scalar(database, as_tuple=True)
    return None if first is None else (first, last)


def version_reverted_to(database: Database, saved: Skill, text: str) -> int | None:
    """The version that had exactly this text until the lab wrote over it. An edited copy has none."""
    if (since := written_since(database, saved.name, saved.version)) is None:
        return None
    before = History.version.between(saved.version, since[0] - 1)
    query = History.select(fn.max(History.version)).where(History.skill_name == saved.name, before)
    version: int | None = query.where(History.content == text).scalar(database)
    return version


def those_with_versions(database: Database, names: Sequence[str]) -> set[str]:
    query = History.select(History.skill_name).where(among(History.skill_name, names))
    return set(query.distinct().scalars(database))


def version_row(
    skill: Skill, text: str, parent: Latest | None, summary: str, author: str, at: datetime
) -> dict[str, Any]:
    """A first version has no diff stored: it is the whole text, which is stored anyway."""
    return {
        "skill_name": skill.name,
        "version": skill.version,
        "parent_version": parent.version if parent else None,
        "change_summary": storable(summary),
        "created_by": author,
        "created_at": at,
        "confidence": skill.confidence,
        "body_diff": _diff(skill.name, parent, Latest(skill.version, text)) if parent else "",
        "content": text,
    }


def versions(database: Database, name: str, limit: int | None = None) -> list[SkillVersion]:
    """Newest first."""
    return [_version(row) for row in database.for_schema(_newest).converted(database, name=name, limit=limit)]


def version_count(database: Database, name: str) -> int:
    return int(database.for_schema(_count).scalar(database, name=name))


def trends_of(store: Store, confidences: Mapping[str, float], most_points: int) -> dict[str, Trend]:
    """For skills with these confidences today. By their versions here, and in Forven by their outcomes."""
    start = store.clock() - timedelta(days=TREND_DAYS)
    pasts = (_by_outcomes if store.attached else _by_versions)(store.source, list(confidences), start, most_points)
    return {name: _trend(today, *pasts.get(name, ([], None))) for name, today in confidences.items()}


def _newest(database: Database) -> PreparedQuery:
    query = database.select(History).where(History.skill_name == param("name")).order_by(History.version.desc())
    return PreparedQuery(query.limit(limit_param("limit")))


def _count(database: Database) -> PreparedQuery:
    query = database.select(History.id).select(fn.count(SQL("*")))
    return PreparedQuery(query.where(History.skill_name == param("name")))


def _trend(today: float, points: list[_Point], then: float | None) -> Trend:
    known = [(round(value, DECIMALS), at) for value, at in points if value is not None]
    values = [value for value, _ in known]
    if values[-1:] != [today]:
        values.append(today)
    change = 0.0 if then is None else round(today - then, DECIMALS) + 0.0
    return Trend(tuple(values), parse_time(known[0][1]) if known else None, change)


def _by_versions(database: Database, names: list[str], start: datetime, most: int) -> dict[str, _Past]:
    at_start, newest = database.for_schema(_version_points)
    then = {name: value for name, value, _ in at_start.converted(database, names=names, start=start).tuples()}
    pasts: dict[str, _Past] = {}
    for name, value, at in newest.converted(database, names=names, most=most).tuples():
        pasts.setdefault(name, ([], then.get(name)))[0].append((value, at))
    return pasts


def _version_points(_: Database) -> tuple[PreparedQuery, PreparedQuery]:
    its = History.select(History.id).where(History.skill_name == _EACH_NAME)
    newest = its.order_by(History.version.desc())
    before_start = newest.where(History.created_at <= _START).limit(1)
    then_id = fn.coalesce(before_start, its.order_by(History.version).limit(1))
    row = History.alias()
    query = _for_each(row, row.confidence, row.created_at.alias("at"))
    points = query.where(row.id.in_(newest.limit(param("most")))).order_by(row.version)
    return PreparedQuery(query.where(row.id == then_id)), PreparedQuery(points)


def _by_outcomes(database: Database, names: list[str], start: datetime, most: int) -> dict[str, _Past]:
    """The change counts from just before the first outcome of the period: no earlier figure is known to hold."""
    if not database.has(Event):
        return {}
    first, newest = database.for_schema(_outcome_points)
    then = {name: before for name, before, _, _ in first.converted(database, names=names, start=start).tuples()}
    pasts: dict[str, _Past] = {}
    for name, before, after, at in newest.converted(database, names=names, most=most).tuples():
        pasts.setdefault(name, ([(before, at)], then.get(name)))[0].append((after, at))
    return pasts


def _outcome_points(_: Database) -> tuple[PreparedQuery, PreparedQuery]:
    its = Event.select(Event.id).where(Event.skill_name == _EACH_NAME)
    newest = its.order_by(Event.created_at.desc(), Event.id.desc()).limit(param("most"))
    first = its.where(Event.created_at > _START).order_by(Event.created_at, Event.id).limit(1)
    row = Event.alias()
    query = _for_each(row, row.confidence_before, row.confidence_after, row.created_at.alias("at"))
    points = query.where(row.id.in_(newest)).order_by(row.created_at, row.id)
    return PreparedQuery(query.where(row.id == first)), PreparedQuery(points)


def _for_each(row: Node, *fields: Node) -> Node:
    """One query for a page of skills, whose rows a subquery on `_EACH_NAME` picks: one each is ten times slower."""
    names = fn.json_each(param("names", json.dumps)).alias("name")
    return row.model.select(row.skill_name, *fields).from_(names, row)


def _version(row: History) -> SkillVersion:
    version = row.version or 0
    is_first = row.parent_version is None and row.content
    diff = _diff(row.skill_name, None, Latest(version, row.content)) if is_first else row.body_diff
    return to_record(
        SkillVersion,
        row,
        id=as_int(row.id) or 0,
        version=version,
        diff=diff,
        evidence_task_id=row.evidence_task_id or None,
    )


def _diff(name: str, before: Latest | None, after: Latest) -> str:
    old, new = (each.text.removesuffix("\n").split("\n") if each else [] for each in (before, after))
    labels = f"{name}@v{before.version if before else 0}", f"{name}@v{after.version}"
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, *labels, lineterm=""))
