"""The diversity guard: which families the lab keeps trying, and which never survive."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from forven_tui.diversity.settings import DiversitySettings


@dataclass(frozen=True, slots=True)
class FamilyTally:
    """One family's place among the latest strategies, and its record over the window."""

    family: str
    #: How many of the latest strategies belong to it, and what share of them that is.
    recent: int = 0
    share: float = 0.0
    saturation: Literal["soft", "hard"] | None = None
    attempts: int = 0
    survivors: int = 0
    dead: bool = False

    @property
    def verdict(self) -> str:
        """`dead, saturated`, or "" for a family that gives no cause for warning."""
        crowding = {"soft": "saturated", "hard": "heavily saturated", None: ""}[self.saturation]
        return ", ".join(filter(None, ("dead" * self.dead, crowding)))


@dataclass(frozen=True, slots=True)
class DiversityReport:
    #: Most attempts first.
    families: tuple[FamilyTally, ...]
    #: How many strategies the shares are taken from: fewer than the setting in a young lab.
    recent_total: int
    window_days: int

    @property
    def saturated(self) -> list[FamilyTally]:
        crowded = (tally for tally in self.families if tally.saturation)
        return sorted(crowded, key=lambda tally: -tally.share)

    @property
    def dead(self) -> list[FamilyTally]:
        return [tally for tally in self.families if tally.dead]

    def tally(self, family: str) -> FamilyTally:
        return next((each for each in self.families if each.family == family), FamilyTally(family))

    def describe(self, family: str) -> str:
        """`rsi: 10 tried in 90 days, 0 in profit on paper (dead, saturated)`."""
        tally = self.tally(family)
        record = f"{tally.attempts:,} tried in {self.window_days} days, {tally.survivors:,} in profit on paper"
        return f"{family}: {record}" + (f" ({tally.verdict})" if tally.verdict else "")

    def as_json(self) -> dict[str, Any]:
        return {
            "saturated": [asdict(tally) for tally in self.saturated],
            "dead": [asdict(tally) for tally in self.dead],
            "families": [asdict(tally) for tally in self.families],
            "recent_total": self.recent_total,
            "window_days": self.window_days,
        }


def assess(recent: Sequence[str], attempts: Iterable[tuple[str, bool]], rules: DiversitySettings) -> DiversityReport:
    """Judge the families of the latest strategies, and each attempt's (family, survived).

    A strategy without a family counts toward the total, but is no region to warn about.
    """
    crowd = Counter(recent)
    results = Counter(attempts)
    tallies = []
    for family in (crowd.keys() | {family for family, _ in results}) - {""}:
        survivors = results[family, True]
        tried = survivors + results[family, False]
        share = crowd[family] / len(recent) if recent else 0.0
        tallies.append(
            FamilyTally(
                family,
                recent=crowd[family],
                share=share,
                saturation=_saturation(share, rules) if crowd[family] >= rules.min_family_size else None,
                attempts=tried,
                survivors=survivors,
                dead=tried >= rules.dead_after_attempts and not survivors,
            )
        )
    tallies.sort(key=lambda tally: (-tally.attempts, -tally.recent, tally.family))
    return DiversityReport(tuple(tallies), len(recent), rules.window_days)


def _saturation(share: float, rules: DiversitySettings) -> Literal["soft", "hard"] | None:
    if share >= rules.hard_share:
        return "hard"
    return "soft" if share >= rules.soft_share else None
