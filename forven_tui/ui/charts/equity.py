"""An account's growth: one run against its market, two runs together, or a strategy's own trades."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from forven_tui.core.times import SECONDS_PER_DAY
from forven_tui.runs.records import RunDetail
from forven_tui.runs.series import EPOCH_DAY, RunSeries
from forven_tui.ui.charts.plot import CANDIDATE, FINE, Panel, Point, Series, chart, date_ticks, percent_label
from forven_tui.ui.content import assemble
from forven_tui.ui.figures import percent, signed, sparkline
from forven_tui.ui.layout import Block, Layout
from forven_tui.ui.lists import Room

if TYPE_CHECKING:
    from forven_tui.strategies.paper import PaperRecord

_NO_CURVE = "Its files have no equity curve, nor trades with the account's size. Import one that has either."
_NO_BALANCE = "No curve: the account's balance is unknown. Choose \"give an account's balance\" in the menu."
#: A smaller difference from the stated figure is rounding.
_SAME = 0.001
#: The market's total is marked only if that leaves the curve this share of the room, and this many lines of it.
_LEAST_SHARE, _FEWEST_LINES = 0.4, 8


def equity_chart(detail: RunDetail, room: Room, *above: Block) -> list[Block]:
    run, is_dated = detail.run, _is_dated(detail.series)
    if not (points := growth(detail, dated=is_dated)):
        return [*above, no_curve(detail)]
    falls = _falls(points)
    deepest = -min(fall for _, fall in falls)
    label = assemble("drawdown ", percent(deepest, 1))
    if run.max_drawdown is not None and abs(run.max_drawdown - deepest) > _SAME:
        label = assemble("drawdown ", percent(run.max_drawdown, 1), (f" ({deepest:.1%} on this curve)", "$muted"))
    market = _market(detail, points, room)
    panels = [
        Panel([*market, _curve("return", points, run.total_return)], percent_label, 3),
        Panel([Series(falls, "$loss", label, shape="area")], lambda fall: percent_label(fall) if fall else "peak"),
    ]
    return chart(panels, date_ticks if is_dated else _undated, room, above=above)


def two_runs_chart(pair: Sequence[RunDetail], room: Room) -> list[Block]:
    is_dated = all(_is_dated(each.series) for each in pair if each.series.equity)
    looks = (FINE, "$primary"), ("◦", "$warning")
    curves = [
        _curve(f"run {each.run.id}", points, each.run.total_return)._replace(mark=mark, style=style)
        for each, (mark, style) in zip(pair, looks, strict=True)
        if (points := growth(each, dated=is_dated))
    ]
    lacking = [(f"Run {each.run.id} has no equity curve.", "$muted") for each in pair if not each.series.equity]
    ticks = date_ticks if is_dated else _undated
    return chart([Panel(curves[::-1], percent_label)], ticks, room, below=lacking) if curves else []


def record_chart(record: PaperRecord, room: Room, *above: Block) -> list[Block]:
    """One step for each closed trade."""
    if not record.equity:
        return [*above, (_NO_BALANCE, "$muted")]
    points = [(float(at), value - 1) for at, value in enumerate((*record.equity, record.equity[-1]))]
    dates = [moment.date().isoformat() if moment else "" for moment in (record.first_closed_at, record.last_closed_at)]
    curve = _curve("trade by trade", points, None)
    return chart([Panel([curve], percent_label)], lambda *ends: zip(ends, dates, strict=False), room, above=above)


def equity_line(equity: Sequence[float]) -> Layout:
    """For a first section, which is drawn at every cursor key and cannot afford a plot."""
    return lambda width: [sparkline(equity, width, "$gain" if equity[-1] >= equity[0] else "$loss")]


def no_curve(detail: RunDetail) -> Block:
    return detail.lack or ("It made no trade." if detail.run.trades == 0 else _NO_CURVE), "$muted"


def growth(detail: RunDetail, *, dated: bool) -> list[Point]:
    """Returns since the start: by day, or else from 0 to 1."""
    equity, period = detail.series.equity, detail.run.period
    if not equity or equity[0] <= 0:
        return []
    if not dated:
        return [(at / max(len(equity) - 1, 1), value / equity[0] - 1) for at, value in enumerate(equity)]
    points = _growth_by_day([*zip(detail.series.equity_times, equity, strict=True)])
    # Closed trades say nothing more after the last of them.
    return [*points, (max(points[-1][0], period.stop - 1), points[-1][1])] if period else points


def _growth_by_day(values: Sequence[Point]) -> list[Point]:
    days = accumulate((seconds / SECONDS_PER_DAY + EPOCH_DAY for seconds, _ in values), max)
    return [(day, value / values[0][1] - 1) for day, (_, value) in zip(days, values, strict=True)]


def _curve(name: str, points: Sequence[Point], stated: float | None) -> Series:
    end = points[-1][1]
    total = end if stated is None else stated
    aside = f" ({percent_label(end)} on this curve)" if abs(total - end) > _SAME * max(1, abs(end)) else ""
    label = assemble(f"{name} ", signed(total, 1, as_percent=True), (aside, "$muted"))
    return Series(points, "$gain" if total >= 0 else "$loss", label)


def _falls(points: Sequence[Point]) -> list[Point]:
    peaks = accumulate((1 + gain for _, gain in points), max)
    return [(x, (1 + gain) / peak - 1) for (x, gain), peak in zip(points, peaks, strict=True)]


def _market(detail: RunDetail, points: Sequence[Point], room: Room) -> Iterator[Series]:
    """A total alone is one mark at the end, and never a line."""
    if (total := detail.run.market_return) is None:
        return
    label = assemble("market ", signed(total, 1, as_percent=True))
    if detail.series.market and _is_dated(detail.series):
        yield Series(_growth_by_day(detail.series.market), "$muted", label, "◦")
        return
    low, high = min(gain for _, gain in points), max(gain for _, gain in points)
    share = min(max(_LEAST_SHARE, _FEWEST_LINES / max(room.height, 1)), 1)
    fits = high - low >= share * (max(high, total) - min(low, total))
    label = assemble(label, (" at the end" if fits else ", off the scale", "$muted"))
    yield Series([(points[-1][0], total)] * fits, "$secondary", label, CANDIDATE, "dots")


def _is_dated(series: RunSeries) -> bool:
    times = series.equity_times
    return bool(times) and times[0] < times[-1]


def _undated(first: float, last: float, _: int) -> list[tuple[float, str]]:
    return [(first, "start"), (last, "end, without dates")]
