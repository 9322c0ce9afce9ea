"""Closed paper and live trades: as read from a file, as stored, and added up."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, Protocol

from forven_tui.core.text import counted, name_key
from forven_tui.core.times import iso_or_none
from forven_tui.core.values import fields_of
from forven_tui.runs.columns import NO_CHOICES, Choices, Columns
from forven_tui.skills.rules import skill_name

#: No real profit is larger, and sums of smaller ones stay finite.
LARGEST_PNL = 1e15

BOT_ID_PREFIX = "freqtrade/"

_OUTSIDE = "outside:"


def outside_id(name: str) -> str:
    """The id for a strategy that has trades but is not in the pipeline. It can never be a real one's."""
    return _OUTSIDE + name_key(name)


def outside_name(strategy_id: str) -> str:
    """As `name_key` spells it."""
    return strategy_id.removeprefix(_OUTSIDE)


def bot_strategy(external_id: str | None) -> str:
    """The name that a freqtrade bot gave a trade's strategy, which its id holds; else ""."""
    return external_id.split("/")[1] if external_id and external_id.startswith(BOT_ID_PREFIX) else ""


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


class LeftOut(StrEnum):
    """Why a row of a file is not a closed trade."""

    OPEN = "still open"
    NOT_A_TRADE = "not trades"
    UNDATED = "without a real date"


class Change(StrEnum):
    CORRECTED = "corrected"
    MOVED = "moved"
    REMOVED = "removed"
    BALANCE = "balance"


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
    #: The file that its present figures came from.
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
class TradeChange:
    """A correction, move or removal of a trade, or a balance that was given."""

    trade_id: str | None
    change: Change
    was: dict[str, Any]
    #: None after a removal.
    now: dict[str, Any] | None
    changed_at: datetime
    strategy_id: str
    strategy: str
    #: The file that brought the change, if one did.
    source: str | None
    changed_by: str

    def as_json(self) -> dict[str, Any]:
        return fields_of(self)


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
class Account:
    """One strategy's trades of one kind."""

    strategy_id: str
    strategy: str
    kind: TradeKind
    #: Its size at the first trade, if that was given.
    balance: float | None
    #: No gate can read its drawdown until it is.
    needs_balance: bool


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
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    #: The closing times of the rows left out, where they have one.
    left_out_at: frozenset[datetime] = frozenset()
    #: The file has a place for skills, so it may name strategies outside the pipeline.
    names_skills: bool = False
    #: Its ids tell a trade from every other in the world, not just from its strategy's.
    ids_are_global: bool = False
    notes: tuple[str, ...] = ()
    columns: Columns | None = None
    #: Its text was not Unicode.
    is_legacy: bool = False
    #: What the same bytes gave without the choices just made, where that is not the same trades.
    misread: Sequence[TradeEntry] = ()


class BotTrades(Protocol):
    """The closed trades in a bot's database, in closing order."""

    def __len__(self) -> int: ...

    def facts(self, count: int) -> bytes:
        """All that decides what the first `count` of them are."""

    def trades(self, known: int = 0) -> TradeFile:
        """Those after the first `known`, and only the latest few of each account before."""


@dataclass(frozen=True, slots=True)
class FileMark:
    """A long text file or a bot's database, as it was last imported."""

    source: str
    #: In bytes, or a bot's closed trades.
    size: int
    digest: str
    trades: int
    left_out: Counter[LeftOut]


@dataclass(frozen=True, slots=True)
class Growth:
    """A file that has only gained rows since its mark."""

    mark: FileMark
    #: The new rows, and known ones from both ends.
    ends: TradeFile
    #: The time and profit of those known ones, which no new row shares.
    known: frozenset[tuple[datetime, float]]
    #: In the whole file.
    left_out: Counter[LeftOut]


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
    #: The account's size at the strategy's first trade of this kind.
    balance: float | None = None
    #: Whether trades that mirror stored ones are those, or another account's. None leaves it to their likeness.
    same_trades: bool | None = None
    choices: Choices = NO_CHOICES


@dataclass(frozen=True, slots=True)
class TradeSource:
    """Where trades came from."""

    name: str
    #: What arrives under this name again is a later version of the same file. Not so for standard input.
    is_one_file: bool = False
    on_disk: bool = False


@dataclass(frozen=True, slots=True)
class TradeImport:
    """What importing one file did."""

    source: str
    imported: int
    known: int
    #: Known trades whose details the file corrected or completed.
    updated: int
    #: Stored trades that a corrected file no longer holds.
    removed: int
    left_out: Counter[LeftOut]
    balance: float | None
    strategies: tuple[str, ...]
    notes: tuple[str, ...] = ()
    #: Which account the balance is of.
    balance_kind: TradeKind | None = None
    columns: Columns | None = None

    @property
    def summary(self) -> str:
        """The counts as a phrase: "12 new trades, 3 already known"."""
        rest = {"already known": self.known, "updated": self.updated, "removed": self.removed}
        rest |= {why.value: self.left_out[why] for why in LeftOut}
        parts = [counted(self.imported, "new trade")]
        return ", ".join(parts + [f"{count:,} {what}" for what, count in rest.items() if count])

    def as_json(self) -> dict[str, object]:
        """The report for scripts."""
        return {
            "source": self.source,
            "imported": self.imported,
            "known": self.known,
            "updated": self.updated,
            "removed": self.removed,
            "still_open": self.left_out[LeftOut.OPEN],
            "not_trades": self.left_out[LeftOut.NOT_A_TRADE],
            "undated": self.left_out[LeftOut.UNDATED],
            "balance": self.balance,
            "balance_kind": self.balance_kind and self.balance_kind.value,
            "strategies": list(self.strategies),
            "notes": list(self.notes),
            "columns": self.columns and self.columns.as_json(),
        }
