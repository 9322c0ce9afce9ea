"""Forven's open positions, and what became of an emergency halt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import counted, listed
from forven_tui.core.values import as_float, fields_of
from forven_tui.risk.rules import RiskState

HALT_PHRASE = "HALT"


class PositionKind(StrEnum):
    """Real money first."""

    LIVE = "live"
    #: Forven's database has no column that tells.
    UNKNOWN = "unknown"
    PAPER = "paper"
    #: Of Forven's bots, which are a separate product.
    BOT = "bot"
    SIMULATION = "simulation"

    @property
    def is_apart(self) -> bool:
        """From what Forven's strategies hold."""
        return self in (PositionKind.BOT, PositionKind.SIMULATION)


@dataclass(frozen=True, slots=True, kw_only=True)
class Position:
    id: str
    kind: PositionKind
    strategy_id: str
    asset: str
    direction: str
    size: float | None
    entry_price: float | None
    leverage: float | None
    opened_at: datetime | None

    @property
    def exposure_usd(self) -> float | None:
        """At the entry price, as Forven counts it."""
        return None if self.size is None or self.entry_price is None else as_float(abs(self.size * self.entry_price))

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.id, self.kind, self.direction, self.asset)))

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "exposure_usd")


class Exposure(NamedTuple):
    positions: int
    #: Longs and shorts added up, of the positions that have a size and a price.
    usd: float
    unsized: int

    @property
    def amount(self) -> str:
        if self.unsized == self.positions:
            return "of unknown size" if self.positions else "none"
        return f"{'at least ' * bool(self.unsized)}{self.usd:,.2f} USD"

    def __str__(self) -> str:
        return f"{counted(self.positions, 'position')}, {self.amount}" if self.positions else self.amount


def exposure(positions: Sequence[Position]) -> dict[PositionKind, Exposure]:
    """Live and paper always, and each other kind that has a position. Kinds are never added together."""
    totals = {}
    for kind in PositionKind:
        amounts = [each.exposure_usd for each in positions if each.kind is kind]
        if amounts or kind in (PositionKind.LIVE, PositionKind.PAPER):
            totals[kind] = Exposure(len(amounts), sum(filter(None, amounts), 0.0), amounts.count(None))
    return totals


@dataclass(frozen=True, slots=True, kw_only=True)
class Halt:
    """Trading is paused. This says what became of the positions."""

    risk: RiskState
    #: None where positions are not known.
    closed: Sequence[Position] | None = None
    still_open: Sequence[Position] | None = None
    #: What went wrong, in sentences.
    trouble: str | None = None

    @property
    def complete(self) -> bool:
        """Whether nothing of any strategy is left to close."""
        return not self.trouble and all(each.kind.is_apart for each in self.still_open or ())

    @property
    def summary(self) -> str:
        """What is still open comes first, in case the end is cut off."""
        said = ["Trading is paused."]
        if self.still_open is not None:
            said.append(_naming(self.still_open, "STILL OPEN") or "No position is open.")
        elif not self.trouble:
            said.append("The flatten command succeeded.")
        return " ".join(filter(None, (*said, self.trouble, _naming(self.closed or (), "closed"))))

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "complete", "summary")


def _naming(positions: Sequence[Position], state: str) -> str:
    names = listed((each.title for each in positions), most=3)
    return f"{counted(len(positions), 'position')} {state}: {names}." if positions else ""


def flatten_plan(command: Sequence[str]) -> str:
    """What a halt does in a standalone lab."""
    if command:
        return f"A halt pauses trading, then runs the flatten command, {command[0]}, to close every position."
    return "A halt pauses trading. It closes NO position, since risk.flatten_command is not set."


def check_halt_phrase(confirm: str | None, plan: str) -> None:
    if (confirm or "").strip().upper() != HALT_PHRASE:
        raise InvalidInputError(f"{plan}\nTo go on, add --confirm {HALT_PHRASE}. Nothing was changed.")
