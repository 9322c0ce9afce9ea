"""Runs in the lab's own format, and a look at what was made of them."""

import re
from itertools import count

from forven_tui.core.permissions import Actor

WORKS = "indicator-rsi-1d"
FAILS = "failure-rsi-1d"

_distinct = count()


def run(sharpe, year=2000, **fields):
    dates = {"start": f"{year}-01-01", "end": f"{year}-12-31"} if year else {}
    figures = {"trades": 30, "sharpe": sharpe, "win_rate": 0.5 + next(_distinct) * 1e-9}
    return {"strategy": "RsiDip", "timeframe": "1d"} | figures | dates | fields


def yearly(*sharpes, first=2000, **fields):
    return [run(sharpe, year, **fields) for year, sharpe in enumerate(sharpes, first)]


def store(lab, runs):
    return lab.ingest.value(runs, "test", Actor.USER).run_ids


def feed(lab, runs):
    store(lab, runs)
    return lab.learning.learn()


def skill(lab, name=WORKS):
    lab.skills.refresh()
    return lab.skills.detail(name).skill


def skill_names(lab):
    lab.skills.refresh()
    return sorted(row.name for row in lab.skills.listing.rows())


def all_skills(lab):
    return [skill(lab, name) for name in skill_names(lab)]


def hypotheses(lab):
    lab.skills.refresh()
    return {each.pattern: each for each in lab.hypotheses.all()}


def skill_path(lab, name=WORKS):
    return lab.store.skills_folder / name / "SKILL.md"


def edit(path, old, new):
    text, times = re.subn(old, new, path.read_text(), count=1)
    assert times
    path.write_text(text)


def set_confidence(lab, confidence, name=WORKS):
    edit(skill_path(lab, name), r"confidence: '[\d.]+'", f"confidence: '{confidence}'")


def outcome(lab, delta, strategy="S1", name=WORKS):
    lab.outcomes.close(name, strategy, "positive" if delta > 0 else "negative", delta, "test", "")


def files(lab):
    root = lab.store.skills_folder
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
