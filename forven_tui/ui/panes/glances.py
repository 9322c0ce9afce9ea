"""What the Overview's panels say about each part of the lab."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.keymap import Keymap
from forven_tui.core.listing import Query
from forven_tui.core.stages import PATH, Stage
from forven_tui.core.text import counted, name_key
from forven_tui.core.times import age_text
from forven_tui.ui.content import DOT, Part, assemble, fit, join
from forven_tui.ui.figures import MISSING, bar, gauge, number, pips, signed, sparkline
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import flow
from forven_tui.ui.panes.overview_panel import Glance, Row
from forven_tui.ui.panes.verdict_cells import VERDICT_STYLES, forward_cell, verdict_cell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.review.records import Forward, Review
    from forven_tui.strategies.paper import PaperRecord
    from forven_tui.strategies.records import Strategy

#: The most rows that are read of a kind which has no pane of its own.
MOST_READ = 100
_CURVE_WIDTH = 14


@dataclass(frozen=True)
class Glances:
    """Every method but `press` reads. `most` is the most rows that could be shown."""

    lab: Lab
    keymap: Keymap

    def trading(self, most: int) -> Glance:
        lab = self.lab
        strategies = [*lab.strategies.listing.rows(Query("is:trading"), most)]
        records = {
            (key, kind.value): each for (key, kind), each in lab.trades.records(s.id for s in strategies).items()
        }
        rows = [self._trader(each, records.get((each.id, each.stage.label))) for each in strategies]
        for review, forward in self.traders("is:traded")[: most - len(rows)]:
            days = (f"{forward.period.days:,}d", "$muted")
            cells = review.strategy, "", signed(forward.pnl), forward_cell(forward), days, ""
            rows.append(Row(cells, to_review(review)))
        counts = lab.strategies.counts()
        stages = [assemble((f"{counts.get(each, 0):,}", "bold"), (f" {each.label}", "$muted")) for each in PATH]
        if lab.attached:
            none: Part = "Forven trades no strategy now."
        elif counts:
            none = self.press("No strategy trades yet. ", "pipeline", " says what holds each one.")
        else:
            none = self.press("No strategy is registered. In Review, ", "new", " registers one.")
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
            verdict = verdict_cell(review)
            if review.verdict == "holds" and trades_poorly(review):  # Said here too, as a narrow panel ends here.
                verdict = assemble(verdict, ", ", forward_cell(review.forward))
            cells = (
                review.strategy,
                verdict,
                *figures,
                forward_cell(review.forward),
                (told.next.text.partition(". ")[0].rstrip("."), "$muted"),
            )
            rows.append(Row(cells, to_review(review)))
        counts = [(text, VERDICT_STYLES[verdict]) for verdict, text in headline_counts(headline).items()]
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
        return Glance([self.press("Agents read this note before each task. ", "memory", " opens it.")], remark=size)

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
            word = forward_cell(forward)
        else:
            word = ("losing", "$loss") if record.pnl < 0 else ("in profit", "$gain") if record.pnl else MISSING
        return Row((name, stage, profit, word, (f"{int(record.days):,}d", "$muted"), curve), target)

    def traders(self, terms: str, *, shared_too: bool = False) -> list[tuple[Review, Forward]]:
        """The latest to trade first."""
        pairs = [(each, each.forward) for each in self.unregistered(terms, shared_too=shared_too) if each.forward]
        return sorted(pairs, key=lambda pair: -pair[1].period.stop)

    def unregistered(self, terms: str, *, shared_too: bool = False) -> list[Review]:
        return [] if self.lab.attached else self.lab.review.unregistered(Query(terms), MOST_READ, shared_too=shared_too)

    def press(self, before: str, command: str, after: str) -> Content:
        return assemble((before, "$muted"), (self.keymap.label(command), "bold $accent"), (after, "$muted"))


def trades_poorly(review: Review) -> bool:
    return review.forward is not None and review.forward.verdict != "on_track"


def to_review(review: Review) -> Jump:
    return Jump("review", name_key(review.strategy))
