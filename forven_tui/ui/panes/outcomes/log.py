"""Every outcome, newest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from forven_tui.core.errors import StoreError
from forven_tui.core.listing import Key, Listing, Query
from forven_tui.skills.outcomes import Outcome
from forven_tui.skills.rules import TREND_DAYS
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.figures import gauge, signed
from forven_tui.ui.layout import Block, flow, heading, labelled
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.panes.outcomes.parts import before_and_after, outcome_table, result, to_skill

_INDENT = 11
_MOST_RECENT = 40


class LogView(View[Outcome]):
    name, title, noun, opens = "log", "Outcomes", "outcome", "skill"
    is_log = True
    share_above = 0.52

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
            assemble(
                "Press ", (self.shell.keymap.label("pipeline"), "bold $accent"), " to see the strategies on their way."
            ),
        ]

    def links(self, row: Outcome) -> Sequence[Jump]:
        return [to_skill(row.skill_name)]

    def row_commands(self, row: Outcome) -> Sequence[Command]:
        return [Command("", "open the strategy", partial(self.shell.jump, Jump("pipeline", key=row.strategy_id)))]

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
                return flow("  ", (named, entry.row.name, (f"now {entry.row.stage.label}", "$muted")))
        return strategy_id
