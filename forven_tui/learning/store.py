"""The patterns that are followed, the runs behind them, and what was decided about each run."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from peewee import SQL, fn

from forven_tui.core.conditions import Node, among
from forven_tui.core.database import Database, Tuple
from forven_tui.core.periods import Period
from forven_tui.core.store import Store
from forven_tui.evidence.forward import Traded
from forven_tui.evidence.pooling import Pooled
from forven_tui.learning.confidence import Score
from forven_tui.learning.decisions import RunDecision, Verdict
from forven_tui.learning.findings import Batch, Finding, Part, Side
from forven_tui.learning.models import PatternRow
from forven_tui.learning.patterns import pattern_from_key
from forven_tui.learning.records import Followed, Written
from forven_tui.runs.models import PatternRun, RunDecisionRow
from forven_tui.skills.folders import HYPOTHESES, sight, sight_skill

_FIELDS = (
    PatternRow.name,
    PatternRow.claim,
    PatternRow.family,
    PatternRow.state,
    PatternRow.hypothesis_id,
    PatternRow.seen_run_id,
    PatternRow.score,
    PatternRow.written,
    PatternRow.finding,
)


def followed_named(database: Database, name: str) -> Followed | None:
    row = database.one(database.statement(_named), (name,))
    return _followed(row) if row else None


def _named(_: Database) -> Node:
    return PatternRow.select(*_FIELDS).where(PatternRow.name == SQL("?"))


def followed_in(database: Database, family: str) -> list[Followed]:
    return _where(database, PatternRow.family == family)


def followed_skills(database: Database) -> list[Followed]:
    return _where(database, PatternRow.state == "skill")


def displaced(database: Database) -> list[Followed]:
    return _where(database, PatternRow.displaced)


def _where(database: Database, condition: Node) -> list[Followed]:
    return [*map(_followed, database.rows(PatternRow.select(*_FIELDS).where(condition).order_by(PatternRow.name)))]


def family_named(database: Database, name: str) -> str | None:
    family: str | None = database.scalar("SELECT family FROM patterns WHERE name = ?", (name,))
    return family


def usual_family(database: Database, run_ids: Iterable[int]) -> str | None:
    """The one that most of these runs are in."""
    among_runs = RunDecisionRow.select(RunDecisionRow.family).where(among(RunDecisionRow.run_id, run_ids))
    query = among_runs.group_by(RunDecisionRow.family).order_by(fn.count(SQL("*")).desc(), RunDecisionRow.family)
    family: str | None = database.scalar(query)
    return family


def save_followed(database: Database, followed: Followed) -> None:
    finding = followed.finding
    shown = {field.name: getattr(finding, field.name) for field in fields(finding)[1:]}
    row = (
        followed.name,
        finding.pattern.key,
        finding.pattern.family,
        followed.state,
        followed.hypothesis_id,
        followed.seen_run_id,
        json.dumps(asdict(followed.score)) if followed.score else None,
        json.dumps(asdict(followed.written)),
        json.dumps(shown, default=datetime.isoformat),
    )
    database.insert_many(_FIELDS, [row], on_conflict="REPLACE")
    link_runs(database, followed.name, {} if followed.state == "withdrawn" else finding.sides)


def forget(database: Database, name: str) -> None:
    database.run(PatternRow.delete().where(PatternRow.name == name))
    link_runs(database, name, {})


def save_score(database: Database, name: str, score: Score) -> None:
    database.run(PatternRow.update(score=json.dumps(asdict(score))).where(PatternRow.name == name))


def link_runs(database: Database, name: str, sides: Mapping[int, Side]) -> None:
    """Only the differences are written, so one new run costs one row."""
    before: dict[int, Side] = dict(database.rows("SELECT run_id, side FROM pattern_runs WHERE pattern = ?", (name,)))
    gone = [(name, run_id) for run_id in before if run_id not in sides]
    database.run_many("DELETE FROM pattern_runs WHERE pattern = ? AND run_id = ?", gone)
    changed = [(name, run_id, side) for run_id, side in sides.items() if before.get(run_id) != side]
    database.insert_many((PatternRun.pattern, PatternRun.run_id, PatternRun.side), changed, on_conflict="REPLACE")


def mark_behind(store: Store, followed: Followed) -> None:
    """It misses evidence while its file is archived or unreadable, and catches up when that changes."""
    stamp = _stamp(store, followed.name, followed.hypothesis_id)
    store.own.run("UPDATE patterns SET behind = ? WHERE name = ?", (stamp, followed.name))


def clear_behind(database: Database, family: str) -> None:
    database.run("UPDATE patterns SET behind = NULL WHERE family = ? AND behind IS NOT NULL", (family,))


def families_to_catch_up(store: Store) -> set[str]:
    rows = store.own.rows("SELECT family, name, hypothesis_id, behind FROM patterns WHERE behind IS NOT NULL")
    return {family for family, name, hypothesis_id, stamp in rows if stamp != _stamp(store, name, hypothesis_id)}


def save_verdicts(database: Database, family: str, verdicts: Mapping[int, Verdict]) -> list[int]:
    """Write those that differ, and return the runs that had none."""
    rows = database.rows("SELECT run_id, decision, counted, reason FROM run_decisions WHERE family = ?", (family,))
    changed = [(*verdicts[row[0]], row[0]) for row in rows if verdicts[row[0]] != row[1:]]
    database.run_many("UPDATE run_decisions SET decision = ?, counted = ?, reason = ? WHERE run_id = ?", changed)
    return [run_id for run_id, decision, _, _ in rows if decision is None]


def decision_on(database: Database, run_id: int) -> RunDecision | None:
    with database.snapshot():
        row = database.one("SELECT family, decision, counted, reason FROM run_decisions WHERE run_id = ?", (run_id,))
        sides = database.rows("SELECT pattern, side FROM pattern_runs WHERE run_id = ? ORDER BY pattern", (run_id,))
    if row is None or row[1] is None:
        return None
    family, decision, counted, reason = row
    return RunDecision(family, decision, bool(counted), reason, tuple(sides))


def _stamp(store: Store, name: str, hypothesis_id: str | None) -> str:
    root = store.skills_folder
    found = (
        sight_skill(f"{root}/{name}"),
        sight(f"{root}/{HYPOTHESES}/{hypothesis_id}.json") if hypothesis_id else None,
    )
    return " ".join(each.signature for each in found if each)


def _followed(row: Tuple) -> Followed:
    name, claim, _, state, hypothesis_id, seen_run_id, score, written, finding = row
    return Followed(
        name=name,
        finding=_finding(claim, json.loads(finding)),
        state=state,
        hypothesis_id=hypothesis_id,
        seen_run_id=seen_run_id,
        score=Score(**json.loads(score)) if score else None,
        written=Written(**json.loads(written)),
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
