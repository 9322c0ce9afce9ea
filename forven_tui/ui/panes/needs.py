"""What needs the operator, most urgent first: the Overview's first panel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from forven_tui.core.errors import LabError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Action
from forven_tui.core.text import counted
from forven_tui.core.times import span_text
from forven_tui.ui.content import Part, assemble, join
from forven_tui.ui.jump import Jump
from forven_tui.ui.panes.glances import MOST_READ, Glances, to_review, trades_poorly
from forven_tui.ui.panes.overview_panel import Glance, Operate, Row

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval
    from forven_tui.lab.lab import Lab

_MOST_SUGGESTED = 3
#: The flag has an index.
_BELOW = "is:traded forward:below"
#: An unregistered strategy counts as still trading for this long after its last trade.
_RECENT = timedelta(days=30)
_SOON = timedelta(hours=12)


class Urgency(IntEnum):
    ALARM, CAPITAL, WARNING, REQUEST, SUGGESTION = range(5)


_SIGNS = {
    Urgency.ALARM: ("!", "bold $error"),
    Urgency.CAPITAL: ("?", "bold $warning"),
    Urgency.WARNING: ("!", "bold $warning"),
    Urgency.REQUEST: ("?", "bold $accent"),
    Urgency.SUGGESTION: ("·", "$muted"),
}


class Need(NamedTuple):
    urgency: Urgency
    what: Part
    leads_to: Jump | Operate
    facts: Part = ""


@dataclass(frozen=True)
class Needs:
    lab: Lab
    glances: Glances
    #: For the first paint, which has time only for the approvals.
    is_hurried: bool

    def glance(self, _most: int) -> Glance:
        """A source that cannot be read is itself a need, and hides no other."""
        found: list[Need] = []
        later = () if self.is_hurried else (self._brakes, self._below, self._chores, self._suggestions)
        for source in (self._approvals, *later):
            try:
                found += source()
            except LabError as error:
                found.append(Need(Urgency.ALARM, (str(error), "$error"), Jump("pipeline", view="brain")))
        rows = [
            Row((assemble(_SIGNS[each.urgency], " ", each.what), each.facts), each.leads_to)
            for each in sorted(found, key=lambda each: each.urgency)
        ]
        total = sum(each.urgency is not Urgency.SUGGESTION for each in found)
        calm = [] if total or self.is_hurried or self._is_empty() else [("Nothing needs you.", "$muted")]
        return Glance(calm, (), rows, total=total, is_whole=True)

    def _brakes(self) -> Iterator[Need]:
        state = self.lab.risk.state()
        if state.flatten_failed:
            what = "The flatten command failed, so positions may still be open"
            yield Need(Urgency.ALARM, (what, "bold $error"), Operate("run_flatten"))
        if state.doubt:
            yield Need(Urgency.ALARM, (state.doubt, "bold $error"), Jump("pipeline", view="brain"))
        for holds, what, key in (
            (state.kill_switch_active, "The kill switch is on", "reset"),
            (state.daily_loss_halt, "The daily halt is on", "reset"),
            (state.kill_switch_enabled is False, "The kill switch is disarmed", "menu"),
            (state.paused, "Trading is paused", "resume"),
        ):
            if holds:
                lift = self.glances.press("", key, f" {'arms it' if key == 'menu' else f'{key}s'}")
                yield Need(Urgency.ALARM, (what, "bold $error"), Jump("pipeline", view="brain", label=what), lift)

    def _approvals(self) -> Iterator[Need]:
        yield from map(self._approval, self.lab.approvals.pending.rows(limit=MOST_READ))
        if (more := self.lab.approvals.pending_count() - MOST_READ) > 0:
            yield Need(Urgency.REQUEST, f"{counted(more, 'more request')} to decide", Jump("approvals"))

    def _approval(self, approval: Approval) -> Need:
        from forven_tui.approvals.wording import Stakes, request_of, stakes_of, subject_of

        stakes = stakes_of(approval)
        left = approval.expires_at - self.lab.clock() if approval.expires_at else None
        if left is None:
            expiry: Part = ""
        elif left > timedelta():
            expiry = (f"expires in {span_text(left.total_seconds())}", "$warning" if left < _SOON else "$muted")
        else:
            expiry = ("overdue", "$loss")
        request = assemble((f"#{approval.id} ", "$muted"), (request_of(approval), "bold"), f"  {subject_of(approval)}")
        at_stake = (stakes.value, "bold $warning" if stakes is Stakes.CAPITAL else "$muted")
        urgency = Urgency.CAPITAL if stakes is Stakes.CAPITAL else Urgency.REQUEST
        return Need(urgency, request, Jump("approvals", approval.id), join("  ", (at_stake, expiry)))

    def _below(self) -> Iterator[Need]:
        reviews = self.lab.review
        if not reviews.listing.page(Query(_BELOW), limit=1).entries:
            return
        below = [
            (strategy.name, strategy.stage_text, Jump("pipeline", strategy.id, view="strategies"))
            for strategy in self.lab.strategies.listing.rows(Query("is:trading"), MOST_READ)
            if (forward := reviews.forward_of(strategy)) and forward.verdict == "below"
        ]
        today = self.lab.clock().date()
        for review, forward in self.glances.traders(_BELOW, shared_too=True):
            if today - forward.period.dates[1] <= _RECENT:
                below.append((review.strategy, "", to_review(review)))
        for name, stage, target in below:
            yield Need(Urgency.WARNING, assemble((name, "bold"), " runs below its backtest"), target, (stage, "$muted"))

    def _chores(self) -> Iterator[Need]:
        if unreadable := self.lab.skills.listing.count(Query("is:unreadable")):
            what = f"{counted(unreadable, 'skill')} cannot be read"
            yield Need(Urgency.WARNING, what, Jump("skills", filter="is:unreadable"))
        if waiting := self.lab.imports.waiting():
            if any(each.is_partial for each in waiting):
                what = "An import is unfinished, so verdicts may be too kind"
            elif all(each.has_question for each in waiting):
                what = f"{counted(len(waiting), 'file waits', 'files wait')} for an answer"
            else:
                what = f"{counted(len(waiting), 'file was', 'files were')} not imported"
            yield Need(Urgency.WARNING, what, Operate("answer_files"), (Path(waiting[0].path).name, "$muted"))

    def _suggestions(self) -> Iterator[Need]:
        if self.lab.why_not(Action.CHANGE):
            return
        if self._is_empty():
            what = assemble(("Import a folder of backtests", "bold"), " to see which strategies hold")
            yield Need(Urgency.SUGGESTION, what, Operate("import_files"), self.glances.press("press ", "import", ""))
        for offer in self.lab.strategies.offers()[:MOST_READ]:
            what = assemble((offer.name, "bold"), f" is offered {offer.summary}")
            yield Need(Urgency.REQUEST, what, Operate("register", offer.strategy_id))
        for place, review in enumerate(self.glances.unregistered("")[:_MOST_SUGGESTED]):
            if review.verdict == "holds" and not trades_poorly(review):
                what = assemble((review.strategy, "bold"), " holds. Register it to put it through the gates")
                yield Need(Urgency.SUGGESTION, what, Operate("register", review.strategy))
            elif place == 0 and not self.lab.strategies.counts():
                what = assemble((review.strategy, "bold"), " leads the review. See what to test next")
                yield Need(Urgency.SUGGESTION, what, to_review(review))

    def _is_empty(self) -> bool:
        return not self.lab.attached and not self.lab.runs.listing.page(limit=1).entries
