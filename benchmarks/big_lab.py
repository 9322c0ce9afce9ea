"""A made-up lab of 10,000 skills, 100,000 runs and 1,000,000 outcomes, standalone and as a Forven home."""

import random
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import yaml

from forven_tui.core.permissions import Actor
from forven_tui.core.stages import REGIMES
from forven_tui.core.times import iso, utc_now
from forven_tui.lab.lab import create_lab
from forven_tui.skills.rules import SKILL_TYPES
from tests.builders import write_hypothesis
from tests.forven.small_home import build_forven_home

SKILLS, RUNS, OUTCOMES = 10_000, 100_000, 1_000_000
#: The skill that ranks first.
BEST = "aaa-best-skill"

_HYPOTHESES = 200
_FAMILIES = ("rsi", "macd", "ema", "donchian", "bollinger", "keltner", "vwap", "adx")
_WORDS = ("entries", "exits", "stops", "volume", "spread", "funding", "trend", "range", "breakout", "pullback", "bars")
_FORVEN_INDEXES = """
CREATE INDEX IF NOT EXISTS history_by_skill ON quant_skills_history (skill_name, version DESC);
CREATE INDEX IF NOT EXISTS outcomes_by_skill ON skill_outcome_events (skill_name, created_at DESC);
CREATE INDEX IF NOT EXISTS outcomes_by_strategy ON skill_outcome_events (strategy_id, created_at DESC);
CREATE INDEX IF NOT EXISTS outcomes_by_kind ON skill_outcome_events (outcome, created_at DESC);
"""


def build(folder: Path) -> None:
    """Make `standalone` and `attached` in a folder, unless they are there."""
    if (folder / "complete").exists():
        return
    standalone, attached = folder / "standalone", folder / "attached"
    with create_lab(standalone) as lab:
        names = write_skills(standalone / "quant-skills")
        for number in range(1, _HYPOTHESES + 1):
            write_hypothesis(standalone, f"h-{number:03}", f"idea-{number}", 1 + number % 2, created_at=iso(utc_now()))
        lab.skills.refresh()
        build_forven_home(attached, utc_now())
        shutil.copytree(standalone / "quant-skills", attached / "quant-skills", dirs_exist_ok=True)
        lab.ingest.paths(_write_runs(folder), Actor.USER)
        lab.judge_runs()
    _add_outcomes(standalone / "forven-tui.db", names, "")
    _add_outcomes(attached / "forven.db", names, _FORVEN_INDEXES)
    (folder / "complete").touch()


def write_skills(root: Path, count: int = SKILLS) -> list[str]:
    """In the shape and size of the files that Forven writes."""
    chance = random.Random(1)

    def sentence(words: int) -> str:
        return " ".join(chance.choices(_WORDS, k=words)).capitalize()

    names = [BEST, *(f"{chance.choice(SKILL_TYPES)}-{chance.choice(_FAMILIES)}-{n:05}" for n in range(count - 1))]
    for name in names:
        figures = {
            "type": chance.choice(SKILL_TYPES),
            **({"regime": chance.choice(REGIMES)} if chance.random() < 0.7 else {}),
            "confidence": "0.99" if name == BEST else f"{chance.uniform(0.3, 0.95):.4f}",
            "sample_size": "3",
            "last_validated": "2026-09-25",
            "change_summary": "Outcome closure: transition_stage:live_graduated (positive, Δ=+0.030)",
        }
        header = {"name": name, "description": f"{sentence(12)}.", "version": 3, "metadata": {"forven": figures}}
        lists = "".join(
            f"\n## {title}\n" + "".join(f"- {sentence(7)}\n" for _ in range(bullets))
            for title, bullets in (("What Works", 3), ("What Doesn't Work", 2))
        )
        (root / name / "references").mkdir(parents=True)
        text = yaml.dump(header, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False)
        (root / name / "SKILL.md").write_text(f"---\n{text}---\n{lists}")
        evidence = ",".join(f'{{"strategy_id": "S{n}", "sharpe": {chance.gauss(0.7, 0.6):.2f}}}' for n in range(3))
        (root / name / "references" / "evidence.json").write_text(f"[{evidence}]")
    return names


def _write_runs(folder: Path) -> Iterator[Path]:
    chance = random.Random(2)
    for year in range(2015, 2025):
        rows = (
            f"{chance.choice(_FAMILIES)}_v{number},{chance.choice(('1h', '4h', '1d'))},{year}-01-01,{year}-12-31,"
            f"{chance.randint(10, 400)},{chance.gauss(0.3, 0.8):.4f},{chance.uniform(0.02, 0.5):.4f},"
            f"{chance.uniform(0.3, 0.7):.4f},{chance.gauss(0.05, 0.15):.4f}\n"
            for number in range(RUNS // 10)
        )
        path = folder / f"runs-{year}.csv"
        path.write_text(
            "strategy,timeframe,start,end,trades,sharpe,max_drawdown,win_rate,total_return\n" + "".join(rows)
        )
        yield path


def _add_outcomes(database: Path, names: list[str], indexes: str) -> None:
    chance, first = random.Random(3), utc_now() - timedelta(seconds=OUTCOMES * 30)

    def rows() -> Iterator[tuple[object, ...]]:
        for number in range(OUTCOMES):
            kind, delta, stage = chance.choice((("positive", 0.03, "live_graduated"), ("negative", -0.05, "archived")))
            before, at = round(chance.uniform(0.3, 0.9), 2), iso(first + timedelta(seconds=number * 30))
            yield (
                chance.choice(names),
                f"S{number:07}",
                kind,
                delta,
                before,
                before + delta,
                f"transition_stage:{stage}",
                at,
            )

    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA cache_size = -500000")
        connection.executemany(
            "INSERT INTO skill_outcome_events (skill_name, strategy_id, outcome, confidence_delta, confidence_before, "
            "confidence_after, triggered_by, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            rows(),
        )
        connection.executescript(indexes)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
