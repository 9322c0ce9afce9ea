"""The Outcomes pane: what became of strategies, and what that did to the skills they cited."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.errors import StoreError
from forven_tui.core.keymap import Keymap
from forven_tui.core.listing import Key, Listing, Query
from forven_tui.core.text import counted
from forven_tui.core.times import age_text
from forven_tui.skills.rules import NEGATIVE, POSITIVE, TREND_DAYS, Decline, Outcome
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.figures import gauge, movement, number, signed
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, Layout, flow, heading, labelled, table
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.lists.short_listing import ShortListing

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_INDENT = 11
_MOST_RECENT = 40
_MOST_OUTCOMES = 100
_EVERY_SKILL = 1_000_000
_STYLES = {POSITIVE: "$gain", NEGATIVE: "$loss"}


class LogView(View[Outcome]):
    name, title, noun, opens = "log", "Outcomes", "outcome", "skill"
    row_actions = {"open_strategy": None}
    is_log = True

    _declining: tuple[object, int] = (None, 0)

    def listing(self) -> Listing[Outcome]:
        return self.lab.outcomes.listing

    def columns(self) -> Sequence[Column[Outcome]]:
        return [
            Column("when", lambda row: self.age(row.created_at), 8, sort="newest"),
            Column("skill", lambda row: row.skill_name, 22, up_to=44, whole=True, sort="skill"),
            Column("outcome", result, 8, drop=2),
            Column(">change", lambda row: signed(row.confidence_delta), 6),
            Column(">confidence", before_and_after, 11),
            Column("strategy", lambda row: row.strategy_id, 8, drop=1, sort="strategy"),
            Column("why", lambda row: (row.notes, "$muted"), 30, up_to=120, drop=3),
        ]

    def heading(self, row: Outcome) -> Part:
        return row.story

    def detail(self, row: Outcome, section: str, room: Room) -> Iterator[Block]:
        now = self.lab.clock()
        moment = f"{row.created_at:%Y-%m-%d %H:%M} UTC" if row.created_at else "at an unknown time"
        effect = assemble(
            before_and_after(row), "  ", signed(row.confidence_delta), " ", result(row), (f"  {moment}", "$muted")
        )
        yield labelled("Skill", self._skill(row.skill_name), indent=_INDENT)
        yield labelled("Effect", effect, indent=_INDENT)
        yield labelled("Strategy", self._strategy(row.strategy_id), indent=_INDENT)
        if row.notes:
            yield labelled("Why", row.notes, indent=_INDENT)
        recent = self.lab.outcomes.for_skill(row.skill_name, min(_MOST_RECENT, max(3, room.height - 6)))
        if any(each.id != row.id for each in recent):
            yield BLANK if room.height > 12 else None
            yield heading("The skill's latest outcomes")
            yield outcome_table(recent, now, row.id)

    def beside_count(self) -> Part:
        # It is asked after every commit to the lab, but only a new outcome or the clock can change it.
        moment = (self.listing().page(limit=1).rows, self.lab.clock().replace(second=0, microsecond=0))
        if moment != self._declining[0]:
            self._declining = moment, self.lab.outcomes.declining_count(TREND_DAYS)
        return (f"{self._declining[1]:,} declining in {TREND_DAYS}d", "$loss") if self._declining[1] else ""

    def empty(self) -> list[Block]:
        return [
            ("No outcomes yet.", "bold"),
            (
                "When a strategy goes live, the skills that it cites gain confidence. When it dies past the quick "
                "screen, they lose some.",
                "$muted",
            ),
            BLANK,
            assemble("Press ", (self.keymap.label("pipeline"), "bold $accent"), " to see the strategies on their way."),
        ]

    def links(self, row: Outcome) -> Sequence[Jump]:
        return [to_skill(row.skill_name)]

    def identifier(self, row: Outcome, key: Key) -> str:
        return row.skill_name

    def help(self) -> Sequence[Block]:
        return [
            "Each row is one strategy's fate, applied once to one skill that it cites. CONFIDENCE is the skill's, "
            "before and after; backtests move it in between. A penalty reads undone once its death is taken back, "
            "and a later row returns it. Following keeps the cursor on the newest row until you move it."
        ]

    def _skill(self, name: str) -> Block:
        skill = self.lab.skills.skills([name]).get(name)
        named = link(name, to_skill(name), "$primary")
        if skill is None:
            return assemble(named, ("  archived, removed or unreadable", "$muted"))
        standing = assemble(("now ", "$muted"), gauge(skill.confidence))
        return flow("  ", (named, standing))

    def _strategy(self, strategy_id: str) -> Block:
        with suppress(StoreError):
            if entry := self.lab.strategies.listing.locate(Query(), strategy_id):
                named = link(strategy_id, Jump("pipeline", key=strategy_id), "$primary")
                return flow("  ", (named, entry.row.name, (f"now {entry.row.stage_text}", "$muted")))
        return strategy_id


class DecliningView(View[Decline]):
    """Skills whose recent outcomes add up to a loss."""

    name, title, noun, opens = "declining", "Outcomes", "skill", "skill"

    def __init__(self, lab: Lab, keymap: Keymap) -> None:
        super().__init__(lab, keymap)
        # One reading of the list asks for it several times, and each would add up the whole span again.
        self._listing = ShortListing(lambda: self._declines(), _name, _name, "loss")  # noqa: PLW0108
        self.forget()

    def forget(self) -> None:
        self._declines = cache(partial(self.lab.outcomes.declining, TREND_DAYS, _EVERY_SKILL))

    def listing(self) -> Listing[Decline]:
        return self._listing

    def columns(self) -> Sequence[Column[Decline]]:
        return [
            Column("skill", lambda row: row.skill_name, 22, up_to=44, whole=True),
            Column(f">{TREND_DAYS} days", lambda row: signed(row.total_delta), 7),
            Column(">outcomes", lambda row: number(row.event_count, 0), 8, drop=1),
            Column("now", _confidence, 13),
            Column("latest", lambda row: self.age(row.last_event_at), 8, drop=2),
        ]

    def heading(self, row: Decline) -> Part:
        return row.skill_name

    def detail(self, row: Decline, section: str, room: Room) -> Iterator[Block]:
        yield assemble(
            signed(row.total_delta), f" from {counted(row.event_count, 'outcome')} in the last {TREND_DAYS} days:"
        )
        yield BLANK
        recent = self.lab.outcomes.for_skill(row.skill_name, min(row.event_count, _MOST_OUTCOMES))
        yield outcome_table(recent, self.lab.clock())
        if row.event_count > len(recent):
            yield (f"and {row.event_count - len(recent):,} more", "$muted")

    def empty(self) -> list[Block]:
        return [
            ("No skill is declining.", "bold"),
            (f"None has lost on balance in the last {TREND_DAYS} days.", "$muted"),
        ]

    def links(self, row: Decline) -> Sequence[Jump]:
        return [to_skill(row.skill_name)]

    def help(self) -> Sequence[Block]:
        return [f"Skills whose outcomes of the last {TREND_DAYS} days add up to a loss of confidence, the worst first."]


class OutcomesPane(ListPane):
    VIEWS = (LogView, DecliningView)

    MENU = {"open_strategy": "open the strategy"}

    def action_open_strategy(self) -> None:
        self.post_message(self.Jumped(Jump("pipeline", key=self.selected.strategy_id)))


def result(outcome: Outcome) -> Part:
    if outcome.taken_back:
        return ("undone", "$muted")
    return (outcome.outcome, _STYLES.get(outcome.outcome, "$muted"))


def before_and_after(outcome: Outcome) -> Content:
    return movement(outcome.confidence_before, outcome.confidence_after)


def to_skill(name: str) -> Jump:
    return Jump("skills", key=name, section="Outcomes", label=name)


def outcome_table(outcomes: Sequence[Outcome], now: datetime, current: int | None = None) -> Layout:
    """One skill's outcomes, with the `current` one in bold."""
    rows: list[Sequence[Part]] = [
        [
            assemble(cell).stylize_before("bold" * (each.id == current))
            for cell in (
                (age_text(each.created_at, now), "$muted"),
                signed(each.confidence_delta),
                before_and_after(each),
                each.story,
            )
        ]
        for each in outcomes
    ]
    return table((">", ">", ">", ""), rows)


def _name(decline: Decline) -> str:
    return decline.skill_name


def _confidence(decline: Decline) -> Part:
    if decline.confidence is None:
        return ("not in use", "$muted")
    return gauge(decline.confidence)
