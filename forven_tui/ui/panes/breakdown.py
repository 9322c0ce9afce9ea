"""Where a run's money was made and lost."""

from collections.abc import Iterator, Mapping, Sequence

from forven_tui.runs.breakdown import TITLES, Group
from forven_tui.runs.wording import largest_of, money
from forven_tui.ui.content import BLANK, Part
from forven_tui.ui.figures import number, percent
from forven_tui.ui.layout import Block, table
from forven_tui.ui.lists import Room

NO_TRADES = ("Its file has no list of trades.", "$muted")
#: Until the detail is zoomed, a long list keeps this many at each end.
_ENDS = 6


def profit(amount: float, largest: float) -> Part:
    return money(amount, largest), "$gain" if amount > 0 else "$loss" if amount < 0 else "$muted"


def breakdown_blocks(groups: Mapping[str, Sequence[Group]], room: Room) -> Iterator[Block]:
    rows: list[Sequence[Part]] = []
    largest = largest_of(each.pnl for found in groups.values() for each in found)
    for name, found in groups.items():
        if not found:
            continue
        rows += [("",) * 5, [(text.upper(), "$muted") for text in (TITLES[name], "trades", "profit", "won", "")]]
        kept = [
            at
            for at, each in enumerate(found)
            if room.zoomed or min(at, len(found) - at - 1) < _ENDS or each.stands_out
        ]
        for at in kept:
            each = found[at]
            remark = (each.remark.partition(": ")[2], "bold $gain" if each.is_better else "bold $loss")
            rows.append((each.key, number(each.trades, 0), profit(each.pnl, largest), percent(each.win_rate), remark))
            if at == _ENDS - 1 and len(kept) < len(found):
                rows.append(((f"{len(found) - len(kept):,} more", "$muted"), *("",) * 4))
    yield table(("", ">", ">", ">", ""), rows[1:])
    if any(each.stands_out for found in groups.values() for each in found):
        yield from (BLANK, ("Better, worse: unlike its other trades by more than chance.", "$muted"))
    else:
        yield from (BLANK, ("No market, side or entry tag stands out from chance.", "$muted"))
