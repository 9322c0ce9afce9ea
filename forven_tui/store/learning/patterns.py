"""The patterns that are followed, with their votes and the runs behind them."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any

from peewee import SQL

from forven_tui.domain.learning.confidence import Score
from forven_tui.domain.learning.followed import Followed, Written
from forven_tui.domain.learning.patterns import Pattern, pattern_from_key
from forven_tui.domain.learning.periods import Period
from forven_tui.domain.learning.votes import Ballot, Side, Vote
from forven_tui.store.conditions import Node
from forven_tui.store.database import Database, Tuple
from forven_tui.store.models.learning import FollowedPattern, PatternRun

_FIELDS = (
    FollowedPattern.name,
    FollowedPattern.claim,
    FollowedPattern.family,
    FollowedPattern.state,
    FollowedPattern.hypothesis_id,
    FollowedPattern.seen_run_id,
    FollowedPattern.score,
    FollowedPattern.written,
    FollowedPattern.ballot,
)


def followed_named(database: Database, name: str) -> Followed | None:
    row = database.one(database.statement(_named), (name,))
    return _followed(row) if row else None


def _named(_: Database) -> Node:
    return FollowedPattern.select(*_FIELDS).where(FollowedPattern.name == SQL("?"))


def followed_in(database: Database, family: str) -> dict[Pattern, Followed]:
    rows = database.rows(FollowedPattern.select(*_FIELDS).where(FollowedPattern.family == family))
    return {followed.ballot.pattern: followed for followed in map(_followed, rows)}


def followed_skills(database: Database) -> list[Followed]:
    query = FollowedPattern.select(*_FIELDS).where(FollowedPattern.state == "skill")
    return [_followed(row) for row in database.rows(query.order_by(FollowedPattern.name))]


def family_named(database: Database, name: str) -> str | None:
    family: str | None = database.scalar("SELECT family FROM patterns WHERE name = ?", (name,))
    return family


def is_name_taken(database: Database, name: str) -> bool:
    return database.one("SELECT 1 FROM patterns WHERE name = ?", (name,)) is not None


def save_followed(database: Database, followed: Followed) -> None:
    ballot = followed.ballot
    row = (
        followed.name,
        ballot.pattern.key,
        ballot.pattern.family,
        followed.state,
        followed.hypothesis_id,
        followed.seen_run_id,
        json.dumps(asdict(followed.score)) if followed.score else None,
        json.dumps(asdict(followed.written)),
        json.dumps({"votes": ballot.votes, "uncounted": ballot.uncounted}, default=datetime.isoformat),
    )
    database.insert_many(_FIELDS, [row], on_conflict="REPLACE")
    link_runs(database, followed.name, {} if followed.state == "withdrawn" else ballot.sides())


def save_score(database: Database, name: str, score: Score) -> None:
    database.run(FollowedPattern.update(score=json.dumps(asdict(score))).where(FollowedPattern.name == name))


def link_runs(database: Database, name: str, sides: dict[int, Side]) -> None:
    """Only the differences are written, so one new run costs one row."""
    before: dict[int, Side] = dict(database.rows("SELECT run_id, side FROM pattern_runs WHERE pattern = ?", (name,)))
    gone = [(name, run_id) for run_id in before if run_id not in sides]
    database.run_many("DELETE FROM pattern_runs WHERE pattern = ? AND run_id = ?", gone)
    changed = [(name, run_id, side) for run_id, side in sides.items() if before.get(run_id) != side]
    database.insert_many((PatternRun.pattern, PatternRun.run_id, PatternRun.side), changed, on_conflict="REPLACE")


def _followed(row: Tuple) -> Followed:
    name, claim, _, state, hypothesis_id, seen_run_id, score, written, ballot = row
    stored = json.loads(ballot)
    return Followed(
        name=name,
        ballot=Ballot(pattern_from_key(claim), tuple(map(_vote, stored["votes"])), tuple(stored["uncounted"])),
        state=state,
        hypothesis_id=hypothesis_id,
        seen_run_id=seen_run_id,
        score=_score(score),
        written=Written(**json.loads(written)),
    )


def _score(stored: str | None) -> Score | None:
    return Score(**json.loads(stored)) if stored else None


def _vote(stored: list[Any]) -> Vote:
    dates, supports, reason, sharpe, excess, first, last, run_ids = stored
    moment = datetime.fromisoformat
    period = Period(*map(moment, dates)) if dates else None
    return Vote(period, supports, reason, sharpe, excess, moment(first), moment(last), tuple(run_ids))
