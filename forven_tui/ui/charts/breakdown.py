"""Where a run's money was made and lost, as signed bars."""

from collections.abc import Sequence

from textual.content import Content

from forven_tui.runs.breakdown import TITLES, Group
from forven_tui.runs.records import RunDetail
from forven_tui.runs.wording import largest_of, money
from forven_tui.ui.content import BLANK, Part, assemble, fit
from forven_tui.ui.figures import number, percent
from forven_tui.ui.layout import Block, table, unwrapped
from forven_tui.ui.lists import Room

#: Until the detail is zoomed, a long list keeps this many at each end.
_ENDS = 6
#: What the table leaves for the bars, at least.
_SHORTEST_BARS = 12


def no_trades(detail: RunDetail) -> Block:
    if detail.run.trades == 0:
        return "It made no trade.", "$muted"
    if detail.run.forven:
        return detail.lack or "Forven has no list of its trades.", "$muted"
    return "Its file has no list of trades. Import the tool's list of them to add it.", "$muted"


def profit(amount: float, largest: float) -> Part:
    return money(amount, largest), "$gain" if amount > 0 else "$loss" if amount < 0 else "$muted"


def breakdown_blocks(detail: RunDetail, room: Room, *above: Block) -> list[Block]:
    if not (groups := detail.by):
        return [*above, no_trades(detail)]
    every = [each for found in groups.values() for each in found]
    largest, any_stands_out = largest_of(each.pnl for each in every), any(each.stands_out for each in every)
    rows: list[Sequence[Part]] = []
    drawn: dict[int, Group] = {}
    for name, found in groups.items():
        if not found:
            continue
        rows += [("",) * 4] * bool(rows)
        rows.append([(text.upper(), "$muted") for text in (TITLES[name], "trades", "profit", "won")])
        kept = [
            at
            for at, each in enumerate(found)
            if room.zoomed or min(at, len(found) - at - 1) < _ENDS or each.stands_out
        ]
        for at in kept:
            each = drawn[len(rows)] = found[at]
            name_cell = assemble(_remark(each) if any_stands_out else "", each.key)
            rows.append((name_cell, number(each.trades, 0), profit(each.pnl, largest), percent(each.win_rate)))
            if at == _ENDS - 1 and len(kept) < len(found):
                rows.append(((f"{len(found) - len(kept):,} more", "$muted"), *("",) * 3))
    lines = table(("", ">", ">", ">"), rows)(room.width - _SHORTEST_BARS)
    profits, spare = [0.0, *(each.pnl for each in drawn.values())], room.width - lines[0].cell_length - 2
    for at, each in drawn.items():
        lines[at] = assemble(lines[at], "  ", _bar(each.pnl, min(profits), max(profits), spare))
    note = "▲ better, ▼ worse than its other trades by more than chance."
    note = note if any_stands_out else "No market, side or entry tag stands out from chance."
    return [*above, unwrapped(*lines), BLANK, (note, "$muted")]


def _remark(group: Group) -> Part:
    return "  " if not group.stands_out else ("▲ ", "bold $gain") if group.is_better else ("▼ ", "bold $loss")


def _bar(amount: float, low: float, high: float, width: int) -> Content:
    """Losses run left from the axis and gains right, to the half cell."""
    if not 0 < high - low < float("inf"):
        return BLANK
    cells = (width - 2) / (high - low)
    whole, half = divmod(round(abs(amount) * cells * 2), 2)
    loss, gain = ("╺" * half + "━" * whole, "") if amount < 0 else ("", "━" * whole + "╸" * half)
    left = (round(-low * cells * 2) + 1) // 2
    return assemble(fit((loss, "$loss"), left, right=True), ("│", "$faint"), (gain, "$gain"))
