"""The services for skills and outcomes. Reads come from the index, which `refresh` or `lab.live` keeps up to date."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Protocol

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError, StoreError, unless_unreadable
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills import store as reading
from forven_tui.skills.files import SKILL_FILE, archived_folder, load_evidence, original_name, stat_skill
from forven_tui.skills.history_store import trends_of, version_count, versions
from forven_tui.skills.rules import (
    Decline,
    Evidence,
    Outcome,
    Skill,
    SkillDetail,
    SkillRow,
    SkillTotals,
    SkillVersion,
    WhyLine,
    explain_forven_confidence,
    forven_supports,
    forven_weight,
    last_recount,
    sharpe_of,
    skill_name,
    stated_side,
)

if TYPE_CHECKING:
    from forven_tui.skills.sweep import OnProgress

_CHANGE = "change a skill; an agent can propose an update"
_MOST_VERSIONS = 200
_MOST_OUTCOMES = 200
_LIST_TREND_POINTS = 12
_TREND_POINTS = 30


class Scoring(Protocol):
    """The rule by which evidence becomes confidence: Forven's in its home, and ours in ours."""

    def explain(self, skill: Skill, detail: SkillDetail) -> tuple[WhyLine, ...]:
        """Lines that add up to the confidence."""

    def supports(self, entry: Evidence) -> bool | None:
        """None for an entry that takes no side."""

    def weight(self, entry: Evidence, detail: SkillDetail) -> float | None: ...


class Skills:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        *,
        top_count: int,
        proven_only: bool,
        regime: Callable[[], str | None],
        scoring: Callable[[], Scoring],
        refresh_hypotheses: Callable[[], bool],
        revisit: Callable[[str], None],
        pay_owed_outcomes: Callable[[], None],
    ) -> None:
        """`revisit` has learning judge a skill again, inside the write that archives or restores it."""
        self._store = store
        self._permissions = permissions
        self._top_count = top_count
        self._proven_only = proven_only
        self._regime = regime
        self._scoring = scoring
        self._refresh_hypotheses = refresh_hypotheses
        self._revisit = revisit
        self._pay_owed_outcomes = pay_owed_outcomes
        listing = partial(reading.skill_listing, store, read_by_agents=self.read_by_agents)
        self.listing: Listing[SkillRow] = listing(archived=False, finish=self._with_trends)
        self.archived: Listing[SkillRow] = listing(archived=True, finish=list)
        #: The same as `listing` without the trends, which cost two more queries a page.
        self.brief: Listing[SkillRow] = listing(archived=False, finish=self._marked)

    @property
    def scoring(self) -> Scoring:
        return self._scoring()

    def refresh(self, progress: OnProgress | None = None) -> bool:
        """Read the skill and hypothesis files that have changed. True if any had."""
        from forven_tui.skills.index_store import SkillFiles
        from forven_tui.skills.sweep import sweep

        skills = sweep(self._store, SkillFiles(self._store), progress=progress)
        return self._refresh_hypotheses() or skills.changed

    def row(self, name: str, *, archived: bool | None = None) -> SkillRow:
        """A skill in use, else an archived one, unless `archived` says which."""
        listings = {None: (self.brief, self.archived), False: (self.brief,), True: (self.archived,)}[archived]
        for listing in listings:
            if entry := listing.locate(Query(), name) or listing.locate(Query(), skill_name(name)):
                return entry.row
        raise NotFoundError(f"No {'archived ' if archived else ''}skill '{name}'. See: forven-tui skills list")

    def detail(self, name: str, *, archived: bool | None = None) -> SkillDetail:
        return self.detail_of(self.row(name, archived=archived))

    def detail_of(self, row: SkillRow, most: int | None = None) -> SkillDetail:
        """With at most that many versions and outcomes."""
        folder = self._store.skills_folder / (archived_folder(row.name) if row.archived else row.name)
        found = stat_skill(str(folder))
        try:
            evidence, evidence_problem = tuple(load_evidence(folder)), None
        except InvalidInputError as error:
            evidence, evidence_problem = (), str(error)
        skill = reading.skill_at(self._store.own, row.name, archived=row.archived)
        path = found.path if found else str(folder / SKILL_FILE)
        detail = SkillDetail(row, skill, path, evidence, evidence_problem, (), (), 0, (), 0)
        try:
            with self._store.source.snapshot():
                return self._with_past(detail, most)
        except StoreError as error:
            why = (WhyLine(skill.confidence, "as its file states"),) if skill else ()
            return replace(detail, why=why, database_problem=str(error))

    def skills(self, names: Sequence[str]) -> dict[str, Skill]:
        """Those that are in use and can be read."""
        return reading.skills_named(self._store.own, names)

    def top(
        self, regime: str | None = None, *, limit: int | None = None, proven_only: bool | None = None
    ) -> list[Skill]:
        """What agents read in a regime, or with none."""
        limit = self._top_count if limit is None else limit
        proven_only = self._proven_only if proven_only is None else proven_only
        return reading.for_agents(self._store, regime, limit, proven_only=proven_only)

    def read_by_agents(self) -> list[str]:
        return [skill.name for skill in self.top(unless_unreadable(self._regime))]

    def fatal_to_forven(self) -> tuple[str, str] | None:
        return reading.fatal_to_forven(self._store.own)

    def best(self, regime: str | None, kind: str | None, min_confidence: float, limit: int) -> list[Skill]:
        return reading.best(self._store.own, regime, kind, min_confidence, limit)

    def totals(self) -> SkillTotals:
        return reading.totals(self._store.own)

    def count(self) -> int:
        """How many readable skills are in use. Far quicker than `totals`."""
        return reading.readable_count(self._store.own)

    def history(self, name: str, limit: int | None = None) -> list[SkillVersion]:
        """Newest first. It outlives the skill."""
        return versions(self._store.source, name, limit)

    def text(self, name: str) -> tuple[str, str]:
        """The file as it is now, and the revision to save it under."""
        from forven_tui.skills.index_store import text_and_revision

        return text_and_revision(self._store, self.row(name, archived=False).name)

    def save_text(self, name: str, text: str, revision: str, actor: Actor) -> Skill:
        from forven_tui.skills.writer import SkillWriter

        self._permissions.require_operator(actor, _CHANGE)
        with self._store.write() as tx:
            writer = SkillWriter(tx)
            if writer.revision(name) != revision:
                raise ConflictError(f"{name} changed while you were editing it. Nothing was saved over that change.")
            return writer.save_text(name, text, actor)

    def archive(self, name: str, actor: Actor, revision: str | None = None) -> str:
        """Return its name in the archive."""
        from forven_tui.skills.writer import SkillWriter

        self._permissions.require_operator(actor, _CHANGE)
        with self._store.write() as tx:
            writer = SkillWriter(tx)
            if revision is not None and writer.revision(name) not in (revision, None):
                raise ConflictError(f"{name} has changed since you looked. Nothing was archived.")
            archived_name = writer.archive(name, "by hand", actor)
            self._revisit(name)
        return archived_name

    def restore(self, name: str, actor: Actor) -> str:
        from forven_tui.skills.writer import SkillWriter

        self._permissions.require_operator(actor, _CHANGE)
        with self._store.write() as tx:
            name = SkillWriter(tx).restore(name, actor)
            with suppress(InvalidInputError):
                self._revisit(name)
        self._pay_owed_outcomes()
        return name

    def _with_past(self, detail: SkillDetail, most: int | None) -> SkillDetail:
        database, row = self._store.source, detail.row
        name = original_name(row.name) if row.archived else row.name
        detail = replace(
            detail,
            history=tuple(versions(database, name, most or _MOST_VERSIONS)),
            history_count=version_count(database, name),
            outcomes=tuple(outcomes.of_skill(database, name, most or _MOST_OUTCOMES)),
            outcome_count=outcomes.count_of_skill(database, name),
        )
        if detail.skill is None:
            return detail
        trend = trends_of(self._store, {name: detail.skill.confidence}, _TREND_POINTS)[name]
        why = self.scoring.explain(replace(detail.skill, name=name), detail)
        return replace(detail, row=row._replace(trend=trend), why=why)

    def _marked(self, rows: list[SkillRow]) -> list[SkillRow]:
        read = self.read_by_agents()
        return [row._replace(read_by_agents=True) if row.name in read else row for row in rows]

    def _with_trends(self, rows: list[SkillRow]) -> list[SkillRow]:
        confidences = {row.name: row.confidence for row in rows if row.confidence is not None}
        trends = unless_unreadable(lambda: trends_of(self._store, confidences, _LIST_TREND_POINTS)) or {}
        return [row._replace(trend=trends.get(row.name, row.trend)) for row in self._marked(rows)]


