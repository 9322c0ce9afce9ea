"""The Pipeline pane's view of Forven's open positions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from forven_tui.core.listing import Listing
from forven_tui.core.times import age_text
from forven_tui.risk.records import Position, PositionKind, exposure
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, heading, labelled
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.lists.short_listing import ShortListing

EXPOSURE = "Size times entry price, longs and shorts added up. It does not follow the market."


class PositionsView(View[Position]):
    name, title, noun, opens = "positions", "Positions", "position", "strategy"

    @cached_property
    def _listing(self) -> Listing[Position]:
        return ShortListing(
            self.lab.risk.positions, lambda row: row.id, lambda row: f"{row.title} {row.strategy_id}", "kind"
        )

    def listing(self) -> Listing[Position]:
        return self._listing

    def columns(self) -> Sequence[Column[Position]]:
        return [
            Column("id", lambda row: (row.id, "$muted"), 5, up_to=8),
            Column("kind", _kind, 5, up_to=10),
            Column("strategy", lambda row: row.strategy_id, 8, up_to=12),
            Column("asset", lambda row: row.asset, 5, up_to=10),
            Column("side", lambda row: row.direction, 5),
            Column(">usd", lambda row: _amount(row.exposure_usd, ",.2f"), 9),
            Column(">entry", lambda row: _amount(row.entry_price), 9, drop=2),
            Column(">opened", lambda row: self.age(row.opened_at), 7, drop=1),
        ]

    def heading(self, row: Position) -> Part:
        return assemble((f"{row.id} ", "bold"), _kind(row), f" {row.direction} {row.asset}")

    def detail(self, row: Position, section: str, room: Room) -> Iterable[Block]:
        size = f"{_amount(row.size)} {row.asset} at {_amount(row.entry_price)}"
        leverage = "" if row.leverage is None else f", leverage {row.leverage:g}"
        owner = next((link(row.strategy_id, jump) for jump in self.links(row)), row.strategy_id or "-")
        return [
            labelled("Size", size + leverage),
            labelled("Opened", assemble(age_text(row.opened_at, self.lab.clock()), " by ", owner)),
            BLANK,
            heading("All that is open"),
            *exposure_lines(self.lab.risk.positions()),
        ]

    def links(self, row: Position) -> Sequence[Jump]:
        if row.kind is PositionKind.BOT or not row.strategy_id:
            return ()
        return [Jump("pipeline", row.strategy_id, label=f"strategy {row.strategy_id}")]

    def empty(self) -> Iterable[Block]:
        return ["Forven has no open position."]

    def help(self) -> Sequence[Block]:
        return [labelled("USD", EXPOSURE), labelled("Kind", "Only live is a strategy's real money. Bots stand apart.")]


def exposure_lines(positions: Sequence[Position]) -> list[Block]:
    return [labelled(kind.capitalize(), str(total), indent=12) for kind, total in exposure(positions).items()]


def _kind(row: Position) -> Part:
    return row.kind, "bold $warning" if row.kind is PositionKind.LIVE else "$secondary"


def _amount(value: float | None, form: str = ",.10g") -> str:
    return "-" if value is None else format(value, form)
