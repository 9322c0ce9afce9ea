"""A backtest run: as a result file states it, and as the lab keeps it.

Ratios are fractions, drawdown is positive, times are UTC, and whatever a file does not say is
`None`: never a zero or a tool's placeholder.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from forven_tui.domain.times import iso_or_none

ParamValue = str | int | float | bool | None

#: The `tool` of a run that came in our own format.
OWN_FORMAT = "forven-tui"
#: Tools whose results state the exit settings and leave out those of the indicators.
TOOLS_THAT_OMIT_SETTINGS = ("freqtrade",)
LONGEST_NOTE = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class RunFigures:
    """What one backtest was, and how it did."""

    #: The tool that wrote it, such as "freqtrade".
    tool: str
    strategy: str | None = None
    #: A clue to the name where there is none: a name that was cut off, a Lean project's folder.
    name_hint: str | None = None
    #: Only what the file or the user gave; otherwise the family follows from the name.
    family: str | None = None
    asset: str | None = None
    #: In one spelling where we understand it: "5m", "4h", "1d", "1w", "1M".
    timeframe: str | None = None
    #: One of `skills.REGIMES`, and only if given; otherwise it follows from the market's return.
    regime: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    params: Mapping[str, ParamValue] = field(default_factory=dict)
    trades: int | None = None
    #: As the tool states it. Tools disagree widely about the formula.
    sharpe: float | None = None
    #: Mean over deviation of daily returns, annualised, where the file has daily profit or equity.
    daily_sharpe: float | None = None
    max_drawdown: float | None = None
    win_rate: float | None = None
    total_return: float | None = None
    market_return: float | None = None
    #: The share of the period spent in the market.
    exposure: float | None = None
    best_trade: float | None = None
    worst_trade: float | None = None

    @property
    def effective_sharpe(self) -> float | None:
        """The Sharpe ratio that every rule uses: the daily one, else the stated one."""
        return self.sharpe if self.daily_sharpe is None else self.daily_sharpe

    @property
    def name(self) -> str | None:
        """The best name there is, for showing the run and for finding its family."""
        return self.strategy or self.name_hint

    def figures(self) -> dict[str, Any]:
        """The fields of this class alone, for building one kind of run from another."""
        return {name: getattr(self, name) for name in FIGURE_NAMES}

    def as_json(self) -> dict[str, Any]:
        return self.figures() | {"start": iso_or_none(self.start), "end": iso_or_none(self.end)}


FIGURE_NAMES = tuple(each.name for each in fields(RunFigures))


@dataclass(frozen=True, slots=True)
class RunSeries:
    """The long parts of a run, which lists never load. Each is empty if the file lacks it."""

    #: Each closed trade's profit as a fraction of the equity before it, in closing order.
    trade_returns: Sequence[float] = ()
    #: The account's value, thinned for drawing; highs and lows survive the thinning.
    equity: Sequence[float] = ()
    #: When each point of `equity` was reached, in seconds since 1970; empty if unknown.
    equity_times: Sequence[float] = ()

    def __bool__(self) -> bool:
        return bool(self.trade_returns or self.equity)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunResult(RunFigures):
    """A run as an importer read it."""

    series: RunSeries = RunSeries()
    #: In an export of runs, the fingerprint of the stored run that this row describes.
    exported_as: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Run(RunFigures):
    """A stored run. Its series are fetched apart."""

    id: int
    #: The file it first came from, or the door it was sent through.
    source: str
    #: The same for every run of one import, so that the order of files decides nothing.
    recorded_at: datetime
    #: A digest of what the file said: a tie-break that does not depend on the order of files.
    fingerprint: str = ""
    #: Rises above every other run's whenever this one is stored, relabelled, completed by
    #: another file, excluded or included. Learning resumes from the last one it saw.
    revision: int = 0
    note: str = ""
    excluded: bool = False
    has_trade_returns: bool = False
    has_equity: bool = False
    #: The family that learning sorted it into.
    judged_family: str | None = None
    #: Whether it is part of a vote on a skill or an open hypothesis. None until it is judged.
    counted: bool | None = None
    #: Why it was or was not counted.
    reason: str = ""
    #: In a list filtered to one pattern: "for", "against" or "uncounted".
    side: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            **RunFigures.as_json(self),
            "family": self.judged_family or self.family,
            "counted": self.counted,
            "reason": self.reason or None,
            "side": self.side,
            "excluded": self.excluded,
            "note": self.note,
            "source": self.source,
            "recorded_at": iso_or_none(self.recorded_at),
            "fingerprint": self.fingerprint,
        }


@dataclass(frozen=True, slots=True)
class RunDetail:
    run: Run
    series: RunSeries
    #: Each skill or open hypothesis that it bears on, with "for", "against" or "uncounted".
    patterns: tuple[tuple[str, str], ...] = ()
    #: Each strategy of the pipeline that it is evidence for, with its role.
    strategies: tuple[tuple[str, str], ...] = ()

    def as_json(self) -> dict[str, Any]:
        return self.run.as_json() | {
            "patterns": [{"pattern": name, "side": side} for name, side in self.patterns],
            "strategies": [{"id": strategy_id, "role": role} for strategy_id, role in self.strategies],
            "trade_returns": [*self.series.trade_returns],
            "equity": [*self.series.equity],
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class RunLabels:
    """What the user says about runs. On import, it fills only what a file lacks."""

    strategy: str | None = None
    family: str | None = None
    asset: str | None = None
    timeframe: str | None = None
    regime: str | None = None

    def given(self) -> dict[str, str]:
        return {name: value for name in LABEL_NAMES if (value := getattr(self, name)) is not None}


LABEL_NAMES = tuple(each.name for each in fields(RunLabels))
