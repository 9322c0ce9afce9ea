"""What the lab believes. Reads come from the index, which `refresh` or `lab.live` keeps up to date."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Protocol

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError, unless_unreadable
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.skills import store as reading
from forven_tui.skills.history_store import trends_of, versions
from forven_tui.skills.rules import (
    Evidence,
    Skill,
    SkillDetail,
    SkillRow,
    SkillTotals,
    SkillVersion,
    WhyLine,
    skill_name,
)

if TYPE_CHECKING:
    from forven_tui.skills.sweep import OnProgress

_CHANGE = "change a skill; an agent can propose an update"
_LIST_TREND_POINTS = 12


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
        #: The same as `listing` without the trends, which cost queries for each row.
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
        from forven_tui.skills.detail import skill_detail

        return skill_detail(self._store, row, most, self.scoring.explain)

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

    def _marked(self, rows: list[SkillRow]) -> list[SkillRow]:
        read = self.read_by_agents()
        return [row._replace(read_by_agents=True) if row.name in read else row for row in rows]

    def _with_trends(self, rows: list[SkillRow]) -> list[SkillRow]:
        confidences = {row.name: row.confidence for row in rows if row.confidence is not None}
        trends = unless_unreadable(lambda: trends_of(self._store, confidences, _LIST_TREND_POINTS)) or {}
        return [row._replace(trend=trends.get(row.name, row.trend)) for row in self._marked(rows)]
