"""Reads each skill's stored record in the trades of the strategies that cite it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.listing import Listing, Query
from forven_tui.core.store import Store
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.effectiveness.store import RecordStore

if TYPE_CHECKING:
    from forven_tui.effectiveness.records import SkillRecord
    from forven_tui.effectiveness.recount import Scheduler


class Effectiveness:
    """Reading never computes. Commands call `refresh` first, and long-running processes `tick`."""

    def __init__(
        self, store: Store, rules: EffectivenessSettings, on_close: Callable[[Callable[[], None]], None]
    ) -> None:
        self._store = store
        self.rules = rules
        self._on_close = on_close
        self._records = RecordStore(store, rules)

    @property
    def listing(self) -> Listing[SkillRecord]:
        """One row for each skill and domain."""
        return self._records.listing

    def records(
        self, query: Query | None = None, *, domain: str | None = None, proven: bool = False, failing: bool = False
    ) -> list[SkillRecord]:
        return [
            record
            for record in self.listing.rows(query or Query())
            if (domain is None or record.domain.casefold() == domain.strip().casefold())
            and (record.proven or not proven)
            and (record.underperforming or not failing)
        ]

    def for_skill(self, name: str) -> list[SkillRecord]:
        """The busiest domain first."""
        return self.for_skills([name]).get(name, [])

    def for_skills(self, names: Iterable[str]) -> dict[str, list[SkillRecord]]:
        """A skill that has never been applied is absent."""
        return self._records.of_skills(names)

    def underperformers(self) -> list[SkillRecord]:
        """The lowest rate first."""
        return list(self.listing.rows(Query("is:failing", "rate", reverse=True)))

    def domains(self) -> list[str]:
        return self._records.domains()

    def refresh(self) -> None:
        """Make the records current. Where `tick` is being called, a long recount is left to it."""
        self._scheduler.refresh()

    def tick(self) -> None:
        self._scheduler.tick()

    @cached_property
    def _scheduler(self) -> Scheduler:
        from forven_tui.effectiveness.recount import Scheduler

        scheduler = Scheduler(self._store, self.rules)
        self._on_close(scheduler.stop)
        return scheduler
