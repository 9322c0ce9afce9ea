"""The Skills pane's columns, and the sections of its detail after the summary."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.permissions import actor_text
from forven_tui.core.text import counted
from forven_tui.core.times import age_text, day_text, parse_time
from forven_tui.core.values import as_float, as_text
from forven_tui.skills.rules import Evidence, Outcome, SkillDetail, SkillRow, SkillVersion, sharpe_of
from forven_tui.ui.content import BLANK, Part, assemble, fit, join, link
from forven_tui.ui.diffs import changed_lines, diff
from forven_tui.ui.figures import MISSING, gauge, movement, number, percent, signed, sparkline
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, bullet, heading, labelled, paragraph, table
from forven_tui.ui.lists import Column, Room, View

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

#: A sparkline covers at least this much confidence, so that a wobble looks like one.
_TREND_SPAN = 0.2
#: Of the bar and of the sparkline. Any wider, and one of them would not fit beside the detail at 120 columns.
_CHART_WIDTH = 6
#: Until the detail is zoomed, no more is laid out than a cursor key can afford.
_UNZOOMED_ROWS = 40
_UNZOOMED_VERSIONS = 8


def skill_columns(lab: Lab) -> list[Column[SkillRow]]:
    def confidence(row: SkillRow) -> Part:
        if row.confidence is None:
            return "unreadable", "$error"
        weak = row.confidence < lab.settings.consolidation.archive_below_confidence
        return gauge(row.confidence, _CHART_WIDTH, "$loss" if weak else "$primary")

    def record(row: SkillRow) -> Part:
        if row.standing is None:
            return MISSING
        from forven_tui.ui.panes.skill_record import record_cell

        return record_cell(row.standing, lab.settings.effectiveness)

    return [
        Column("skill", _name, 22, up_to=52, sort="name", whole=True),
        Column("type", lambda row: (row.type or "", "$muted"), 9, drop=5, sort="type"),
        Column("regime", lambda row: (row.regime or "", "$secondary"), 11, drop=6),
        Column("confidence", confidence, _CHART_WIDTH + 5, sort="confidence"),
        Column("trend", _trend, _CHART_WIDTH, drop=1),
        Column(">30d", _recent_change, 5, drop=2),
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


def _recent_change(row: SkillRow) -> Part:
    if row.confidence is None:
        return MISSING
    return signed(row.trend.change) if round(row.trend.change, 2) else ("=", "$muted")


def evidence(view: View[SkillRow], detail: SkillDetail, room: Room) -> list[Block]:
    if detail.evidence_problem:
        return [alert(detail.evidence_problem)]
    if not detail.evidence:
        return [("No evidence is recorded beside this skill.", "$muted")]
    lab, now = view.lab, view.lab.clock()
    entries = detail.evidence[::-1][: None if room.zoomed else _UNZOOMED_ROWS]
    by_period = any("period" in entry for entry in entries)
    rows = [
        (
            _subject(entry),
            _side(entry, lab),
            number(sharpe_of(entry)),
            number(lab.skills.scoring.weight(entry, detail)),
            number(as_float(entry.get("total_trades")), 0),
            percent(as_float(entry.get("max_drawdown_pct"))),
            as_text(entry.get("asset")) or MISSING,
            day_text(when, now) if (when := parse_time(entry.get("recorded_at"))) else MISSING,
            (as_text(entry.get("reason") or entry.get("regime")), "$muted"),
        )
        for entry in entries
    ]
    headings = (
        "period" if by_period else "backtest",
        "side",
        ">sharpe",
        ">weight",
        ">trades",
        ">drawdown",
        "market",
        "added",
        "",
    )
    return [table(headings, rows, whole=1), _left_out(view, len(detail.evidence) - len(entries), room)]


def evidence_lines(entries: Sequence[Evidence], lab: Lab) -> list[Content]:
    """One line each, with sides and figures aligned."""
    sides = [assemble(_side(entry, lab)) for entry in entries]
    sharpes = [number(sharpe_of(entry)) for entry in entries]
    side_width, sharpe_width = (max(cell.cell_length for cell in cells) for cells in (sides, sharpes))
    lines = []
    for entry, side, sharpe in zip(entries, sides, sharpes, strict=True):
        if sharpe_of(entry) is None:
            lines.append(assemble(_subject(entry), ("  no figures recorded", "$muted")))
        else:
            figure = assemble(("Sharpe ", "$muted"), fit(sharpe, sharpe_width, right=True))
            lines.append(
                join("  ", (fit(side, side_width), figure, _subject(entry), (as_text(entry.get("asset")), "$muted")))
            )
    return lines


def history(view: View[SkillRow], detail: SkillDetail, room: Room) -> list[Block]:
    if not detail.history:
        return [(detail.database_problem or "No version is recorded for this skill.", "$muted")]
    now, versions = view.lab.clock(), detail.history[: None if room.zoomed else _UNZOOMED_VERSIONS]
    blocks: list[Block] = []
    for version in versions:
        author = (f"{actor_text(version.created_by)}, {_day(version.created_at, now)}", "$muted")
        blocks += [BLANK, heading(join("  ", (f"v{version.version}", author))), version.change_summary or None]
        if changes := changed_lines(version.diff):
            blocks.append(diff(version.diff, side_by_side=True) if room.zoomed else changes)
    return [*blocks[1:], _left_out(view, detail.history_count - len(versions), room)]


def version_line(version: SkillVersion, now: datetime) -> Content:
    return join("  ", (f"v{version.version}", (_day(version.created_at, now), "$muted"), version.change_summary))


def outcomes(view: View[SkillRow], detail: SkillDetail, room: Room) -> list[Block]:
    if not detail.outcomes:
        none = "No strategy that cites this skill has gone live or died yet."
        return [(detail.database_problem or none, "$muted")]
    now, shown = view.lab.clock(), detail.outcomes[: None if room.zoomed else _UNZOOMED_ROWS]
    blocks: list[Block] = []
    for outcome in shown:
        change = join("  ", (_change(outcome), _before_and_after(outcome)))
        story = assemble(
            link(outcome.story, Jump("pipeline", outcome.strategy_id)),
            (f", {_day(outcome.created_at, now)}", "$muted"),
        )
        note = paragraph(outcome.notes, "$muted", limit=None if room.zoomed else 1) if outcome.notes else None
        blocks += (
            [bullet(assemble(change, " "), story, note)]
            if room.width >= 60
            else [change, labelled("", story, note, indent=7)]
        )
    return [*blocks, _left_out(view, detail.outcome_count - len(shown), room)]


def outcome_line(outcome: Outcome, now: datetime) -> Content:
    when = (_day(outcome.created_at, now), "$muted")
    return join("  ", (_change(outcome), _before_and_after(outcome), outcome.story, when))


def record(lab: Lab, row: SkillRow) -> list[Block]:
    from forven_tui.ui.panes.skill_record import record_section

    return record_section(lab.effectiveness.for_skill(row.name), lab.effectiveness.rules)


def recent_outcomes(view: View[SkillRow], room: Room) -> list[Block]:
    now = view.lab.clock()
    rows = [
        (
            (age_text(outcome.created_at, now), "$muted"),
            _change(outcome),
            link(outcome.skill_name, Jump("skills", outcome.skill_name)),
            _before_and_after(outcome),
            (outcome.story, "$muted"),
        )
        for outcome in view.lab.outcomes.listing.page(limit=room.height).rows
    ]
    return [table((">", "", "", ">", ""), rows) if rows else ("None yet.", "$muted")]


def _subject(entry: Evidence) -> Part:
    return as_text(entry.get("period") or entry.get("backtest_id") or entry.get("strategy_id")) or MISSING


def _side(entry: Evidence, lab: Lab) -> Part:
    supports = lab.skills.scoring.supports(entry)
    return MISSING if supports is None else ("for", "$gain") if supports else ("against", "$loss")


def _change(outcome: Outcome) -> Content:
    return fit(signed(outcome.confidence_delta), 5, right=True)


def _before_and_after(outcome: Outcome) -> Content:
    return movement(outcome.confidence_before, outcome.confidence_after)


def _day(moment: datetime | None, now: datetime) -> str:
    return day_text(moment, now) if moment else "undated"


def _left_out(view: View[SkillRow], count: int, room: Room) -> Block:
    if count <= 0:
        return None
    how = "" if room.zoomed else f": {view.keymap.label('zoom')} shows more"
    return (f"{counted(count, 'older one')} left out{how}.", "$muted")
