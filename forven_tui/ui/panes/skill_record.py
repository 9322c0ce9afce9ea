"""A skill's Record section: whether the strategies that cite it win, and win more than others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.text import counted, percent_as_set, percent_beside
from forven_tui.effectiveness.records import RecordStatus, SkillRecord, standing_status
from forven_tui.effectiveness.rules import Lift, Verdict
from forven_tui.effectiveness.wording import concentration, disagreement, explain_lift, explain_proof
from forven_tui.ui.content import BLANK, assemble, cut, fit
from forven_tui.ui.figures import MISSING
from forven_tui.ui.layout import Block, bullet, flow, heading, labelled

if TYPE_CHECKING:
    from forven_tui.effectiveness.settings import EffectivenessSettings
    from forven_tui.skills.rules import Standing

STATUS_STYLES = {
    RecordStatus.PROVEN: "$gain",
    RecordStatus.FAILING: "$loss",
    RecordStatus.DEMOTED: "$warning",
    RecordStatus.MIXED: "$warning",
    RecordStatus.UNPROVEN: "",
    RecordStatus.TOO_FEW: "$muted",
}
VERDICT_STYLES = {Verdict.HELPS: "$gain", Verdict.HURTS: "$loss", Verdict.UNKNOWN: "$muted"}

_FIGURES_WIDTH = 22
_SHORTEST_AXIS = 31
_LONGEST_AXIS = 61


def record_section(records: Sequence[SkillRecord], rules: EffectivenessSettings) -> list[Block]:
    """One part for each domain in which the skill has been applied."""
    if not records:
        return [
            "No strategy that cites this skill has closed a trade yet.",
            BLANK,
            (
                f"It is proven from {counted(rules.min_applications, 'closed trade')}, by a win rate "
                f"of {percent_as_set(rules.min_rate)} whose lower bound reaches "
                f"{percent_as_set(rules.min_bound)}. Lift "
                f"compares {rules.lift_min_strategies} or more strategies that cite it with as "
                "many that do not.",
                "$muted",
            ),
        ]
    return [block for record in records for block in (BLANK, *_domain_part(record, rules))][1:]


def record_summary(records: Sequence[SkillRecord]) -> Block:
    """Every domain's record, on one line if they fit."""
    return flow(("  ·  ", "$faint"), map(_title, records) if records else [("no closed trades yet", "$muted")])


def record_cell(standing: Standing | None, rules: EffectivenessSettings) -> Content:
    """A skill's record in a list: "8/9 proven", or "62% proven" where the counts would not fit."""
    if standing is None:
        return MISSING
    wins, trades, status = standing.successes, standing.applied, standing_status(standing, rules)
    figure = f"{wins}/{trades}" if trades < 100 else percent_beside(wins / trades, rules.min_rate)
    return assemble(figure, " ", (status.value, STATUS_STYLES[status]))


def _title(record: SkillRecord) -> Content:
    verdict = record.verdict
    return assemble(
        f"{record.domain} {record.successes:,}/{record.applied:,} ",
        (record.status.value, STATUS_STYLES[record.status]),
        "" if verdict is Verdict.UNKNOWN else assemble(", ", (verdict.value, VERDICT_STYLES[verdict])),
    )


def _domain_part(record: SkillRecord, rules: EffectivenessSettings) -> list[Block]:
    warnings = filter(None, (concentration(record), disagreement(record, rules)))
    recent = (
        f"{record.weighted_rate:.0%} weighted by age, worth {record.effective_samples:,.1f} trades; "
        f"last {record.last_applied_at:%Y-%m-%d}"
    )
    return [
        heading(_title(record)),
        labelled("Win rate", _rate_plot(record, rules).lines, explain_proof(record, rules)),
        labelled("Recent", recent),
        labelled("Lift", _lift_plot(record.lift).lines if record.lift else None, explain_lift(record, rules)),
        *(bullet(("!", "$warning"), warning) for warning in warnings),
    ]


@dataclass(frozen=True)
class _Mark:
    at: float
    on_axis: str
    beneath: str
    label: str
    style: str


@dataclass(frozen=True)
class _IntervalPlot:
    """An estimate and its interval on an axis from 0 to 1, with marks to compare them with."""

    low: float
    estimate: float
    high: float
    style: str
    figures: Content
    marks: tuple[_Mark, ...]

    def lines(self, width: int) -> list[Content]:
        beside = width - _FIGURES_WIDTH - 2 >= _SHORTEST_AXIS
        size = max(3, min(width - _FIGURES_WIDTH - 2 if beside else width, _LONGEST_AXIS))
        size -= 1 - size % 2  # An odd size gives the middle a cell of its own.
        axis = self._axis(size)
        rows = [assemble(axis, "  ", self.figures)] if beside else [self.figures, axis]
        return [cut(row, width) for row in (*rows, *self._labels(size, width))]

    def _axis(self, size: int) -> Content:
        cells = [("┄", "$faint")] * size
        for column in range(_column(self.low, size), _column(self.high, size) + 1):
            cells[column] = ("━", self.style)
        for mark in reversed(self.marks):
            cells[_column(mark.at, size)] = (mark.on_axis, mark.style)
        cells[_column(self.estimate, size)] = ("◆", self.style)
        return assemble(*cells)

    def _labels(self, size: int, width: int) -> list[Content]:
        """Each label hangs from its mark, on the side away from the other one if there is room."""
        rows: list[Content] = []
        marks = sorted(self.marks, key=lambda mark: mark.at)
        for mark in marks:
            column, text = _column(mark.at, size), len(mark.label) + 1
            to_left = (mark is not marks[-1] and column >= text) or column + text >= width
            start = max(0, column - text) if to_left else column
            words = f"{mark.label} {mark.beneath}" if to_left else f"{mark.beneath} {mark.label}"
            before = rows.pop() if rows and rows[-1].cell_length <= start else BLANK
            rows.append(assemble(fit(before, start), (words, mark.style)))
        return rows


def _column(position: float, size: int) -> int:
    return round(min(max(position, 0), 1) * (size - 1))


def _rate_plot(record: SkillRecord, rules: EffectivenessSettings) -> _IntervalPlot:
    style = STATUS_STYLES[record.status] or "$primary"
    bound = percent_beside(record.wilson, rules.min_bound)
    figures = assemble(
        (percent_beside(record.rate, rules.min_rate), "bold"),
        (f"  {bound} to {record.wilson_high:.0%}", "$muted"),
    )
    marks = (
        _Mark(rules.min_bound, "┼", "│", f"{rules.min_bound * 100:g}% line", ""),
        _Mark(record.domain_rate, "◇", "◇", f"lab {record.domain_rate:.0%}", "$secondary"),
    )
    return _IntervalPlot(record.wilson, record.rate, record.wilson_high, style, figures, marks)


def _lift_plot(lift: Lift) -> _IntervalPlot:
    reach = 0.5 if max(-lift.low, lift.high) <= 0.5 else 1.0
    low, estimate, high = (0.5 + each / reach / 2 for each in (lift.low, lift.value, lift.high))
    figures = assemble(
        (f"{lift.value * 100:+z.0f} pts", "bold"),
        (f"  {lift.low * 100:+.0f} to {lift.high * 100:+.0f}", "$muted"),
    )
    zero = _Mark(0.5, "┼", "│", "no difference", "")
    return _IntervalPlot(low, estimate, high, VERDICT_STYLES[lift.verdict], figures, (zero,))
