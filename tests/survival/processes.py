"""Real processes that start in milliseconds, and one lab's state as it can be compared."""

import json
import multiprocessing
import pkgutil
from datetime import timedelta

import forven_tui
from forven_tui.core.files import TEMPORARY_SUFFIX
from forven_tui.skills.codec import read_skill

# Forked from a server that has imported the engine and opened no database.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        module.name
        for layer in ("domain", "importers", "store", "lab")
        for module in pkgutil.walk_packages([f"{forven_tui.__path__[0]}/{layer}"], f"forven_tui.{layer}.")
    ]
    + ["tests.survival.kills", "tests.survival.writers"]
)


def winning_run(strategy, period, now):
    """It supports "this family works", in a month that no other period shares."""
    start = now - timedelta(days=31 * (period + 2))
    dates = {"start": f"{start:%F}", "end": f"{start + timedelta(days=30):%F}"}
    return {"strategy": strategy, "timeframe": "1h", "trades": 30, "sharpe": 1.2, **dates}


def lab_files(home):
    """The text of every skill, evidence and hypothesis file, by its place in the skills folder."""
    root = home / "quant-skills"
    paths = (path for path in root.rglob("*") if path.is_file() and not path.name.endswith(TEMPORARY_SUFFIX))
    return {path.relative_to(root).as_posix(): path.read_text() for path in paths}


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def out_of_step(lab):
    """Each way in which the files, their history and the outcome events disagree."""
    database, files = lab.store.own, lab_files(lab.home)
    faults = [
        f"database: {verdict}" for (verdict,) in database.execute_sql("PRAGMA integrity_check") if verdict != "ok"
    ]
    texts = {place.split("/")[-2]: text for place, text in files.items() if place.endswith("SKILL.md")}
    known = {name for (name,) in database.execute_sql("SELECT skill_name FROM quant_skills_history")}
    faults += [f"{name} has a history and no file" for name in known - texts.keys()]
    for name, text in texts.items():
        history = database.execute_sql(
            "SELECT version, content, confidence, created_by FROM quant_skills_history "
            "WHERE skill_name = ? ORDER BY version",
            (name,),
        ).fetchall()
        events = database.execute_sql(
            "SELECT confidence_before, confidence_after FROM skill_outcome_events WHERE skill_name = ? ORDER BY id",
            (name,),
        ).fetchall()
        closures = [(history[at - 1][2], row[2]) for at, row in enumerate(history) if row[3] == "skill_outcomes"]
        if [row[0] for row in history] != list(range(1, read_skill(name, text).skill.version + 1)):
            faults.append(f"{name} lacks versions in its history, or has too many")
        elif history[-1][1] != text:
            faults.append(f"{name} differs from its latest version")
        if events != closures:
            faults.append(f"{name} has the events {events} and the versions {closures}")
    return faults
