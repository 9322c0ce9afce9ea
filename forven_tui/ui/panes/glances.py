"""What each panel of the Overview says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from forven_tui.core.errors import LabError
from forven_tui.core.keymap import Keymap
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Action
from forven_tui.core.stages import PATH, Stage
from forven_tui.core.text import counted, name_key
from forven_tui.core.times import age_text, span_text
from forven_tui.ui.content import DOT, Part, assemble, fit, join
from forven_tui.ui.figures import MISSING, bar, gauge, number, pips, signed, sparkline
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, flow

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval
    from forven_tui.lab.lab import Lab
    from forven_tui.review.records import Forward, Review
    from forven_tui.strategies.paper import PaperRecord
    from forven_tui.strategies.records import Strategy

#: The most rows read of what needs the operator, and of the strategies that trade.
_MOST_NEEDS = 100
_MOST_SUGGESTED = 3
#: The flag has an index.
_BELOW = "is:traded forward:below"
#: An unregistered strategy counts as still trading for this long after its last trade.
_RECENT = timedelta(days=30)
_SOON = timedelta(hours=12)
_CURVE_WIDTH = 14
#: By the values of `Verdict` and of `Forward.verdict`.
_STYLES = {
    "holds": "bold $gain",
    "too_good": "$warning",
    "loses": "$loss",
    "too_little": "$muted",
    "below": "bold $loss",
    "losing": "$loss",
    "on_track": "$gain",
}


class Topic(NamedTuple):
    title: str
    #: The pane that the panel leads to.
    home: str
    #: It needs the verdicts, whose code takes too long to load for the first paint.
    comes_later: bool = False


#: Each is read by the method of `Glances` that has its name.
PANELS = {
    "needs": Topic("Needs you", "approvals"),
    "trading": Topic("Paper and live", "pipeline", comes_later=True),
    "verdicts": Topic("Review", "review", comes_later=True),
    "best_skills": Topic("Skills", "skills"),
    "nearest_hypotheses": Topic("Hypotheses", "hypotheses"),
    "latest_outcomes": Topic("Outcomes", "outcomes"),
    "note": Topic("Memory", "memory"),
}


class Operate(NamedTuple):
    """One of `ui.operations.OPERATIONS`."""

    operation: str
    subject: str | None = None


class Row(NamedTuple):
    cells: Sequence[Part]
    leads_to: Jump | Operate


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


class Glance(NamedTuple):
    """A note above a table, whose last columns give way where room is short."""

    note: Sequence[Block] = ()
    #: Without any, a row is a sentence and some facts for its far end.
    headings: Sequence[str] = ()
    rows: Sequence[Row] = ()
    #: How many of the first columns are always shown.
    essential: int = 2
    foot: Sequence[Block] = ()
    #: Beside the title, and at its far end.
    total: int = 0
    remark: Part = ""
    #: No pane lists these rows, so the panel scrolls through them all.
    is_whole: bool = False


@dataclass(frozen=True)
class Glances:
    """Each public method reads, and is given the most rows that could be shown."""

    lab: Lab
    keymap: Keymap
    #: For the first paint, which leaves out what comes later.
    is_hurried: bool = False

    def needs(self, _most: int) -> Glance:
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

    def trading(self, most: int) -> Glance:
        lab = self.lab
        strategies = [*lab.strategies.listing.rows(Query("is:trading"), most)]
        records = {
            (key, kind.value): each for (key, kind), each in lab.trades.records(s.id for s in strategies).items()
        }
        rows = [self._trader(each, records.get((each.id, each.stage.label))) for each in strategies]
        for review, forward in self._traders("is:traded")[: most - len(rows)]:
            days = (f"{forward.period.days:,}d", "$muted")
            cells = review.strategy, "", signed(forward.pnl), _forward(forward), days, ""
            rows.append(Row(cells, _to_review(review)))
        counts = lab.strategies.counts()
        stages = [assemble((f"{counts.get(each, 0):,}", "bold"), (f" {each.label}", "$muted")) for each in PATH]
        if lab.attached:
            none: Part = "Forven trades no strategy now."
        elif counts:
            none = self._press("No strategy trades yet. ", "pipeline", " says what holds each one.")
        else:
            none = self._press("No strategy is registered. In Review, ", "new", " registers one.")
        return Glance(
            [] if rows else [none],
            ("strategy", "stage", ">profit", "forward", ">days", "equity"),
            rows,
            essential=3,
            foot=[flow((" → ", "$faint"), stages)] if counts else [],
            remark=join(
                ", ", [f"{counts[each]:,} {each.label}" for each in (Stage.LIVE, Stage.PAPER) if each in counts]
            ),
        )

    def verdicts(self, most: int) -> Glance:
        from forven_tui.review.wording import headline_counts, headline_text

        reviews = self.lab.review
        headline = reviews.headline()
        if not headline.strategies:
            if self.lab.attached:
                return Glance([self.lab.mirror.trouble or "No backtest of Forven's has a verdict yet."])
            if headline.unnamed:
                return Glance([headline_text(headline)])
            return Glance([("Each strategy gets a verdict here: it holds, could be luck, or loses.", "$muted")])
        rows = []
        for told in reviews.listing.page(limit=most).rows:
            review = told.review
            figures = number(review.sharpe, 1), number(review.expected_sharpe, 1)
            verdict = assemble((review.verdict.label, _STYLES.get(review.verdict, "")))
            if review.verdict == "holds" and _trades_poorly(review):  # Said here too, as a narrow panel ends here.
                verdict = assemble(verdict, ", ", _forward(review.forward))
            cells = (
                review.strategy,
                verdict,
                *figures,
                _forward(review.forward),
                (told.next.text.partition(". ")[0].rstrip("."), "$muted"),
            )
            rows.append(Row(cells, _to_review(review)))
        counts = [(text, _STYLES.get(verdict, "")) for verdict, text in headline_counts(headline).items()]
        headings = ("strategy", "verdict", ">sharpe", ">expect", "forward", "next")
        remark = (counted(headline.runs, "run"), "$muted")
        return Glance([flow(DOT, counts)], headings, rows, total=headline.strategies, remark=remark)

    def best_skills(self, most: int) -> Glance:
        lab, rows = self.lab, []
        for skill in lab.skills.listing.page(limit=most).rows:
            weak = (skill.confidence or 0) < lab.settings.consolidation.archive_below_confidence
            name = assemble(("≈ " * skill.contested, "$warning"), skill.name)
            confidence = (
                gauge(skill.confidence, 6, "$loss" if weak else "$primary")
                if skill.confidence is not None
                else ("unreadable", "$error")
            )
            change = signed(skill.trend.change) if round(skill.trend.change, 2) else ("=", "$muted")
            cells = (
                name,
                confidence,
                change,
                number(skill.sample_size, 0),
                ("★ read by agents" * skill.read_by_agents, "$muted"),
            )
            rows.append(Row(cells, Jump("skills", skill.name)))
        if rows:
            headings = ("skill", ">confidence", ">30d", ">n", "")
            return Glance((), headings, rows, total=lab.skills.listing.count(), remark=("by confidence", "$muted"))
        if lab.live.watching == "starting":
            return Glance([("Reading the skills…", "$muted")])
        return Glance([("A hypothesis that enough backtests support becomes a skill.", "$muted")])

    def nearest_hypotheses(self, most: int) -> Glance:
        hypotheses, rows = self.lab.hypotheses, []
        for each in hypotheses.listing.page(limit=most).rows:
            support = assemble(pips(each.count, hypotheses.promote_at), f" {each.count_text(hypotheses.promote_at)}")
            cells = [each.pattern or each.id, ("unreadable", "$error") if each.problem else support]
            if not self.lab.attached:
                goal = self.lab.settings.learning.min_strength
                meter = "" if each.strength is None else bar(each.strength / goal, 6)
                cells.append(assemble(meter, " ", fit(number(each.strength), 5, right=True)))
            rows.append(Row(cells, Jump("hypotheses", each.id)))
        if not rows:
            return Glance([("Patterns in backtests gather support here.", "$muted")])
        headings = ("pattern", "support", ">strength")[: len(rows[0].cells)]
        return Glance((), headings, rows, total=hypotheses.listing.count(), remark=("nearest first", "$muted"))

    def latest_outcomes(self, most: int) -> Glance:
        now = self.lab.clock()
        rows = [
            Row(
                (
                    (age_text(each.created_at, now).removesuffix(" ago"), "$muted"),
                    signed(each.confidence_delta),
                    each.skill_name,
                    (each.story, "$muted"),
                ),
                Jump("outcomes", each.id, view="log"),
            )
            for each in self.lab.outcomes.listing.page(limit=most).rows
        ]
        none = ("A strategy that goes live, or dies, moves the skills that it cites.", "$muted")
        return Glance([] if rows else [none], (">age", ">change", "skill", "why"), rows, essential=3)

    def note(self, _most: int) -> Glance:
        note = self.lab.memory.note()
        size = (f"{note.char_count:,}/{note.cap:,}", "$muted")
        if note.body.strip():
            return Glance([note.body.strip()], remark=size)
        return Glance([self._press("Agents read this note before each task. ", "memory", " opens it.")], remark=size)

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
                lift = self._press("", key, f" {'arms it' if key == 'menu' else f'{key}s'}")
                yield Need(Urgency.ALARM, (what, "bold $error"), Jump("pipeline", view="brain", label=what), lift)

    def _approvals(self) -> Iterator[Need]:
        yield from map(self._approval, self.lab.approvals.pending.rows(limit=_MOST_NEEDS))
        if (more := self.lab.approvals.pending_count() - _MOST_NEEDS) > 0:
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
            for strategy in self.lab.strategies.listing.rows(Query("is:trading"), _MOST_NEEDS)
            if (forward := reviews.forward_of(strategy)) and forward.verdict == "below"
        ]
        today = self.lab.clock().date()
        for review, forward in self._traders(_BELOW, shared_too=True):
            if today - forward.period.dates[1] <= _RECENT:
                below.append((review.strategy, "", _to_review(review)))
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
            yield Need(Urgency.SUGGESTION, what, Operate("import_files"), self._press("press ", "import", ""))
        for offer in self.lab.strategies.offers()[:_MOST_NEEDS]:
            what = assemble((offer.name, "bold"), f" is offered {offer.summary}")
            yield Need(Urgency.REQUEST, what, Operate("register", offer.strategy_id))
        for place, review in enumerate(self._unregistered("")[:_MOST_SUGGESTED]):
            if review.verdict == "holds" and not _trades_poorly(review):
                what = assemble((review.strategy, "bold"), " holds. Register it to put it through the gates")
                yield Need(Urgency.SUGGESTION, what, Operate("register", review.strategy))
            elif place == 0 and not self.lab.strategies.counts():
                what = assemble((review.strategy, "bold"), " leads the review. See what to test next")
                yield Need(Urgency.SUGGESTION, what, _to_review(review))

    def _is_empty(self) -> bool:
        return not self.lab.attached and not self.lab.runs.listing.page(limit=1).entries

    def _trader(self, strategy: Strategy, record: PaperRecord | None) -> Row:
        stage = (strategy.stage_text, "bold $warning" if strategy.stage is Stage.LIVE else "$muted")
        name, target = strategy.name.removesuffix(f"-{strategy.id}"), Jump("pipeline", strategy.id, view="strategies")
        if record is None or not record.closed:
            return Row((name, stage, MISSING, ("no trades", "$muted"), MISSING, ""), target)
        profit = signed(record.pnl) if record.total_return is None else signed(record.total_return, 1, as_percent=True)
        curve = sparkline(record.equity, _CURVE_WIDTH, "$gain" if record.pnl >= 0 else "$loss", levels=6)
        # The review's verdict is on paper and live together, and must not gloss over this stage's own result.
        forward = self.lab.review.forward_of(strategy)
        if forward and (forward.verdict == "below" or (forward.verdict == "on_track" and record.pnl > 0)):
            word = _forward(forward)
        else:
            word = ("losing", "$loss") if record.pnl < 0 else ("in profit", "$gain") if record.pnl else MISSING
        return Row((name, stage, profit, word, (f"{int(record.days):,}d", "$muted"), curve), target)

    def _traders(self, terms: str, *, shared_too: bool = False) -> list[tuple[Review, Forward]]:
        """The latest to trade first."""
        pairs = [(each, each.forward) for each in self._unregistered(terms, shared_too=shared_too) if each.forward]
        return sorted(pairs, key=lambda pair: -pair[1].period.stop)

    def _unregistered(self, terms: str, *, shared_too: bool = False) -> list[Review]:
        """With `shared_too`, also the names that several registered strategies stand for."""
        if self.lab.attached:
            return []
        reviews = [each.review for each in self.lab.review.listing.rows(Query(terms), _MOST_NEEDS)]
        registered = self.lab.review.registered(each.strategy for each in reviews) if reviews else {}
        taken = {name for name, ids in registered.items() if len(ids) == 1 or not shared_too}
        return [each for each in reviews if name_key(each.strategy) not in taken]

    def _press(self, before: str, command: str, after: str) -> Content:
        return assemble((before, "$muted"), (self.keymap.label(command), "bold $accent"), (after, "$muted"))


def _forward(forward: Forward | None) -> Part:
    if forward is None:
        return MISSING
    return forward.label.upper() if forward.verdict == "below" else forward.label, _STYLES[forward.verdict]


def _trades_poorly(review: Review) -> bool:
    return review.forward is not None and review.forward.verdict != "on_track"


def _to_review(review: Review) -> Jump:
    return Jump("review", name_key(review.strategy))
