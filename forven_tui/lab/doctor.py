"""Checks a lab's databases, files and kill switch, and changes nothing."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from forven_tui.core import journal
from forven_tui.core.errors import InvalidInputError, LabError, StoreError
from forven_tui.core.journal import SET_ASIDE
from forven_tui.core.own_database import open_own_database
from forven_tui.core.places import OWN_DATABASE, SETTINGS_FILE
from forven_tui.core.status import ApiWord, Problem
from forven_tui.core.store import Store
from forven_tui.core.times import Clock
from forven_tui.hypotheses.store import SUFFIX
from forven_tui.lab.lab import Lab, open_lab
from forven_tui.lab.opening import kill_switch_at
from forven_tui.lab.settings_file import read_settings
from forven_tui.risk.state_file import STATE_FILE, shared_home_trouble
from forven_tui.skills.files import EVIDENCE_FILE, HYPOTHESES, SKILL_FILE, load_evidence, stat_skill

_FORVEN_TABLES = (
    *("quant_skills_history", "skill_outcome_events", "brain_memory", "brain_memory_history", "brain_decisions"),
    *("approvals", "strategies", "strategy_events", "agent_tasks", "trades", "kv"),
)


def problems_of(lab: Lab) -> list[Problem]:
    problems = _database_problems(lab.store)
    if trouble := lab.store.writing_trouble():
        problems.append(Problem(str(lab.data_folder), trouble))
    with suppress(StoreError):  # The database's own check says why.
        if lab.attached and (trouble := lab.risk.state().arming_trouble):
            problems.append(Problem(str(lab.store.source.path), trouble))
    try:
        lab.skills.refresh()
        problems += _file_problems(lab)
    except StoreError as error:
        problems.append(Problem(str(lab.store.skills_folder), str(error)))
    return list(dict.fromkeys(problems))


def examine(home: Path, clock: Clock, environ: Mapping[str, str]) -> tuple[list[Problem], str | None]:
    """The problems of a home, and the state of Forven's API. The kill switch is checked even if no lab opens."""
    problems: list[Problem] = []
    api = None
    try:
        if trouble := shared_home_trouble(home):
            # The skills may be Forven's by now, so only what is surely ours is looked at.
            problems.append(Problem(str(home), trouble))
            read_settings(home / SETTINGS_FILE)
            if (home / OWN_DATABASE).exists():
                with closing(Store(home, open_own_database(home / OWN_DATABASE), None, clock)) as store:
                    problems += _database_problems(store)
        else:
            with open_lab(home, clock=clock, environ=environ) as lab:
                problems += problems_of(lab)
                api = _api_remark(lab)
    except LabError as error:
        problems.append(Problem(str(home), str(error)))
    return [*problems, *_risk_problems(home, clock, environ)], api


def _risk_problems(home: Path, clock: Clock, environ: Mapping[str, str]) -> Iterator[Problem]:
    if (switch := kill_switch_at(home, clock, environ)) is None:
        return
    with suppress(StoreError):  # The database's own check says why.
        yield from (Problem(str(home / STATE_FILE), alarm) for alarm in switch.state().alarms)
    for program in switch.rules.flatten_command[:1]:
        # It is started in the home, from which a relative name or folder counts.
        folders = os.pathsep.join(str(home / folder) for folder in os.get_exec_path(environ))
        name = os.path.expanduser(program)
        if "\0" in name or not shutil.which(home / name if os.sep in name else name, path=folders):
            message = f"risk.flatten_command: the program {program!r} does not exist or is not executable"
            yield Problem(str(home / SETTINGS_FILE), message)


def _api_remark(lab: Lab) -> str | None:
    """Reading works without the API, so its state is no problem of the home's."""
    state = lab.actions.api_state()
    return (
        None if state is None else state.word if state.word is ApiWord.OK else f"{state.word}. {state.detail}".strip()
    )


def _file_problems(lab: Lab) -> Iterator[Problem]:
    root = lab.store.skills_folder
    for row in lab.skills.brief.rows():
        folder = root / row.name
        if message := row.problem or row.warning:
            found = stat_skill(str(folder))
            yield Problem(found.path if found else str(folder / SKILL_FILE), message)
        try:
            load_evidence(folder)
        except InvalidInputError as error:
            yield Problem(str(folder / EVIDENCE_FILE), str(error))
    for hypothesis in lab.hypotheses.all():
        if hypothesis.problem:
            yield Problem(str(root / HYPOTHESES / f"{hypothesis.id}{SUFFIX}"), hypothesis.problem)
    for pattern in (f"*/*{SET_ASIDE}*", f"*/references/*{SET_ASIDE}*"):
        for path in sorted(root.glob(pattern)):
            yield Problem(str(path), "this was set aside so that a write would not destroy it; merge or delete it")


def _database_problems(store: Store) -> list[Problem]:
    """Ours is checked page by page. Forven's can be many gigabytes, so only its tables are looked for."""
    problems = []
    try:
        if (verdict := store.own.pragma("quick_check(1)")) != "ok":
            problems.append(Problem(str(store.own.path), f"it is corrupt ({verdict}); restore it from a backup"))
        elif journal.has_pending(store.own):
            store.finish_files()
    except StoreError as error:
        problems.append(Problem(str(store.own.path), str(error)))
    if store.attached:
        path = str(store.source.path)
        try:
            present = store.source.get_tables()
            problems += [Problem(path, f"it has no table {name}") for name in _FORVEN_TABLES if name not in present]
        except StoreError as error:
            problems.append(Problem(path, str(error)))
    return problems
