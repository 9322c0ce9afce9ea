"""The records of a verdict on one strategy name, and of the headline over all of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from forven_tui.core.periods import Period
from forven_tui.runs.records import FORVEN

#: What a strategy lacks when the operator has excluded all of its runs.
ALL_EXCLUDED = "an included run"


class Verdict(StrEnum):
    """The most promising first."""

    HOLDS = "holds"
    COULD_BE_LUCK = "could_be_luck"
    TOO_GOOD = "too_good"
    LOSES = "loses"
    TOO_LITTLE = "too_little"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")


class Forward(NamedTuple):
    """A strategy's paper and live trades, against its backtest."""

    trades: int
    pnl: float
    verdict: Literal["below", "losing", "on_track"]
    period: Period
    #: Whether both had returns on one scale, without which it cannot be found below.
    compared: bool
    #: The trading days after which it was below its backtest.
    below_after: int | None
    #: How many times as often as its backtest it trades.
    pace: float | None

    @property
    def label(self) -> str:
        return "in profit" if self.verdict == "on_track" and not self.compared else self.verdict.replace("_", " ")

    def as_json(self) -> dict[str, Any]:
        return {"trades": self.trades, "pnl": self.pnl, "verdict": self.verdict, "compared": self.compared}


class BestSetting(NamedTuple):
    """The candidate: its strongest setting."""

    run_id: int
    #: The parameters that tell it from the others tried.
    setting: str
    days: int
    sharpe: float
    credited: float
    #: Where it was picked from several markets.
    market: str | None
    #: Where it is joined from several runs: each one's dates and Sharpe ratio, as a phrase.
    parts: str
    #: Of the run that made the most: see `Trial`.
    own_share: float
    doubt_about_losses: float
    smoothing: float
    market_return: float | None
    exposure: float | None
    win_rate: float | None


class Suspect(NamedTuple):
    run_id: int
    sharpe: float
    period: Period


class NextTest(NamedTuple):
    text: str
    #: For the user to paste. It is never run.
    command: str | None = None


class Reason(NamedTuple):
    label: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    strategy: str
    family: str
    verdict: Verdict
    runs: int
    trials: int
    #: Of the trials, those that were never imported; and how many they are judged as.
    declared: int = 0
    searched: int = 0
    #: Of its usable runs, pooled.
    covered: Period | None = None
    years: float = 0.0
    sharpe: float | None = None
    best_sharpe: float | None = None
    max_drawdown: float | None = None
    luck: float | None = None
    expected_sharpe: float | None = None
    #: Half the width of its 90% range.
    expected_margin: float | None = None
    #: More days like the candidate's that would make it hold. None if no number of them would.
    days_needed: int | None = None
    best: BestSetting | None = None
    suspect: Suspect | None = None
    forward: Forward | None = None
    #: What its runs lack, if there is too little.
    lacks: str = ""
    #: The dates that it, or a variant tested beside it, has seen.
    seen: Period | None = None
    tool: str = ""
    timeframe: str | None = None
    #: For a strategy of Forven's: no usable run has the setting that it has now.
    is_of_other_setting: bool = False

    @property
    def lacks_market(self) -> bool:
        """Whether it is credited with growth that Forven's benchmark, had it been found, might explain."""
        best = self.best
        return bool(self.tool == FORVEN and best and best.sharpe > 0 and best.own_share and best.market_return is None)

    @property
    def rank(self) -> float:
        """By verdict. Within one, poor trading comes last, and the others by what to expect."""
        poor = {"below": 4, "losing": 2}.get(self.forward.verdict, 0) if self.forward else 0
        return [*Verdict].index(self.verdict) * 10 + poor + (0.5 - math.atan(self.expected_sharpe or 0) / math.pi)


_PUBLISHED = "strategy family runs trials years sharpe best_sharpe max_drawdown luck expected_sharpe verdict forward"


class ExplainedReview(NamedTuple):
    """A review with its words, which depend on the day."""

    review: Review
    explanation: str
    next: NextTest
    #: Only where one strategy was asked for.
    reasons: tuple[Reason, ...] = ()

    def as_json(self) -> dict[str, Any]:
        figures = {name: getattr(self.review, name) for name in _PUBLISHED.split()}
        reasons = {"reasons": [reason.text for reason in self.reasons]} if self.reasons else {}
        return figures | {"explanation": self.explanation, "next": self.next} | reasons


class Headline(NamedTuple):
    runs: int
    #: Runs without a strategy's name, which no verdict covers.
    unnamed: int
    verdicts: Mapping[Verdict, int]
    #: How many would hold if none had an edge, since picking among families is a search too.
    by_luck: float
    below: int
    losing: int
    #: Part of an import is still to come, so trials are missing.
    partly_imported: bool = False

    @property
    def strategies(self) -> int:
        return sum(self.verdicts.values())

    def as_json(self) -> dict[str, Any]:
        verdicts = {verdict.value: self.verdicts.get(verdict, 0) for verdict in Verdict}
        return {"strategies": self.strategies} | self._asdict() | {"verdicts": verdicts}
