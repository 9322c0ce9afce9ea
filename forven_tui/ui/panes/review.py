"""The Review pane: a verdict on each strategy in the lab's runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from textual.binding import Binding

from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.core.listing import Key, Listing
from forven_tui.core.permissions import Action, Actor
from forven_tui.review.records import ExplainedReview, Review, Verdict
from forven_tui.review.wording import by_luck, headline_text
from forven_tui.ui.charts import RUN_CHARTS
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.dialogs import Field, Form
from forven_tui.ui.figures import number
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, flow, labelled, paragraph
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes.strategies import stage_cell
from forven_tui.ui.panes.verdict_cells import FORWARD_STYLES, VERDICT_STYLES, forward_cell, verdict_cell
from forven_tui.ui.panes.verdict_sections import review_section

_LABEL_WIDTH = 9
_ROOMY = 20


class ReviewView(View[ExplainedReview]):
    name, title, noun, nouns, opens = "review", "Review", "strategy", "strategies", "runs"
    row_actions = {"declare_trials": Action.ANNOTATE}
    aside_title = "All of them"
    creates = "register"

    def listing(self) -> Listing[ExplainedReview]:
        return self.lab.review.listing

    def columns(self) -> Sequence[Column[ExplainedReview]]:
        return [
            Column("strategy", lambda row: row.review.strategy, 14, up_to=40, whole=True, sort="strategy"),
            Column("verdict", lambda row: verdict_cell(row.review), 13, sort="promise"),
            Column(">sharpe", lambda row: number(row.review.sharpe, 1), 6, sort="sharpe"),
            Column(">expect", lambda row: number(row.review.expected_sharpe, 1), 6, drop=1, sort="expected"),
            Column(">trials", lambda row: number(row.review.trials, 0), 6, drop=1, sort="trials"),
            Column("forward", lambda row: forward_cell(row.review.forward), 9),
        ]

    def beside_count(self) -> Part:
        headline = self.lab.review.headline()
        holding = headline.verdicts.get(Verdict.HOLDS, 0)
        if not holding:
            return ("none holds", "$muted") if headline.strategies else ""
        return assemble((f"{holding:,} hold{'s' * (holding == 1)}", "$gain"), (f" ({by_luck(headline)})", "$muted"))

    def aside(self, room: Room) -> Iterable[Block]:
        caution = "A backtest cannot show look-ahead that is subtle, fills that are unreal, or a market that changes."
        unseen = " Losers that Forven erased before they were seen here are not counted." * self.lab.attached
        return [headline_text(self.lab.review.headline()), BLANK, (f"{caution} Paper trades can.{unseen}", "$muted")]

    def heading(self, row: ExplainedReview) -> Part:
        return row.review.strategy

    def sections(self, row: ExplainedReview) -> Sequence[str]:
        return ("Verdict", *RUN_CHARTS, "Settings", "Luck", "Forward")

    def detail(self, row: ExplainedReview, section: str, room: Room) -> Iterable[Block]:
        if section == "Verdict":
            return _verdict(self.lab.review.with_reasons(row.review), self._registration(row.review), room)
        return review_section(self.lab, self.keymap, row.review, section, room)

    def links(self, row: ExplainedReview) -> Sequence[Jump]:
        review = row.review
        lead = review.suspect or review.best
        exact = "" if '"' in review.strategy else f'strategy="{review.strategy}"'
        return [Jump("runs", lead.run_id if lead else None, filter=exact)]

    def new_subject(self, row: ExplainedReview) -> str:
        return row.review.strategy

    def identifier(self, row: ExplainedReview, key: Key) -> str:
        return row.next.command or row.review.strategy

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            none = self.lab.mirror.trouble or "Forven has stored no backtest yet."
            return [("Reviewing Forven's backtests." if self.lab.review.is_out_of_date else none, "bold")]
        if self.lab.review.is_out_of_date and self.lab.runs.listing.count():
            return [("Reviewing the runs.", "bold")]
        return [
            (headline_text(self.lab.review.headline()), "bold"),
            f"Press {self.keymap.label('import')} to import your backtests, and see which strategies hold and which "
            "could be luck.",
        ]

    def help(self) -> Sequence[Block]:
        return [
            labelled("Holds", "A search like this one, with no edge, finds as good a result at most 1 time in 20."),
            labelled("Sharpe", "Of all its runs, pooled by calendar day."),
            labelled("Expect", "The Sharpe ratio to expect next year, with the optimism taken out."),
            labelled("Trials", "Its family's runs on the same dates, and any that you declare."),
            labelled("Forward", "Its paper and live trades. BELOW: short of its backtest by more than chance."),
            labelled("Copy", "The copy key sends the command for the next test, where there is one."),
            labelled("Examples", ("verdict:holds forward:below,losing trials>=50 is:traded", "$secondary")),
        ]

    def _registration(self, review: Review) -> Block:
        """Reads."""
        if self.lab.attached:
            origin = review.best and self.lab.runs.get(review.best.run_id).forven
            ids = [origin.strategy_id] if origin else []
        elif not (ids := [each for found in self.lab.review.registered([review.strategy]).values() for each in found]):
            return assemble(
                ("Not registered. ", "$muted"), (self.keymap.label("new"), "bold $accent"), " registers it."
            )
        stages = []
        for each in ids:
            with suppress(NotFoundError):  # Forven's backtests outlive its strategies.
                stage = stage_cell(self.lab.strategies.get(each))
                stages.append(assemble(stage, " as ", link(each, Jump("pipeline", each))))
        return flow(", ", stages)


class ReviewPane(ListPane):
    VIEWS = (ReviewView,)

    BINDINGS = [Binding("e", "declare_trials", "declare trials", id="edit")]

    def action_declare_trials(self) -> None:
        name: str = self.selected.review.strategy

        def save(typed: dict[str, str]) -> str:
            if not ((text := typed["trials"].strip().replace(",", "")).isdecimal() and len(text) < 19):
                raise InvalidInputError("Give a whole number, such as 200.")
            self.lab.review.declare_trials(name, int(text), Actor.UI)
            self.lab.judge_runs()
            if self.lab.review.is_out_of_date:
                return f"Declared {int(text):,} for {name}. It is being judged again."
            return f"Declared {int(text):,} for {name}. Its verdict: {self.lab.review.get(name).verdict.label}."

        body = [("How many did you run and never import? This replaces any earlier number.", "$muted")]
        self.app.push_screen(Form(f"Trials of {name}", [Field("trials", "Trials", "", "such as 200")], body, save=save))


def _verdict(told: ExplainedReview, registration: Block, room: Room) -> Iterator[Block]:
    review = told.review
    _, forward, *others = told.reasons
    yield paragraph(told.explanation, VERDICT_STYLES[review.verdict].replace("$muted", ""))
    yield BLANK if room.height >= _ROOMY else None
    style = FORWARD_STYLES[review.forward.verdict].split()[-1] if review.forward else "$muted"
    yield labelled(forward.label, (forward.text, style), indent=_LABEL_WIDTH)
    yield labelled(
        "Next", told.next.text, told.next.command and (told.next.command, "bold $accent"), indent=_LABEL_WIDTH
    )
    yield registration and labelled("Stage", registration, indent=_LABEL_WIDTH)
    yield BLANK
    yield from (labelled(label, text, indent=_LABEL_WIDTH) for label, text in others)
