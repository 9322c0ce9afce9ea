"""A backtest run, as a result file states it and as the lab keeps it, and the one spelling of its labels.

Ratios are fractions, drawdown is positive, times are UTC, and whatever a file does not say is
`None`: never a zero or a tool's placeholder.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import Period, is_placeholder, period_between
from forven_tui.core.stages import REGIMES
from forven_tui.core.text import storable, without_colours
from forven_tui.core.times import iso_or_none, parse_time
from forven_tui.runs.breakdown import Group, breakdown, trade_records
from forven_tui.runs.series import RunSeries

ParamValue = str | int | float | bool | None

#: The `tool` of a run that came in our own format.
OWN_FORMAT = "forven-tui"
FREQTRADE = "freqtrade"
FORVEN = "forven"
#: Tools whose results state the exit settings and leave out those of the indicators.
TOOLS_THAT_OMIT_SETTINGS = (FREQTRADE,)
LONGEST_NOTE = 2000

LONGEST_LABEL = 300

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_MINUTES = {"w": 10_080, "d": 1_440, "h": 60, "m": 1}
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "s": "s sec secs second seconds",
        "m": "m t min mins minute minutes minutely",
        "h": "h hr hrs hour hours hourly",
        "d": "d day days daily",
        "w": "w wk week weeks weekly",
        "M": "mo mn mon month months monthly",
    }.items()
    for spelling in spellings.split()
}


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
    #: One of `REGIMES`, and only if given; otherwise it follows from the market's return.
    regime: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    params: Mapping[str, ParamValue] = field(default_factory=dict)
    trades: int | None = None
    #: As the tool states it. Tools disagree widely about the formula.
    sharpe: float | None = None
    #: Mean over deviation of daily returns, annualised: from the days themselves, or the stated ratio rescaled.
    daily_sharpe: float | None = None
    #: The deepest fall in percent that the file shows, in any field or curve.
    max_drawdown: float | None = None
    win_rate: float | None = None
    total_return: float | None = None
    market_return: float | None = None
    #: The share of the period spent in the market. For freqtrade, which states none, `net_exposure`.
    exposure: float | None = None
    best_trade: float | None = None
    worst_trade: float | None = None
    #: The average share of equity in the market, shorts negative, from the trades.
    net_exposure: float | None = None
    profit_factor: float | None = None
    #: As the tool states it, and on the scale of `daily_sharpe`.
    sortino: float | None = None
    daily_sortino: float | None = None
    annual_return: float | None = None
    #: The account's size at the start.
    balance: float | None = None
    #: See `series.smoothing_of`. Known only where daily returns are kept.
    smoothing: float | None = None

    @property
    def period(self) -> Period | None:
        return period_between(self.start, self.end, ends_at_midnight=self.tool == FREQTRADE)

    @property
    def is_trade_list(self) -> bool:
        """Its dates are those of its first and last trades, not of the backtest."""
        is_listed = self.best_trade is not None or self.daily_sharpe is not None
        return is_listed and self.sharpe is None and self.total_return is None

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
        return dict(zip(FIGURE_NAMES, figure_tuple(self), strict=True))

    def as_json(self) -> dict[str, Any]:
        return self.figures() | {"start": iso_or_none(self.start), "end": iso_or_none(self.end)}


FIGURE_NAMES = tuple(each.name for each in fields(RunFigures))
figure_tuple = attrgetter(*FIGURE_NAMES)


class CellDigests(NamedTuple):
    """Of the cells that a run was read from, by which another reading of them is known."""

    headings: str
    cells: str
    #: Of those that are the same in any encoding.
    ascii_cells: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RunResult(RunFigures):
    """A run as an importer read it."""

    series: RunSeries = RunSeries()  # noqa: RUF009
    #: In an export of runs, the fingerprint of the stored run that this row describes.
    exported_as: str | None = None
    row: CellDigests | None = field(default=None, compare=False)


class InForven(NamedTuple):
    """What else is known of a backtest that was copied from a Forven home."""

    result_id: str
    strategy_id: str
    trashed: bool
    erased: bool
    #: The in-sample part runs from here to the run's start.
    whole_start: datetime | None
    in_sample_sharpe: float | None
    in_sample_trades: int | None
    leverage: float | None
    #: How many tries at Forven's API its trades and curves have used up.
    asked: int

    def as_json(self) -> dict[str, Any]:
        return dict(zip(self._fields[:-1], self, strict=False)) | {"whole_start": iso_or_none(self.whole_start)}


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
    #: Whether it counts toward a skill or an open hypothesis. None until it is judged.
    counted: bool | None = None
    #: Why it was or was not counted.
    reason: str = ""
    #: In a list filtered to one pattern: "for" or "against".
    side: str | None = None
    forven: InForven | None = None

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
            **(self.forven.as_json() if self.forven else {}),
        }


@dataclass(frozen=True, slots=True)
class RunDetail:
    run: Run
    series: RunSeries
    #: Each skill or open hypothesis that it bears on, with "for" or "against".
    patterns: tuple[tuple[str, str], ...] = ()
    #: Each strategy of the pipeline that it is evidence for, with its role.
    strategies: tuple[tuple[str, str], ...] = ()
    #: Why a run of Forven's has no series.
    lack: str = ""

    @property
    def by(self) -> dict[str, list[Group]] | None:
        return breakdown(self.series.trades) if self.series.trades else None

    def as_json(self) -> dict[str, Any]:
        return self.run.as_json() | {
            "patterns": [{"pattern": name, "side": side} for name, side in self.patterns],
            "strategies": [{"id": strategy_id, "role": role} for strategy_id, role in self.strategies],
            "trade_returns": [*self.series.trade_returns],
            "equity": [*self.series.equity],
            "by": self.by,
            "trade_list": [*trade_records(self.series.trades)],
        }


def clean_label(value: object) -> str | None:
    """One line of plain text, or None if blank. Raises ValueError with the reason."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("is not text")
    text = value if isinstance(value, str) else str(value)
    if len(text) > LONGEST_LABEL:
        raise ValueError(f"is longer than {LONGEST_LABEL} characters")
    if not (text.isascii() and text.isprintable()):
        text = storable(_INVISIBLE.sub(" ", without_colours(text)))
        text = unicodedata.normalize("NFKC", text)
    # An exported CSV guards a would-be formula with an apostrophe.
    if text.startswith(("'=", "'+", "'-", "'@")):
        text = text[1:]
    return " ".join(text.split()) or None


