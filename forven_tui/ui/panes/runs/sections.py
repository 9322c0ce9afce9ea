"""What the detail says about a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.places import short_path
from forven_tui.core.times import age_text
from forven_tui.learning.wording import tally
from forven_tui.runs import wording
from forven_tui.runs.breakdown import trade_records
from forven_tui.runs.records import Run, RunDetail
from forven_tui.ui.commands import Jump
from forven_tui.ui.lists import Room
from forven_tui.ui.panes.breakdown import NO_TRADES, profit
from forven_tui.ui.panes.curve import Curve, colour_of, resampled
from forven_tui.ui.text import (
    BLANK,
    DOT,
    Block,
    Flow,
    Labelled,
    Line,
    Table,
    Text,
    join,
    lay_out,
    number,
    percent,
    signed,
    sparkline,
)

if TYPE_CHECKING:
    from forven_tui.learning.findings import Finding

#: A pattern's name, as text that leads to its skill or hypothesis.
PatternLink = Callable[[str], Line]

_SIDE_STYLES = {"for": "gain", "against": "loss"}
_SHORTEST_CURVE, _TALLEST_CURVE = 6, 12
_NO_CURVE = ("Its files have no equity curve, nor trades with the account's size.", "muted")
_UNZOOMED_TRADES, _ZOOMED_TRADES = 40, 1000
_LABEL_WIDTH = max(map(len, wording.FACTS)) + 2


def summary(
    detail: RunDetail, room: Room, now: datetime, pattern_link: PatternLink, link: Callable[[str, Jump], Line]
) -> list[Block]:
    run, series = detail.run, detail.series
    evidence = [Line(link(key, Jump("pipeline", key)), f" as {role}") for key, role in detail.strategies]
    blocks: list[Block] = [
        *_standing(detail, pattern_link),
        Labelled("Evidence", join(", ", evidence)) if evidence else None,
        Labelled(("Note", "tag"), run.note) if run.note else None,
        Labelled("Sharpe", _sharpe(run)),
        *(Labelled(label, facts) for label, facts in _figures(run) if facts),
        Labelled("Setting", wording.setting(run)) if run.params else None,
        Labelled(
            "Source", short_path(Path(run.source)), (f"{run.tool}, imported {age_text(run.recorded_at, now)}", "muted")
        ),
    ]
    if series.equity:
        spare = room.height - len(lay_out(blocks, room.width)) - 1
        if spare >= _SHORTEST_CURVE:
            return [*blocks, BLANK, Curve(series, min(spare, _TALLEST_CURVE))]
        width = max(2, min(room.width - 10, 48))
        blocks.insert(-1, Labelled("Equity", sparkline(resampled(series, width), width, colour_of(series))))
    return blocks


def _standing(detail: RunDetail, link: PatternLink) -> Iterator[Block]:
    run = detail.run
    if not (run.counted and detail.patterns) or run.excluded:
        yield (wording.why(run), "warning" if run.excluded else "")
        return
    for side in ("for", "against"):
        if names := [link(name) for name, its_side in detail.patterns if its_side == side]:
            yield Labelled((wording.SIDES[side], _SIDE_STYLES[side]), join(", ", names))


def _sharpe(run: Run) -> Block:
    sortino = run.sortino if run.daily_sortino is None else run.daily_sortino
    beside = None if sortino is None else Line("Sortino ", number(sortino))
    if run.daily_sharpe is None:
        if run.sharpe is None:
            return Line(("none that can be used", "muted"))
        return Flow(DOT, [Line(number(run.sharpe, style="bold"), (" as stated", "muted")), beside])
    stated = Line(number(run.sharpe), f" as {run.tool} states it", style="muted") if run.sharpe is not None else None
    how = " from daily returns" if run.smoothing else " on the usual scale"
    return Flow(DOT, [Line(number(run.daily_sharpe, style="bold"), how), beside, stated])


def _figures(run: Run) -> Iterator[tuple[str, Flow]]:
    def gain(value: float | None, before: str = "") -> Line | None:
        return None if value is None else Line(before, signed(value, 1, as_percent=True))

    def share(value: float | None, after: str, places: int = 0) -> Line | None:
        return None if value is None else Line(percent(value, places), after)

    drawdown = share(run.max_drawdown, " drawdown", 1)
    yearly = None if run.annual_return is None else Line(signed(run.annual_return, 1, as_percent=True), " a year")
    yield "Return", Flow(DOT, [gain(run.total_return), yearly, gain(run.market_return, "market "), drawdown])
    count = None if run.trades is None else f"{run.trades:,}"
    extremes = gain(run.best_trade, "best "), gain(run.worst_trade, "worst ")
    factor = None if run.profit_factor is None else Line("profit factor ", number(run.profit_factor))
    net = share(run.net_exposure, " net") if run.net_exposure != run.exposure else None
    yield (
        "Trades",
        Flow(DOT, [count, share(run.win_rate, " won"), factor, *extremes, share(run.exposure, " exposure"), net]),
    )
    family = run.judged_family or run.family
    tested = (wording.market(run), wording.period(run), run.regime, family and f"family {family}")
    yield "Tested", Flow(DOT, [part for part in tested if part != wording.UNKNOWN])


def patterns(detail: RunDetail, finding_of: Callable[[str], Finding | None], link: PatternLink) -> Iterator[Block]:
    if not detail.run.counted:
        yield wording.why(detail.run)
    for name, side in detail.patterns:
        finding = finding_of(name)
        label = (wording.SIDES[side], _SIDE_STYLES[side])
        yield Labelled(label, Line(link(name), style="bold"), (tally(finding), "muted") if finding else None)
    yield BLANK
    yield ("A pattern's runs are pooled by calendar day, losers included, so a sweep adds no time.", "muted")


def trades(detail: RunDetail, room: Room) -> list[Block]:
    """The latest first."""
    if not (listed := detail.series.trades):
        return [NO_TRADES]
    most = _ZOOMED_TRADES if room.zoomed else _UNZOOMED_TRADES
    latest = [*trade_records(listed, last=most)][::-1]
    largest = wording.largest_of(listed.profits)
    rows: list[list[Text]] = [[*wording.trade_cells(trade, largest)] for trade in latest]
    for row, trade in zip(rows, latest, strict=True):
        row[2] = profit(trade.pnl, largest)
    known = [at for at in range(len(wording.TRADE_HEADINGS)) if any(row[at] != wording.UNKNOWN for row in rows)]
    table = Table([wording.TRADE_HEADINGS[at] for at in known], ([row[at] for at in known] for row in rows), whole=2)
    earlier = len(listed.profits) - len(latest)
    where = f"forven-tui runs show {detail.run.id} --trades" if room.zoomed else "zoom for more"
    return [table, (f"and {earlier:,} earlier: {where}", "muted") if earlier else None]


def equity(detail: RunDetail, room: Room) -> list[Block]:
    height = room.height if room.zoomed else min(room.height, 2 * _TALLEST_CURVE)
    return [Curve(detail.series, max(_SHORTEST_CURVE, height)) if detail.series.equity else _NO_CURVE]


def comparison(pair: Sequence[RunDetail], room: Room) -> Iterator[Block]:
    """What differs comes first, and what is the same shares a few lines at the end."""
    if len(pair) < 2:
        yield f"Run {pair[0].run.id} is marked. Move to another run to see the two side by side."
        return
    yield _SideBySide("", *(Line((f"Run {each.run.id}", "heading")) for each in pair))
    same: list[Text] = []
    for label, word in wording.FACTS.items():
        first, second = (word(each.run) for each in pair)
        if first != second:
            better = wording.better(label, pair[0].run, pair[1].run)
            yield _SideBySide(label, *(_marked(word(each.run), each.run is better) for each in pair))
        elif first != wording.UNKNOWN:
            same.append(Line((f"{label.lower()} ", "muted"), first))
    if same:
        yield Labelled("Same", Flow(DOT, same), indent=_LABEL_WIDTH)
    if any(each.series.equity for each in pair):
        height = _TALLEST_CURVE if room.height > 3 * _TALLEST_CURVE else _SHORTEST_CURVE + 2
        yield BLANK
        yield _SideBySide(None, *(Curve(each.series, height) if each.series.equity else _NO_CURVE for each in pair))


def _marked(text: str, is_better: bool) -> Line:
    return Line((text, "bold"), (" ▲", "gain")) if is_better else Line(text)


@dataclass(frozen=True)
class _SideBySide:
    #: None gives the two sides the whole width.
    label: str | None
    left: Block
    right: Block

    def lines(self, width: int) -> list[Line]:
        indent = 0 if self.label is None else _LABEL_WIDTH
        half = max(4, (width - indent - 2) // 2)
        sides = [lay_out([side], half) for side in (self.left, self.right)]
        rows = zip_longest([Line((self.label or "", "label"))], *sides, fillvalue=BLANK)
        return [Line(label.fit(indent), left.fit(half), "  ", right).cut(width) for label, left, right in rows]
