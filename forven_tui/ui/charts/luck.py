"""The candidate among its trials, and what luck alone would reach."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from forven_tui.core.periods import length_text
from forven_tui.core.text import counted
from forven_tui.ui.charts.plot import Panel, Series, chart, number_ticks
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Room

if TYPE_CHECKING:
    from forven_tui.review.grounds import Grounds

_CELLS_IN_A_BAR = 2
_TALLEST = 30


def luck_chart(grounds: Grounds, room: Room, *above: Block) -> list[Block]:
    review, among = grounds.review, grounds.among_trials()
    if among is None or review.best is None:
        return [*above, ("A run with dates, a Sharpe ratio and enough trades can be set against luck.", "$muted")]
    marks = [0.0, among.candidate, among.by_luck]
    low, high = min(*marks, *among.trials), max(*marks, *among.trials)
    step = (high - low or 1) / max(room.width // _CELLS_IN_A_BAR - 4, 4)
    counts = Counter(round((sharpe - low) / step) for sharpe in among.trials)
    trials = counted(review.trials, "trial")
    trials = trials if len(among.trials) == review.trials else f"{len(among.trials):,} of {trials}"
    trials += f", judged as {review.searched:,}" if review.searched > review.trials else ""
    own = f"this one {among.candidate:z.2f}"
    own += f" ({review.best.sharpe:.2f} before discounts)" if review.best.sharpe - among.candidate >= 0.005 else ""
    bars = [
        Series(
            [(low + (at + edge) * step, count) for edge in (-0.25, 0.25)],
            "$muted",
            trials * (at == min(counts)),
            shape="area",
        )
        for at, count in counts.items()
    ]
    series = [
        Series([(low - step, 0), (high + step, 0)], "$faint", mark="─"),
        *bars,
        Series([(among.by_luck, 1)], "$warning", f"luck reaches {among.by_luck:z.2f}, 1 time in 20", "╎", "rule"),
        Series([(among.candidate, 1)], "bold $accent", own, "┃", "rule"),
    ]
    scale = f"Trials by Sharpe ratio, as if over {length_text(review.best.days)}, less discounts."
    panel = Panel(series, lambda count: f"{count:,.0f}" if count == round(count) else "")
    room = room._replace(height=min(room.height, _TALLEST))
    return chart([panel], number_ticks, room, above=above, below=[(scale, "$muted")])
