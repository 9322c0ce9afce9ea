"""The columns of a list of skills."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.skills.rules import SkillRow
from forven_tui.ui.content import Part, assemble
from forven_tui.ui.figures import MISSING, gauge, number, percent, signed, sparkline
from forven_tui.ui.lists import Column

if TYPE_CHECKING:
    from forven_tui.lab.settings import Settings

#: A sparkline covers at least this much confidence, so that a wobble looks like one.
_TREND_SPAN = 0.2
#: Of the bar and of the sparkline. Any wider, and one of them would not fit beside the detail at 120 columns.
_CHART_WIDTH = 6


def skill_columns(settings: Settings) -> list[Column[SkillRow]]:
    def confidence(row: SkillRow) -> Part:
        if row.confidence is None:
            return "unreadable", "$error"
        weak = row.confidence < settings.consolidation.archive_below_confidence
        return gauge(row.confidence, _CHART_WIDTH, "$loss" if weak else "$primary")

    def record(row: SkillRow) -> Part:
        if row.standing is None:
            return MISSING
        from forven_tui.ui.panes.skill_record import record_cell

        return record_cell(row.standing, settings.effectiveness)

    return [
        Column("skill", _name, 22, up_to=52, sort="name", whole=True),
        Column("type", lambda row: (row.type or "", "$muted"), 9, drop=5, sort="type"),
        Column("regime", lambda row: (row.regime or "", "$secondary"), 11, drop=6),
        Column("confidence", confidence, _CHART_WIDTH + 5, sort="confidence"),
        Column("trend", _trend, _CHART_WIDTH, drop=1),
        Column(">30d", _change, 5, drop=2),
        Column(">n", lambda row: number(row.sample_size, 0), 3, drop=3, sort="samples"),
        Column("record", record, 14, up_to=18, drop=1, sort="record"),
        Column(">bound", lambda row: percent(row.standing and row.standing.wilson), 5, drop=4),
    ]


def trend_line(points: Sequence[float], width: int, *, levels: int = 8) -> Content:
    """Stretched to `width`, and coloured by where it ends against where it began."""
    stretched = points if len(points) >= width else [points[x * len(points) // width] for x in range(width)]
    style = "$gain" if points[-1] > points[0] else "$loss" if points[-1] < points[0] else "$muted"
    return sparkline(stretched, width, style, span=_TREND_SPAN, levels=levels)


def _name(row: SkillRow) -> Part:
    return assemble(("≈ " * row.contested, "$warning"), (row.name, "$error" if row.problem else ""))


def _trend(row: SkillRow) -> Part:
    return trend_line(row.trend.points, _CHART_WIDTH, levels=5) if len(row.trend.points) > 1 else ""


def _change(row: SkillRow) -> Part:
    if row.confidence is None:
        return MISSING
    return signed(row.trend.change) if round(row.trend.change, 2) else ("=", "$muted")
