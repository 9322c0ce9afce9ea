"""Closed paper and live trades: as read from a file, as stored, and added up."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache

from forven_tui.domain.skills import skill_name
from forven_tui.domain.text import counted, name_key
from forven_tui.domain.times import iso_or_none

#: No real profit is larger, and sums of smaller ones stay finite.
LARGEST_PNL = 1e15

_OUTSIDE = "outside:"


def outside_id(name: str) -> str:
    """The id for a strategy that has trades but is not in the pipeline. It can never be a real one's."""
    return _OUTSIDE + name_key(name)


def outside_name(strategy_id: str) -> str:
    """As `name_key` spells it."""
    return strategy_id.removeprefix(_OUTSIDE)


def bot_strategy(external_id: str | None) -> str:
    """The name that a freqtrade bot gave a trade's strategy, which its id holds; else ""."""
    return external_id.split("/")[1] if external_id and external_id.startswith("freqtrade/") else ""


def is_outside(strategy_id: str) -> bool:
    return strategy_id.startswith(_OUTSIDE)


@lru_cache(maxsize=1024)
def skill_names(text: str) -> tuple[str, ...]:
    """The skills in `a|b`. No name holds a comma or a semicolon, so those separate too."""
    return tuple(dict.fromkeys(filter(None, map(skill_name, re.split(r"[|,;\n]", text)))))


class TradeKind(StrEnum):
    """Whether real money was at stake."""

    PAPER = "paper"
    LIVE = "live"


@dataclass(frozen=True, slots=True)
class Trade:
    """A stored trade that closed with a known result."""

    id: str
    strategy_id: str
    #: The name it arrived under. Forven repeats the id here.
    strategy: str
    kind: TradeKind
    #: The text that the trade carried, else its kind.
    domain: str
    closed_at: datetime | None
    #: Money.
    pnl: float | None
    #: A fraction of account equity. None when unknown, or when only a return on margin is.
    equity_return: float | None
    won: bool
    asset: str | None = None
    #: The file that it was imported from.
    source: str | None = None
    #: The `Actor` who stored its present figures, if that was recorded.
    imported_by: str | None = None

    def as_json(self) -> dict[str, object]:
        """The trade for scripts, under the keys of the import format."""
        return {
            "id": self.id,
            "strategy": self.strategy,
            "strategy_id": self.strategy_id,
            "kind": self.kind.value,
            "domain": self.domain,
            "asset": self.asset,
            "closed_at": iso_or_none(self.closed_at),
            "pnl": self.pnl,
            "return": self.equity_return,
            "won": self.won,
            "source": self.source,
            "imported_by": self.imported_by,
        }


@dataclass(frozen=True, slots=True)
class TradeTotals:
    """One strategy's closed trades of one kind, added up."""

    closed: int
    wins: int
    pnl: float
    #: The sum of returns after costs, where the source keeps them apart from `pnl`.
    net_return: float | None

    @property
    def in_profit(self) -> bool:
        """Whether the trades made a net profit. Rounding keeps 0.1 + 0.2 - 0.3 from being one."""
        return round(self.pnl if self.net_return is None else self.net_return, 10) > 0


@dataclass(frozen=True, slots=True)
class TradeEntry:
    """A trade as a file states it, before its strategy has been looked up."""

    strategy: str | None
    closed_at: datetime
    pnl: float
    external_id: str | None = None
    equity_return: float | None = None
    kind: TradeKind | None = None
    domain: str | None = None
    asset: str | None = None
    skills: tuple[str, ...] = ()
    #: The profit as a fraction of its stake.
    gain: float | None = None


@dataclass(frozen=True, slots=True)
class TradeFile:
    """What was read from one file."""

    entries: list[TradeEntry]
    #: Rows left out because the trade is still open.
    still_open: int = 0
    #: The file has a place for skills, so it may name strategies outside the pipeline.
    names_skills: bool = False
    #: Its ids tell a trade from every other in the world, not just from its strategy's.
    ids_are_global: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TradeLabels:
    """What the person importing says about a file's trades."""

    #: The id or name of the strategy that made them.
    strategy: str | None = None
    kind: TradeKind | None = None
    domain: str | None = None
    skills: tuple[str, ...] = ()
    #: Record strategies that the lab does not know, even if they cite nothing.
    allow_unknown: bool = False
    #: A bot's trades that are stored already stay with the strategy and kind that they were given.
    keep_owners: bool = False


@dataclass(frozen=True, slots=True)
class TradeImport:
    """What importing one file did."""

    source: str
    imported: int
    known: int
    #: Known trades whose details the file corrected or completed.
    updated: int
    still_open: int
    strategies: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """The counts as a phrase: "12 new trades, 3 already known"."""
        rest = {"already known": self.known, "updated": self.updated, "still open": self.still_open}
        parts = [counted(self.imported, "new trade")]
        return ", ".join(parts + [f"{count:,} {what}" for what, count in rest.items() if count])

    def as_json(self) -> dict[str, object]:
        """The report for scripts."""
        return {
            "source": self.source,
            "imported": self.imported,
            "known": self.known,
            "updated": self.updated,
            "still_open": self.still_open,
            "strategies": list(self.strategies),
            "notes": list(self.notes),
        }