def cut_label(value: object) -> str | None:
    """For text that is shortened where a name would be refused, such as a trade's tag."""
    return None if value is None else clean_label(str(value)[:LONGEST_LABEL])


def clean_timeframe(value: object) -> str | None:
    """`60min`, `H1` and `hourly` are all `1h`. What we do not understand stays as it is."""
    text = clean_label(value)
    if text is None or text in ("M", "1M"):
        return text and "1M"
    match = re.fullmatch(r"([0-9]{0,6})[ -]?([a-z]*)([0-9]{0,6})\.?", text.lower())
    if not match or (match[1] and match[3]):
        return text
    unit = _UNITS.get(match[2] or "m")
    count = int(match[1] or match[3] or 1)
    if unit is None or not count or not any(match.groups()):
        return text
    if unit not in _MINUTES:
        return f"{count}{unit}"
    minutes = count * _MINUTES[unit]
    return next(f"{minutes // size}{u}" for u, size in _MINUTES.items() if not minutes % size)


def clean_regime(value: object) -> str | None:
    text = clean_label(value)
    if text is None:
        return None
    for regime in REGIMES:
        if re.sub("[^A-Z]", "", text.upper()) == regime.replace("_", ""):
            return regime
    raise ValueError(f"is not a regime; use {', '.join(REGIMES[:-1])} or {REGIMES[-1]}")


def clean_date(value: object) -> datetime | None:
    text = clean_label(value)
    moment = parse_time(text)
    if text and not moment:
        raise ValueError("is not a date; write it like 2024-01-31")
    if moment and is_placeholder(moment):
        raise ValueError("is not a date but a placeholder for none; if the day is real, give the nearest trading day")
    return moment


@dataclass(frozen=True, slots=True, kw_only=True)
class RunLabels:
    """What the user says about runs. On import, it fills only what a file lacks."""

    strategy: str | None = None
    family: str | None = None
    asset: str | None = None
    timeframe: str | None = None
    regime: str | None = None
    start: str | None = None
    end: str | None = None

    def given(self) -> dict[str, Any]:
        """In our spelling, with dates as moments. One given as blank stays, as the empty text."""
        given: dict[str, Any] = {}
        for name in LABEL_NAMES:
            if (value := getattr(self, name)) is not None:
                try:
                    given[name] = _CLEANERS.get(name, clean_label)(value) or ""
                except ValueError as error:
                    raise InvalidInputError(f"The {name} {value[:40]!r} {error}.") from None
        if given.get("start") and given.get("end") and given["end"] < given["start"]:
            raise InvalidInputError("The end is before the start.")
        return given


LABEL_NAMES = tuple(each.name for each in fields(RunLabels))
_CLEANERS: dict[str, Callable[[object], object]] = {
    "timeframe": clean_timeframe,
    "regime": clean_regime,
    "start": clean_date,
    "end": clean_date,
}


def is_agents(source: str) -> bool:
    """Whether runs came by an agent's door: HTTP with the API key, or MCP. No caller chooses how a source begins."""
    return source.startswith(("agent:", "mcp:"))


def gaps_filled(run: RunFigures, labels: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the user's labels that the run lacks."""
    return {name: value for name, value in labels.items() if value and getattr(run, name) is None}