class ForvenScoring:
    """Forven's rule, worked back from its last recount of the evidence."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def explain(self, skill: Skill, detail: SkillDetail) -> tuple[WhyLine, ...]:
        database = self._store.source
        recount = last_recount(detail.history)
        if recount is None and detail.history_count > len(detail.history):
            recount = last_recount(versions(database, skill.name))
        recount = recount if detail.evidence else None
        since = outcomes.sum_after(database, skill.name, recount)
        return explain_forven_confidence(detail, recount, since, self._store.clock())

    def supports(self, entry: Evidence) -> bool | None:
        return stated_side(entry) if sharpe_of(entry) is None else forven_supports(entry)

    def weight(self, entry: Evidence, detail: SkillDetail) -> float | None:
        recount = last_recount(detail.history)
        return forven_weight(entry, recount) if recount else None


class Outcomes:
    """What became of strategies, as changes to the skills they cited."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.listing: Listing[Outcome] = outcomes.outcome_listing(store)

    def listing_of(self, skill: str) -> Listing[Outcome]:
        return outcomes.outcome_listing(self._store, skill)

    def for_skill(self, name: str, limit: int | None = None, offset: int = 0) -> list[Outcome]:
        """Newest first."""
        return outcomes.of_skill(self._store.source, name, limit, offset)

    def declining(self, days: float = 7, limit: int = 10) -> list[Decline]:
        """Skills that outcomes have lowered in the last days, worst first."""
        losses = outcomes.net_losses(self._store.source, self._store.clock() - timedelta(days=days), limit)
        figures = reading.figures_of(self._store.own, [name for name, *_ in losses])
        return [Decline(*loss, *figures.get(loss[0], (None, None))) for loss in losses]

    def declining_count(self, days: float) -> int:
        return outcomes.count_net_losses(self._store.source, self._store.clock() - timedelta(days=days))

    def close(
        self, skill: str, strategy_id: str, outcome: str, delta: float, triggered_by: str, notes: str = ""
    ) -> Outcome | None:
        """Move a skill's confidence, once. None if that was done before or the skill is not in use.

        Raises `InvalidInputError` while the skill's file cannot be read.
        """
        from forven_tui.skills.writer import SkillWriter

        with self._store.write() as tx:
            return SkillWriter(tx).record_outcome(skill, strategy_id, outcome, delta, triggered_by, notes)
