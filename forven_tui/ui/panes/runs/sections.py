"""What the detail says about a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.domain import run_wording as wording
from forven_tui.domain.runs import Run, RunDetail
from forven_tui.domain.text import counted
from forven_tui.domain.times import age_text
from forven_tui.lab.places import short_path
from forven_tui.ui.commands import Jump
from forven_tui.ui.lists import Room
from forven_tui.ui.panes.curve import Curve, colour_of, resampled
from forven_tui.ui.text import (
    BLANK,
    DOT,
    Block,
    Flow,
    Labelled,
    Line,
    Text,
    join,
    lay_out,
    number,
    percent,
    signed,
    sparkline,
)

if TYPE_CHECKING:
    from forven_tui.domain.learning.votes import Ballot

#: A pattern's name, as text that leads to its skill or hypothesis.
PatternLink = Callable[[str], Line]

_SIDE_STYLES = {"for": "gain", "against": "loss", "uncounted": "muted"}
_SHORTEST_CURVE, _TALLEST_CURVE = 6, 12
_NO_CURVE = ("Its file has no equity curve and no list of trades.", "muted")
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
    if run.daily_sharpe is None:
        if run.sharpe is None:
            return Line(("none that can be used", "muted"))
        return Line(number(run.sharpe, style="bold"), (" as stated", "muted"))
    stated = Line(number(run.sharpe), f" as {run.tool} states it", style="muted") if run.sharpe is not None else None
    return Flow(DOT, [Line(number(run.daily_sharpe, style="bold"), " from daily returns"), stated])


def _figures(run: Run) -> Iterator[tuple[str, Flow]]:
    def gain(value: float | None, before: str = "") -> Line | None:
        return None if value is None else Line(before, signed(value, 1, as_percent=True))

    def share(value: float | None, after: str, places: int = 0) -> Line | None:
        return None if value is None else Line(percent(value, places), after)

    drawdown = share(run.max_drawdown, " drawdown", 1)
    yield "Return", Flow(DOT, [gain(run.total_return), gain(run.market_return, "market "), drawdown])
    count = None if run.trades is None else f"{run.trades:,}"
    extremes = gain(run.best_trade, "best "), gain(run.worst_trade, "worst ")
    yield "Trades", Flow(DOT, [count, share(run.win_rate, " won"), *extremes, share(run.exposure, " exposure")])
    family = run.judged_family or run.family
    tested = (wording.market(run), wording.period(run), run.regime, family and f"family {family}")
    yield "Tested", Flow(DOT, [part for part in tested if part != wording.UNKNOWN])


def votes(detail: RunDetail, ballot_of: Callable[[str], Ballot | None], link: PatternLink) -> Iterator[Block]:
    run = detail.run
    if not run.counted:
        yield wording.why(run)
    for name, side in detail.patterns:
        label = (wording.SIDES[side], _SIDE_STYLES[side])
        ballot = ballot_of(name)
        vote = next((vote for vote in ballot.votes if run.id in vote.run_ids), None) if ballot else None
        if ballot is None or vote is None:
            yield Labelled(label, link(name), ("Its dates overlap a period that has voted.", "muted"), indent=11)
            continue
        tally = (f"{len(ballot.supporting)} for, {len(ballot.contradicting)} against", "muted")
        median = Line(f"{vote.dates}: {counted(len(vote.run_ids), 'run')}, median Sharpe ", number(vote.sharpe))
        pattern = Flow("  ", (Line(link(name), style="bold"), tally))
        yield Labelled(label, pattern, median, (vote.reason, "muted"), indent=11)
    yield BLANK
    yield ("All of a pattern's runs over the same dates give one vote: their median, losers included.", "muted")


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
