"""What the detail says about a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.places import short_path
from forven_tui.core.times import age_text
from forven_tui.learning.wording import tally
from forven_tui.runs import wording
from forven_tui.runs.breakdown import trade_records
from forven_tui.runs.records import Run, RunDetail
from forven_tui.ui.charts.breakdown import no_trades, profit
from forven_tui.ui.charts.equity import equity_line, two_runs_chart
from forven_tui.ui.content import BLANK, DOT, Part, assemble, cut, fit, join, link
from forven_tui.ui.figures import number, percent, signed
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, Layout, flow, labelled, lay_out, table
from forven_tui.ui.lists import Room

if TYPE_CHECKING:
    from forven_tui.learning.findings import Finding

#: A pattern's name, as text that leads to its skill or hypothesis.
PatternLink = Callable[[str], Content]

_SIDE_STYLES = {"for": "$gain", "against": "$loss"}
_SHORTEST_CURVE = 10
_UNZOOMED_TRADES, _ZOOMED_TRADES = 40, 1000
_LABEL_WIDTH = max(map(len, wording.FACTS)) + 2


def summary(detail: RunDetail, now: datetime, pattern_link: PatternLink) -> list[Block]:
    run, series = detail.run, detail.series
    evidence = [assemble(link(key, Jump("pipeline", key)), f" as {role}") for key, role in detail.strategies]
    blocks: list[Block] = [
        *_standing(detail, pattern_link),
        labelled("Evidence", join(", ", evidence)) if evidence else None,
        labelled(("Note", "$secondary"), run.note) if run.note else None,
        labelled("Sharpe", _sharpe(run)),
        *(labelled(label, facts) for label, facts in _figures(run) if facts),
        labelled("Setting", wording.setting(run)) if run.params else None,
        labelled("Before", f"In sample: {fitted}") if (fitted := wording.in_sample(run)) else None,
        labelled("Equity", (detail.lack, "$muted")) if detail.lack else None,
        _source(run, now),
    ]
    if series.equity:
        blocks.insert(-1, labelled("Equity", equity_line(series.equity)))
    return blocks


def _source(run: Run, now: datetime) -> Block:
    age = age_text(run.recorded_at, now)
    if run.forven:
        strategy = link(run.forven.strategy_id, Jump("pipeline", run.forven.strategy_id))
        return labelled("Source", flow(DOT, [strategy, run.forven.result_id, (age, "$muted")]))
    return labelled("Source", short_path(Path(run.source)), (f"{run.tool}, imported {age}", "$muted"))


def _standing(detail: RunDetail, pattern_link: PatternLink) -> Iterator[Block]:
    run = detail.run
    if not (run.counted and detail.patterns) or run.excluded:
        yield (wording.why(run), "$warning" if run.excluded else "")
        return
    for side in ("for", "against"):
        if names := [pattern_link(name) for name, its_side in detail.patterns if its_side == side]:
            yield labelled((wording.SIDES[side], _SIDE_STYLES[side]), join(", ", names))


def _sharpe(run: Run) -> Block:
    sortino = run.sortino if run.daily_sortino is None else run.daily_sortino
    beside = None if sortino is None else assemble("Sortino ", number(sortino))
    if run.daily_sharpe is None:
        if run.sharpe is None:
            return assemble(("none that can be used", "$muted"))
        return flow(DOT, [assemble(number(run.sharpe, style="bold"), (" as stated", "$muted")), beside])
    stated = (
        assemble(number(run.sharpe), f" as {'Forven' if run.forven else run.tool} states it").stylize_before("$muted")
        if run.sharpe is not None
        else None
    )
    how = " from daily returns" if run.smoothing else " on the usual scale"
    return flow(DOT, [assemble(number(run.daily_sharpe, style="bold"), how), beside, stated])


def _figures(run: Run) -> Iterator[tuple[str, Block]]:
    def gain(value: float | None, before: str = "") -> Content | None:
        return None if value is None else assemble(before, signed(value, 1, as_percent=True))

    def share(value: float | None, after: str, places: int = 0) -> Content | None:
        return None if value is None else assemble(percent(value, places), after)

    drawdown = share(run.max_drawdown, " drawdown", 1)
    yearly = None if run.annual_return is None else assemble(signed(run.annual_return, 1, as_percent=True), " a year")
    yield "Return", flow(DOT, [gain(run.total_return), yearly, gain(run.market_return, "market "), drawdown])
    count = None if run.trades is None else f"{run.trades:,}"
    extremes = gain(run.best_trade, "best "), gain(run.worst_trade, "worst ")
    factor = None if run.profit_factor is None else assemble("profit factor ", number(run.profit_factor))
    net = (
        share(run.net_exposure, " net" if run.exposure else " net exposure")
        if run.net_exposure != run.exposure
        else None
    )
    yield (
        "Trades",
        flow(DOT, [count, share(run.win_rate, " won"), factor, *extremes, share(run.exposure, " exposure"), net]),
    )
    family = run.judged_family or run.family
    tested = (wording.market(run), wording.period(run), run.regime, family and f"family {family}")
    yield "Tested", flow(DOT, [part for part in tested if part != wording.UNKNOWN])


def patterns(
    detail: RunDetail, finding_of: Callable[[str], Finding | None], pattern_link: PatternLink
) -> Iterator[Block]:
    if not detail.run.counted:
        yield wording.why(detail.run)
    for name, side in detail.patterns:
        finding = finding_of(name)
        label = (wording.SIDES[side], _SIDE_STYLES[side])
        yield labelled(
            label, pattern_link(name).stylize_before("bold"), (tally(finding), "$muted") if finding else None
        )
    yield BLANK
    yield ("A pattern's runs are pooled by calendar day, losers included, so a sweep adds no time.", "$muted")


def trades(detail: RunDetail, room: Room) -> list[Block]:
    """The latest first."""
    if not (listed := detail.series.trades):
        return [no_trades(detail)]
    most = _ZOOMED_TRADES if room.zoomed else _UNZOOMED_TRADES
    latest = [*trade_records(listed, last=most)][::-1]
    largest = wording.largest_of(listed.profits)
    rows: list[list[Part]] = [[*wording.trade_cells(trade, largest)] for trade in latest]
    for row, trade in zip(rows, latest, strict=True):
        row[2] = profit(trade.pnl, largest)
    known = [at for at in range(len(wording.TRADE_HEADINGS)) if any(row[at] != wording.UNKNOWN for row in rows)]
    shown = table([wording.TRADE_HEADINGS[at] for at in known], ([row[at] for at in known] for row in rows), whole=2)
    earlier = len(listed.profits) - len(latest)
    where = f"forven-tui runs show {detail.run.id} --trades" if room.zoomed else "zoom for more"
    return [shown, (f"and {earlier:,} earlier: {where}", "$muted") if earlier else None]


def comparison(pair: Sequence[RunDetail], room: Room) -> Iterator[Block]:
    if len(pair) < 2:
        yield f"Run {pair[0].run.id} is marked. Move to another run to see the two side by side."
        return
    blocks = [*_differences(pair)]
    # A short panel shows two curves, and scrolls to the figures.
    spare = room.height - len(lay_out(blocks, room.width)) - 1
    curves = two_runs_chart(pair, room._replace(height=max(spare, _SHORTEST_CURVE)))
    has_both = all(each.series.equity for each in pair)
    yield from (*curves, BLANK, *blocks) if has_both else (*blocks, BLANK, *curves)


def _differences(pair: Sequence[RunDetail]) -> Iterator[Block]:
    """What is the same shares a few lines at the end."""
    yield _side_by_side("", *(assemble((f"Run {each.run.id}", "bold $primary")) for each in pair))
    same: list[Part] = []
    for label, word in wording.FACTS.items():
        first, second = (word(each.run) for each in pair)
        if first != second:
            better = wording.better(label, pair[0].run, pair[1].run)
            yield _side_by_side(label, *(_marked(word(each.run), each.run is better) for each in pair))
        elif first != wording.UNKNOWN:
            same.append(assemble((f"{label.lower()} ", "$muted"), first))
    if same:
        yield labelled("Same", flow(DOT, same), indent=_LABEL_WIDTH)


def _marked(text: str, is_better: bool) -> Content:
    return assemble((text, "bold"), (" ▲", "$gain")) if is_better else assemble(text)


def _side_by_side(label: str, *sides: Block) -> Layout:
    indent = _LABEL_WIDTH

    def lines(width: int) -> list[Content]:
        half = max(4, (width - indent - 2) // 2)
        columns = [assemble((label, "$muted"))], *(lay_out([side], half) for side in sides)
        rows = zip_longest(*columns, fillvalue=BLANK)
        return [cut(assemble(fit(name, indent), fit(left, half), "  ", right), width) for name, left, right in rows]

    return lines
