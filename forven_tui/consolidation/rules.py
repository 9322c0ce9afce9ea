"""A consolidation's plan, which skills count as worthless, and when the weekly one is due."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.core.text import counted

#: Forven's limits are fixed, so our settings have no say over its homes.
FORVEN_RULES = ConsolidationSettings(archive_below_confidence=0.3, archive_min_samples=20, prune_after_days=90)
#: A skill that no backtest has touched for longer than this is pointed out, and left alone.
STALE_AFTER_DAYS = 180
#: What an operator types in the dashboard to go ahead.
CONFIRMATION = "PRUNE"

_WEEK = timedelta(weeks=1)


@dataclass(frozen=True, slots=True)
class Archival:
    name: str
    confidence: float
    sample_size: int

    @property
    def reason(self) -> str:
        return f"confidence {self.confidence:.4g} with {counted(self.sample_size, 'sample')}"


@dataclass(frozen=True, slots=True)
class Pruning:
    id: str
    pattern: str
    idle_days: int

    @property
    def reason(self) -> str:
        return f"no new support for {self.idle_days} days"


@dataclass(frozen=True, slots=True)
class Reageing:
    name: str
    before: float
    after: float


@dataclass(frozen=True, slots=True)
class Remark:
    """Something about a skill that the operator should know. Consolidation does not act on it."""

    name: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ConsolidationPlan:
    archive: tuple[Archival, ...] = ()
    prune: tuple[Pruning, ...] = ()
    reage: tuple[Reageing, ...] = ()
    underperformers: tuple[Remark, ...] = ()
    stale: tuple[Remark, ...] = ()
    #: What cannot be undone, or would go wrong, if the plan were applied.
    warnings: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.archive or self.prune or self.reage)

    @property
    def removals(self) -> tuple[frozenset[str], frozenset[tuple[str, str]]]:
        """What the operator agrees to. Scores drift by the second, so they are no part of it."""
        return (
            frozenset(each.name for each in self.archive),
            frozenset((each.id, each.pattern) for each in self.prune),
        )

    def summary(self, *, applied: bool) -> str:
        verbs = ("archived", "pruned", "re-aged") if applied else ("archive", "prune", "re-age")
        amounts = (
            self.archive and counted(len(self.archive), "skill"),
            self.prune and counted(len(self.prune), "hypothesis", "hypotheses"),
            self.reage and counted(len(self.reage), "score"),
        )
        parts = [f"{verb} {amount}" for verb, amount in zip(verbs, amounts, strict=True) if amount]
        if not parts:
            return "Nothing to archive, prune or re-age."
        return f"{'Consolidation' if applied else 'Consolidation would'} {', '.join(parts)}."

    def as_json(self) -> dict[str, Any]:
        return {
            "archived": [each.name for each in self.archive],
            "pruned": [each.id for each in self.prune],
            "reaged": [asdict(each) for each in self.reage],
            "underperforming": [asdict(each) for each in self.underperformers],
            "stale": [each.name for each in self.stale],
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True, slots=True)
class ConsolidationRecord:
    at: datetime
    by: str
    done: ConsolidationPlan

    def as_json(self) -> dict[str, Any]:
        done = self.done.as_json()
        return {"created_at": self.at, "created_by": self.by} | {
            key: done[key] for key in ("archived", "pruned", "reaged")
        }


def is_worthless(confidence: float, sample_size: int, rules: ConsolidationSettings) -> bool:
    return confidence < rules.archive_below_confidence and sample_size >= rules.archive_min_samples


def next_weekly(created_at: datetime, last_run: datetime | None, rules: ConsolidationSettings) -> datetime:
    """The first weekly evening after the last consolidation, once the lab is a week old."""
    after = max(created_at + _WEEK, last_run or created_at).astimezone(UTC)
    evening = after.replace(hour=rules.hour, minute=0, second=0, microsecond=0)
    evening += timedelta(days=(rules.weekday - after.isoweekday()) % 7)
    return evening if evening > after else evening + _WEEK
