"""Labs with a long trading history, written straight into their databases."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from random import Random

from forven_tui.core.places import FORVEN_DATABASE, OWN_DATABASE
from forven_tui.core.times import iso, utc_now
from forven_tui.lab.lab import create_lab
from tests.builders import write_skill
from tests.forven.small_home import build_forven_home

SKILLS = 500
TRADES_PER_STRATEGY = 100


def standalone_lab(home: Path, trades: int) -> Path:
    """Returns the database that holds the trades."""
    create_lab(home).close()
    _write_skills(home)
    with closing(sqlite3.connect(home / OWN_DATABASE)) as database, database:
        database.executemany(
            "INSERT INTO strategy_citations (strategy_id, skill_name) VALUES (?, ?)",
            ((strategy, skill) for strategy, skills in _citations(trades) for skill in skills),
        )
        database.executemany(
            "INSERT INTO trades (id, strategy_id, strategy, execution_type, closed_at, pnl_usd) "
            "VALUES (?1, ?2, ?2, ?3, ?4, ?5)",
            _trades(trades),
        )
    return home / OWN_DATABASE


def forven_home(home: Path, trades: int) -> Path:
    """Returns the database that holds the trades."""
    build_forven_home(home, utc_now())
    _write_skills(home)
    with closing(sqlite3.connect(home / FORVEN_DATABASE)) as database, database:
        database.execute("DELETE FROM trades")
        database.executemany(
            "INSERT INTO agent_tasks (strategy_id, status, output_data) VALUES (?, 'reviewed', ?)",
            ((strategy, json.dumps({"cited_skills": skills})) for strategy, skills in _citations(trades)),
        )
        database.executemany(
            "INSERT INTO trades (id, strategy_id, strategy, execution_type, source, opened_at, closed_at, created_at, "
            "pnl, pnl_usd, pnl_pct, net_pnl_pct, status, asset, signal_data) VALUES (printf('E%07d', ?1), ?2, ?2, "
            "?3, ?3, ?4, ?4, ?4, ?5, ?5, ?5 / 1e4, ?5 / 1e4, 'CLOSED', 'BTC', '{\"pnl_is_equity_fraction\": true}')",
            _trades(trades),
        )
    return home / FORVEN_DATABASE


def _write_skills(home: Path) -> None:
    for number in range(SKILLS):
        write_skill(home, f"skill-{number:03}", round(0.99 - number / 1000, 3))


def _citations(trades: int) -> Iterator[tuple[str, list[str]]]:
    random = Random(1)
    for strategy in range(trades // TRADES_PER_STRATEGY):
        # The best skill always has a record, so that a screen shows when they have come.
        cited = random.sample(range(SKILLS), random.randint(1, 3)) if strategy else [0]
        yield f"S{strategy:05}", [f"skill-{each:03}" for each in cited]


def _trades(trades: int) -> Iterator[tuple[int, str, str, str, float]]:
    """All strategies trade at once, and win about as often as proof demands: the worst case for both."""
    random, first = Random(2), utc_now() - timedelta(minutes=trades)
    for number in range(1, trades + 1):
        strategy = random.randrange(trades // TRADES_PER_STRATEGY)
        kind = "paper" if strategy % 5 else "live"
        yield number, f"S{strategy:05}", kind, iso(first + timedelta(minutes=number)), random.uniform(-45, 55)
