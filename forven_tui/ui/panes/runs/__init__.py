"""The Runs pane: every backtest that was imported."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action
from forven_tui.runs import wording
from forven_tui.runs.records import Run
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble, join, link
from forven_tui.ui.figures import MISSING, number, percent, signed
from forven_tui.ui.layout import Block, heading, labelled
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes.breakdown import NO_TRADES, breakdown_blocks
from forven_tui.ui.panes.runs import changes, sections
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_COMPARE = "Compare"
_ROOM_FOR_PATTERNS = 30
_STANDING_STYLES = {"for": "$gain", "against": "$loss", "yes": "$success", "excluded": "$warning"}


class RunsView(View[Run]):
    name, title, noun, opens = "runs", "Runs", "run", "skill"
    share_beside = 0.6

    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__(lab, shell)
        self._marked: tuple[int, ...] = ()
        self.turn_to: Callable[[str], object] = lambda _: None

    def listing(self) -> Listing[Run]:
        return self.lab.runs.listing

    def columns(self) -> Sequence[Column[Run]]:
        return [
            Column(">id", lambda run: (str(run.id), "$muted"), 2, sort="newest"),
            Column("strategy", _name, 15, up_to=44, sort="strategy"),
            Column("market", lambda run: _or_missing(wording.brief_market(run)), 13, drop=2, sort="asset"),
            Column(
                "period", lambda run: _or_missing(wording.years(run)), 9, up_to=13, whole=True, drop=1, sort="period"
            ),
            Column(">trades", lambda run: number(run.trades, 0), 6, drop=3, sort="trades"),
            Column(">sharpe", lambda run: number(run.effective_sharpe), 6, sort="sharpe"),
            Column(">return", _return, 6, sort="return"),
            Column(">dd", lambda run: percent(run.max_drawdown), 3, drop=4, sort="drawdown"),
            Column(">win", lambda run: percent(run.win_rate), 4, drop=5, sort="win"),
            Column("counted", _standing, 8),
        ]

    def mark(self, row: Run) -> Part:
        return ("●", "bold $accent") if row.id in self._marked else ("*", "$secondary") if row.note else ""

    def heading(self, row: Run) -> Part:
        return assemble(row.name or "Unnamed", (f" run {row.id}", "$muted"))

    def sections(self, row: Run) -> Sequence[str]:
        return ("Summary", "Patterns", "Equity", "Breakdown", "Trades", *([_COMPARE] if self._marked else []))

    def detail(self, row: Run, section: str, room: Room) -> Iterable[Block]:
        runs = self.lab.runs
        if section == _COMPARE:
            pair = [*dict.fromkeys((*self._marked, row.id))][:2]
            return sections.comparison([*map(runs.detail, pair)], room)
        detail = runs.detail(row.id)
        if section == "Equity":
            return sections.equity(detail, room)
        if section == "Breakdown":
            return breakdown_blocks(by, room) if (by := detail.by) else [NO_TRADES]
        if section == "Trades":
            return sections.trades(detail, room)
        patterns = sections.patterns(detail, self.lab.learning.finding, self._link)
        if section == "Patterns":
            return patterns
        summary = sections.summary(detail, room, self.lab.clock(), self._link)
        return (
            [*summary, BLANK, heading("Patterns"), *patterns]
            if detail.run.counted and room.height >= _ROOM_FOR_PATTERNS
            else summary
        )

    def links(self, row: Run) -> Sequence[Jump]:
        detail = self.lab.runs.detail(row.id)
        patterns = (self._jump(name, f"{name} ({wording.SIDES[side].lower()})") for name, side in detail.patterns)
        return [*patterns, *(Jump("pipeline", key, label=f"{key} ({role})") for key, role in detail.strategies)]

    def row_commands(self, row: Run) -> Sequence[Command]:
        refusal = self.lab.why_not(Action.CHANGE)
        return [
            Command("mark", "unmark" if row.id in self._marked else "compare", partial(self._toggle_mark, row)),
            Command("edit", "note", partial(changes.ask_for_note, self, row), refusal),
            Command(
                "remove", "include" if row.excluded else "exclude", partial(changes.ask_to_toggle, self, row), refusal
            ),
            Command("", "correct the labels", partial(changes.ask_for_labels, self, row), refusal),
            Command("", "correct the dates", partial(changes.ask_for_labels, self, row, dates=True), refusal),
        ]

    def commands(self) -> Sequence[Command]:
        return [Command("", "clear the marks", partial(self._set_marks, ()))] if self._marked else []

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            skills, pipeline = ((self.shell.keymap.label(name), "bold $accent") for name in ("skills", "pipeline"))
            return [
                ("Forven's own backtests are not listed here.", "bold"),
                assemble("For their figures, see Skills (", skills, ") and Pipeline (", pipeline, ")."),
                BLANK,
                "This pane lists results imported from other tools, which need a lab of their own:",
                BLANK,
                ("forven-tui --home DIR ingest FOLDER", "bold $accent"),
            ]
        watched = ", ".join(self.lab.settings.ingest.watch)
        return [
            ("No runs yet.", "bold"),
            "Import results of freqtrade, backtesting.py, vectorbt, Lean, TradingView or quantstats:",
            BLANK,
            ("forven-tui ingest FOLDER --watch", "bold $accent"),
            BLANK,
            (
                f"Watching {watched}." if watched else "Or name folders under [ingest] watch in forven-tui.toml.",
                "$muted",
            ),
        ]

    def help(self) -> Sequence[Block]:
        return [
            labelled("Sharpe", "On the usual scale where the file allows that; else as the tool states it."),
            labelled("DD", "The deepest fall in percent that its file shows."),
            labelled("Counted", "Whether it bears on a skill or hypothesis. Under a pattern: filter, which way."),
            labelled("Marks", "● marked to compare   * has a note"),
            labelled(
                "Examples", ("sharpe>1 drawdown<20% start>=2020 is:counted against:indicator-rsi-1d", "$secondary")
            ),
        ]

    def _toggle_mark(self, run: Run) -> None:
        if run.id in self._marked:
            self._set_marks(tuple(each for each in self._marked if each != run.id))
            return
        self._set_marks((*self._marked[-1:], run.id))
        self.turn_to(_COMPARE)

    def _set_marks(self, marked: tuple[int, ...]) -> None:
        self._marked = marked
        self.shell.reload()

    def _link(self, pattern: str) -> Content:
        return link(pattern, self._jump(pattern))

    def _jump(self, pattern: str, label: str = "") -> Jump:
        """Reads."""
        hypothesis_id = self.lab.runs.hypothesis_of(pattern)
        return Jump("hypotheses", hypothesis_id, label=label) if hypothesis_id else Jump("skills", pattern, label=label)


class RunsPane(ListPane):
    VIEWS = (RunsView,)

    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__(lab, shell)
        assert isinstance(self.rows.view, RunsView)
        self.rows.view.turn_to = self.detail.choose


def _name(run: Run) -> Part:
    name = (run.name or "unnamed", "$muted" if run.excluded or not run.name else "")
    return join(" ", [name, (wording.brief_setting(run), "$muted")])


def _return(run: Run) -> Part:
    return signed(run.total_return, 1 if abs(run.total_return or 0) < 0.9995 else 0, as_percent=True)


def _standing(run: Run) -> Part:
    word = wording.standing(run)
    return (word, _STANDING_STYLES.get(word, "$muted"))


def _or_missing(text: str) -> Part:
    return MISSING if text == wording.UNKNOWN else text
