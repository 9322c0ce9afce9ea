"""Everything about one skill: its file, its evidence, its past, and why its confidence is what it is."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from forven_tui.core.errors import InvalidInputError, StoreError
from forven_tui.core.store import Store
from forven_tui.skills import forven_confidence
from forven_tui.skills import history_store as history
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills import store as reading
from forven_tui.skills.evidence_file import load_evidence
from forven_tui.skills.folders import SKILL_FILE, archived_folder, original_name, sight_skill
from forven_tui.skills.rules import Evidence, Skill, SkillDetail, SkillRow, WhyLine, sharpe_of

_MOST_VERSIONS = 200
_MOST_OUTCOMES = 200
_TREND_POINTS = 30

Explain = Callable[[Skill, SkillDetail], tuple[WhyLine, ...]]


def skill_detail(store: Store, row: SkillRow, most: int | None, explain: Explain) -> SkillDetail:
    """With at most that many versions and outcomes."""
    folder = store.skills_folder / (archived_folder(row.name) if row.archived else row.name)
    found = sight_skill(str(folder))
    evidence, evidence_problem = _evidence(folder)
    skill = reading.skill_at(store.own, row.name, archived=row.archived)
    detail = SkillDetail(
        row, skill, found.path if found else str(folder / SKILL_FILE), evidence, evidence_problem, (), (), 0, (), 0
    )
    try:
        with store.source.snapshot():
            return _with_past(store, detail, most, explain)
    except StoreError as error:
        why = (WhyLine(skill.confidence, "as its file states"),) if skill else ()
        return replace(detail, why=why, database_problem=str(error))


def _evidence(folder: Path) -> tuple[tuple[Evidence, ...], str | None]:
    try:
        return tuple(load_evidence(folder)), None
    except InvalidInputError as error:
        return (), str(error)


def _with_past(store: Store, detail: SkillDetail, most: int | None, explain: Explain) -> SkillDetail:
    database, row = store.source, detail.row
    name = original_name(row.name) if row.archived else row.name
    detail = replace(
        detail,
        history=tuple(history.versions(database, name, most or _MOST_VERSIONS)),
        history_count=history.version_count(database, name),
        outcomes=tuple(outcomes.of_skill(database, name, most or _MOST_OUTCOMES)),
        outcome_count=outcomes.count_of_skill(database, name),
    )
    if detail.skill is None:
        return detail
    trend = history.trends_of(store, {name: detail.skill.confidence}, _TREND_POINTS)[name]
    return replace(detail, row=row._replace(trend=trend), why=explain(replace(detail.skill, name=name), detail))


class ForvenScoring:
    """Forven's rule, worked back from its last recount of the evidence."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def explain(self, skill: Skill, detail: SkillDetail) -> tuple[WhyLine, ...]:
        database = self._store.source
        recount = forven_confidence.last_recount(detail.history)
        if recount is None and detail.history_count > len(detail.history):
            recount = forven_confidence.last_recount(history.versions(database, skill.name))
        recount = recount if detail.evidence else None
        since = outcomes.sum_after(database, skill.name, recount)
        return forven_confidence.explain(detail, recount, since, self._store.clock())

    def supports(self, entry: Evidence) -> bool | None:
        return stated_side(entry) if sharpe_of(entry) is None else forven_confidence.supports(entry)

    def weight(self, entry: Evidence, detail: SkillDetail) -> float | None:
        recount = forven_confidence.last_recount(detail.history)
        return forven_confidence.weight(entry, recount) if recount else None


def stated_side(entry: Evidence) -> bool | None:
    return stated if isinstance(stated := entry.get("supports"), bool) else None
