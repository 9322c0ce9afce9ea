"""Paper and live profit, over the range that the backtest led one to expect."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from forven_tui.runs.wording import money
from forven_tui.ui.charts.plot import Panel, Point, Series, amount_label, chart, date_ticks, percent_label
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Room

if TYPE_CHECKING:
    from forven_tui.review.grounds import Grounds

_LINES_FOR_BOTH = 20


def forward_chart(grounds: Grounds, room: Room, *above: Block) -> list[Block]:
    """It draws what the verdict weighs, which is returns. Money is beneath them, or alone where none are known."""
    if (forward := grounds.review.forward) is None:
        return [*above]
    days = grounds.days
    profits = _by_day([each.day for each in days], accumulate(each.pnl for each in days))
    style = "$gain" if forward.verdict == "on_track" else "$loss"
    if not forward.compared:
        alone = Series(profits, style, f"profit {money(forward.pnl)}")
        return chart([Panel([alone], amount_label)], date_ticks, room, above=above)
    scale = grounds.forward()
    expected, whole = scale.expected(), "its stake" if scale.is_on_stake else "equity"
    last, notes = expected[-1], [f"The line adds up each day's average trade, in percent of {whole}."]
    reach = "backtest's 90% range"
    made, lows, highs = (_by_day([*scale.forward], values) for values in [*zip(*expected, strict=True)][1:])
    series = [
        Series(highs, "$faint", reach, "░", "area", lows),
        Series(made, style, "its trades"),
    ]
    if forward.below_after:
        series.append(Series([made[forward.below_after]], "bold $error", "found below", "✗", "dots"))
    elif last.made < last.low:
        notes.insert(0, "Under the range, but a record checked daily must fall further to be below.")
    if last.made * forward.pnl < 0:
        notes.append("Its days weigh alike here but not in money, so the two differ in sign.")
    panels = [Panel(series, percent_label, 3)]
    if room.height >= _LINES_FOR_BOTH:
        panels.append(Panel([Series(profits, "$muted", f"in money {money(forward.pnl)}", shape="area")], amount_label))
    return chart(panels, date_ticks, room, above=above, below=[(" ".join(notes), "$muted")])


def _by_day(days: Sequence[int], totals: Iterable[float]) -> list[Point]:
    """From nothing as the first day begins to the end of the last."""
    points = [(day + 0.5, total) for day, total in zip(days, totals, strict=True)]
    return [(days[0], 0), *points, (days[-1] + 0.99, points[-1][1])]
