"""Skills whose recent outcomes add up to a loss."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from forven_tui.core.listing import Listing
from forven_tui.core.text import counted
from forven_tui.skills.outcomes import Decline
from forven_tui.skills.rules import TREND_DAYS
from forven_tui.ui.commands import Jump
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.figures import gauge, number, signed
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.lists.short_listing import ShortListing
from forven_tui.ui.panes.outcomes.parts import outcome_table, to_skill
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_MOST_OUTCOMES = 100
_EVERY_SKILL = 1_000_000


class DecliningView(View[Decline]):
    name, title, noun, opens = "declining", "Outcomes", "skill", "skill"
    share_beside = 0.52

    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__(lab, shell)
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


def _name(decline: Decline) -> str:
    return decline.skill_name


def _confidence(decline: Decline) -> Part:
    if decline.confidence is None:
        return ("not in use", "$muted")
    return gauge(decline.confidence)
