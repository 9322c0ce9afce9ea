"""Finding what is wrong with a lab, without changing it."""

from collections.abc import Iterator

from forven_tui.domain.api_state import ApiWord
from forven_tui.domain.errors import InvalidInputError, StoreError
from forven_tui.domain.status import Problem
from forven_tui.lab.lab import Lab
from forven_tui.store import health
from forven_tui.store.journal import SET_ASIDE
from forven_tui.store.skills.evidence import load_evidence
from forven_tui.store.skills.folders import EVIDENCE_FILE, HYPOTHESES, SKILL_FILE, sight_skill
from forven_tui.store.skills.hypothesis_files import SUFFIX


def problems_of(lab: Lab) -> list[Problem]:
    problems = health.database_problems(lab.store)
    if trouble := health.writing_trouble(lab.store):
        problems.append(Problem(str(lab.data_folder), trouble))
    try:
        lab.skills.refresh()
        problems += _file_problems(lab)
    except StoreError as error:
        problems.append(Problem(str(lab.store.skills_folder), str(error)))
    return list(dict.fromkeys(problems))


def api_remark(lab: Lab) -> str | None:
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
            found = sight_skill(str(folder))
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
