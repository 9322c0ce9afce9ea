"""What the lab believes. Reads come from the index, which `refresh` or `lab.live` keeps up to date."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.partial_reads import unless_unreadable
from forven_tui.core.permissions import Actor
from forven_tui.skills import store as reading
from forven_tui.skills.rules import Skill, SkillDetail, SkillRow, SkillTotals, SkillVersion, skill_name
from forven_tui.skills.trends import trend_of

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.skills.sweep import OnProgress

_CHANGE = "change a skill; an agent can propose an update"
_FORVEN_TOP = 5
_LIST_TREND_POINTS = 12


class Skills:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._store = lab.store
        listing = partial(reading.skill_listing, lab.store, read_by_agents=self.read_by_agents)
        self.listing: Listing[SkillRow] = listing(archived=False, finish=self._with_trends)
        self.archived: Listing[SkillRow] = listing(archived=True, finish=list)
        #: The same as `listing` without the trends, which cost queries for each row.
        self.brief: Listing[SkillRow] = listing(archived=False, finish=self._marked)

    def refresh(self, progress: OnProgress | None = None) -> bool:
        """Read the skill and hypothesis files that have changed. True if any had."""
        from forven_tui.hypotheses.files import HypothesisFiles
        from forven_tui.skills.index import SkillFiles
        from forven_tui.skills.sweep import sweep

        skills = sweep(self._store, SkillFiles(self._store), progress=progress)
        return sweep(self._store, HypothesisFiles(self._store)).changed or skills.changed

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

        return skill_detail(self._lab, row, most)

    def skills(self, names: Sequence[str]) -> dict[str, Skill]:
        """Those that are in use and can be read."""
        return reading.skills_named(self._store.own, names)

    def top(
        self, regime: str | None = None, *, limit: int | None = None, proven_only: bool | None = None
    ) -> list[Skill]:
        """What agents read in a regime, or with none."""
        rules = self._lab.settings.context
        limit = _FORVEN_TOP if self._lab.attached else rules.skills if limit is None else limit
        if proven_only is None:
            proven_only = rules.proven_only and not self._lab.attached
        return reading.for_agents(self._store, regime, limit, proven_only=proven_only)

    def read_by_agents(self) -> list[str]:
        return [skill.name for skill in self.top(unless_unreadable(self._lab.status.regime))]

    def best(self, regime: str | None, kind: str | None, min_confidence: float, limit: int) -> list[Skill]:
        return reading.best(self._store.own, regime, kind, min_confidence, limit)

    def totals(self) -> SkillTotals:
        return reading.totals(self._store.own)

    def count(self) -> int:
        """How many readable skills are in use. Far quicker than `totals`."""
        return reading.readable_count(self._store.own)

    def history(self, name: str, limit: int | None = None) -> list[SkillVersion]:
        """Newest first. It outlives the skill."""
        from forven_tui.skills.history import versions

        return versions(self._store.source, name, limit)

    def text(self, name: str) -> tuple[str, str]:
        """The file as it is now, and the revision to save it under."""
        from forven_tui.skills.index import text_and_revision

        return text_and_revision(self._store, self.row(name, archived=False).name)

    def save_text(self, name: str, text: str, revision: str, actor: Actor) -> Skill:
        from forven_tui.skills.writer import SkillWriter

        self._lab.require_operator(actor, _CHANGE)
        with self._store.write() as tx:
            writer = SkillWriter(tx)
            if writer.revision(name) != revision:
                raise ConflictError(f"{name} changed while you were editing it. Nothing was saved over that change.")
            return writer.save_text(name, text, actor)

    def archive(self, name: str, actor: Actor, revision: str | None = None) -> str:
        """Return its name in the archive."""
        from forven_tui.skills.writer import SkillWriter

        self._lab.require_operator(actor, _CHANGE)
        with self._store.write() as tx:
            writer = SkillWriter(tx)
            if revision is not None and writer.revision(name) not in (revision, None):
                raise ConflictError(f"{name} has changed since you looked. Nothing was archived.")
            archived_name = writer.archive(name, "by hand", actor)
            self._lab.learning.revisit(name)
        return archived_name

    def restore(self, name: str, actor: Actor) -> str:
        from forven_tui.pipeline.moves import pay_owed_outcomes
        from forven_tui.skills.writer import SkillWriter

        self._lab.require_operator(actor, _CHANGE)
        with self._store.write() as tx:
            name = SkillWriter(tx).restore(name, actor)
            with suppress(InvalidInputError):
                self._lab.learning.revisit(name)
        pay_owed_outcomes(self._lab)
        return name

    def _marked(self, rows: list[SkillRow]) -> list[SkillRow]:
        read = self.read_by_agents()
        return [row._replace(read_by_agents=True) if row.name in read else row for row in rows]

    def _with_trends(self, rows: list[SkillRow]) -> list[SkillRow]:
        def each_with_trend() -> list[SkillRow]:
            return [
                row._replace(trend=trend_of(self._store, row.name, row.confidence, _LIST_TREND_POINTS))
                if row.confidence is not None
                else row
                for row in rows
            ]

        rows = self._marked(rows)
        return unless_unreadable(each_with_trend) or rows
