"""The stages of the pipeline and the regimes of the market, as Forven spells them."""

from __future__ import annotations

from enum import StrEnum
from itertools import pairwise

from forven_tui.core.errors import InvalidInputError


class Stage(StrEnum):
    """Listed nearest to real money first, which is how the pipeline is shown."""

    LIVE = "live_graduated"
    PAPER = "paper"
    GAUNTLET = "gauntlet"
    QUICK_SCREEN = "quick_screen"
    RESEARCH_ONLY = "research_only"
    BACKTEST_FAILED = "backtest_failed"
    REJECTED = "rejected"
    ARCHIVED = "archived"

    @property
    def label(self) -> str:
        return "live" if self is Stage.LIVE else self.value.replace("_", " ")

    @property
    def is_active(self) -> bool:
        return self in PATH

    @property
    def is_trading(self) -> bool:
        return self in (Stage.PAPER, Stage.LIVE)

    @property
    def following(self) -> Stage | None:
        """The stage that this one's gates lead to."""
        return _FOLLOWING.get(self)

    def is_beyond(self, other: Stage) -> bool:
        """Whether moving here from `other` is a promotion."""
        return self.is_active and PATH.index(self) > (PATH.index(other) if other.is_active else 0)


PATH = (Stage.QUICK_SCREEN, Stage.GAUNTLET, Stage.PAPER, Stage.LIVE)
#: The stages of a standalone lab. The other two are only ever read from Forven.
OWN_STAGES = (*PATH, Stage.REJECTED, Stage.ARCHIVED)
UNTESTABLE = "untestable:"
#: In a blocker, between the failure and the time when a cycle may end the strategy for it.
ENDS_AFTER = "; ends after "

_FOLLOWING = dict(pairwise(PATH))
_OLD_NAMES = {
    Stage.QUICK_SCREEN: "quick-screen researching developing ideation candidate generated",
    Stage.RESEARCH_ONLY: "research-only researchonly",
    Stage.GAUNTLET: "backtesting testing validation ranked",
    Stage.PAPER: "paper_trading papertrading paper-trading paper_queued paper_running paper_evaluated paper_staging",
    Stage.LIVE: "live-graduated deployed live execution review ceo_review ceoreview ceo-review promoted",
    Stage.ARCHIVED: "retired trash killed deprecated",
    Stage.REJECTED: "failed",
    Stage.BACKTEST_FAILED: "backtest-failed backtestfailed",
}
#: Every spelling that a Forven database may hold.
STAGE_SPELLINGS = {spelling: stage for stage, names in _OLD_NAMES.items() for spelling in (stage.value, *names.split())}


def stored_stage(text: object) -> Stage:
    """Read a stage from a database, where anything unknown counts as the first."""
    return STAGE_SPELLINGS.get(str(text or "").strip().lower(), Stage.QUICK_SCREEN)


def parse_stage(text: str) -> Stage:
    """Read a stage that a person typed. No loose synonyms: "review" must not mean live."""
    typed = text.strip().lower().replace("-", " ").replace("_", " ")
    for stage in OWN_STAGES:
        if typed in (stage.label, stage.value.replace("_", " ")):
            return stage
    raise InvalidInputError(f"{text!r} is not a stage. Use one of: {', '.join(OWN_STAGES)}.")


def is_untestable(stage: Stage, status_reason: str | None) -> bool:
    return stage is Stage.ARCHIVED and (status_reason or "").strip().lower().startswith(UNTESTABLE)


REGIMES = ("TREND_UP", "TREND_DOWN", "RANGE_BOUND", "HIGH_VOL")


def parse_regime(text: str) -> str | None:
    """One of `REGIMES` in any case, or None for "none"."""
    regime = text.strip().upper().replace("-", "_").replace(" ", "_")
    if regime not in (*REGIMES, "NONE"):
        raise InvalidInputError(f"{text!r} is not a regime. Use {', '.join(REGIMES)} or none.")
    return None if regime == "NONE" else regime
