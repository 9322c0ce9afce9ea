"""The patterns that learning tracks, the runs that bear on them, and what was decided about each run."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from peewee import SQL, fn

from forven_tui.core.database import Database
from forven_tui.core.models import to_record
from forven_tui.core.periods import Period
from forven_tui.core.queries import Node, PreparedQuery, among, param, stored_rows
from forven_tui.core.store import Store
from forven_tui.evidence.pooling import Pooled
from forven_tui.evidence.trials import Traded
from forven_tui.learning.findings import Batch, Finding, Part, Side, pattern_from_key
from forven_tui.learning.models import PatternRow
from forven_tui.learning.report import RunDecision, RunVerdict
from forven_tui.learning.rules import Score, TrackedPattern, WrittenText
from forven_tui.runs.models import PatternRun, RunDecisionRow
from forven_tui.runs.store import patterns_of
from forven_tui.skills.files import HYPOTHESES, stat_file, stat_skill

_IS_STALLED = PatternRow.stalled_files.is_null(False)
# Learning runs these for each pattern.
_NAMED = PreparedQuery(PatternRow.select().where(PatternRow.name == param("name")))
_FAMILY_OF = PreparedQuery(PatternRow.select(PatternRow.family).where(PatternRow.name == param("name")))
_LINKED_RUNS = PreparedQuery(
    PatternRun.select(PatternRun.run_id, PatternRun.side).where(PatternRun.pattern == param("pattern"))
)


def tracked_pattern(database: Database, name: str) -> TrackedPattern | None:
    return next(map(_tracked, _NAMED.converted(database, name=name)), None)


def tracked_in_family(database: Database, family: str) -> list[TrackedPattern]:
    return _where(database, PatternRow.family == family)


def tracked_skills(database: Database) -> list[TrackedPattern]:
    return _where(database, PatternRow.state == "skill")


def displaced_patterns(database: Database) -> list[TrackedPattern]:
    return _where(database, PatternRow.displaced)


def _where(database: Database, condition: Node) -> list[TrackedPattern]:
    return [_tracked(row) for row in PatternRow.select().where(condition).order_by(PatternRow.name).execute(database)]


def family_named(database: Database, name: str) -> str | None:
    family: str | None = _FAMILY_OF.scalar(database, name=name)
    return family


def judged_families(database: Database) -> list[str]:
    return list(RunDecisionRow.select(RunDecisionRow.family).distinct().scalars(database))


def pattern_names(database: Database) -> list[str]:
    return list(PatternRow.select(PatternRow.name).where(PatternRow.state != "withdrawn").scalars(database))


def usual_family(database: Database, run_ids: Iterable[int]) -> str | None:
    """The one that most of these runs are in."""
    among_runs = RunDecisionRow.select(RunDecisionRow.family).where(among(RunDecisionRow.run_id, run_ids))
    query = among_runs.group_by(RunDecisionRow.family).order_by(fn.count(SQL("*")).desc(), RunDecisionRow.family)
    family: str | None = query.scalar(database)
    return family


def save_tracked(database: Database, tracked: TrackedPattern) -> None:
    finding = tracked.finding
    PatternRow.insert(
        name=tracked.name,
        claim=finding.pattern.key,
        family=finding.pattern.family,
        state=tracked.state,
        hypothesis_id=tracked.hypothesis_id,
        seen_run_id=tracked.seen_run_id,
        score=asdict(tracked.score) if tracked.score else None,
        written=asdict(tracked.written),
        finding={field.name: getattr(finding, field.name) for field in fields(finding) if field.name != "pattern"},
    ).on_conflict_replace().execute(database)
    link_runs(database, tracked.name, {} if tracked.state == "withdrawn" else finding.sides)


def forget(database: Database, name: str) -> None:
    PatternRow.delete().where(PatternRow.name == name).execute(database)
    link_runs(database, name, {})


def save_score(database: Database, name: str, score: Score) -> None:
    PatternRow.update(score=asdict(score)).where(PatternRow.name == name).execute(database)


def link_runs(database: Database, name: str, sides: Mapping[int, Side]) -> None:
    """Only the differences are written, so one new run costs one row."""
    before = {row["run_id"]: row["side"] for row in _LINKED_RUNS.iterator(database, pattern=name)}
    if gone := before.keys() - sides.keys():
        PatternRun.delete().where(PatternRun.pattern == name, among(PatternRun.run_id, gone)).execute(database)
    if changed := [(name, run_id, side) for run_id, side in sides.items() if before.get(run_id) != side]:
        link = PatternRun.insert_many([[SQL("?")] * 3], [PatternRun.pattern, PatternRun.run_id, PatternRun.side])
        database.execute_many(link.on_conflict_replace(), changed)


def mark_stalled(store: Store, tracked: TrackedPattern) -> None:
    """It misses evidence while its file is archived or unreadable, and catches up when that changes."""
    stamp = _stamp(store, tracked.name, tracked.hypothesis_id)
    PatternRow.update(stalled_files=stamp).where(PatternRow.name == tracked.name).execute(store.own)


def clear_stalled(database: Database, family: str) -> None:
    PatternRow.update(stalled_files=None).where(PatternRow.family == family, _IS_STALLED).execute(database)


def families_to_catch_up(store: Store) -> set[str]:
    query = PatternRow.select(PatternRow.family, PatternRow.name, PatternRow.hypothesis_id, PatternRow.stalled_files)
    rows = list(query.where(_IS_STALLED).execute(store.own))
    return {row.family for row in rows if row.stalled_files != _stamp(store, row.name, row.hypothesis_id)}


def save_verdicts(database: Database, family: str, verdicts: Mapping[int, RunVerdict]) -> list[int]:
    """Write those that differ, and return the runs that had none."""
    columns = [getattr(RunDecisionRow, name) for name in RunVerdict._fields]
    query = RunDecisionRow.select(RunDecisionRow.run_id, *columns).where(RunDecisionRow.family == family)
    rows = list(stored_rows(database, query))
    changed = (row["run_id"] for row in rows if verdicts[row["run_id"]] != row[1:])
    update = RunDecisionRow.update({column: SQL(f":{column.name}") for column in columns})
    values = (dict(verdicts[run_id]._asdict(), id=run_id) for run_id in changed)
    database.execute_many(update.where(RunDecisionRow.run_id == SQL(":id")), values)
    return [row["run_id"] for row in rows if row["decision"] is None]


def decision_on(database: Database, run_id: int) -> RunDecision | None:
    with database.snapshot():
        row = RunDecisionRow.select().where(RunDecisionRow.run_id == run_id).get_or_none(database)
        return to_record(RunDecision, row, sides=patterns_of(database, run_id)) if row and row.decision else None


def _stamp(store: Store, name: str, hypothesis_id: str | None) -> str:
    root = store.skills_folder
    found = (
        stat_skill(f"{root}/{name}"),
        stat_file(f"{root}/{HYPOTHESES}/{hypothesis_id}.json") if hypothesis_id else None,
    )
    return " ".join(each.signature for each in found if each)


def _tracked(row: PatternRow) -> TrackedPattern:
    score = Score(**row.score) if row.score else None
    return to_record(
        TrackedPattern, row, finding=_finding(row.claim, row.finding), score=score, written=WrittenText(**row.written)
    )


def _finding(claim: str, stored: dict[str, Any]) -> Finding:
    moment = datetime.fromisoformat
    stored |= {
        "supporting": tuple(stored["supporting"]),
        "contradicting": tuple(stored["contradicting"]),
        "strategies": tuple(stored.get("strategies", ())),
        "pooled": Pooled(*stored.get("pooled", ())),
        "traded": Traded(*stored.get("traded", ())),
        "parts": tuple(
            Part(Period(*days), Pooled(*pooled), side, moment(at)) for days, pooled, side, at in stored.get("parts", ())
        ),
        "batches": tuple(Batch(moment(at), days, margin) for at, days, margin in stored.get("batches", ())),
    }
    return Finding(pattern_from_key(claim), **stored)
