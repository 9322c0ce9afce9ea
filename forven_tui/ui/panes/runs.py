"""The Runs pane: every backtest that was imported, or that Forven ran."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, cast

from textual import work
from textual.binding import Binding
from textual.content import Content

from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.stages import REGIMES
from forven_tui.runs import wording
from forven_tui.runs.records import LABEL_NAMES, Run, RunLabels
from forven_tui.ui.charts import RUN_CHARTS
from forven_tui.ui.content import BLANK, Part, assemble, join, link
from forven_tui.ui.dialogs import Confirm, Field, Form
from forven_tui.ui.figures import MISSING, number, percent, signed
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, bullet, heading, labelled
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes import run_sections

if TYPE_CHECKING:
    from forven_tui.core.keymap import Keymap
    from forven_tui.lab.lab import Lab
    from forven_tui.learning.findings import Finding
    from forven_tui.learning.report import LearningReport

_COMPARE = "Compare"
_ROOM_FOR_PATTERNS = 30
_STANDING_STYLES = {
    "for": "$gain",
    "against": "$loss",
    "yes": "$success",
    "excluded": "$warning",
    "trashed": "$warning",
}
#: A narrow list has no column for these.
_MARKS = {"for": "+", "against": "-", "excluded": "x", "trashed": "x"}
_PLACEHOLDERS = {
    "family": "from the name",
    "timeframe": "such as 1h",
    "start": "such as 2024-01-01",
    "regime": ", ".join(REGIMES),
}


class RunsView(View[Run]):
    name, title, noun = "runs", "Runs", "run"
    creates = "import_files"
    row_actions = {
        **dict.fromkeys(("mark", "unmark")),
        **dict.fromkeys(("note", "exclude", "include"), Action.ANNOTATE),
        **dict.fromkeys(("correct_labels", "correct_dates"), Action.CHANGE),
    }

    #: The ids of the runs to compare.
    marked: tuple[int, ...] = ()

    def __init__(self, lab: Lab, keymap: Keymap) -> None:
        super().__init__(lab, keymap)
        self.opens = "strategy" if lab.attached else "skill"

    def listing(self) -> Listing[Run]:
        return self.lab.runs.listing

    def columns(self) -> Sequence[Column[Run]]:
        # Forven's periods are all months long and much alike, so there the market tells more.
        market_drop, period_drop = (1, 3) if self.lab.attached else (2, 1)
        return [
            Column(">id", lambda run: (str(run.id), "$muted"), 2, sort="newest"),
            Column("strategy", _name, 15, up_to=44, whole=True, sort="strategy"),
            Column("market", lambda run: _or_missing(wording.brief_market(run)), 13, drop=market_drop, sort="asset"),
            Column("period", _period, 13, drop=period_drop, sort="period"),
            Column(">trades", lambda run: number(run.trades, 0), 6, sort="trades"),
            Column(">sharpe", lambda run: number(run.effective_sharpe), 6, sort="sharpe"),
            Column(">return", _return, 6, sort="return"),
            Column(">dd", lambda run: percent(run.max_drawdown), 3, sort="drawdown"),
            Column(">win", lambda run: percent(run.win_rate), 4, drop=5, sort="win"),
            Column("forven" if self.lab.attached else "counted", _standing, 8, drop=2 if self.lab.attached else 4),
        ]

    def mark(self, row: Run) -> Part:
        if row.id in self.marked:
            return "●", "bold $accent"
        word = wording.standing(row)
        return (_MARKS[word], _STANDING_STYLES[word]) if word in _MARKS else ("*", "$secondary") if row.note else ""

    def heading(self, row: Run) -> Part:
        return assemble(row.name or "Unnamed", (f" run {row.id}", "$muted"))

    def sections(self, row: Run) -> Sequence[str]:
        patterns = () if row.forven else ("Patterns",)
        return ("Summary", *patterns, *RUN_CHARTS, "Trades", *([_COMPARE] if self.marked else []))

    def detail(self, row: Run, section: str, room: Room) -> Iterable[Block]:
        runs = self.lab.runs
        if section == _COMPARE:
            pair = [*dict.fromkeys((*self.marked, row.id))][:2]
            return run_sections.comparison([*map(runs.detail, pair)], room)
        detail = runs.detail(row.id)
        if section in RUN_CHARTS:
            return RUN_CHARTS[section](detail, room)
        if section == "Trades":
            return run_sections.trades(detail, room)
        patterns = run_sections.patterns(detail, self._finding, self._link)
        if section == "Patterns":
            return patterns
        summary = run_sections.summary(detail, self.lab.clock(), self._link)
        return (
            [*summary, BLANK, heading("Patterns"), *patterns]
            if detail.run.counted and room.height >= _ROOM_FOR_PATTERNS
            else summary
        )

    def links(self, row: Run) -> Sequence[Jump]:
        if row.forven:
            return [Jump("pipeline", row.forven.strategy_id)]
        detail = self.lab.runs.detail(row.id)
        patterns = (self._jump(name, f"{name} ({wording.SIDES[side].lower()})") for name, side in detail.patterns)
        return [*patterns, *(Jump("pipeline", key, label=f"{key} ({role})") for key, role in detail.strategies)]

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            if self.lab.mirror.is_behind:
                return [("Reading Forven's backtests.", "bold")]
            return [
                (self.lab.mirror.trouble or "Forven has stored no backtest yet.", "bold"),
                "Results of other tools need a lab of their own: start the dashboard with another --home.",
            ]
        watched = ", ".join(self.lab.settings.ingest.watch)
        return [
            ("No runs yet.", "bold"),
            f"Press {self.keymap.label('import')} to import a file or a folder: results of freqtrade, backtesting.py, "
            "vectorbt, Lean, TradingView or quantstats.",
            (f"Watching {watched}.", "$muted") if watched else None,
        ]

    def help(self) -> Sequence[Block]:
        return [
            labelled("Sharpe", "On the usual scale where the file allows that; else as the tool states it."),
            labelled("DD", "The deepest fall in percent that its file shows."),
            labelled("Forven", "Whether Forven kept, trashed or erased it. All count as trials. Try is:trashed.")
            if self.lab.attached
            else labelled("Counted", "Whether it bears on a skill or hypothesis. Under a pattern: filter, which way."),
            labelled("Marks", "● marked to compare   x excluded or trashed   + - for or against   * has a note"),
            labelled(
                "Examples", ("sharpe>1 drawdown<20% start>=2020 is:counted against:indicator-rsi-1d", "$secondary")
            ),
        ]

    def _finding(self, pattern: str) -> Finding | None:
        """Learning is loaded only for a run that has patterns."""
        return self.lab.learning.finding(pattern)

    def _link(self, pattern: str) -> Content:
        return link(pattern, self._jump(pattern))

    def _jump(self, pattern: str, label: str = "") -> Jump:
        """Reads."""
        hypothesis_id = self.lab.runs.hypothesis_of(pattern)
        return Jump("hypotheses", hypothesis_id, label=label) if hypothesis_id else Jump("skills", pattern, label=label)


class RunsPane(ListPane):
    VIEWS = (RunsView,)

    BINDINGS = [
        Binding("m", "mark", "compare", id="mark"),
        Binding("m", "unmark", "unmark", id="mark"),
        Binding("e", "note", "note", id="edit"),
        Binding("x", "exclude", "exclude", id="remove"),
        Binding("x", "include", "include", id="remove"),
    ]
    MENU = {
        "correct_labels": "correct the labels",
        "correct_dates": "correct the dates",
        "clear_marks": "clear the marks",
    }

    @property
    def view(self) -> RunsView:
        return cast("RunsView", self.rows.view)

    def offers(self, action: str) -> bool:
        if not super().offers(action):
            return False
        match action:
            case "mark" | "unmark":
                return (self.selected.id in self.view.marked) == (action == "unmark")
            case "exclude" | "include":
                return bool(self.selected.excluded) == (action == "include")
        return action != "clear_marks" or bool(self.view.marked)

    def action_mark(self) -> None:
        self._set_marks(*self.view.marked[-1:], self.selected.id)
        self.panels.turn_to(_COMPARE)

    def action_unmark(self) -> None:
        self._set_marks(*(each for each in self.view.marked if each != self.selected.id))

    def action_clear_marks(self) -> None:
        self._set_marks()

    def action_exclude(self) -> None:
        self._set_excluded(True)

    def action_include(self) -> None:
        self._set_excluded(False)

    def action_correct_labels(self) -> None:
        self._ask_for_labels(self.selected, dates=False)

    def action_correct_dates(self) -> None:
        self._ask_for_labels(self.selected, dates=True)

    def action_note(self) -> None:
        run: Run = self.selected
        seen = run.note

        def save(typed: dict[str, str]) -> str:
            nonlocal seen
            # After a clash has been shown, saving again is a decision to write over it.
            started_from, seen = seen, self.lab.runs.get(run.id).note
            saved = self.lab.runs.set_note(run.id, typed["note"], Actor.UI, seen=started_from)
            return f"{'Saved' if saved.note else 'Removed'} the note on run {run.id}."

        field = Field("note", "Note", run.note, lines=4 if "\n" in run.note else 1)
        self.app.push_screen(Form(f"Note on run {run.id}", [field], save=save))

    def _ask_for_labels(self, run: Run, *, dates: bool) -> None:
        names = [name for name in LABEL_NAMES if (name in ("start", "end")) is dates]
        labels = {name: getattr(run, name) or "" for name in names}
        before = {name: str(value.date()) if isinstance(value, datetime) else value for name, value in labels.items()}

        def save(typed: dict[str, str]) -> str:
            labels = RunLabels(**{name: text for name, text in typed.items() if text != before[name]})
            self.lab.runs.label([run.id], labels, Actor.UI)
            return _told(f"Labelled run {run.id}.", self.lab.judge_runs())

        fields = [Field(name, name.capitalize(), before[name], _PLACEHOLDERS.get(name, "")) for name in names]
        body = [("The run is judged again. An emptied field goes back to what the file says.", "$muted")]
        self.app.push_screen(
            Form(f"{'Dates' if dates else 'Labels'} of run {run.id}", fields, body, save=save, width=80)
        )

    @work(exit_on_error=False)
    async def _set_excluded(self, exclude: bool) -> None:
        detail = await self.app.read(self.lab.runs.detail, self.selected.id)
        run = detail.run
        verb, done = ("Exclude", "Excluded") if exclude else ("Include", "Included")
        body: list[Block] = [
            "It stays in the list, but is evidence for nothing until you include it again."
            if exclude
            else "It becomes evidence again, and its family is judged anew."
        ]
        bears_on = [name for name, _ in detail.patterns]
        bears_on += [f"the gates of {strategy_id}" for strategy_id, _ in detail.strategies]
        if bears_on:
            body += [BLANK, ("Judged again:", "$muted"), *(bullet(("·", "$muted"), name) for name in bears_on)]
        title = f"{verb} run {run.id}{f' ({run.name})' if run.name else ''}?"

        def save() -> str:
            self.lab.runs.set_excluded([run.id], exclude, Actor.UI)
            learned = self.lab.judge_runs()
            return f"{done} run {run.id}." if run.forven else _told(f"{done} run {run.id}.", learned)

        if await self.confirmed(Confirm(title, body, yes=verb.lower())):
            self.notify(await self.app.write(save))

    def _set_marks(self, *marked: int) -> None:
        self.view.marked = marked
        self.reload()


def _name(run: Run) -> Part:
    name = (run.name or "unnamed", "$muted" if run.excluded or not run.name else "")
    return join(" ", [name, (wording.brief_setting(run), "$muted")])


def _period(run: Run) -> Part:
    return _or_missing(wording.years(run))


def _return(run: Run) -> Part:
    return signed(run.total_return, 1 if abs(run.total_return or 0) < 0.9995 else 0, as_percent=True)


def _standing(run: Run) -> Part:
    word = wording.standing(run)
    return (word, _STANDING_STYLES.get(word, "$muted"))


def _or_missing(text: str) -> Part:
    return MISSING if text == wording.UNKNOWN else text


def _told(done: str, learned: LearningReport) -> str:
    if not learned.changes:
        return f"{done} No skill or hypothesis changed."
    first, *others = learned.changes
    return f"{done} {first.name} {first.kind}{f', and {len(others)} more' if others else ''}."
